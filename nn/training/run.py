"""Training, an epoch at a time. The work inside an epoch is in trainer.py."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nn.data import python
from nn.data.preparation import Preparation
from nn.data.problem import Problem, assemble
from nn.data.scaling import Inputs
from nn.errors import DivergedError, Error
from nn.models import migration
from nn.models.history import Epoch, is_over, kept
from nn.models.model import Model
from nn.models.network import Network, Prediction
from nn.settings import Settings
from nn.training import checks, defaults, validation
from nn.training.measures import Measure
from nn.training.seeds import Purpose, generator
from nn.training.start import new_network
from nn.training.trainer import Trainer


def train(
    x: Any, y: Any, settings: Settings | None = None, *, test: tuple[Any, Any] | None = None, outputs: int | None = None
) -> Model:
    """Train a new network on arrays. With `test=(x, y)`, the history has the test accuracy of each epoch."""
    settings = settings or Settings()
    samples = python.training_samples(x, y, settings)
    preparation = Preparation.fit(samples, settings, outputs)
    test_samples = python.later_samples(*test, preparation, settings, "test") if test else None
    return Run(assemble(samples, test_samples, preparation, settings), settings).finish()


@dataclass(frozen=True)
class Progress:
    """A run at the end of an epoch. It is replaced in one step, so Ctrl-C never finds half of one."""

    epochs: int
    state: dict[str, np.ndarray]  # weights and the optimizer's memory, as the layers hold them
    kept: dict[str, np.ndarray]  # the same at the epoch that the model keeps
    kept_epoch: int


class Run:
    def __init__(
        self, problem: Problem, settings: Settings, start: Network | None = None, with_costs: bool = True
    ) -> None:
        self.problem, self.settings = problem, defaults.resolve(settings)
        preparation, train, test = problem.preparation, problem.train, problem.test
        assert train.targets is not None
        self.samples, held = validation.split(train.targets, settings)
        self.network = start or new_network(self.settings, preparation.shape, len(preparation.classes))
        checks.check_plugins(self.network.modules, self.settings)
        self.trainer = Trainer(self.network, train.inputs, train.targets, len(self.samples), self.settings)
        self._measures: dict[str, Measure] = {}  # that are taken after each epoch
        if len(held):
            self._measures["validation"] = self._measure_on(train.inputs, held, train.targets[held], with_costs)
        if test and test.targets is not None:
            self._measures["test"] = self._measure_on(
                test.inputs, np.arange(len(test.inputs)), test.targets, with_costs
            )
        self.history: list[Epoch] = []
        self.progress = Progress(0, state := self.trainer.snapshot(), state, 0)

    def epochs(self, tick: Callable[[float], None] | None = None) -> Iterator[Epoch]:
        """Train the remaining epochs. `tick` hears several times a second how much of the current one is done."""
        settings = self.settings
        while not is_over(len(self.history), self.progress.kept_epoch, settings):
            number, began = len(self.history) + 1, time.perf_counter()
            order = self.samples
            if settings.shuffle:
                order = generator(settings.seed, Purpose.SHUFFLE, number).permutation(order)
            cost, accuracy = self.trainer.epoch(number, order, tick)
            seconds = time.perf_counter() - began

            state = self.trainer.snapshot()
            if not all(np.isfinite(values).all() for values in state.values()):
                raise DivergedError(f"the weights reached NaN or infinity in epoch {number}; try a lower learning rate")
            figures: dict[str, Any] = {"test_accuracy": None}
            for name, measure in self._measures.items():
                figures[f"{name}_accuracy"], figures[f"{name}_cost"] = measure.take()
            epoch = Epoch(epoch=number, train_cost=cost, train_accuracy=accuracy, seconds=seconds, **figures)
            self.history.append(epoch)
            before = self.progress
            if not before.kept_epoch or kept([self.history[before.kept_epoch - 1], epoch], settings) is epoch:
                self.progress = Progress(number, state, state, number)
            else:
                self.progress = replace(before, epochs=number, state=state)
            yield epoch

    def _measure_on(self, inputs: Inputs, order: np.ndarray, targets: np.ndarray, with_cost: bool) -> Measure:
        prediction = Prediction(self.network.body, self.trainer.layers, inputs, self.settings)
        return Measure(prediction, order, targets, self.settings, with_cost)

    def finish(self, tick: Callable[[float], None] | None = None) -> Model:
        for _ in self.epochs(tick):
            pass
        return self.model()

    def model(self) -> Model:
        """The model as of the last finished epoch."""
        progress = self.progress
        state = self.trainer.as_tensors(progress.state) if self.settings.has_state else {}
        return Model(
            self._network_with(progress.kept),
            self.problem.preparation,
            self.settings,
            self.history[: progress.epochs],
            self.problem.train.key,
            state,
        )

    def network_now(self) -> Network:
        """With the latest weights, even if early stopping would keep others."""
        return self._network_with(self.progress.state)

    def _network_with(self, state: dict[str, np.ndarray]) -> Network:
        tensors = self.trainer.as_tensors({name: state[name] for name in self.network.tensors})
        return replace(self.network, tensors=tensors)

    @classmethod
    def resume(cls, problem: Problem, settings: Settings, model: Model, with_costs: bool = True) -> "Run":
        """Continue a model's run, up to `settings.epochs` in all."""
        for name, value in model.settings.deciding().items():
            if name != "epochs" and getattr(settings, name) != value:
                raise Error(
                    f"it was trained with {name} {value}, and resuming cannot change that to {getattr(settings, name)}"
                )
        timed = f"{settings.schedule} schedule" if settings.schedule != "constant" else settings.fade and "fade"
        if model.history and timed and settings.epochs != model.settings.epochs:
            raise Error(f"its {timed} is {model.settings.epochs} epochs long, not {settings.epochs}")
        if settings.epochs < len(model.history):
            raise Error(
                f"it has had {len(model.history)} epochs already; --epochs is the total, not {settings.epochs} more"
            )
        if not migration.is_same_data(problem.train, model.training_data):
            raise Error("it was trained on other samples or labels than these")
        run = cls(problem, settings, model.network, with_costs)
        best = run.progress.kept
        run.trainer.restore(migration.with_step_counts(model.state, settings, len(model.history) * run.trainer.steps))
        run.history = list(model.history)
        run.progress = Progress(
            len(model.history), run.trainer.snapshot(), best, model.kept_epoch.epoch if model.history else 0
        )
        return run
