"""The `neural-network` command."""

from typing import Any

import click
from click_default_group import DefaultGroup

from nn.cli.describe import describe
from nn.cli.draw import draw
from nn.cli.evaluate import evaluate
from nn.cli.export import export
from nn.cli.predict import predict
from nn.cli.score import score
from nn.cli.sweep import sweep
from nn.cli.train import train


class Commands(DefaultGroup):
    def invoke(self, context: click.Context) -> Any:
        """Whatever goes wrong inside a plugin's code becomes one line."""
        try:
            return super().invoke(context)
        except Exception as problem:
            if "fault_behind" in context.meta and (fault := context.meta["fault_behind"](problem)):
                raise fault from None
            raise


@click.group(
    cls=Commands,
    default="train",
    invoke_without_command=True,
    no_args_is_help=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.pass_context
def group(context: click.Context) -> None:
    """Train a neural network and predict with it.

    The default command is train, so the assignment's seven arguments work alone:

    \b
      neural_network.py 784 30 10 TrainDigitX.csv.gz TrainDigitY.csv.gz \\
                        TestDigitX.csv.gz PredictDigitY.csv.gz

    For --epochs, --batch-size, --learning-rate and the other options, see `train --help`.
    """
    if context.invoked_subcommand is None:
        click.echo(context.get_help())


for command in train, predict, evaluate, score, describe, draw, export, sweep:
    group.add_command(command)
