"""Options that several commands share, and those made from the table of settings."""

from collections.abc import Callable, Iterable
from dataclasses import Field
from pathlib import Path
from typing import Any

import click

from nn.settings import JOB

PATH = click.Path(path_type=Path, readable=False)
no_cache = click.option(
    "--no-cache", "cached", is_flag=True, flag_value=False, default=True, help="Parse the inputs afresh."
)
force = click.option("--force", is_flag=True, help="Replace an existing output, whatever it holds.")
quiet = click.option("--quiet", "-q", is_flag=True, help="Print only errors and warnings.")


SCALE_ADVICE = "convert the file, or give --scale with the number that divides it into 0-1"


def reading(command: Any) -> Any:
    """The options of a command that reads samples for a saved model."""
    scale = click.option(
        "--scale",
        type=click.FloatRange(0, 1e30, min_open=True),
        help="Divide a table by this, in place of the model's own scaling.",
    )
    return flags([JOB["label_column"]])(scale(no_cache(command)))


def flags(definitions: Iterable[Field]) -> Callable[[Any], Any]:
    """A flag for each setting. One that is not given is None, so that a config can fill it."""

    def decorate(command: Any) -> Any:
        for definition in reversed(list(definitions)):
            about = definition.metadata
            kind = click.Choice(about["choices"], case_sensitive=False) if about["choices"] else about["kind"]
            default = "" if definition.default is None else f"  [default: {definition.default}]"
            names = [f"--{definition.name.replace('_', '-')}", *["--lr"] * (definition.name == "learning_rate")]
            command = click.option(*names, type=PATH if kind is Path else kind, help=about["help"] + default)(command)
        return command

    return decorate


def given(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
