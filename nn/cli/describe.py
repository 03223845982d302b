"""`describe`."""

from pathlib import Path
from typing import Any

import click

from nn.cli import options
from nn.cli.terminal import say, table
from nn.cli.train import named
from nn.settings import JOB, SETTINGS, Job, Settings, pick


@click.command()
@click.argument("arguments", nargs=-1, metavar="[MODEL | NHidden | NInput NHidden NOutput]")
@options.flags(SETTINGS[name] for name in ("image_shape", "activation", "cost", "dropout"))
@click.option("--config", type=options.PATH, help="Describe this config's network.")
@options.plugin
def describe(arguments: tuple[str, ...], config: Path | None, **flags: Any) -> None:
    """Show each layer's output shape, parameters and multiply-adds.

    The multiply-adds are those of one sample's forward pass. A block's figures include those of the layers inside it.
    NInput and NOutput default to 784 and 10.
    """
    from nn.files.config import read_config
    from nn.models import architecture, overview

    if len(arguments) not in (1, 3) and (arguments or not config):
        raise click.UsageError("name a model, or give NHidden, or NInput NHidden NOutput, or --config")
    if len(arguments) == 1 and "." in arguments[0]:
        from nn.models import saved

        network = saved.load(Path(arguments[0])).network
        shape, modules = network.shape, network.modules
    else:
        typed = {"hidden": arguments[0]} if len(arguments) == 1 else named(arguments)
        values = (read_config(config) if config else {}) | options.given(flags) | typed
        job, settings = Job(**pick(values, JOB)), Settings(**pick(values, SETTINGS))
        shape = architecture.input_shape(settings, job.inputs) if job.inputs else settings.shape or (28, 28, 1)
        modules = architecture.design(settings, shape, job.outputs or 10)
    say(*table(overview.rows(modules, shape), left=3))
