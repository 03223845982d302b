"""Many image files as samples of bytes. Training and predicting prepare them in the same way."""

import math
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from nn import limits
from nn.data import photos, pictures, rows
from nn.data.formats import Album, Picture
from nn.data.look import SMALLEST_SIDE, Look, are_single, centres_and_sizes
from nn.data.rows import Rows
from nn.data.table import Shape
from nn.errors import Error
from nn.files.streams import naming

IMAGES_AT_ONCE = 512
IMAGES_SURVEYED = 60
WORTH_A_THREAD = 20_000  # bytes: a smaller file takes less time than handing it over
MOST_THREADS = 4  # each may hold a whole photo
MNIST_SHAPE = (28, 28, 1)
PLACE_MATTERS = 0.1  # of the side: the spread of the marks' places or sizes, if their classes explain most of it


@dataclass(frozen=True)
class Decoded:
    rows: Rows
    kept: np.ndarray  # which of the pictures they are
    notes: list[str]
    faults: list[str]  # a message for each of the others


def plan(album: Album, shape: Shape | None, inputs: int | None, treatment: str) -> tuple[Shape, Look | None]:
    """The shape of a training set's images, and the look that they are given if they are pen strokes."""
    survey = _survey(album)
    images = [image for _, image in survey]
    first = images[0]
    too_large = first.height * first.width > limits.COLUMNS
    if shape is None and inputs is None and too_large and treatment != "plain" and _strokes(survey):
        shape = MNIST_SHAPE
    shape = shape or _shape_for(images, inputs)
    if inputs and math.prod(shape) != inputs:
        raise Error(f"the image shape has {math.prod(shape)} values, but NInput is {inputs}")
    limits.check(math.prod(shape), limits.COLUMNS, "values in an image (set a smaller --image-shape)")
    height, width, channels = shape
    if treatment == "marks" and channels != 1:
        raise Error("--images marks makes grey images; give an --image-shape such as 28x28")
    if treatment == "plain" or channels != 1 or (treatment == "auto" and min(height, width) < SMALLEST_SIDE):
        return shape, None
    if all(image.size == (width, height) for image in images):
        own = Look.of(np.array([np.asarray(image.convert("L"))[..., None] for image in images]))
        if own and not own.light_ground:
            return shape, own
    strokes = _strokes(survey)
    if treatment == "auto" and (not strokes or _place_tells_the_class(strokes)):
        return shape, None
    return shape, Look.like_mnist(height, width, single=bool(strokes) and are_single([ink for _, ink in strokes]))


def _survey(album: Album) -> list[tuple[str | None, Image.Image]]:
    """Some of the images, with their labels."""
    chosen, opened, failure = _spread(album.pictures), [], None
    for picture in chosen:
        try:
            opened.append((picture.label, _reduced(pictures.decoded(picture, photos.WORKING_SIDE))))
        except Error as problem:
            failure = failure or problem
    if not opened:
        raise failure or Error("it holds no images")
    white = max(pictures.white_of(image) for _, image in opened)
    return [(label, pictures.flattened(image, white)) for label, image in opened]


