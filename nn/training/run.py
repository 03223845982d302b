"""Training, an epoch at a time. The work inside an epoch is in trainer.py."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nn.data.problem import Problem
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


@dataclass(frozen=True)
class Progress:
    """A run at the end of an epoch. It is replaced in one step, so Ctrl-C never finds half of one."""

    epochs: int
    state: dict[str, np.ndarray]  # weights and the optimizer's memory, as the layers hold them
    kept: dict[str, np.ndarray]  # the same at the epoch that the model keeps
    kept_epoch: int


class Run:
    def __init__(
        self,
        problem: Problem,
        settings: Settings,
        start: Network | None = None,
        with_costs: bool = True,
        fold: np.ndarray | None = None,
    ) -> None:
        """In cross-validation, `fold` lists the training samples that serve as the test set instead."""
        self.problem, self.settings = problem, defaults.resolve(settings)
        preparation, train, test = problem.preparation, problem.train, problem.test
        assert train.targets is not None
        usable = np.delete(np.arange(len(train.targets)), [] if fold is None else fold)
        self.samples, held = (usable[part] for part in validation.split(train.targets[usable], settings))
        self.network = start or new_network(self.settings, preparation.shape, len(preparation.classes))
        checks.check_plugins(self.network.modules, self.settings)
        self.trainer = Trainer(self.network, problem, self.samples, self.settings)
        self._measures: dict[str, Measure] = {}  # that are taken after each epoch
        if len(held):
            self._measures["validation"] = self._measure_on(train.inputs, held, train.targets[held], with_costs)
        if fold is not None:
            self._measures["test"] = self._measure_on(train.inputs, fold, train.targets[fold], with_costs)
        elif test and test.targets is not None:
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
                figures |= {f"{name}_{what}": value for what, value in measure.take().items()}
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
            raise Error(f"its {timed} is {model.settings.epochs} epochs long, not {settings.epochs}; see --start-from")
        if settings.epochs < len(model.history):
            raise Error(
                f"it has had {len(model.history)} epochs already; --epochs is the total, not {settings.epochs} more"
            )
        if not migration.is_same_data(problem.train, model.training_data):
            raise Error("it was trained on other samples or labels than these")
        return cls(problem, settings, model.network, with_costs)._taking_over(model)

    @classmethod
    def after(cls, problem: Problem, settings: Settings, model: Model) -> "Run":
        """Train a model for `settings.epochs` more, on any samples. Early stopping starts afresh."""
        for name in "hidden", "activation", "cost", "optimizer", "dropout", "precision":
            if getattr(settings, name) != getattr(model.settings, name):
                raise Error(f"it was trained with {name} {getattr(model.settings, name)}, and that cannot change")
        history = model.history[: model.kept_epoch.epoch] if model.history else []
        if settings.patience:
            history = [replace(each, validation_accuracy=None, validation_metric=None) for each in history]
        state = {name: tensor for name, tensor in model.state.items() if name not in model.network.tensors}
        settings = replace(settings, epochs=len(history) + settings.epochs)
        earlier = replace(model, history=history, state=state, settings=replace(model.settings, patience=None))
        return cls(problem, settings, model.network)._taking_over(earlier)

    def _taking_over(self, model: Model) -> "Run":
        """This run has the model's weights. It gets its history and its optimizer's memory too."""
        steps, kept_weights = len(model.history) * self.trainer.steps, self.progress.kept
        self.trainer.restore(migration.with_step_counts(model.state, self.settings, steps))
        self.history, kept_epoch = list(model.history), model.kept_epoch.epoch if model.history else 0
        self.progress = Progress(len(model.history), self.trainer.snapshot(), kept_weights, kept_epoch)
        return self
