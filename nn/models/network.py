"""A network: its modules, their tensors, and what it makes of some samples."""

import math
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from nn.data.scaling import Inputs
from nn.models import pytorch
from nn.models.engines import Scale, engine_for, table_of
from nn.models.module import Module, every_module
from nn.network import containers, registry
from nn.network.activations import LeakyReLU, ReLU, Tanh
from nn.network.backpropagation import Chain, Sigmoid
from nn.network.pooling import MaxPooling
from nn.network.registry import Array, Shape
from nn.settings import Settings

OUTPUTS_AT_ONCE = 1 << 21  # with thousands of classes, all the scores would outweigh the samples
BATCH_VALUES = 1 << 21  # in the widest layer, for a batch that is predicted
BATCH_SIZES = (192, 48, 12)  # the largest that fits is taken; each divides among 2, 3, 4 or 6 threads
NEVER_FALLING = (Sigmoid, Tanh, ReLU, LeakyReLU)


@dataclass(frozen=True)
class Network:
    shape: Shape  # of the input
    modules: list[Module]
    tensors: dict[str, np.ndarray]  # as in PyTorch: "0.weight" is NHidden x NInput

    @property
    def dtype(self) -> np.dtype:
        return next(tensor.dtype for tensor in self.tensors.values() if tensor.dtype.kind == "f")

    @property
    def body(self) -> list[Module]:
        """The modules up to the last net input. The cost applies the output's activation itself."""
        return self.modules[:-1] if self.modules[-1].cls is Sigmoid else self.modules

    @cached_property
    def slots(self) -> list[pytorch.Slot]:
        return list(pytorch.slots(self.modules))

    def layers(self) -> list[Any]:
        """A new layer for each module of the body, holding a copy of its tensors."""
        layers = [module.build() for module in self.body]
        for slot, holder in zip(self.slots, pytorch.holders(self.slots, layers), strict=True):
            slot.put(self.tensors[slot.name], holder, self.dtype)
        return layers

    def net_inputs(self, rows: Inputs, settings: Settings) -> Iterator[np.ndarray]:
        """The output neurons' net inputs, some samples at a time.

        The highest has the highest activation, even where those round to 1.
        """
        return Prediction(self.body, self.layers(), rows, settings).outputs(np.arange(len(rows)))


def in_running_order(layers: list[Any]) -> list[Any]:
    """After an activation that never falls, pooling first gives the same result and leaves it fewer pixels."""
    layers = list(layers)
    for n in range(len(layers) - 1):
        if type(layers[n]) in NEVER_FALLING and type(layers[n + 1]) is MaxPooling:
            layers[n], layers[n + 1] = layers[n + 1], layers[n]
    return layers


def multiply_adds(modules: list[Module]) -> int:
    return sum(module.multiply_adds for module in modules)


def key_of(modules: list[Module], *others: Any) -> Hashable:
    """All that decides what a step does, or None if it has a plugin's code, which could depend on anything."""
    classes = [*(module.cls for module in every_module(modules)), *(each for each in others if isinstance(each, type))]
    return (*(module.key for module in modules), *others) if all(map(registry.is_built_in, classes)) else None


class Prediction:
    """Runs some layers on the rows of a table. It sees whatever training does to their arrays in place."""

    def __init__(self, modules: list[Module], layers: list[Any], rows: Inputs, settings: Settings) -> None:
        forward = _Forward(Scale(rows), modules[0].takes, containers.for_prediction(Chain(*in_running_order(layers))))
        key, work = key_of(modules, "predict", forward.scale.key), len(rows) * multiply_adds(modules)
        self._engine = engine_for(forward.step, rows.dtype, settings, key, work)
        self._table, widest = table_of(rows), max(module.values for module in modules)
        self._batch_size = next((size for size in BATCH_SIZES if size * widest <= BATCH_VALUES), 1)
        self._at_once = self._batch_size * max(1, OUTPUTS_AT_ONCE // (self._batch_size * math.prod(modules[-1].shape)))
        self._fills_batches = settings.engine == "compiled"  # a short batch would have to be compiled too

    def outputs(self, order: np.ndarray) -> Iterator[np.ndarray]:
        for first in range(0, len(order), self._at_once):
            part = order[first : first + self._at_once]
            filled = np.resize(part, len(part) + -len(part) % self._batch_size) if self._fills_batches else part
            yield self._engine.run([self._table], filled, self._batch_size)[0][: len(part)]


@dataclass
class _Forward:
    scale: Scale
    shape: Shape
    network: Chain

    def step(self, x: Array) -> list[Array]:
        return [self.network.forward(self.scale.forward(x).reshape(len(x), *self.shape))]
