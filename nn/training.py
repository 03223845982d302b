"""Training, an epoch at a time. The work inside an epoch is in engine/epoch.py."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nn import migration, schedules, tuning, validation
from nn.chance import Purpose, generator
from nn.data import python
from nn.data.preparation import Preparation
from nn.data.problem import Problem, assemble
from nn.data.scaling import Inputs
from nn.engine.passes import Training
from nn.errors import DivergedError, Error
from nn.history import Epoch, is_over, kept
from nn.model import Model
from nn.network import Network
from nn.settings import Settings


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
    state: dict[str, np.ndarray]  # weights and the optimizer's memory, as the engine lays them out
    kept: dict[str, np.ndarray]  # the same at the epoch that the model keeps
    kept_epoch: int


class Run:
    def __init__(self, problem: Problem, settings: Settings, start: Network | None = None) -> None:
        self.problem, self.settings = problem, tuning.resolve(settings)
        preparation, train, test = problem.preparation, problem.train, problem.test
        assert train.targets is not None
        self.targets, (self.samples, held) = train.targets, validation.split(train.targets, settings)
        self.network = start or Network.new(self.settings, preparation.shape, len(preparation.classes))
        plan = self.network.blueprint(train.inputs, settings.threads, settings)
        self.store, self.training = plan.store, Training(plan, train.inputs, len(self.samples), settings)
        self.plan, self.exams = plan, {}  # the samples that are predicted after each epoch, and their right answers
        if len(held):
            self.exams["validation"] = train.inputs, held, train.targets[held]
        if test and test.targets is not None:
            self.exams["test"] = test.inputs, np.arange(len(test.inputs)), test.targets
        self.history: list[Epoch] = []
        self.progress = Progress(0, state := self.store.snapshot(), state, 0)

    def epochs(self, tick: Callable[[float], None] | None = None) -> Iterator[Epoch]:
        """Train the remaining epochs. `tick` hears several times a second how much of the current one is done."""
        settings = self.settings
        while not is_over(len(self.history), self.progress.kept_epoch, settings):
            number, began = len(self.history) + 1, time.perf_counter()
            order = generator(settings.seed, Purpose.SHUFFLE, number).permutation(self.samples)
            if settings.dropout or settings.augments:
                self.training.key[0] = generator(settings.seed, Purpose.ENGINE, number).integers(2**63)
            rates = schedules.rates(settings, number, self.training.steps)
            cost, accuracy = self.training.run(number, order, self.targets, rates, tick)
            seconds = time.perf_counter() - began

            state = self.store.snapshot()
            if not all(np.isfinite(values).all() for values in state.values()):
                raise DivergedError(f"the weights reached NaN or infinity in epoch {number}; try a lower learning rate")
            marks = {name: self._accuracy(*exam) for name, exam in self.exams.items()}
            epoch = Epoch(number, cost, accuracy, marks.get("test"), seconds, marks.get("validation"))
            self.history.append(epoch)
            before = self.progress
            if not before.kept_epoch or kept([self.history[before.kept_epoch - 1], epoch], settings) is epoch:
                self.progress = Progress(number, state, state, number)
            else:
                self.progress = replace(before, epochs=number, state=state)
            yield epoch

    def _accuracy(self, inputs: Inputs, order: np.ndarray, targets: np.ndarray) -> float:
        winners = np.concatenate([z.argmax(1) for z in self.network.in_parts(self.plan, inputs, order)])
        return float((winners == targets).mean())

    def finish(self, tick: Callable[[float], None] | None = None) -> Model:
        for _ in self.epochs(tick):
            pass
        return self.model()

    def model(self) -> Model:
        """The model as of the last finished epoch."""
        progress = self.progress
        network = replace(
            self.network, tensors=self.store.unpad({name: progress.kept[name] for name in self.network.tensors})
        )
        state = self.store.unpad(progress.state) if self.settings.has_state else {}
        return Model(
            network,
            self.problem.preparation,
            self.settings,
            self.history[: progress.epochs],
            self.problem.train.key,
            state,
        )

    @classmethod
    def resume(cls, problem: Problem, settings: Settings, model: Model) -> "Run":
        """Continue a model's run, up to `settings.epochs` in all."""
        for name, value in model.settings.deciding().items():
            if name != "epochs" and getattr(settings, name) != value:
                raise Error(
                    f"it was trained with {name} {value}, and resuming cannot change that to {getattr(settings, name)}"
                )
        if model.history and settings.schedule != "constant" and settings.epochs != model.settings.epochs:
            raise Error(
                f"its {settings.schedule} schedule is {model.settings.epochs} epochs long, not {settings.epochs}"
            )
        if settings.epochs < len(model.history):
            raise Error(
                f"it has had {len(model.history)} epochs already; --epochs is the total, not {settings.epochs} more"
            )
        if not migration.is_same_data(problem.train, model.training_data):
            raise Error("it was trained on other samples or labels than these")
        run = cls(problem, settings, model.network)
        best = run.progress.kept
        run.store.restore(model.state)
        run.history = list(model.history)
        run.progress = Progress(
            len(model.history), run.store.snapshot(), best, model.kept_epoch.epoch if model.history else 0
        )
        return run
