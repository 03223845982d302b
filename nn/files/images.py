"""Image files, and folders of them, as samples of bytes."""

import math
import os
import re
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from nn import limits
from nn.errors import Error
from nn.files import photos
from nn.files.labels import IMAGE_SUFFIXES
from nn.files.layout import Expectation, Samples
from nn.files.streams import naming
from nn.rows import Rows

IMAGES_AT_ONCE = 512
FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP")
SPLITS = {"train", "training", "test", "testing", "val", "valid", "validation"}


def read(path: Path, expected: Expectation, dtype: np.dtype) -> Samples:
    """An image, or the images under a folder. If all of those are in subfolders, the subfolders name their classes."""
    files = _images_under(path) if path.is_dir() else [path]
    shape = expected.image_shape or _shape_for(files, expected.features)
    if expected.features and math.prod(shape) != expected.features:
        raise Error(f"the image shape has {math.prod(shape)} values, but NInput is {expected.features}")
    limits.check(math.prod(shape), limits.COLUMNS, "values in an image (set a smaller --image-shape)")
    counts = {"resized": 0, "photo": 0, "": 0}

    def block(group: list[Path], pool: ThreadPoolExecutor) -> Rows:
        large = group[0].stat().st_size > 20_000  # small files take less time than handing them to a thread
        pairs = list((pool.map if large else map)(lambda file: _pixels(file, shape, expected.digit_size), group))
        for _, change in pairs:
            counts[change] += 1
        return Rows.from_dense(np.array([pixels.ravel() for pixels, _ in pairs]), dtype)

    with ThreadPoolExecutor(min(4, limits.cores())) as pool:
        rows = Rows.join(
            block(files[first : first + IMAGES_AT_ONCE], pool) for first in range(0, len(files), IMAGES_AT_ONCE)
        )
    size = f"{shape[0]}x{shape[1]} {'grey' if shape[2] == 1 else 'colour'}"
    notes = [f"images of {size}", *[f"{counts['resized']:,} resized"] * (counts["resized"] > 0)]
    if counts["photo"]:
        notes.append(f"{counts['photo']:,} taken as photos of a digit: inverted if dark, cropped, scaled and centred")
    labels = None
    if path.is_dir() and all(file.parent != path for file in files):
        labels = np.array([file.relative_to(path).parts[0] for file in files])
        if not expected.test and {name.lower() for name in labels.tolist()} <= SPLITS:
            raise Error(f"its subfolders are not classes; name one of them, such as {path / labels[-1]}")
        if all(re.fullmatch(r"-?(0|[1-9]\d{0,14})", name, re.ASCII) for name in set(labels.tolist())):
            labels = labels.astype(np.int64)
        notes.append("labels from the subfolders")
    return Samples(str(path), rows, labels, image_shape=shape, notes=tuple(notes), files=[str(file) for file in files])


def _images_under(folder: Path) -> list[Path]:
    """In the order in which people number them: 2.png before 10.png."""
    files = []
    for parent, subfolders, names in os.walk(folder, followlinks=True):
        subfolders[:] = [name for name in subfolders if not name.startswith((".", "__"))]
        files += [Path(parent, name) for name in names if name.lower().endswith(IMAGE_SUFFIXES) and name[0] != "."]
    if not files:
        raise Error("this folder holds no PNG or JPEG files")
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda digits: digits[0].zfill(20), file.as_posix()))


def _open(path: Path, least_side: int) -> Image.Image:
    """The image, upright and opaque, in mode L or RGB."""
    with naming(path), path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        try:
            image: Image.Image = Image.open(file, formats=FORMATS)
            limits.check(image.width * image.height, limits.IMAGE_PIXELS, "pixels")
            image.draft(None, (least_side, least_side))  # a JPEG can be decoded at a fraction of its size
            image = ImageOps.exif_transpose(image)
        except Error:
            raise
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
            raise Error("this is not a whole image") from None
    if image.mode.startswith("I"):
        return Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = image.convert("RGBA")
        grey, alpha = np.asarray(image.convert("LA"), float).reshape(-1, 2).T
        paper = "black" if grey @ alpha > 200 * alpha.sum() else "white"  # whichever shows the ink
        image = Image.alpha_composite(Image.new("RGBA", image.size, paper), image)
    return image.convert("L" if image.mode in ("1", "L") else "RGB")


def _shape_for(files: list[Path], features: int | None) -> tuple[int, int, int]:
    image = _open(files[0], limits.COLUMNS)
    if features is None:
        colour = any(_open(file, 1).mode == "RGB" for file in files[:: 1 + len(files) // 50])
        return image.height, image.width, 3 if colour else 1
    for channels in (1, 3):
        side = math.isqrt(features // channels)
        for shape in (image.height, image.width, channels), (side, side, channels):
            if math.prod(shape) == features:
                return shape
    raise Error(f"NInput is {features}, which is no square image; give --image-shape")


def _pixels(path: Path, shape: tuple[int, int, int], digit_size: float | None) -> tuple[np.ndarray, str]:
    """An image's bytes in this shape, and what was done to it."""
    height, width, channels = shape
    if channels not in (1, 3) or height == width == 1:
        raise Error(f"the model takes {math.prod(shape)} values that are not a grey or colour image")
    image = _open(path, max(photos.WORKING_SIDE, 2 * height, 2 * width)).convert("L" if channels == 1 else "RGB")
    fits = image.size == (width, height)
    if digit_size and not (fits and np.median(np.asarray(image)) == 0):
        with naming(path):
            return photos.as_digit(image, height, width, digit_size), "photo"
    return (
        (np.asarray(image), "")
        if fits
        else (np.asarray(image.resize((width, height), Image.Resampling.LANCZOS)), "resized")
    )
