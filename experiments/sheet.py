"""Reading the numbers from a student's own sheet."""

from pathlib import Path
from typing import Any

import click
import numpy as np

from experiments import CONFIGS, RESULTS
from nn.cli.options import PATH
from nn.errors import Error


def config_option(name: str) -> Any:
    return click.option(
        "--config", type=PATH, default=CONFIGS / name, show_default=True, help="The experiment's numbers."
    )


def results_option(folder: Path = RESULTS) -> Any:
    return click.option("--results-dir", type=PATH, default=folder, show_default=True, help="Where the results go.")


def choice(values: dict[str, Any], key: str, *choices: str) -> str:
    """A config's word. The first choice is the default."""
    word = values.get(key, choices[0])
    if not isinstance(word, str) or word.lower() not in choices:
        raise Error(f"{key} must be {' or '.join(choices)}, not {word!r}")
    return word.lower()


def are_distributions(rows: np.ndarray, tolerance: float) -> bool:
    return bool((rows >= 0).all() and (np.abs(rows.sum(-1) - 1) <= tolerance).all())


def numbers(
    values: dict[str, Any],
    key: str,
    *shape: int | None,
    least: float = -1e100,
    most: float = 1e100,
    whole: bool = False,
) -> Any:
    """A config's number, list or table of numbers. None in the shape allows any length."""
    cells = np.array(values[key], object)
    fits = cells.ndim == len(shape) and all(want in (None, have) for want, have in zip(shape, cells.shape, strict=True))
    kinds = (int,) if whole else (int, float)
    if not (fits and cells.size and all(type(cell) in kinds and least <= cell <= most for cell in cells.flat)):
        noun = "whole number" if whole else "number"
        lengths = [f"{length} " if length else "" for length in shape]
        wanted = "a " + "list of " * bool(shape) + "lists of ".join(lengths) + noun + "s" * bool(shape)
        bounds = f" from {least:g}" * (least > -1e100) + f" up to {most:g}" * (most < 1e100)
        raise Error(f"{key} must be {wanted}{bounds}, not {str(values[key])[:80]}")
    return cells.astype(np.int64 if whole else np.float64) if shape else cells.item()
