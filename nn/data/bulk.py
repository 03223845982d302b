"""Where the bulk of some values lies. NumPy's median and quantile import its masked arrays, which slows every start."""

from typing import Any

import numpy as np


def quantile(values: Any, share: float, axis: int | None = None) -> Any:
    """The value that this share of the values lies below."""
    ordered = np.sort(values, axis)
    place = share * (ordered.shape[axis or 0] - 1)
    below, above = (ordered.take(int(rounded(place)), axis).astype(float) for rounded in (np.floor, np.ceil))
    return below + (above - below) * (place % 1)


def median(values: Any, axis: int | None = None) -> Any:
    return quantile(values, 0.5, axis)
