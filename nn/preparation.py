"""How a user's samples and labels become a network's inputs and outputs. A model keeps this."""

import math
from dataclasses import dataclass

import numpy as np

from nn import limits
from nn.architecture import input_shape
from nn.errors import Error
from nn.files.layout import Expectation, Samples
from nn.files.streams import naming
from nn.rows import Rows
from nn.scaling import Scaling
from nn.settings import Settings


@dataclass(frozen=True)
class Preparation:
    shape: tuple[int, int, int]  # height, width and channels; (1, 1, NInput) if the samples are not images
    scaling: Scaling
    classes: list[int] | list[str]  # the label of each output neuron
    names: list[str]  # of the columns, if the training file had a header
    label_hints: list[str]  # where that file had its labels
    digit_size: float | None  # the side of the box that each sample fills, if they are centred marks as MNIST's are

    @classmethod
    def fit(cls, samples: Samples, settings: Settings, outputs: int | None) -> "Preparation":
        assert samples.labels is not None
        shape = input_shape(settings, samples.rows.width, samples.image_shape)
        scaling = Scaling.fit(samples.rows, settings.scale)
        digit_size = _digit_size(samples.rows.spread(300).reshape(-1, *shape)) if scaling.pixels else None
        return cls(shape, scaling, _classes(samples.labels, outputs), samples.names, samples.label_hints, digit_size)

    @property
    def inputs(self) -> int:
        return math.prod(self.shape)

    def expectation(self, label_column: str | None = None) -> Expectation:
        """What a file of further samples should look like."""
        return Expectation(
            self.inputs, label_column, False, True, self.shape, self.digit_size, self.names, self.label_hints
        )

    def as_images(self, rows: np.ndarray) -> np.ndarray:
        """Rows with a value for each input, shaped for drawing. Features that are no image are laid out in a block."""
        if self.shape[:2] != (1, 1):
            return rows.reshape(-1, *self.shape)
        side = math.ceil(math.sqrt(self.inputs))
        return np.pad(rows, ((0, 0), (0, side * side - self.inputs))).reshape(-1, side, side, 1)

    def scale(
        self, samples: Samples, advice: str = "save both in the same units", divisor: float | None = None
    ) -> Rows:
        with naming(samples.source):
            rows = samples.rows
            if rows.width != self.inputs:
                raise Error(f"there are {rows.width} values a sample, but NInput is {self.inputs}")
            rows, scaling = self._in_training_order(rows, samples.names), self.scaling
            if samples.files:
                rows = scaling.from_bytes(rows)
                scaling.check_polarity(rows)
            else:
                scaling = scaling.in_units_of(divisor) if divisor else scaling
                scaling.check(rows, advice)
            return scaling.apply(rows)

    def _in_training_order(self, rows: Rows, names: list[str]) -> Rows:
        place = {name.casefold(): j for j, name in enumerate(names)}
        order = [place[name.casefold()] for name in self.names if name.casefold() in place]
        if order == sorted(order) or len(place) < len(names):
            return rows
        if len(set(order)) < self.inputs:
            lacking = [name for name in self.names if name.casefold() not in place]
            raise Error(f"its columns are in another order than in training, and lack {_some(lacking)}")
        return rows.transformed(lambda block: block[:, order])

    def neurons(self, labels: np.ndarray) -> np.ndarray:
        """The output neuron of each label, or -1 for a label that training never saw."""
        kinds, which = np.unique(labels, return_inverse=True)
        neuron = {str(label): j for j, label in enumerate(self.classes)}
        found = np.array([neuron.get(str(kind), -1) for kind in kinds.tolist()], np.int32)
        if (found < 0).all():
            raise Error(f"none of its labels ({_some(kinds.tolist())}) is among the model's ({_some(self.classes)})")
        return found[which]


def _digit_size(images: np.ndarray) -> float | None:
    ink = images[..., 0] - images.min()
    ink = ink[ink.any((1, 2))]
    if images.shape[3] != 1 or min(images.shape[1:3]) < 12 or not len(ink) or (ink == 0).mean() < 0.6:
        return None
    extents = []
    for mass in ink.sum(1), ink.sum(2):
        centres, inked = mass @ np.arange(mass.shape[1]) / mass.sum(1), mass > 0
        if np.abs(centres / mass.shape[1] - 0.5).mean() > 0.05:
            return None
        extents.append(mass.shape[1] - inked.argmax(1) - inked[:, ::-1].argmax(1))
    return float(np.median(np.maximum(*extents)))


def _classes(labels: np.ndarray, outputs: int | None) -> list:
    kinds: list = np.unique(labels).tolist()
    limits.check(max(len(kinds), outputs or 0), limits.CLASSES, "classes")
    if outputs in (None, len(kinds)):
        return kinds
    for first in (0, 1):  # a small sample may lack some of the classes
        if labels.dtype.kind == "i" and outputs and first <= kinds[0] and kinds[-1] < first + outputs:
            return list(range(first, first + outputs))
    raise Error(
        f"there are {len(kinds)} different labels ({_some(kinds)}), but NOutput is {outputs}: each needs a neuron"
    )


def _some(labels: list) -> str:
    return ", ".join(map(str, labels if len(labels) <= 6 else [*labels[:3], "...", labels[-1]]))
