"""Options that several commands share, and those made from the table of settings."""

from collections.abc import Callable, Iterable
from dataclasses import Field
from pathlib import Path
from typing import Any

import click

PATH = click.Path(path_type=Path, readable=False)
no_cache = click.option(
    "--no-cache", "cached", is_flag=True, flag_value=False, default=True, help="Parse the inputs afresh."
)
force = click.option("--force", is_flag=True, help="Replace an existing output, whatever it holds.")
quiet = click.option("--quiet", "-q", is_flag=True, help="Print only errors and warnings.")


def flags(definitions: Iterable[Field]) -> Callable[[Any], Any]:
    """A flag for each setting. One that is not given is None, so that a config can fill it."""

    def decorate(command: Any) -> Any:
        for definition in reversed(list(definitions)):
            about = definition.metadata
            kind = click.Choice(about["choices"], case_sensitive=False) if about["choices"] else about["kind"]
            default = "" if definition.default is None else f"  [default: {definition.default}]"
            flag = f"--{definition.name.replace('_', '-')}"
            command = click.option(flag, type=PATH if kind is Path else kind, help=about["help"] + default)(command)
        return command

    return decorate


def given(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
