"""Making a photo or a drawing of one character look like a training set's: its ink alone, scaled and centred."""

from functools import reduce

import numpy as np
from PIL import Image

from nn.data.look import FAINT, Look, are_strokes, centres_and_sizes, count_characters, stroke_widths
from nn.errors import Error

WORKING_SIDE = 400
COARSE_SIDE = 64  # enough to see the lighting, and which marks belong together
LEAST_CONTRAST = 0.06  # with the paper, for ink
CLEAR_INK = 0.3  # of the darkest ink
SPECK = 0.1  # of the heaviest mark's ink: a lighter mark is a speck
PAPER_ROUGHNESS = 0.06  # of the ink's contrast: typical for grain, and far below a natural scene's texture
EVEN_BORDER = 0.75  # the share of the border that is paper, even if a bold character touches it
DESK = 0.6  # of the paper's brightness: uneven light does not darken both sides so much
SHEET_FILL = 0.85  # of its box: a sheet is lighter than the desk nearly all over, and a chalk character is not
SMALLEST_SHEET = 0.25  # of the photo: a bold, white 1 is a filled box too
SHEET_EDGE = 0.03  # of its sides is cut off, as it never lies quite straight


def prepared(image: Image.Image, height: int, width: int, look: Look) -> np.ndarray:
    ink = _cropped(_ink(_sheet(_resized(np.asarray(image, np.float32), WORKING_SIDE))))
    if look.single and (count := count_characters(ink > CLEAR_INK)) > 1:
        raise Error(f"it holds several marks, {count} side by side, but the model reads one; crop each")
    mark = _resized(_thickened(ink, look.pen), min(look.size, height, width), Image.Resampling.BOX)
    mark *= 255 / mark.max()
    own_centre, room = centres_and_sizes(mark[None])[0][0], np.subtract((height, width), mark.shape)
    top, left = np.clip(np.rint(look.centre - own_centre), 0, room).astype(int)
    canvas = np.zeros((height, width), np.uint8)
    canvas[top : top + mark.shape[0], left : left + mark.shape[1]] = np.rint(mark)
    return 255 - canvas if look.light_ground else canvas


def strokes_on_paper(image: Image.Image) -> np.ndarray | None:
    """Where the ink is, if the image shows strokes on a plain ground and nothing else."""
    grey = _resized(np.asarray(image, np.float32), min(max(image.size), 2 * COARSE_SIDE))
    contrast = np.abs(grey - _lighting(grey, np.ones(grey.shape, bool)))
    contrast = np.abs(grey - _lighting(grey, contrast <= np.median(contrast)))  # again, without the ink
    darkest = contrast.max()
    if darkest < 255 * LEAST_CONTRAST or np.median(contrast) > PAPER_ROUGHNESS * darkest:
        return None
    inked = contrast > CLEAR_INK * darkest
    return inked if are_strokes(inked[None], centres_and_sizes(inked[None])[1][0]) else None


def _lighting(grey: np.ndarray, paper: np.ndarray) -> np.ndarray:
    """The smooth, quadratic surface that best fits the pixels marked as paper."""
    y, x = np.indices(grey.shape) / max(grey.shape)
    terms = np.stack([x**0, x, y, x * x, x * y, y * y], axis=2)
    return np.asarray(terms @ np.linalg.lstsq(terms[paper], grey[paper], rcond=None)[0])


def _resized(
    array: np.ndarray, to: float | tuple[int, ...], how: Image.Resampling = Image.Resampling.BILINEAR
) -> np.ndarray:
    """Resize to a shape, or so that the longer side has this length."""
    shape = to if isinstance(to, tuple) else [max(1, round(side * to / max(array.shape))) for side in array.shape]
    return np.array(Image.fromarray(array.astype(np.float32)).resize((shape[1], shape[0]), how))


def _sweep(array: np.ndarray, radius: int, choose: np.ufunc) -> np.ndarray:
    """The greatest or least value in each square of this radius. The result is that much smaller all round."""
    for _ in range(2):
        array = reduce(choose, (array[shift : len(array) - 2 * radius + shift] for shift in range(2 * radius + 1))).T
    return array


