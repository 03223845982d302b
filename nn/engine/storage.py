"""Where the engine keeps its numbers: signals between layers, and parameters.

Rows are padded to whole vectors. Padding holds zero weights and zero errors, and nothing reads it as an input.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from nn.architecture import Shape
from nn.engine.simd import padded, register_lanes, round_up, zeros


def offsets(*axes: tuple[int, int]) -> np.ndarray:
    """The flat offsets of a grid whose axes are (count, step) pairs."""
    grid = np.zeros(1, np.uint32)
    for count, step in axes:
        grid = (grid[:, None] + np.arange(count, dtype=np.uint32) * np.uint32(step)).ravel()
    return grid


@dataclass(frozen=True)
class Signal:
    """What passes between two layers for one batch: values go forward and errors come back."""

    shape: Shape
    pitch: int  # the room for one pixel's channels
    size: int  # the room for one sample
    values: np.ndarray
    errors: np.ndarray  # dC/d(values); empty when no layer below needs them

    @classmethod
    def make(cls, samples: int, shape: Shape, dtype: np.dtype, needs_errors: bool, pitch: int = 0) -> "Signal":
        pitch = pitch or padded(shape[2], dtype)
        size = round_up(shape[0] * shape[1] * pitch, register_lanes(dtype))
        return cls(shape, pitch, size, zeros(samples * size, dtype), zeros(samples * size * needs_errors, dtype))

    @property
    def samples(self) -> int:
        return len(self.values) // self.size

    @property
    def places(self) -> np.ndarray:
        """Where a sample's real numbers are, in height, width, channel order."""
        return offsets((self.shape[0] * self.shape[1], self.pitch), (self.shape[2], 1))

    def windows(self, size: int, stride: int, result: Shape) -> tuple[np.ndarray, np.ndarray]:
        """Where each window of a sample starts, and where a window's pixels lie from there."""
        line = self.shape[1] * self.pitch
        return offsets((result[0], stride * line), (result[1], stride * self.pitch)), offsets(
            (size, line), (size, self.pitch)
        )

    def with_new_values(self) -> "Signal":
        return replace(self, values=zeros(len(self.values), self.values.dtype))


@dataclass(frozen=True)
class Parameter:
    values: np.ndarray  # flat and padded, in the order that suits its layer
    target: np.ndarray  # what `backward` adds to: the values themselves for plain SGD, else their gradient
    places: np.ndarray  # values[places] is the tensor in PyTorch's shape and order


@dataclass
class Store:
    """A network's parameters by name. Training and predicting build their own layers over one store."""

    tensors: dict[str, np.ndarray]  # the starting values
    dtype: np.dtype
    sparse: bool  # whether the first layer skips zero inputs, which decides how its weights are laid out
    threads: int  # how many share that layer in training, which does too
    keeps_gradients: bool = False
    parameters: dict[str, Parameter] = field(default_factory=dict)
    arrays: dict[str, tuple[np.ndarray, np.ndarray]] = field(
        default_factory=dict
    )  # all that training changes, with its places

    def array(self, name: str, size: int, places: np.ndarray) -> np.ndarray:
        if name not in self.arrays:
            self.arrays[name] = zeros(size, self.tensors[name].dtype), places.reshape(self.tensors[name].shape)
            self.restore({name: self.tensors[name]})
        return self.arrays[name][0]

    def parameter(self, name: str, size: int, places: np.ndarray) -> Parameter:
        if name not in self.parameters:
            values = self.array(name, size, places)
            target = zeros(size, self.dtype) if self.keeps_gradients else values
            self.parameters[name] = Parameter(values, target, self.arrays[name][1])
        return self.parameters[name]

    def restore(self, tensors: dict[str, np.ndarray]) -> None:
        for name, tensor in tensors.items():
            values, places = self.arrays[name]
            values[places] = tensor

    def snapshot(self) -> dict[str, np.ndarray]:
        return {name: values.copy() for name, (values, _) in self.arrays.items()}

    def unpad(self, snapshot: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        return {name: np.asarray(values[self.arrays[name][1]]) for name, values in snapshot.items()}


@dataclass(frozen=True)
class Site:
    """What a layer is built from."""

    store: Store
    name: str  # its place in the list of modules, which starts the names of its parameters
    options: dict  # its module's arguments, as PyTorch names them
    shape: Shape  # of its output
    samples: int  # the most that a batch holds
    threads: int
    training: bool
    key: np.ndarray  # holds the key of the epoch's random draws

    def output(self, needs_errors: bool = True, pitch: int = 0) -> Signal:
        return Signal.make(self.samples, self.shape, self.store.dtype, self.training and needs_errors, pitch)

    def parameter(self, role: str, size: int, places: np.ndarray) -> Parameter:
        return self.store.parameter(f"{self.name}.{role}", size, places)

    def bias(self, size: int) -> Parameter:
        """A layer without a bias gets zeros, and no target for their gradient."""
        places = np.arange(self.shape[2])
        if self.options["bias"]:
            return self.parameter("bias", size, places)
        return Parameter(zeros(size, self.store.dtype), zeros(0, self.store.dtype), places)

    def statistic(self, role: str, size: int, places: np.ndarray) -> np.ndarray:
        return self.store.array(f"{self.name}.{role}", size, places)
