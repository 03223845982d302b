"""Making a photo of one digit look as MNIST's do: white on black, scaled to a box, centred by its mass."""

from collections.abc import Callable

import numpy as np
from PIL import Image

from nn.errors import Error

WORKING_SIDE = 400
COARSE_SIDE = 64  # enough to see the lighting, and which marks belong together
FAINTEST = 0.06  # the least contrast with the paper that counts as ink
PAPER_GRAIN = 0.12  # of the ink's darkness: anything fainter is paper
THINNEST = 0.085  # of the digit's size: a thinner stroke is thickened, as a pen's is far finer than MNIST's


def as_digit(image: Image.Image, height: int, width: int, digit_size: float) -> np.ndarray:
    grey = _resized(np.asarray(image, np.float32), WORKING_SIDE)
    ink = _thickened(_cropped(_ink(grey)))
    digit = _resized(ink, min(digit_size, height, width), Image.Resampling.BOX)
    digit *= 255 / digit.max()
    canvas = np.zeros((height, width), np.uint8)
    top, left = (
        int(np.clip(round(room / 2 - np.average(np.arange(len(mass)), weights=mass)), 0, room - len(mass)))
        for room, mass in ((height, digit.sum(1)), (width, digit.sum(0)))
    )
    canvas[top : top + digit.shape[0], left : left + digit.shape[1]] = np.rint(digit)
    return canvas


def _resized(
    array: np.ndarray, to: float | tuple[int, ...], how: Image.Resampling = Image.Resampling.BILINEAR
) -> np.ndarray:
    """Resize to a shape, or so that the longer side has this length."""
    shape = to if isinstance(to, tuple) else [max(1, round(side * to / max(array.shape))) for side in array.shape]
    return np.array(Image.fromarray(array.astype(np.float32)).resize((shape[1], shape[0]), how))


def _sweep(array: np.ndarray, radius: int, choose: Callable[..., np.ndarray]) -> np.ndarray:
    """The greatest or least value in each square of this radius. The result is that much smaller all round."""
    for _ in range(2):
        array = choose([array[shift : len(array) - 2 * radius + shift] for shift in range(2 * radius + 1)], 0).T
    return array


def _ink(grey: np.ndarray) -> np.ndarray:
    """How much darker than the paper around it each pixel is, from 0 to 1, with stray marks removed."""
    coarse = _resized(grey, COARSE_SIDE)
    y, x = (axis.ravel() / COARSE_SIDE for axis in np.indices(coarse.shape))
    smooth = np.stack([x**0, x, y, x * x, x * y, y * y], 1)
    rough = coarse.ravel() - smooth @ np.linalg.lstsq(smooth, coarse.ravel(), rcond=None)[0]
    if (rough**3).sum() > 0:  # what stands out is light, as chalk does
        grey, coarse = 255 - grey, 255 - coarse
    radius = COARSE_SIDE // 5  # growing the light parts, then shrinking them back, wipes out strokes but keeps shadows
    paper = _sweep(_sweep(np.pad(coarse, 2 * radius, "edge"), radius, np.max), radius, np.min)
    ink = 1 - grey / np.maximum(_resized(paper, grey.shape), 1)
    ink -= max(0, np.quantile(ink, 0.3))
    darkest = np.quantile(ink[ink >= ink.max() / 2], 0.8) if ink.max() > FAINTEST else 0
    if not darkest:
        raise Error("no digit stands out from the background")
    ink = np.clip((ink / darkest - PAPER_GRAIN) / (1 - PAPER_GRAIN), 0, 1)
    return np.asarray(ink * (_resized(_main_marks(ink, coarse.shape), ink.shape) > 0))


def _main_marks(ink: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """A coarse mask of the marks that make up the digit: not specks, and not the edge of the page."""
    mass = _resized(ink * (ink > 0.3), shape, Image.Resampling.BOX)
    marked = _sweep(np.pad(mass > 0, 1), 1, np.max)
    marks, before = marked * np.arange(1, mass.size + 1, dtype=np.int16).reshape(shape), ~marked
    while not np.array_equal(marks, before):  # each mark ends up with the highest number in it
        marks, before = marked * _sweep(np.pad(marks, 1), 1, np.max), marks
    weights = np.bincount(marks.ravel(), mass.ravel())
    inner = weights.copy()
    inner[np.concatenate([marks[0], marks[-1], marks[:, 0], marks[:, -1]])] = 0
    weights = inner if inner.max() > 0.1 * weights.max() else weights
    return np.asarray((weights >= 0.1 * weights.max())[marks] & marked)


def _cropped(ink: np.ndarray) -> np.ndarray:
    rows, columns = (np.flatnonzero((ink > 0.1).any(axis)) for axis in (1, 0))
    return ink[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]


def _thickened(ink: np.ndarray) -> np.ndarray:
    outline = np.hypot(*np.gradient(np.pad(ink, 2))).sum()
    radius = round((THINNEST * max(ink.shape) - 2 * ink.sum() / outline) / 2)
    return _sweep(np.pad(ink, 2 * radius), radius, np.max) if radius > 0 else ink
