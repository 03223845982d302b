"""Bringing inputs to a range in which a network learns, by a rule fitted on the training set alone."""

from dataclasses import dataclass, replace

import numpy as np

from nn.errors import Error
from nn.rows import Rows

FEWEST_PIXELS = 16


@dataclass(frozen=True)
class Scaling:
    """x becomes (x - offset) / divisor. Each list has one number, or one for each column."""

    offset: list[float]
    divisor: list[float]
    low: float  # the training set's range
    high: float
    pixels: bool  # whether its columns share that range, as pixels do
    blank: float  # the share of its values that are the lowest
    brightness: float  # its mean, from 0 at `low` to 1 at `high`

    @classmethod
    def fit(cls, rows: Rows, rule: str) -> "Scaling":
        low, high = rows.bounds()
        some = rows.spread(500)
        pixels = _share_a_range(some, low, high)
        unscaled = cls(
            [0.0],
            [1.0],
            low,
            high,
            pixels,
            float((some == low).mean()),
            float((some.mean(dtype=float) - low) / (high - low or 1)),
        )
        if rule == "auto":
            rule = "none" if 0 <= low <= high <= 1 else "range" if pixels else "standard"
        if rule == "none" or (rule == "range" and low == high):
            return unscaled
        if rule == "range":
            start, end = (0.0, 255.0) if low >= 0 and 128 <= high <= 255 else (min(low, 0.0), high)
            return replace(unscaled, offset=[start], divisor=[end - start])
        if rule == "standard":
            mean = np.bincount(rows.columns, rows.values, rows.width) / len(rows)
            spread = np.sqrt(sum(((block.dense() - mean) ** 2).sum(0) for block in rows.blocks()) / len(rows))
            return replace(unscaled, offset=mean.tolist(), divisor=np.where(spread > 0, spread, 1).tolist())
        return replace(unscaled, divisor=[float(rule)])

    def apply(self, rows: Rows) -> Rows:
        offset, divisor = np.array(self.offset, rows.values.dtype), np.array(self.divisor, rows.values.dtype)
        if self.offset != [0]:
            return rows.transformed(lambda block: (block - offset) / divisor)
        return rows if self.divisor == [1] else replace(rows, values=rows.values / divisor)

    def from_bytes(self, rows: Rows) -> Rows:
        """An image's bytes in the training set's units."""
        if self.low >= 0 and (128 <= self.high <= 255 or self.divisor == [255]):
            return rows
        low, high = (0, 1) if 0 <= self.low <= self.high < 0.99 else (min(self.low, 0), self.high)
        return rows.transformed(lambda block: low + block.astype(np.float64) * (high - low) / 255)

    def check(self, rows: Rows, advice: str) -> None:
        """Refuse samples that are plainly in other units than the training set's."""
        (low, high), span = rows.bounds(), self.high - self.low
        slack, least = (0.6, 1 / 8) if self.pixels else (30, 1 / 100 if len(rows) >= 20 else 0)
        outside = low < self.low - slack * span or high > self.high + slack * span
        shifted = self.pixels and self.blank > 0.25 and low > self.low + span / 4
        if span and low < high and (outside or shifted or high - low < least * span):
            raise Error(
                f"its values lie in {_range(low, high)}, "
                f"but the training set's in {_range(self.low, self.high)}; {advice}"
            )
        self.check_polarity(rows)

    def check_polarity(self, rows: Rows) -> None:
        if self.pixels and self.low < self.high and abs(self.brightness - 0.5) > 0.25:
            some = rows.spread(100)
            brightness = (some.mean(dtype=float) - self.low) / (self.high - self.low)
            if abs(brightness - self.brightness) > 0.6 and np.ptp(some):
                theirs, ours = ("light", "dark") if brightness > 0.5 else ("dark", "light")
                raise Error(f"its images have a {theirs} ground, but the training set's a {ours} one; invert them")

    def in_units_of(self, divisor: float) -> "Scaling":
        """The rule for samples that this divisor brings to the range that training saw."""
        low, high = ((end - self.offset[0]) / self.divisor[0] * divisor for end in (self.low, self.high))
        if len(self.offset) > 1:
            raise Error("the model scales each column in its own way, so --scale does not apply")
        return replace(self, offset=[0.0], divisor=[divisor], low=low, high=high)

    def describe(self) -> str:
        if len(self.offset) > 1:
            return "each column scaled to mean 0 and deviation 1"
        offset, divisor, noun = self.offset[0], self.divisor[0], "pixels" if self.pixels else "values"
        if (offset, divisor) == (0, 1):
            return f"{noun} {_range(self.low, self.high)} left as they are"
        if not divisor / 2 <= self.high - offset <= divisor * 1.001:
            return f"{noun} {_range(self.low, self.high)} divided by {divisor:g}"
        return f"{noun} {_range(offset, offset + divisor)} scaled to 0-1"


def _share_a_range(some: np.ndarray, low: float, high: float) -> bool:
    lows, highs = some.min(0), some.max(0)
    used = highs > lows if (highs > lows).any() else highs >= lows
    reach_top = np.median(highs[used]) >= low + (high - low) / 2
    reach_bottom = np.median(lows[used]) == low or (low >= 0 and high <= 255 and (some == np.round(some)).all())
    return bool(some.shape[1] >= FEWEST_PIXELS and reach_top and reach_bottom)


def _range(low: float, high: float) -> str:
    return f"{low:.3g}{' to ' if low < 0 else '-'}{high:.{3 if abs(high) < 1000 else 6}g}"
