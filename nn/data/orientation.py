"""Images that a file stores column by column, which must be turned before they are used."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from nn.data.preparation import Preparation, image_shape
from nn.data.samples import Samples
from nn.data.table import Shape
from nn.errors import Error
from nn.settings import Settings

EMNIST_SHAPE = (28, 28, 1)


def upright(samples: Samples, path: Path, transposed: bool | None, settings: Settings) -> Samples:
    """A training set. `transposed` is what the user said, if anything."""
    shape = image_shape(samples, settings)
    if transposed is None and _is_emnist(path, shape):
        transposed = True
    samples = replace(samples, schema=replace(samples.schema, transposed=transposed))
    if not transposed:
        return samples
    if settings.shape:  # that is the shape of the upright image
        height, width, channels = settings.shape
        shape = width, height, channels
    return _turned(samples, shape)


def as_in_training(
    samples: Samples, preparation: Preparation, path: Path | None = None, transposed: bool | None = None
) -> Samples:
    """A later set. Unless the user says otherwise, it is stored as the training set was."""
    if transposed is None:
        transposed = preparation.schema.transposed
    if transposed is None and path:
        transposed = _is_emnist(path, preparation.shape)
    if transposed:
        height, width, channels = preparation.shape
        samples = _turned(samples, samples.image_shape or (width, height, channels))
    if samples.image_shape not in (None, preparation.shape) and preparation.shape[:2] != (1, 1):
        theirs, ours = ("x".join(map(str, shape or ())) for shape in (samples.image_shape, preparation.shape))
        raise Error(f"its images are {theirs}, but the model's are {ours}; if they are turned, see --transpose")
    return samples


def _turned(samples: Samples, stored: Shape | None) -> Samples:
    """Swap the rows and the columns of each image."""
    if stored is None or stored[:2] == (1, 1):
        raise Error("--transpose needs images; give --image-shape")
    order = np.arange(samples.rows.width).reshape(stored).swapaxes(0, 1)
    return replace(
        samples,
        rows=samples.rows.select(order.ravel().tolist()),
        image_shape=(stored[1], stored[0], stored[2]),
        notes=(*samples.notes, "images transposed"),
    )


def _is_emnist(path: Path, shape: Shape | None) -> bool:
    name = path.name.lower()
    return shape == EMNIST_SHAPE and "emnist" in name and "femnist" not in name
