"""The lectures' other methods: short NumPy programs that show each step, as Part II's do. None is in the report."""

import math
from collections.abc import Callable
from decimal import MIN_EMIN, Context, Decimal
from typing import Any

import numpy as np

from experiments import part2, sheet
from experiments.course import Finding
from nn.errors import Error

FOLDER = "lectures"
SUM_TOLERANCE = 0.0011  # thirds that are written to three places still count as summing to 1
SMALLEST_FLOAT = -700  # as a logarithm


def run_script(run: Callable[..., Finding], description: str | None, config: str, *more_options: Any) -> None:
    part2.run_script(run, description, config, *more_options, folder=FOLDER)


def distributions(values: dict[str, Any], key: str, *shape: int) -> np.ndarray:
    """A config's list of probabilities, or its table with such a list in each row."""
    rows = sheet.numbers(values, key, *shape, least=0, most=1)
    for number, row in enumerate(np.atleast_2d(rows), 1):
        if not sheet.are_distributions(row, SUM_TOLERANCE):
            where = f"row {number} of {key}" if rows.ndim > 1 else key
            raise Error(f"the probabilities in {where} sum to {row.sum():.6g}, not to 1")
    return np.asarray(rows / rows.sum(-1, keepdims=True))


def words(values: dict[str, Any], key: str, different: bool = True) -> list[str]:
    """A config's list of names."""
    given = values[key]
    if not isinstance(given, list) or not all(isinstance(each, str | int) for each in given):
        raise Error(f"{key} must be a list of names, each in quotes, not {str(given)[:80]}")
    names = list(map(as_word, given))
    if different and len(set(names)) < len(names):
        raise Error(f"{key} has the same name twice")
    return names


def as_word(value: Any) -> str:
    """TOML's true and false, and whole numbers, may serve as names."""
    return str(value).lower() if isinstance(value, bool) else str(value)


def log(probabilities: Any) -> np.ndarray:
    """Long products are worked as sums of logarithms, so that they do not underflow. ln 0 is minus infinity."""
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(probabilities))


def from_log(logarithm: float) -> str:
    """A probability as text, even if it is too small for a float."""
    if logarithm > SMALLEST_FLOAT or logarithm == -math.inf:
        return f"{math.exp(logarithm):.4g}"
    return f"{Context(Emin=MIN_EMIN).exp(Decimal(logarithm)):.3e}"
