"""A network: its modules, their tensors, and what it makes of some samples."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from nn.architecture import Module, Shape, design
from nn.chance import Purpose, generator
from nn.data.scaling import Inputs
from nn.engine.passes import Blueprint, Prediction, useful_threads
from nn.engine.storage import Store
from nn.settings import Settings

OUTPUTS_AT_ONCE = 1 << 21  # with thousands of classes, all the scores would outweigh the samples


@dataclass(frozen=True)
class Network:
    shape: Shape  # of the input
    modules: list[Module]
    tensors: dict[str, np.ndarray]  # as in PyTorch: "0.weight" is NHidden x NInput

    @classmethod
    def new(cls, settings: Settings, shape: Shape, outputs: int) -> "Network":
        modules, draw = design(settings, shape, outputs), generator(settings.seed, Purpose.START)
        tensors = {
            f"{index}.{role}": _start(module, role, settings, draw)
            for index, module in enumerate(modules)
            for role in module.tensors
        }
        return cls(shape, modules, tensors)

    @property
    def dtype(self) -> np.dtype:
        return next(iter(self.tensors.values())).dtype

    @property
    def body(self) -> list[Module]:
        """The modules up to the last net input. The cost applies the output's activation itself."""
        return self.modules[:-1] if self.modules[-1].kind == "Sigmoid" else self.modules

    def blueprint(self, rows: Inputs, threads: int | None, training: Settings | None = None) -> Blueprint:
        """The network, laid out for the engine to work on samples like these."""
        sparse = self.modules[0].kind == "Linear" and rows.sparse is not None
        sharers = useful_threads(self.body, min(training.batch_size, len(rows)), threads) if training else 1
        keeps_gradients = training is not None and (training.optimizer != "sgd" or training.weight_decay > 0)
        return Blueprint(
            self.shape, self.body, Store(self.tensors, self.dtype, sparse, sharers, keeps_gradients), threads
        )

    def net_inputs(self, rows: Inputs, threads: int | None = None) -> Iterator[np.ndarray]:
        """The output neurons' net inputs, some samples at a time.

        The highest has the highest activation, even where those round to 1.
        """
        return self.in_parts(self.blueprint(rows, threads), rows, np.arange(len(rows)))

    def in_parts(self, plan: Blueprint, rows: Inputs, order: np.ndarray) -> Iterator[np.ndarray]:
        step = max(1, OUTPUTS_AT_ONCE // self.modules[-1].shape[2])
        for first in range(0, len(order), step):
            yield Prediction(plan, rows, order[first : first + step]).run()

    def outputs_after(self, count: int, rows: Inputs) -> np.ndarray:
        """What the first `count` modules make of some samples, as images."""
        plan = replace(self.blueprint(rows, 1), modules=self.modules[:count])
        return Prediction(plan, rows).run().reshape(-1, *self.modules[count - 1].shape)

    def distorted(self, rows: Inputs, order: np.ndarray, settings: Settings) -> np.ndarray:
        """Some samples as augmentation would change them."""
        return Prediction(Blueprint(self.shape, [], Store({}, self.dtype, False, 1), 1), rows, order, settings).run()


def _start(module: Module, role: str, settings: Settings, draw: np.random.Generator) -> np.ndarray:
    size = module.tensors[role]
    if module.kind.startswith("BatchNorm"):
        return np.full(size, role in ("weight", "running_var"), settings.precision if size else np.int64)
    if settings.init in (None, "normal"):
        return draw.standard_normal(size).astype(settings.precision)
    if role == "bias":
        return np.zeros(size, settings.precision)
    fan_in, fan_out = math.prod(size[1:]), size[0] * math.prod(size[2:])
    variance = 2 / fan_in if settings.init == "he" else 2 / (fan_in + fan_out)
    return draw.normal(0, math.sqrt(variance), size).astype(settings.precision)
