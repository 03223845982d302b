"""Putting layers together for a pass over some samples: to train on them, or to predict them."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nn import limits
from nn.architecture import ACTIVATIONS, Module, Shape
from nn.data.rows import SparseRows
from nn.data.scaling import Inputs
from nn.engine.costs import COSTS
from nn.engine.distortion import Distort
from nn.engine.layers import LAYERS
from nn.engine.layers.border import Border
from nn.engine.layers.sparse import Sparse
from nn.engine.optimizers import OPTIMIZERS
from nn.engine.sources import Collect, Compress, Expand, Inked, Scale
from nn.engine.storage import Signal, Site, Store
from nn.engine.team import Team
from nn.settings import Settings

WORK_FOR_A_THREAD = 200_000  # multiply-adds in a batch: with less, meeting costs more than sharing gains
WORK_BETWEEN_PAUSES = 2_000_000_000  # about a tenth of a second
SMALL_PARAMETER = 8192


@dataclass(frozen=True)
class Blueprint:
    shape: Shape  # of the input
    modules: list[Module]
    store: Store
    threads: int | None  # the most to use


def _work(modules: list[Module], batch_size: int) -> int:
    return batch_size * (1 + sum(module.multiply_adds + 20 * math.prod(module.shape) for module in modules))


def useful_threads(modules: list[Module], batch_size: int, most: int | None) -> int:
    return max(1, min(most or limits.cores(), _work(modules, batch_size) // WORK_FOR_A_THREAD))


def _order(modules: list[Module], training: bool) -> list[int]:
    """The modules that do something, in the order in which they run."""
    order = [
        i for i, module in enumerate(modules) if module.kind != "Flatten" and (training or module.kind != "Dropout")
    ]
    for i in range(len(order) - 1):
        # An activation only rises, so pooling first gives the same result and leaves it fewer pixels.
        if modules[order[i]].kind in ACTIVATIONS.values() and modules[order[i + 1]].kind == "MaxPool2d":
            order[i], order[i + 1] = order[i + 1], order[i]
    return order


class Pass:
    def __init__(self, plan: Blueprint, rows: Inputs, samples: int, batch_size: int, training: Settings | None) -> None:
        modules, store = plan.modules, plan.store
        assert (rows.width, rows.dtype) == (math.prod(plan.shape), store.dtype)  # compiled code checks nothing
        self.rows, self.batch_size = rows, min(batch_size, samples)
        room = rows.width + sum(math.prod(module.shape[:2]) * (module.shape[2] + 16) for module in modules)
        limits.check(self.batch_size * room, limits.BATCH_VALUES, "activations in a batch")
        self.threads = useful_threads(modules, self.batch_size, plan.threads)
        self.steps_at_once = max(2, WORK_BETWEEN_PAUSES // _work(modules, self.batch_size))
        self.key = np.zeros(1, np.int64)  # of the epoch's random draws
        stored = rows.sparse or rows.stored
        self.starts = stored.starts if isinstance(stored, SparseRows) else np.arange(len(rows) + 1) * rows.width
        columns = stored.columns if isinstance(stored, SparseRows) else np.zeros(1, np.uint16)
        bounds = np.zeros(samples, np.int64), np.zeros(samples, np.int64)
        self.inked = Inked(*bounds, columns, stored.values.reshape(-1), rows.width)

        self.layers: list[Any] = self._sources(plan, training)
        signal = self.layers[-1]._output if self.layers else self.inked
        if isinstance(signal, Signal) and modules and modules[0].kind == "Linear":
            signal = replace(signal, shape=(1, 1, rows.width), pitch=rows.width)
        for index in _order(modules, bool(training)):
            module = modules[index]
            if isinstance(signal, Signal) and module.options.get("padding"):
                fill = -math.inf if module.kind == "MaxPool2d" else 0
                self.layers.append(Border(signal, module.options["padding"], fill))
                signal = self.layers[-1]._output
            site = Site(
                store, str(index), module.options, module.shape, self.batch_size, self.threads, bool(training), self.key
            )
            self.layers.append((Sparse if isinstance(signal, Inked) else LAYERS[module.kind])(site, signal))
            signal = self.layers[-1]._output
        assert isinstance(signal, Signal)
        self.output = signal

    def _sources(self, plan: Blueprint, training: Settings | None) -> list[Any]:
        """The steps from the stored rows to the first layer. A sparse layer reads them where they lie."""
        distorts = training is not None and training.augments
        if plan.store.sparse and self.rows.sparse and not distorts:
            return []
        pooled = bool(plan.modules) and not plan.modules[0].tensors  # pooling reads whole vectors of channels
        images = Signal.make(self.batch_size, plan.shape, plan.store.dtype, False, pitch=0 if pooled else plan.shape[2])
        sources: list[Any] = [Expand(self.inked, images)]
        if not self.rows.sparse and (self.rows.offset.any() or (self.rows.divisor != 1).any()):
            sources.append(Scale(images, self.rows.offset, self.rows.divisor))
        if training and distorts:
            sources.append(Distort(images, training, self.key, self.threads))
        return [*sources, Compress(images, len(self.inked.starts))] if plan.store.sparse else sources

    def choose(self, order: np.ndarray) -> None:
        """Say which samples the next run takes, and in which order."""
        self.starts[:-1].take(order, out=self.inked.starts, mode="clip")
        self.starts[1:].take(order, out=self.inked.stops, mode="clip")


class Training(Pass):
    def __init__(self, plan: Blueprint, rows: Inputs, samples: int, settings: Settings) -> None:
        super().__init__(plan, rows, samples, settings.batch_size, settings)
        store, self.steps_before = plan.store, np.zeros(1, np.int64)
        self.cost = COSTS[settings.cost](self.output, samples, settings.label_smoothing)
        optimizers = []
        for name, parameter in store.parameters.items() if store.keeps_gradients else ():
            optimizers.append(OPTIMIZERS[settings.optimizer](parameter, settings.weight_decay, self.steps_before))
            for memory in optimizers[-1].memories:
                store.arrays[f"{memory}.{name}"] = getattr(optimizers[-1], memory).scalars, parameter.places

        # Handing a little work from core to core takes longer than doing it.
        small: list[Any] = [each for each in optimizers if len(each.w.scalars) < SMALL_PARAMETER]
        if store.sparse and useful_threads(plan.modules[1:], self.batch_size, plan.threads) == 1:
            small += [*self.layers[len(self.layers) - len(plan.modules) + 1 :], self.cost]
        methods = {
            "forward": [layer.forward for layer in self.layers],
            "backward": [layer.backward for layer in reversed([*self.layers, self.cost]) if hasattr(layer, "backward")],
            "update": [optimizer.update for optimizer in optimizers],  # type: ignore[attr-defined]
        }
        self.team = Team(self.threads, samples, self.batch_size, small, **methods)
        self.steps = len(self.team.rates)

    def run(
        self, epoch: int, order: np.ndarray, neurons: np.ndarray, rates: Any, tick: Callable[[float], None] | None
    ) -> tuple[float, float]:
        """One epoch. Returns the mean cost and the accuracy, each sample counted as it was trained on."""
        self.choose(order)
        neurons.take(order, out=self.cost.labels, mode="clip")
        self.team.rates[:], self.steps_before[0] = rates, (epoch - 1) * self.steps
        self.team.run(self.steps_at_once, tick)
        right = np.count_nonzero(self.cost.guesses == self.cost.labels)
        return float(self.cost.costs.mean(dtype=np.float64)), int(right) / len(order)


class Prediction(Pass):
    def __init__(
        self, plan: Blueprint, rows: Inputs, order: np.ndarray | None = None, training: Settings | None = None
    ) -> None:
        order = np.arange(len(rows)) if order is None else order
        widest = max((math.prod(module.shape) for module in plan.modules), default=1)
        super().__init__(plan, rows, len(order), max(12, min(240, 200_000 // widest)), training)
        self.choose(order)
        self.collect = Collect(self.output, len(order))
        forward = [layer.forward for layer in [*self.layers, self.collect]]
        self.team = Team(self.threads, len(order), self.batch_size, forward=forward, backward=[], update=[])

    def run(self) -> np.ndarray:
        """The last module's output, a row for each sample."""
        self.team.run(self.steps_at_once)
        return self.collect.kept.scalars.reshape(-1, self.output.size).take(self.output.places, axis=1)
