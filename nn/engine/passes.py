"""Putting layers together for a pass over some samples: to train on them, or to predict them."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from nn import limits
from nn.architecture import Module, Shape
from nn.engine.costs import COSTS
from nn.engine.layers.activations import Sigmoid
from nn.engine.layers.dense import Dense
from nn.engine.layers.sparse import Sparse
from nn.engine.sources import Collect, Expand, Inked
from nn.engine.storage import Signal, Site, Store
from nn.engine.team import Team
from nn.rows import Rows

LAYERS: dict[str, Any] = {"Linear": Dense, "Sigmoid": Sigmoid}
SPARSE_BELOW = 0.4  # the share of non-zero inputs up to which skipping the zeros is faster
WORK_FOR_A_THREAD = 200_000  # multiply-adds in a batch: with less, meeting costs more than sharing gains
WORK_BETWEEN_PAUSES = 2_000_000_000  # about a tenth of a second


def _work(modules: list[Module], batch_size: int) -> int:
    return batch_size * sum(module.multiply_adds + 20 * math.prod(module.shape) for module in modules)


def useful_threads(modules: list[Module], batch_size: int, most: int | None) -> int:
    return max(1, min(most or limits.cores(), _work(modules, batch_size) // WORK_FOR_A_THREAD))


class Pass:
    def __init__(
        self,
        modules: list[Module],
        shape: Shape,
        store: Store,
        rows: Rows,
        samples: int,
        batch_size: int,
        threads: int | None,
        training: bool,
    ) -> None:
        self.rows, self.batch_size = rows, min(batch_size, samples)
        limits.check(
            self.batch_size * sum(math.prod(m.shape) + 16 for m in modules),
            limits.BATCH_VALUES,
            "activations in a batch",
        )
        self.threads = useful_threads(modules, self.batch_size, threads)
        self.steps_at_once = max(1, WORK_BETWEEN_PAUSES // _work(modules, self.batch_size))
        self.inked = Inked(
            np.zeros(samples, np.int64), np.zeros(samples, np.int64), rows.columns, rows.values, rows.width
        )
        assert rows.width == math.prod(shape)
        assert rows.values.dtype == store.dtype

        def site(index: int) -> Site:
            module = modules[index]
            return Site(store, str(index), module.options, module.shape, self.batch_size, self.threads, training)

        self.layers: list[Any]
        if store.sparse:
            self.layers = [Sparse(site(0), self.inked)]
        else:
            self.layers = [Expand(self.inked, Signal.make(self.batch_size, shape, store.dtype, False, pitch=shape[2]))]
        for index in range(store.sparse, len(modules)):
            self.layers.append(LAYERS[modules[index].kind](site(index), self.layers[-1]._output))
        self.output: Signal = self.layers[-1]._output

    def choose(self, order: np.ndarray) -> None:
        """Say which samples the next run takes, and in which order."""
        self.rows.starts[:-1].take(order, out=self.inked.starts, mode="clip")
        self.rows.starts[1:].take(order, out=self.inked.stops, mode="clip")


class Training(Pass):
    def __init__(
        self,
        modules: list[Module],
        shape: Shape,
        store: Store,
        rows: Rows,
        samples: int,
        batch_size: int,
        threads: int | None,
    ) -> None:
        super().__init__(modules, shape, store, rows, samples, batch_size, threads, training=True)
        self.cost = COSTS["quadratic"](self.output, samples)
        forward = [layer.forward for layer in self.layers]
        backward = [layer.backward for layer in reversed([*self.layers, self.cost]) if hasattr(layer, "backward")]
        # Handing a small batch from core to core takes longer than working on it.
        small_tail = store.sparse and useful_threads(modules[1:], self.batch_size, threads) == 1
        small = [*self.layers[1:], self.cost] if small_tail else []
        self.team = Team(self.threads, samples, self.batch_size, small, forward=forward, backward=backward, update=[])

    def run(
        self, order: np.ndarray, neurons: np.ndarray, rates: Any, tick: Callable[[float], None] | None = None
    ) -> tuple[float, float]:
        """One epoch. Returns the mean cost and the accuracy, each sample counted as it was trained on."""
        self.choose(order)
        neurons.take(order, out=self.cost.labels, mode="clip")
        self.team.rates[:] = rates
        self.team.run(self.steps_at_once, tick)
        right = np.count_nonzero(self.cost.guesses == self.cost.labels)
        return float(self.cost.costs.mean(dtype=np.float64)), int(right) / len(order)


class Prediction(Pass):
    def __init__(
        self, modules: list[Module], shape: Shape, store: Store, rows: Rows, order: np.ndarray, threads: int | None
    ) -> None:
        batch_size = max(24, min(240, 200_000 // max(math.prod(module.shape) for module in modules)))
        super().__init__(modules, shape, store, rows, len(order), batch_size, threads, training=False)
        self.choose(order)
        self.collect = Collect(self.output, len(order))
        forward = [layer.forward for layer in [*self.layers, self.collect]]
        self.team = Team(self.threads, len(order), self.batch_size, forward=forward, backward=[], update=[])

    def run(self) -> np.ndarray:
        """The last module's output, a row for each sample."""
        self.team.run(self.steps_at_once)
        return self.collect.kept.scalars.reshape(-1, self.output.size).take(self.output.places, axis=1)
