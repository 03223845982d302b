"""How a user's samples and labels become a network's inputs and outputs. A model keeps this."""

import math
import warnings
from dataclasses import dataclass, replace

import numpy as np

from nn import limits
from nn.data import labels, names, units
from nn.data.look import Look
from nn.data.samples import Samples
from nn.data.scaling import Inputs, Scaling
from nn.data.schema import Schema
from nn.data.table import Shape
from nn.errors import Error, some_of
from nn.files.streams import naming
from nn.settings import Settings

SMALLEST_SQUARE = 3  # a side: four columns are likelier four measurements than an image
FEWEST_PIXELS = 16
FEWEST_IN_ANY_SHAPE = 64  # a table this wide may hold images that are not square
IMAGES_SURVEYED = 100


@dataclass(frozen=True)
class Preparation:
    shape: Shape  # (1, 1, NInput) if the samples are not images
    scaling: Scaling
    classes: list[int] | list[str]  # the label of each output neuron
    schema: Schema
    look: Look | None  # if the samples are pen strokes

    @classmethod
    def fit(cls, samples: Samples, settings: Settings, outputs: int | None) -> "Preparation":
        assert samples.labels is not None
        shape, rows = image_shape(samples, settings), samples.rows
        takes_bytes = samples.from_pictures and settings.scale == "auto"
        rule = "255" if takes_bytes else settings.scale
        scaling = Scaling.fit(rows, rule, _are_pixels(samples, shape), samples.schema.one_hot_inputs)
        if takes_bytes and scaling.has_light_ground:  # a sigmoid network learns nothing from inputs that are mostly 1
            scaling = replace(scaling, offset=[255.0], divisor=[-255.0])
        look = samples.look
        if shape and scaling.pixels and not samples.from_pictures and settings.images != "plain":
            look = Look.of(rows.spread(IMAGES_SURVEYED).reshape(-1, *shape))
        return cls(shape or (1, 1, rows.width), scaling, _classes(samples.labels, outputs), samples.schema, look)

    def for_fine_tuning(self, samples: Samples, settings: Settings, outputs: int | None) -> "Preparation":
        """For a new training set: its own classes, and its own scaling only if it is in other units."""
        assert samples.labels is not None
        classes = _classes(samples.labels, outputs)
        if len(classes) == len(self.classes) and (labels.class_numbers(np.array(classes), self.classes) >= 0).all():
            classes = self.classes
        in_other_units = not samples.from_pictures and bool(
            units.mismatch(samples.rows, self.scaling, self._titles()) or units.other_ground(samples.rows, self.scaling)
        )
        scaling = self.scaling
        if in_other_units or settings.scale != "auto":
            scaling = Scaling.fit(samples.rows, settings.scale, scaling.pixels, self.schema.one_hot_inputs)
        return replace(self, classes=classes, scaling=scaling)

    @property
    def inputs(self) -> int:
        return math.prod(self.shape)

    def as_images(self, rows: np.ndarray) -> np.ndarray:
        """Rows with a value for each input, shaped for drawing. Features that are no image are laid out in a block."""
        if self.shape[:2] != (1, 1):
            return rows.reshape(-1, *self.shape)
        side = math.ceil(math.sqrt(self.inputs))
        return np.pad(rows, ((0, 0), (0, side * side - self.inputs))).reshape(-1, side, side, 1)

    def scale(self, samples: Samples, dtype: np.dtype, advice: str | None, divisor: float | None = None) -> Inputs:
        """A file in other units is refused with this advice. A caller's array, which has none, gets a warning."""
        with naming(samples.source):
            if samples.from_pictures:
                scaling, doubt = self.scaling.for_bytes(), None
            else:
                scaling = self.scaling.in_units_of(divisor) if divisor else self.scaling
                doubt = units.mismatch(samples.rows, scaling, self._titles())
            doubt = (
                f"{doubt}; {advice or 'are they in other units?'}"
                if doubt
                else units.other_ground(samples.rows, scaling)
            )
            if doubt and advice:
                raise Error(doubt)
            if doubt:
                warnings.warn(f"{samples.source}: {doubt}", stacklevel=4)
            return scaling.apply(samples.rows, dtype)

    def _titles(self) -> list[str]:
        """The column that each input comes from, as a message calls it."""
        schema = self.schema
        titles = {j: f'"{schema.names[j]}"' if schema.names else str(j + 1) for j in schema.features}
        return (
            [title for j, title in titles.items() for _ in schema.categories.get(j, [0])]
            if not self.scaling.pixels
            else []
        )

    def targets(self, found: np.ndarray) -> np.ndarray:
        """The output neuron of each label, or -1 for a label that training never saw."""
        targets = labels.class_numbers(found, self.classes)
        if (targets < 0).all():
            theirs = some_of(np.unique(found).tolist())
            raise Error(f"none of its labels ({theirs}) is among the model's ({some_of(self.classes)})")
        return targets


def image_shape(samples: Samples, settings: Settings) -> Shape | None:
    """The shape that was asked for, else the file's own, else a grey square if the columns could be one."""
    width, side = samples.rows.width, math.isqrt(samples.rows.width)
    if settings.shape and math.prod(settings.shape) != width:
        asked = math.prod(settings.shape)
        raise Error(f"the image shape {settings.image_shape} has {asked} values, but a sample has {width}")
    is_square = side**2 == width and side >= SMALLEST_SQUARE and _could_be_pixels(samples.schema)
    return settings.shape or samples.image_shape or ((side, side, 1) if is_square else None)


def _could_be_pixels(schema: Schema) -> bool:
    return not schema.categories and (
        not schema.names or names.could_be_pixels([schema.names[j] for j in schema.features])
    )


def _are_pixels(samples: Samples, shape: Shape | None) -> bool | None:
    """None if only the values can tell."""
    if samples.from_pictures:
        return True
    could_be = shape is not None or (samples.rows.width >= FEWEST_IN_ANY_SHAPE and _could_be_pixels(samples.schema))
    return None if could_be and samples.rows.width >= FEWEST_PIXELS else False


def _classes(found: np.ndarray, outputs: int | None) -> list:
    kinds: list = labels.distinct(found)
    limits.check(max(len(kinds), outputs or 0), limits.CLASSES, "classes")
    if outputs in (None, len(kinds)):
        return kinds
    for first in (0, 1):  # a small sample may lack some of the classes
        if found.dtype.kind == "i" and outputs and first <= kinds[0] and kinds[-1] < first + outputs:
            return list(range(first, first + outputs))
    raise Error(
        f"there are {len(kinds)} different labels ({some_of(kinds)}), but NOutput is {outputs}: each needs a neuron"
    )