def _paper(coarse: np.ndarray) -> np.ndarray:
    """Growing the light parts, then shrinking them back, wipes out dark strokes but keeps shadows."""
    radius = COARSE_SIDE // 5
    return _sweep(_sweep(np.pad(coarse, 2 * radius, "edge"), radius, np.maximum), radius, np.minimum)


def _border(array: np.ndarray) -> np.ndarray:
    return np.concatenate([array[0], array[-1], array[:, 0], array[:, -1]])


def _ink_is_light(coarse: np.ndarray) -> bool:
    """Ink is what stands out from the lighting. A bold character is half the image, and then the border tells."""
    rough = coarse - _lighting(coarse, np.ones(coarse.shape, bool))
    skew = (rough**3).mean() / (rough.std() ** 3 + 1e-9)
    middle = (coarse.min() + coarse.max()) / 2
    light_share = (_border(coarse) > middle).mean()
    if abs(skew) < 1 and max(light_share, 1 - light_share) > EVEN_BORDER:
        return bool(light_share < 0.5)
    return bool(skew > 0)


def _sheet(grey: np.ndarray) -> np.ndarray:
    """The sheet alone, if it lies on a darker desk that shows on two opposite sides."""
    light = grey > (np.quantile(grey, 0.02) + np.quantile(grey, 0.98)) / 2
    rows, columns = (np.flatnonzero(share >= share.max() / 2) for share in (light.mean(1), light.mean(0)))
    above_and_below, beside = (grey[: rows[0]], grey[rows[-1] + 1 :]), (grey.T[: columns[0]], grey.T[columns[-1] + 1 :])
    desk = DESK * np.quantile(grey, 0.9)
    has_desk_around = any(
        all(side.size and np.median(side) < desk for side in two) for two in (above_and_below, beside)
    )
    box = light[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    if not has_desk_around or box.mean() < SHEET_FILL or box.size < SMALLEST_SHEET * grey.size:
        return grey
    down, across = (round(SHEET_EDGE * side) for side in box.shape)
    return _resized(
        grey[rows[0] + down : rows[-1] + 1 - down, columns[0] + across : columns[-1] + 1 - across], WORKING_SIDE
    )


def _ink(grey: np.ndarray) -> np.ndarray:
    """How much darker than the paper around it each pixel is, from 0 to 1, with stray marks removed."""
    coarse = _resized(grey, COARSE_SIDE)
    if _ink_is_light(coarse):
        grey, coarse = 255 - grey, 255 - coarse
    ink = 1 - grey / np.maximum(_resized(_paper(coarse), grey.shape), 1)
    ink -= max(0, np.quantile(ink, 0.3))  # grain makes the paper seem a little lighter than it is
    if ink.max() <= LEAST_CONTRAST:
        raise Error("it holds no mark: nothing stands out from the background")
    darkest = np.quantile(ink[ink >= ink.max() / 2], 0.8)  # of a stroke, not of one blot
    ink = np.clip((ink / darkest - FAINT) / (1 - FAINT), 0, 1)
    return np.asarray(ink * (_resized(_main_marks(ink, coarse.shape), ink.shape) > 0))


def _main_marks(ink: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """A coarse mask of the marks that make up the character: not specks, and not the edge of the page."""
    from scipy import ndimage

    mass = _resized(ink * (ink > CLEAR_INK), shape, Image.Resampling.BOX)
    marked = _sweep(np.pad(mass > 0, 1), 1, np.maximum)
    marks, _ = ndimage.label(marked, np.ones((3, 3)))  # a number for each mark, whose pixels may touch at a corner
    weights = np.bincount(marks.ravel(), mass.ravel())
    inner = weights.copy()
    inner[_border(marks)] = 0
    weights = inner if inner.max() > SPECK * weights.max() else weights
    return np.asarray((weights >= SPECK * weights.max())[marks] & marked)


def _cropped(ink: np.ndarray) -> np.ndarray:
    rows, columns = (np.flatnonzero((ink > FAINT).any(axis)) for axis in (1, 0))
    return ink[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]


def _thickened(ink: np.ndarray, pen: float) -> np.ndarray:
    """On a whole page, a pen's stroke is far finer than MNIST's."""
    radius = round((pen * max(ink.shape) - float(stroke_widths(ink[None])[0])) / 2)
    return _sweep(np.pad(ink, 2 * radius), radius, np.maximum) if radius > 0 else ink
