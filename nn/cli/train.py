"""`train`: its arguments and options."""

import difflib
from dataclasses import fields
from pathlib import Path
from typing import Any

import click

from nn.cli import options, terminal
from nn.errors import Error
from nn.settings import JOB, SETTINGS, Job, pick

ARGUMENTS = {
    "inputs": "NInput",
    "hidden": "NHidden",
    "outputs": "NOutput",
    "train_x": "TRAIN_X",
    "train_y": "TRAIN_Y",
    "test_x": "TEST_X",
    "predictions": "PREDICT_Y",
}
USAGE = " ".join(ARGUMENTS.values())


@click.command()
@click.argument("arguments", nargs=-1, metavar=USAGE)
@options.flags(definition for name, definition in (SETTINGS | JOB).items() if name == "hidden" or name not in ARGUMENTS)
@click.option("--history", type=options.PATH, help="Write each epoch's figures to this CSV file.")
@click.option("--plot", type=options.PATH, help="Draw accuracy against epoch in this PNG, SVG or PDF file.")
@click.option(
    "--save-model",
    type=options.PATH,
    help="Save the model as FILE.safetensors. The last two arguments become optional.",
)
@click.option("--resume", type=options.PATH, help="Train this saved model on, until the total is --epochs.")
@click.option("--start-from", type=options.PATH, help="Take the starting weights from this model or .npz file.")
@click.option(
    "--gradients", type=options.PATH, help="Draw the size of each layer's gradient against epoch in this file."
)
@click.option("--preview", type=options.PATH, help="Draw some augmented samples in this file, before training.")
@click.option("--config", type=options.PATH, help="A TOML file of settings. Flags override it.")
@options.no_cache
@options.plugin
@options.force
@options.quiet
def train(arguments: tuple[str, ...], cached: bool, force: bool, quiet: bool, **flags: Any) -> None:
    """Train a network and write its predictions.

    It trains on TRAIN_X and TRAIN_Y, and writes a label for each sample of TEST_X to PREDICT_Y.
    NInput and NOutput may be `auto`. If one file holds the samples and their labels, name it twice.
    """
    terminal.be_quiet(quiet)
    if arguments and arguments[0].isalpha() and arguments[0].lower() != "auto":
        commands = list(click.get_current_context().find_root().command.commands)  # type: ignore[attr-defined]
        close = difflib.get_close_matches(arguments[0].lower(), commands, 1)
        advice = f"did you mean {close[0]}?" if close else f"use {', '.join(commands)}, or start with NInput"
        raise click.UsageError(f"there is no command {arguments[0]!r}; {advice}")
    values = named(arguments) | options.given(flags)
    if flags["config"]:
        from nn.files.config import read_config

        values = read_config(flags["config"]) | values
    only_saves = flags["save_model"] and "predictions" not in values
    needed = ["train_x", "train_y"] if only_saves else ["train_x", "train_y", "test_x", "predictions"]
    if missing := [ARGUMENTS[name] for name in needed if name not in values]:
        other_way = ", but --save-model needs only the first five" if missing[0] == "TEST_X" else ""
        other_way = "; if the samples hold their labels, name them twice" if missing[0] == "TRAIN_Y" else other_way
        raise click.UsageError(f"{missing[0]} is missing; the arguments are {USAGE}{other_way}")

    if flags["resume"] and flags["start_from"]:
        raise click.UsageError("--resume goes on with a run, and --start-from begins a new one; give only one")

    from nn.cli import session

    files = session.Files(**{each.name: flags[each.name] for each in fields(session.Files)})
    session.train(Job(**pick(values, JOB)), pick(values, SETTINGS), files, cached, force)


def named(arguments: tuple[str, ...]) -> dict[str, Any]:
    if len(arguments) > len(ARGUMENTS):
        raise click.UsageError(f"there are {len(arguments)} arguments, but at most seven: {USAGE}")
    if len(arguments) > 3 and arguments[3].isdecimal() and not Path(arguments[3]).exists():
        raise click.UsageError(f"there are three sizes; join hidden layers with a comma: {','.join(arguments[1:3])}")
    values: dict[str, Any] = dict(zip(ARGUMENTS, arguments, strict=False))
    for name in ("inputs", "outputs"):
        size = values.get(name, "auto")
        if size.lower() != "auto" and not (size.isdecimal() and len(size) < 10 and int(size) > 0):
            raise Error(f"{ARGUMENTS[name]} must be a whole number above 0, or auto, not {size!r}; see --help")
        if name in values:
            values[name] = None if size.lower() == "auto" else int(size)
    return values
