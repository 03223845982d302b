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
    from nn.models import architecture, description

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
    rows = [["", "input", "", _size(shape), "", ""]]
    for index, module in enumerate(modules):
        for depth, each in module.tree():
            name = each.name.removesuffix(".") if depth else architecture.word_for(each)
            kind = "  " * depth + description.described(each)["type"]
            counts = [f"{each.parameters:,}", f"{each.multiply_adds:,}"]
            rows.append(["" if depth else str(index), kind, name, _size(each.shape), *counts])
    totals = (f"{sum(getattr(module, name) for module in modules):,}" for name in ("parameters", "multiply_adds"))
    say(
        *table(
            [["", "layer", "", "output", "parameters", "multiply-adds"], *rows, ["", "total", "", "", *totals]], left=3
        )
    )


def _size(shape: tuple[int, ...]) -> str:
    return str(shape[-1]) if shape[:-1] == (1, 1) else "x".join(map(str, shape))
