"""`train`: its arguments and options."""

from pathlib import Path
from typing import Any

import click

from nn.cli import options, terminal
from nn.errors import Error
from nn.settings import JOB, SETTINGS, Job, Settings, pick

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
@options.flags(definition for name, definition in (SETTINGS | JOB).items() if name not in ARGUMENTS)
@click.option("--history", type=options.PATH, help="Write each epoch's figures to this CSV file.")
@click.option("--plot", type=options.PATH, help="Draw accuracy against epoch in this PNG, SVG or PDF file.")
@click.option("--config", type=options.PATH, help="A TOML file of settings. Flags override it.")
@options.no_cache
@options.force
@options.quiet
def train(
    arguments: tuple[str, ...],
    config: Path | None,
    history: Path | None,
    plot: Path | None,
    cached: bool,
    force: bool,
    quiet: bool,
    **flags: Any,
) -> None:
    """Train a network and write its predictions.

    It trains on TRAIN_X and TRAIN_Y, and writes a label for each sample of TEST_X to PREDICT_Y.
    NInput and NOutput may be `auto`. If one file holds the samples and their labels, name it twice.
    """
    terminal.be_quiet(quiet)
    values = options.given(flags) | _named(arguments)
    if config:
        from nn.files.config import read_config

        values = read_config(config) | values
    if missing := [word for name, word in list(ARGUMENTS.items())[3:] if name not in values]:
        raise click.UsageError(f"{missing[0]} is missing; the arguments are {USAGE}")
    job, settings = Job(**pick(values, JOB)), Settings(**pick(values, SETTINGS))

    from nn.cli import session

    session.train(job, settings, session.Files(config, history, plot), cached, force)


def _named(arguments: tuple[str, ...]) -> dict[str, Any]:
    if len(arguments) > len(ARGUMENTS):
        raise click.UsageError(f"there are {len(arguments)} arguments, but at most seven: {USAGE}")
    values: dict[str, Any] = dict(zip(ARGUMENTS, arguments, strict=False))
    for name in ("inputs", "outputs"):
        size = values.get(name, "auto")
        if size.lower() != "auto" and not (size.isdecimal() and len(size) < 10 and int(size) > 0):
            raise Error(f"{ARGUMENTS[name]} must be a whole number above 0, or auto, not {size!r}; see --help")
        if name in values:
            values[name] = None if size.lower() == "auto" else int(size)
    return values
