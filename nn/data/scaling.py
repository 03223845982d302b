"""Bringing inputs to a range in which a network learns, by a rule fitted on the training set alone."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from nn.data import bulk
from nn.data.rows import Rows, SparseRows
from nn.errors import Error

ROWS_SURVEYED = 500
HALF_A_BYTE = 128  # pixels that reach this high, and no higher than 255, are bytes
LIGHT_GROUND = 0.75  # the brightness of a set that is mostly paper
DEEP_PIXELS = 16  # pixels of so many levels are never just 0 or 1
WIDE = 1000  # columns: a wider table of mostly zeros, such as word counts, keeps them, or it would train far slower
COMMON = 0.1  # of the rows: a flag is set at least this often, and a corner pixel is not


@dataclass(frozen=True)
class Inputs:
    """Samples as they are stored, with the scaling that the network applies to each batch as it takes it."""

    stored: Rows
    offset: np.ndarray  # one number, or one for each column, in the network's precision
    divisor: np.ndarray

    def __len__(self) -> int:
        return len(self.stored)

    @property
    def width(self) -> int:
        return self.stored.width

    @property
    def dtype(self) -> np.dtype:
        return self.divisor.dtype

    def take(self, indices: np.ndarray) -> np.ndarray:
        return np.asarray((self.stored.take(indices).astype(self.dtype) - self.offset) / self.divisor)

    def between(self, first: int, last: int) -> "Inputs":
        return self if first == 0 and last >= len(self) else replace(self, stored=self.stored.between(first, last))

    @cached_property
    def sparse(self) -> SparseRows | None:
        """The scaled samples, if they are still mostly zeros."""
        if not isinstance(self.stored, SparseRows) or self.offset.any():
            return None
        values = self.stored.values.astype(self.dtype, copy=False)
        if (self.divisor != 1).any():
            values = values / (self.divisor if len(self.divisor) == 1 else self.divisor[self.stored.columns])
        return replace(self.stored, values=values)


@dataclass(frozen=True)
class Scaling:
    """x becomes (x - offset) / divisor. Each list has one number, or one for each column."""

    offset: list[float]
    divisor: list[float]
    low: float  # the training set's range
    high: float
    pixels: bool  # whether its samples are images, whose columns share that range
    blank: float  # the share of its values that are the lowest
    brightness: float  # its mean, from 0 at `low` to 1 at `high`
    column_ranges: list[list[float]] = field(default_factory=list)  # if they are not: each one's low, median and high

    @classmethod
    def fit(cls, rows: Rows, rule: str, pixels: bool | None, one_hot: np.ndarray) -> "Scaling":
        """`pixels` is None if the samples could be images, and only their values can tell."""
        (low, high), some = rows.bounds, rows.spread(ROWS_SURVEYED).astype(np.float32)
        pixels = _share_a_range(some, low, high) if pixels is None else pixels
        brightness = float((some.mean(dtype=float) - low) / (high - low or 1))
        ranges = [] if pixels else np.array([some.min(0), bulk.median(some, 0), some.max(0)]).tolist()
        unscaled = cls([0.0], [1.0], low, high, pixels, float((some == low).mean()), brightness, ranges)
        if rule == "auto" and not pixels and high > 1 and isinstance(rows, SparseRows) and rows.width > WIDE:
            return replace(unscaled, offset=[0.0] * rows.width, divisor=_largest(rows).tolist())
        if rule == "auto":
            rule = "none" if 0 <= low <= high <= 1 else "range" if pixels else "standard"
        if rule == "none" or (rule == "range" and low == high):
            return unscaled
        if rule == "range":
            start, end = (0.0, 255.0) if unscaled.has_bytes else (min(low, 0.0), high)
            return replace(unscaled, offset=[start], divisor=[end - start])
        if rule == "standard":
            mean, deviation = _mean_and_deviation(rows)
            return replace(
                unscaled, offset=np.where(one_hot, 0, mean).tolist(), divisor=np.where(one_hot, 1, deviation).tolist()
            )
        return replace(unscaled, divisor=[float(rule)])

    @property
    def has_bytes(self) -> bool:
        return self.low >= 0 and HALF_A_BYTE <= self.high <= 255

    @property
    def has_light_ground(self) -> bool:
        return self.pixels and self.brightness > LIGHT_GROUND

    def apply(self, rows: Rows, dtype: np.dtype) -> Inputs:
        return Inputs(rows, np.array(self.offset, dtype), np.array(self.divisor, dtype))

    def for_bytes(self) -> "Scaling":
        """The rule for an image file's bytes, which stand for the training set's whole range."""
        if self.has_bytes or (self.low >= 0 and abs(self.divisor[0]) == 255):
            return self
        short_of_one = 0 <= self.low <= self.high < 0.99  # the course's pixels reach 255 / 256, and that is white
        black, white = (0, 1) if short_of_one else (min(self.low, 0), self.high)
        step = (white - black) / 255 or 1
        offset, divisor = (np.array(self.offset) - black) / step, np.array(self.divisor) / step
        low, high = (self.low - black) / step, (self.high - black) / step
        return replace(self, offset=offset.tolist(), divisor=divisor.tolist(), low=low, high=high)

    def in_units_of(self, divisor: float) -> "Scaling":
        """The rule for samples that this divisor brings to the range that training saw."""
        if len(self.offset) > 1:
            raise Error("the model scales each column in its own way, so --scale does not apply")
        factor = divisor / abs(self.divisor[0])
        zero = min(self.offset[0], self.offset[0] + self.divisor[0])  # the value that the scaled range starts at
        return replace(
            self,
            offset=[(self.offset[0] - zero) * factor],
            divisor=[self.divisor[0] * factor],
            low=(self.low - zero) * factor,
            high=(self.high - zero) * factor,
            column_ranges=((np.array(self.column_ranges) - zero) * factor).tolist(),
        )

    def describe(self) -> str:
        if len(self.offset) > 1 and not any(self.offset):
            return "each column divided by its largest value"
        if len(self.offset) > 1:
            return "each column of numbers scaled to mean 0 and deviation 1"
        offset, divisor, noun = self.offset[0], self.divisor[0], "pixels" if self.pixels else "values"
        if (offset, divisor) == (0, 1):
            return f"{noun} {span(self.low, self.high)} left as they are"
        if divisor < 0:
            return f"{noun} {span(offset + divisor, offset)} inverted and scaled to 0-1"
        fills_the_range = divisor / 2 <= self.high - offset <= divisor * 1.001
        if not fills_the_range:
            return f"{noun} {span(self.low, self.high)} divided by {divisor:g}"
        return f"{noun} {span(offset, offset + divisor)} scaled to 0-1"


def _largest(rows: SparseRows) -> np.ndarray:
    largest = np.zeros(rows.width)
    np.maximum.at(largest, rows.columns, np.abs(rows.values))
    return np.where(largest > 0, largest, 1)


def _mean_and_deviation(rows: Rows) -> tuple[np.ndarray, np.ndarray]:
    """A constant column teaches nothing, so it is divided by its own size: a later change then counts for little."""
    if isinstance(rows, SparseRows):
        mean = np.bincount(rows.columns, rows.values, rows.width) / len(rows)
        zeros = len(rows) - np.bincount(rows.columns, minlength=rows.width)
        squares = np.bincount(rows.columns, (rows.values - mean[rows.columns]) ** 2, rows.width) + zeros * mean**2
    else:
        mean = rows.values.mean(axis=0, dtype=float)
        squares = np.sum([((block - mean) ** 2).sum(0) for block in rows.blocks()], axis=0)
    deviation = np.sqrt(squares / len(rows))
    only_rounding = deviation <= len(rows) * np.finfo(float).eps * np.abs(mean)
    return mean, np.where(only_rounding, np.maximum(np.abs(mean), 1), deviation)


def _share_a_range(some: np.ndarray, low: float, high: float) -> bool:
    """Whether the typical column reaches both ends of the whole table's range, and none is a flag."""
    lows, highs = some.min(0), some.max(0)
    used = highs > lows if (highs > lows).any() else highs >= lows
    reach_top = bulk.median(highs[used]) >= low + (high - low) / 2
    reach_bottom = bulk.median(lows[used]) == low or (low >= 0 and high <= 255 and (some == np.round(some)).all())
    has_flags = high >= DEEP_PIXELS and ((lows == 0) & (highs == 1) & ((some == 1).mean(0) > COMMON)).sum() > 1
    return bool(reach_top and reach_bottom and not has_flags)


def span(low: float, high: float) -> str:
    return f"{low:.3g}{' to ' if low < 0 else '-'}{high:.{3 if abs(high) < 1000 else 6}g}"
