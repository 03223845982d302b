"""Training, an epoch at a time. The work inside an epoch is in engine/epoch.py."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from nn.chance import Purpose, generator
from nn.engine.passes import Prediction, Training, useful_threads
from nn.errors import DivergedError
from nn.history import Epoch
from nn.model import Model
from nn.network import Network
from nn.preparation import Preparation
from nn.problem import Problem, assemble, from_arrays
from nn.settings import Settings


def train(
    x: Any, y: Any, settings: Settings | None = None, *, test: tuple[Any, Any] | None = None, outputs: int | None = None
) -> Model:
    """Train a new network on arrays. With `test=(x, y)`, the history has the test accuracy of each epoch."""
    settings = settings or Settings()
    samples = from_arrays(x, np.asarray(y), np.dtype(settings.precision))
    test_samples = test and from_arrays(*test, np.dtype(settings.precision), "test")
    return Run(assemble(samples, test_samples, Preparation.fit(samples, settings, outputs)), settings).finish()


class Run:
    def __init__(self, problem: Problem, settings: Settings, start: Network | None = None) -> None:
        self.problem, self.settings, self.history = problem, settings, list[Epoch]()
        self.network = network = start or Network.new(
            settings, problem.preparation.shape, len(problem.preparation.classes)
        )
        self.store = network.store(
            problem.train.rows, useful_threads(network.body, settings.batch_size, settings.threads)
        )
        rows, parts, threads = problem.train.rows, (network.body, network.shape, self.store), settings.threads
        self.training = Training(*parts, rows, len(rows), settings.batch_size, threads)
        self.steps = len(self.training.team.rates)  # in an epoch
        self.testing = None
        if problem.test and problem.test.neurons is not None:
            self.testing = Prediction(*parts, problem.test.rows, np.arange(len(problem.test.rows)), threads)

    def epochs(self, tick: Callable[[float], None] | None = None) -> Iterator[Epoch]:
        """Train the remaining epochs. `tick` hears several times a second how much of the current one is done."""
        settings, train, test = self.settings, self.problem.train, self.problem.test
        assert train.neurons is not None
        for number in range(len(self.history) + 1, settings.epochs + 1):
            began = time.perf_counter()
            order = generator(settings.seed, Purpose.SHUFFLE, number).permutation(len(train.rows))
            cost, accuracy = self.training.run(order, train.neurons, settings.learning_rate, tick)
            seconds = time.perf_counter() - began
            if not all(np.isfinite(p.values).all() for p in self.store.parameters.values()):
                raise DivergedError(f"the weights reached NaN or infinity in epoch {number}; try a lower learning rate")
            tested = float((self.testing.run().argmax(1) == test.neurons).mean()) if self.testing and test else None
            self.history.append(Epoch(number, cost, accuracy, tested, seconds))
            yield self.history[-1]

    def finish(self, tick: Callable[[float], None] | None = None) -> Model:
        for _ in self.epochs(tick):
            pass
        return self.model()

    def model(self) -> Model:
        network = replace(self.network, tensors=self.store.unpad(self.store.snapshot()))
        return Model(network, self.problem.preparation, self.settings, list(self.history))
