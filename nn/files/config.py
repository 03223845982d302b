"""Reading TOML configs."""

import difflib
import io
import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Any

from nn import limits
from nn.errors import Error
from nn.files.streams import encoding, naming
from nn.settings import JOB, SETTINGS, checked

MOST_CHARACTERS = 1 << 20
TOML_ADVICE = '; write numbers as 0.5, not .5 or 1/2, true and false in small letters, and other words in "quotes"'


def read_toml(path: Path) -> dict[str, Any]:
    with naming(path), path.open("rb") as file:
        text = io.TextIOWrapper(file, encoding(file), "replace").read(MOST_CHARACTERS + 1)
        limits.check(len(text), MOST_CHARACTERS, "characters")
        try:
            return tomllib.loads(text)
        except (ValueError, RecursionError) as problem:
            advice = "; write paths with / or in 'single quotes'" if "\\" in text else TOML_ADVICE
            raise Error(f"this is not valid TOML: {problem}{advice}") from None


def known(table: Any, keys: Collection[str], required: Collection[str] = ()) -> dict[str, Any]:
    """The table, once every key is found to be one of `keys`. A key may be spelt as its flag is."""
    if not isinstance(table, dict):
        raise Error(f"expected a table of settings, not {table!r}")
    values = {}
    for written, value in table.items():
        key = written.lower().replace("-", "_")
        if key not in keys:
            close = difflib.get_close_matches(key, keys, 1)
            raise Error(
                f"unknown key {written!r}; " + (f"did you mean {close[0]}?" if close else f"use {', '.join(keys)}")
            )
        if key in values:
            raise Error(f"{key} is given twice")
        values[key] = value
    if missing := [key for key in required if key not in values]:
        raise Error(f"{missing[0]} is missing")
    return values


def read_config(path: Path, extra: Collection[str] = ()) -> dict[str, Any]:
    """The settings and arguments in a config, checked, with whichever `extra` keys it has."""
    definitions = SETTINGS | JOB
    with naming(path):
        table = read_toml(path)
        if "grid" in table and "grid" not in extra:
            raise Error("a config with a grid is for the sweep command")
        values = known(table, [*definitions, *extra])
        for key in values.keys() & definitions.keys():
            automatic = key in ("inputs", "outputs") and values[key] == "auto"
            values[key] = None if automatic else checked(definitions[key], values[key])
        return values
