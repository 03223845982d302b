"""A model's file names and shapes everything as PyTorch does. This translates between that and our layers."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nn.models.architecture import Module
from nn.network.backpropagation import Dense
from nn.network.convolution import Convolution, Flatten
from nn.network.normalisation import BatchNormalisation
from nn.network.pooling import AveragePooling, MaxPooling
from nn.network.registry import Shape

NAMES = {"w": "weight", "b": "bias", "gain": "weight", "shift": "bias", "batches": "num_batches_tracked"}
AXES = {2: (1, 0), 4: (3, 2, 0, 1)}  # of our weights, in PyTorch's order: it has the outputs first, then the inputs


def described(module: Module) -> dict[str, Any]:
    """Its class in `torch.nn`, as "type", and that class's arguments. A plugin's has only its own name."""
    if module.cls is Dense:
        return {
            "type": "Linear",
            "in_features": module.takes[0],
            "out_features": module.shape[0],
            "bias": module.has_bias,
        }
    if module.cls is BatchNormalisation:
        return {"type": "BatchNorm1d" if len(module.shape) == 1 else "BatchNorm2d", "num_features": module.shape[-1]}
    if module.cls not in (Convolution, MaxPooling, AveragePooling):
        return {"type": module.cls.__name__, **module.arguments}
    layer = module.build()
    window = {"kernel_size": layer.size, "stride": layer.stride, "padding": layer.padding}
    if module.cls is Convolution:
        channels = {"in_channels": module.takes[-1], "out_channels": module.shape[-1]}
        return {"type": "Conv2d", **channels, **window, "bias": module.has_bias}
    return {"type": "MaxPool2d" if module.cls is MaxPooling else "AvgPool2d", **window}


@dataclass(frozen=True)
class Slot:
    """One array of a network."""

    module: int
    attribute: str  # its name in the layer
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
        moved = tensor.reshape([self.unfolded[axis] for axis in self.axes]).transpose(np.argsort(self.axes).tolist())
        setattr(holder, self.attribute, np.array(moved, dtype, order="C").reshape(self.shape))

    def for_other_array(self, attribute: str, shape: Shape) -> "Slot":
        """For an array that its optimizer keeps. One of the same shape is stored in the same way."""
        if shape == self.shape:
            return replace(self, attribute=attribute)
        return replace(self, attribute=attribute, shape=shape, unfolded=shape, axes=tuple(range(len(shape))))


def slots(modules: list[Module]) -> Iterator[Slot]:
    for number, module in enumerate(modules):
        follows_an_image = number > 0 and modules[number - 1].cls is Flatten and len(modules[number - 1].takes) == 3
        names = [NAMES.get(attribute, attribute) for attribute in module.arrays]
        for (attribute, shape), name in zip(module.arrays.items(), names, strict=True):
            unfolded = (*modules[number - 1].takes, shape[1]) if follows_an_image and attribute == "w" else shape
            axes = AXES[len(unfolded)] if attribute == "w" and len(unfolded) in AXES else tuple(range(len(shape)))
            is_unique = names.count(name) == 1
            yield Slot(number, attribute, f"{number}.{name if is_unique else attribute}", shape, unfolded, axes)
