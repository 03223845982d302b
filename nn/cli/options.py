"""Options that several commands share, and those made from the table of settings."""

from collections.abc import Callable, Iterable
from dataclasses import Field, replace
from pathlib import Path
from typing import Any

import click

from nn.settings import ABOUT_COLUMNS, JOB, SETTINGS, Job, pick

PATH = click.Path(path_type=Path, readable=False)
no_cache = click.option(
    "--no-cache", "cached", is_flag=True, flag_value=False, default=True, help="Parse the inputs afresh."
)
force = click.option("--force", is_flag=True, help="Replace an existing output, whatever it holds.")
quiet = click.option("--quiet", "-q", is_flag=True, help="Print only errors and warnings.")


def _load_plugins(context: click.Context, _: Any, paths: tuple[Path, ...]) -> None:
    for path in paths:
        from nn import plugins

        plugins.load(path)
        context.meta["fault_behind"] = plugins.fault_behind


plugin = click.option(
    "--plugin",
    type=PATH,
    multiple=True,
    expose_value=False,
    callback=_load_plugins,
    help="Run this Python file first, for your own activations, layers, costs or optimizers.",
)


def scale_advice(model: Any) -> str:
    if len(model.preparation.scaling.offset) > 1:
        return "save it in the training file's units"
    return "convert the file, or give --scale with the number that divides it into 0-1"


def for_reading(flags: dict[str, Any], model: Any) -> tuple[Job, Any]:
    """What the options of `reading` come to: how to read a table, and the model with those settings."""
    values = given(flags)
    return Job(**pick(values, JOB)), replace(model, settings=replace(model.settings, **pick(values, SETTINGS)))


def reading(command: Any) -> Any:
    """The options of a command that reads samples for a saved model."""
    scale = click.option(
        "--scale",
        type=click.FloatRange(0, 1e30, min_open=True),
        help="Divide a table by this, in place of the model's own scaling.",
    )
    about_columns = [JOB[name] for name in ABOUT_COLUMNS]
    return flags([*about_columns, SETTINGS["missing"], SETTINGS["engine"]])(scale(no_cache(plugin(command))))


def flags(definitions: Iterable[Field]) -> Callable[[Any], Any]:
    """A flag for each setting. One that is not given is None, so that a config can fill it."""

    def decorate(command: Any) -> Any:
        for definition in reversed(list(definitions)):
            command = _flag(definition)(command)
        return command

    return decorate


def _flag(definition: Field) -> Callable[[Any], Any]:
    about, name = definition.metadata, definition.name.replace("_", "-")
    if about["kind"] is bool:
        return click.option(f"--{name}/--no-{name}", default=None, help=about["help"])
    kind = click.Choice(about["choices"], case_sensitive=False) if about["choices"] else about["kind"]
    return click.option(
        *([f"--{name}", "--lr"] if name == "learning-rate" else [f"--{name}"]),
        type=PATH if kind is Path else kind,
        multiple=name == "ignore-column",
        help=about["help"] + ("" if definition.default is None else f"  [default: {definition.default}]"),
    )


def given(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value not in (None, ())}
