"""A model's file names and shapes its tensors as PyTorch does. This translates between that and our layers."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nn.models.module import Module
from nn.network import containers
from nn.network.convolution import Flatten
from nn.network.registry import Shape

NAMES = {"w": "weight", "b": "bias", "gain": "weight", "shift": "bias", "batches": "num_batches_tracked"}
NAMES |= {"wx": "weight_ih_l0", "wh": "weight_hh_l0", "bx": "bias_ih_l0", "bh": "bias_hh_l0"}
WEIGHTS = ("w", "wx", "wh")
AXES = {2: (1, 0), 4: (3, 2, 0, 1)}  # of our weights, in PyTorch's order: it has the outputs first, then the inputs


@dataclass(frozen=True)
class Slot:
    """One array of a network."""

    module: int
    part: str  # the layer inside it, such as "conv1.", or "" for its own
    attribute: str  # its name in that layer
    name: str  # and in the file, such as "0.weight"
    shape: Shape  # in the layer
    unfolded: Shape  # the same, but a dense layer's inputs are the image that was flattened for it
    axes: Shape  # of that, in the file's order

    @property
    def is_a_count(self) -> bool:
        return self.name.endswith(".num_batches_tracked")

    @property
    def shape_in_file(self) -> Shape:
        return self.shape[::-1] if self.shape != self.unfolded else tuple(self.shape[axis] for axis in self.axes)

    def for_file(self, array: np.ndarray) -> np.ndarray:
        moved = np.reshape(array, self.unfolded).transpose(self.axes)
        return np.array(moved, np.int64 if self.is_a_count else None, order="C").reshape(self.shape_in_file)

    def put(self, tensor: np.ndarray, holder: Any, dtype: np.dtype) -> None:
        """Give a layer or an optimizer a copy. An array of indices, or a mask, keeps its type."""
        old, is_learned = getattr(holder, self.attribute), self.attribute in getattr(holder, "learns", ())
        dtype = dtype if is_learned or old.dtype.kind == "f" else old.dtype
        setattr(holder, self.attribute, np.array(self.for_layer(tensor), dtype, order="C"))

    def for_layer(self, tensor: np.ndarray) -> np.ndarray:
        moved = tensor.reshape([self.unfolded[axis] for axis in self.axes]).transpose(np.argsort(self.axes).tolist())
        return moved.reshape(self.shape)

    def for_other_array(self, attribute: str, shape: Shape) -> "Slot":
        """For an array that its optimizer keeps. One of the same shape is stored in the same way."""
        if shape == self.shape:
            return replace(self, attribute=attribute)
        return replace(self, attribute=attribute, shape=shape, unfolded=shape, axes=tuple(range(len(shape))))


def joined(part: str, name: str) -> str:
    """PyTorch's attention keeps its first dense layer's arrays itself."""
    return (part + name).replace("in_proj.", "in_proj_")


def holders(slots: list[Slot], layers: list[Any]) -> list[Any]:
    """For each slot, the part of its module's layer that has it."""
    parts = list(map(containers.parts, layers))
    return [parts[slot.module][slot.part] for slot in slots]


def slots(modules: list[Module]) -> Iterator[Slot]:
    for number, module in enumerate(modules):
        follows_an_image = number > 0 and modules[number - 1].cls is Flatten and len(modules[number - 1].takes) == 3
        places = [(path[: path.rfind(".") + 1], path.rpartition(".")[2]) for path in module.arrays]
        names = [joined(part, NAMES.get(attribute, attribute)) for part, attribute in places]
        for (part, attribute), shape, name in zip(places, module.arrays.values(), names, strict=True):
            unfolded = (*modules[number - 1].takes, shape[1]) if follows_an_image and attribute == "w" else shape
            axes = AXES[len(unfolded)] if attribute in WEIGHTS and len(unfolded) in AXES else tuple(range(len(shape)))
            name = name if names.count(name) == 1 else part + attribute
            yield Slot(number, part, attribute, f"{number}.{name}", shape, unfolded, axes)