def _spread(all_pictures: list[Picture]) -> list[Picture]:
    return all_pictures[:: -(-len(all_pictures) // IMAGES_SURVEYED)]


def _reduced(image: Image.Image) -> Image.Image:
    """Too large to be a network's input either way, but small enough to keep many."""
    if min(image.size) > 2 * photos.WORKING_SIDE:
        factor = min(image.size) // photos.WORKING_SIDE
        return image.resize((image.width // factor, image.height // factor))
    return image


def _shape_for(images: list[Image.Image], inputs: int | None) -> Shape:
    height, width = images[0].height, images[0].width
    if inputs is None:
        return height, width, 3 if any(map(pictures.has_colour, images)) else 1
    for channels in (1, 3):
        side = math.isqrt(inputs // channels)
        for shape in (height, width, channels), (side, side, channels):
            if math.prod(shape) == inputs:
                return shape
    raise Error(f"NInput is {inputs}, which is no square image; give --image-shape")


def _strokes(survey: list[tuple[str | None, Image.Image]]) -> list[tuple[str | None, np.ndarray]]:
    """Where each image has its ink, if most are strokes on a plain ground."""
    found = [(label, photos.strokes_on_paper(image.convert("L"))) for label, image in survey]
    strokes = [(label, ink) for label, ink in found if ink is not None]
    return strokes if 2 * len(strokes) > len(survey) else []


def _place_tells_the_class(strokes: list[tuple[str | None, np.ndarray]]) -> bool:
    """If it does, as for a dot on the left or on the right, centring the marks would wipe out the lesson."""
    by_class: dict[str | None, list[list[float]]] = {}
    for label, ink in strokes:
        (centre,), (size,) = centres_and_sizes(ink[None])
        by_class.setdefault(label, []).append([*(centre / ink.shape), size / max(ink.shape)])
    groups = [np.array(places) for places in by_class.values() if len(places) > 1]
    if len(groups) < 2:
        return False
    overall = np.concatenate(groups).std(axis=0, ddof=1)
    within = np.sqrt(np.mean([group.var(axis=0, ddof=1) for group in groups], axis=0))
    return bool(((overall > PLACE_MATTERS) & (within < overall / 2)).any())


def decode(album: Album, shape: Shape, look: Look | None) -> Decoded:
    """A picture that cannot be used costs only itself."""
    height, width, channels = shape
    if channels not in (1, 3) or height == width == 1:
        raise Error(f"the model takes {math.prod(shape)} values that are not a grey or colour image")
    changes, kept, faults = Counter[str](), [], list[Error]()
    white = _Whites(album)

    def attempt(picture: Picture) -> tuple[np.ndarray, str] | Error:
        try:
            return _pixels(picture, shape, look, white)
        except Error as fault:
            return fault

    def blocks(pool: ThreadPoolExecutor) -> Iterator[Rows]:
        for first in range(0, len(album.pictures), IMAGES_AT_ONCE):
            group, good = album.pictures[first : first + IMAGES_AT_ONCE], []
            for number, result in enumerate((pool.map if _is_large(group[0]) else map)(attempt, group), first):
                if isinstance(result, Error):
                    faults.append(result)
                else:
                    good.append(result[0].ravel())
                    changes[result[1]] += 1
                    kept.append(number)
            if good:
                yield rows.compact(np.array(good), np.dtype(np.float32))
        if not kept:
            faults[0].args = (f"{faults[0]}" + (f"; the other {len(faults) - 1:,} fail too" if faults[1:] else ""),)
            raise faults[0]

    with ThreadPoolExecutor(min(MOST_THREADS, limits.cores())) as pool:
        joined = rows.join(blocks(pool))
    notes = [f"images of {height}x{width} {'grey' if channels == 1 else 'colour'}"]
    notes += [f"{count:,} {change}" for change, count in changes.items() if change]
    return Decoded(joined, np.array(kept), notes, list(map(str, faults)))


def _is_large(picture: Picture) -> bool:
    with suppress(OSError):
        return isinstance(picture.source, Path) and picture.source.stat().st_size > WORTH_A_THREAD
    return False


class _Whites:
    """The white of an album's deep images. It is looked for only if there are any."""

    def __init__(self, album: Album) -> None:
        self.album, self.white = album, 0

    def flattened(self, image: Image.Image) -> Image.Image:
        if not self.white and pictures.white_of(image):
            whites = [pictures.white_of(image)]
            for picture in _spread(self.album.pictures):
                with suppress(Error):
                    whites.append(pictures.white_of(pictures.decoded(picture, 1)))
            self.white = max(whites)
        return pictures.flattened(image, self.white)


def _pixels(picture: Picture, shape: Shape, look: Look | None, white: _Whites) -> tuple[np.ndarray, str]:
    """An image's bytes in this shape, and what was done to it."""
    height, width, channels = shape
    image = white.flattened(pictures.decoded(picture, max(photos.WORKING_SIDE, 2 * height, 2 * width)))
    image = image.convert("L" if channels == 1 else "RGB")
    if image.size == (width, height) and (look is None or look.is_had_by(np.asarray(image))):
        return np.asarray(image), ""
    if look is None:
        return np.asarray(image.resize((width, height), Image.Resampling.LANCZOS)), "resized"
    with naming(picture.name):
        change = "taken as photos of a mark: inverted if need be, cropped, scaled and centred"
        return photos.prepared(image, height, width, look), change
