"""Training, an epoch at a time. The work inside an epoch is in engine/epoch.py."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nn.chance import Purpose, generator
from nn.engine.passes import Prediction, Training, useful_threads
from nn.errors import DivergedError, Error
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


@dataclass(frozen=True)
class Progress:
    """A run at the end of an epoch. It is replaced in one step, so Ctrl-C never finds half of one."""

    history: list[Epoch]
    weights: dict[str, np.ndarray]  # as the engine lays them out


class Run:
    def __init__(self, problem: Problem, settings: Settings, start: Network | None = None) -> None:
        self.problem, self.settings = problem, settings
        preparation, rows = problem.preparation, problem.train.rows
        self.network = network = start or Network.new(settings, preparation.shape, len(preparation.classes))
        self.store = network.store(rows, useful_threads(network.body, settings.batch_size, settings.threads))
        parts = network.body, network.shape, self.store
        self.training = Training(*parts, rows, len(rows), settings.batch_size, settings.threads)
        self.steps = len(self.training.team.rates)  # in an epoch
        self.testing = None
        if problem.test and problem.test.neurons is not None:
            self.testing = Prediction(*parts, problem.test.rows, np.arange(len(problem.test.rows)), settings.threads)
        self.progress = Progress([], self.store.snapshot())

    @classmethod
    def resume(cls, problem: Problem, settings: Settings, model: Model) -> "Run":
        """Continue a model's run, up to `settings.epochs` in all."""
        for name, value in model.settings.deciding().items():
            if name != "epochs" and getattr(settings, name) != value:
                raise Error(
                    f"it was trained with {name} {value}, and resuming cannot change that to {getattr(settings, name)}"
                )
        if settings.epochs < len(model.history):
            raise Error(
                f"it has had {len(model.history)} epochs already; --epochs is the total, not {settings.epochs} more"
            )
        if problem.train.key != model.training_data:
            raise Error("it was trained on other samples or labels than these")
        run = cls(problem, settings, model.network)
        run.progress = Progress(model.history, run.store.snapshot())
        return run

    @property
    def history(self) -> list[Epoch]:
        return self.progress.history

    def epochs(self, tick: Callable[[float], None] | None = None) -> Iterator[Epoch]:
        """Train the remaining epochs. `tick` hears several times a second how much of the current one is done."""
        settings, train, test = self.settings, self.problem.train, self.problem.test
        assert train.neurons is not None
        for number in range(len(self.history) + 1, settings.epochs + 1):
            began = time.perf_counter()
            order = generator(settings.seed, Purpose.SHUFFLE, number).permutation(len(train.rows))
            cost, accuracy = self.training.run(order, train.neurons, settings.learning_rate, tick)
            seconds = time.perf_counter() - began
            weights = self.store.snapshot()
            if not all(np.isfinite(values).all() for values in weights.values()):
                raise DivergedError(f"the weights reached NaN or infinity in epoch {number}; try a lower learning rate")
            tested = float((self.testing.run().argmax(1) == test.neurons).mean()) if self.testing and test else None
            self.progress = Progress([*self.history, Epoch(number, cost, accuracy, tested, seconds)], weights)
            yield self.history[-1]

    def finish(self, tick: Callable[[float], None] | None = None) -> Model:
        for _ in self.epochs(tick):
            pass
        return self.model()

    def model(self) -> Model:
        """The model as of the last finished epoch."""
        network = replace(self.network, tensors=self.store.unpad(self.progress.weights))
        return Model(network, self.problem.preparation, self.settings, self.history, self.problem.train.key, {})
