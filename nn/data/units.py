"""Noticing a file that is in other units than the training set. Each check judges the bulk of its values."""

import numpy as np

from nn.data import bulk
from nn.data.rows import Rows
from nn.data.scaling import Scaling, span

ROWS_JUDGED = 200
BULK = (0.1, 0.9)  # the quantiles between which the bulk of an image's ink lies
OVERSHOOT = 0.6  # of the training range: -1 to 1 overshoots 0-1 by a whole range, and noise by far less
FAINTEST = 1 / 8  # of the training range: 0-16 fills a sixteenth of 0-255, and a dim photo far more
MOSTLY_BLANK = 0.25
OTHER_GROUND = 0.6  # MNIST's brightness is 0.13, and inverted it is 0.87
FEWEST_ROWS = 3  # for a median that no one row decides
OTHER_UNIT = 5  # units differ by factors such as 10 or 1,000, and two samples of one thing seldom by 5


def mismatch(rows: Rows, scaling: Scaling, titles: list[str]) -> str | None:
    """What shows that the samples are in other units, if anything does. `titles` name the inputs."""
    some = rows.spread(ROWS_JUDGED)
    if scaling.pixels:
        return _of_pixels(some, scaling)
    return _of_columns(some, scaling, titles) if len(some) >= FEWEST_ROWS else None


def _of_pixels(some: np.ndarray, scaling: Scaling) -> str | None:
    reach, ground = scaling.high - scaling.low, float(bulk.median(some))
    ink = some[some != ground]
    if not reach or not len(ink):
        return None
    low, high = (float(bulk.quantile(ink, share)) for share in BULK)
    low, high = min(low, ground), max(high, ground)
    outside = low < scaling.low - OVERSHOOT * reach or high > scaling.high + OVERSHOOT * reach
    faint = high - scaling.low < FAINTEST * reach
    lifted = scaling.blank > MOSTLY_BLANK and ground == low and ground > scaling.low + reach / 4
    if outside or faint or lifted:
        theirs = span(float(some.min()), float(some.max()))
        return f"its values lie in {theirs}, but the training set's in {span(scaling.low, scaling.high)}"
    return None


def other_ground(rows: Rows, scaling: Scaling) -> str | None:
    if not scaling.pixels or scaling.low == scaling.high:
        return None
    some = rows.spread(ROWS_JUDGED)
    brightness = (some.mean(dtype=float) - scaling.low) / (scaling.high - scaling.low)
    has_a_ground = abs(scaling.brightness - 0.5) > MOSTLY_BLANK
    if not has_a_ground or abs(brightness - scaling.brightness) <= OTHER_GROUND or some.min() == some.max():
        return None
    theirs, ours = ("light", "dark") if brightness > 0.5 else ("dark", "light")
    return f"its images have a {theirs} ground, but the training set's a {ours} one; invert them"


def _of_columns(some: np.ndarray, scaling: Scaling, titles: list[str]) -> str | None:
    """One column shows it by a median outside the training range and many times another. Many show it by less."""
    if not scaling.column_ranges:
        return None
    low, usual, high = np.array(scaling.column_ranges)
    median, reach = bulk.median(some, axis=0), high - low
    outside = (reach > 0) & ((median < low) | (median > high))
    far = outside & ((median < low - reach) | (median > high + reach))
    larger = far & (np.abs(median) >= OTHER_UNIT * np.abs(usual))
    smaller = outside & (low > 0) & (OTHER_UNIT * median <= usual) & (2 * median < low)
    most_are_far = 2 * far.sum() > max(2, (reach > 0).sum())
    if not (larger.any() or smaller.any() or most_are_far):
        return None
    j = int((larger | smaller if larger.any() or smaller.any() else far).argmax())
    theirs = span(float(some[:, j].min()), float(some[:, j].max()))
    return f"the values of column {titles[j]} lie in {theirs}, but the training set's in {span(low[j], high[j])}"
