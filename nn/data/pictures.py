"""Opening one image file as bytes of grey or colour: upright, opaque and eight bits deep."""

import warnings
import zipfile
import zlib

import numpy as np
from PIL import Image, ImageOps

from nn import limits
from nn.data.formats import Picture
from nn.errors import Error
from nn.files.streams import naming

FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM")
WHITES = (1, 255, 1023, 4095, 65535)  # the greatest value of a float image, and of 8, 10, 12 and 16 bits
DAMAGE = (OSError, ValueError, SyntaxError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error)

Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS or 0, limits.IMAGE_PIXELS)


def decoded(picture: Picture, least_side: int) -> Image.Image:
    """A JPEG is decoded at a fraction of its size, down to `least_side`."""
    with naming(picture.name), picture.open() as file, warnings.catch_warnings(action="ignore"):
        try:
            image: Image.Image = Image.open(file, formats=_formats(file.read(12)))
            limits.check(image.width * image.height, limits.IMAGE_PIXELS, "pixels")
            image.draft(None, (least_side, least_side))
            return ImageOps.exif_transpose(image)
        except Image.DecompressionBombError:
            raise Error(f"it has more pixels than the limit of {limits.IMAGE_PIXELS:,}") from None
        except Error:
            raise
        except DAMAGE:
            raise Error("this is not a whole image") from None


def _formats(start: bytes) -> list[str]:
    if start[4:8] != b"ftyp":
        return list(FORMATS)
    from pillow_heif import register_heif_opener

    register_heif_opener()
    Image.init()
    return [name for name in ("AVIF", "HEIF") if name in Image.OPEN]


def white_of(image: Image.Image) -> int:
    """A deep image seldom uses all its bits, so its white is the least of the usual ones that holds it."""
    if not _is_deep(image):
        return 0
    brightest = np.nan_to_num(np.asarray(image)).max()
    return next((white for white in WHITES if brightest <= white), int(brightest))


def _is_deep(image: Image.Image) -> bool:
    return image.mode == "F" or image.mode.startswith("I")


def flattened(image: Image.Image, white: int = 0) -> Image.Image:
    """In mode L or RGB. `white` is that of the other deep images in its folder."""
    if _is_deep(image):
        grey = np.nan_to_num(np.asarray(image, np.float32)) * (255 / max(white, white_of(image)))
        return Image.fromarray(np.rint(grey.clip(0, 255)).astype(np.uint8))
    if image.has_transparency_data:
        image = image.convert("RGBA")
        image = Image.alpha_composite(Image.new("RGBA", image.size, _ground_under(image)), image)
    return image.convert("L" if image.mode in ("1", "L") else "RGB")


def _ground_under(image: Image.Image) -> str:
    """If little is opaque, that is ink, and the ground must show it. Otherwise the ground only fills the corners."""
    pixels = np.array(image.convert("LA").histogram()).reshape(2, 256)
    opaque_share = pixels[1] @ np.arange(256) / 255 / pixels[1].sum()
    inked = np.array(image.convert("L").histogram(image.getchannel("A")))
    is_light = 2 * inked[128:].sum() > inked.sum()
    return "black" if is_light and opaque_share < 0.5 else "white"


def has_colour(image: Image.Image) -> bool:
    return image.mode == "RGB" and bool(np.ptp(np.asarray(image), axis=2).any())
