"""How a training set of pen strokes looks, so that a photo or a drawing can be made to look the same."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from nn.data import bulk

SMALLEST_SIDE = 8
LEAST_BLANK = 1 / 3  # of the pixels: in scikit-learn's digits half are, and in MNIST four fifths
OFF_CENTRE = 0.05  # of the side: the mean distance from the middle, in a set that was centred
FAINT = 0.12  # of the darkest ink: anything fainter is paper
THICKEST_STROKE = 0.25  # of a mark's size: anything thicker is a blob, such as a shirt or a brain scan
THICKEST_SMALL_STROKE = 4  # pixels: in a tiny image every stroke is blurred this wide
MNIST_BOX = 20 / 28  # of the side
MNIST_PEN = 0.085  # of a mark's size: its finer strokes
USUAL_TO_FINE = 0.7  # a set's finer strokes, against its usual one
TALL_PART = 0.6  # of a mark's height: a separate part that is this tall is a character of its own
WIDEST_CHARACTER = 1.25  # times its height: one digit in a broken stroke may be wide, but two are wider
MOSTLY = 0.95


@dataclass(frozen=True)
class Look:
    size: float  # the longer side of the usual mark, in pixels
    centre: tuple[float, float]  # its centre of mass, down and across
    pen: float  # a stroke that is finer than this share of the size is thickened
    sizes: tuple[float, float]  # an image whose mark lies within these, and within `leeway` pixels
    leeway: float  # of the centre, already has the look, and is left alone
    light_ground: bool = False
    single: bool = True  # whether each image holds one character

    @classmethod
    def like_mnist(cls, height: int, width: int, size: float | None = None, single: bool = True) -> "Look":
        size = size or float(round(MNIST_BOX * min(height, width)))
        return cls(size, (height / 2, width / 2), MNIST_PEN, (0.6 * size, size + 2), size / 10, single=single)

    @classmethod
    def of(cls, images: np.ndarray) -> "Look | None":
        """None unless the images, of shape (count, height, width, 1), are centred strokes on a blank ground."""
        if images.shape[3] != 1 or min(images.shape[1:3]) < SMALLEST_SIDE:
            return None
        grey = images[..., 0].astype(np.float32)
        light_ground = bool((grey == grey.max()).mean() > (grey == grey.min()).mean())
        ink = grey.max() - grey if light_ground else grey - grey.min()
        ink = ink[ink.any((1, 2))]
        if not len(ink) or (ink == 0).mean() < LEAST_BLANK:
            return None
        ink /= ink.max((1, 2), keepdims=True)
        centres, sizes = centres_and_sizes(ink)
        size, centre = float(bulk.median(sizes)), bulk.median(centres, axis=0)
        if np.abs(centres / ink.shape[1:] - 0.5).mean() > OFF_CENTRE + 0.5 / min(ink.shape[1:]):
            return None
        if not are_strokes(ink > FAINT, size):
            return None
        return cls(
            size,
            (float(centre[0]), float(centre[1])),
            pen=USUAL_TO_FINE * float(bulk.median(stroke_widths(ink))) / size,
            sizes=(float(sizes.min()) - 2, float(sizes.max()) + 2),
            leeway=float(np.abs(centres - centre).max()) + 1,
            light_ground=light_ground,
            single=are_single(ink),
        )

    def is_had_by(self, grey: np.ndarray) -> bool:
        """Whether an image of the right size, in bytes, needs nothing done to it."""
        ink = 255 - grey if self.light_ground else grey
        if not ink.any() or np.count_nonzero(ink) > (1 - LEAST_BLANK / 2) * ink.size:
            return False
        (centre,), (size,) = centres_and_sizes(ink[None])
        return bool(self.sizes[0] <= size <= self.sizes[1] and np.abs(centre - self.centre).max() <= self.leeway)


def centres_and_sizes(ink: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each of some images: its centre of mass, and the longer side of the box around its ink."""
    centres, sides = [], []
    for mass in ink.sum(2, dtype=float), ink.sum(1, dtype=float):
        inked = mass > 0
        centres.append(mass @ np.arange(mass.shape[1]) / mass.sum(1))
        sides.append(mass.shape[1] - inked.argmax(1) - inked[:, ::-1].argmax(1))
    return np.stack(centres, axis=1), np.maximum(*sides)


def stroke_widths(ink: np.ndarray) -> np.ndarray:
    """For each of some images. A long stroke's area is its width times half its outline."""
    padded = np.pad(ink.astype(np.float32), ((0, 0), (2, 2), (2, 2)))
    outline = np.hypot(*np.gradient(padded, axis=(1, 2))).sum((1, 2))
    return np.asarray(2 * padded.sum((1, 2)) / outline)


def are_strokes(inked: np.ndarray, size: float) -> bool:
    return bool(bulk.median(stroke_widths(inked)) <= max(THICKEST_STROKE * size, THICKEST_SMALL_STROKE))


def count_characters(inked: np.ndarray) -> int:
    """How many tall parts stand side by side, in a mark that is wider than one character."""
    rows, columns = np.flatnonzero(inked.any(1)), np.flatnonzero(inked.any(0))
    height = rows[-1] - rows[0] + 1
    if columns[-1] - columns[0] < WIDEST_CHARACTER * height:
        return 1
    parts = np.split(columns, np.flatnonzero(np.diff(columns) > 1) + 1)
    heights = [np.ptp(np.flatnonzero(inked[:, part].any(1))) + 1 for part in parts]
    return max(1, sum(int(each >= TALL_PART * height) for each in heights))


def are_single(ink: Iterable[np.ndarray]) -> bool:
    return bool(np.mean([count_characters(each > FAINT * each.max()) == 1 for each in ink]) >= MOSTLY)
