"""A search for good settings with Optuna. It is given no test set: it chooses by validation accuracy."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import optuna
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import TrialState

from nn import problem
from nn.errors import DivergedError, Error
from nn.files import cache
from nn.files.config import known
from nn.settings import SETTINGS, Job, Settings, checked
from nn.sweep.plan import choices
from nn.sweep.records import code_key
from nn.sweep.running import side_by_side
from nn.training import Run

OVER = (TrialState.COMPLETE, TrialState.PRUNED)


def read_space(table: Any) -> dict[str, Any]:
    """A setting's values are a list, or a range such as {low = 0.01, high = 1, log = true}."""
    space: dict[str, Any] = {}
    for name, given in known(
        table, SETTINGS.keys() - {"seed", "validation", "precision", "scale", "image_shape"}
    ).items():
        kind = SETTINGS[name].metadata["kind"]
        if isinstance(given, dict) and kind in (int, float):
            bounds = known(given, ("low", "high", "log"), ("low", "high"))
            low, high = (checked(SETTINGS[name], bounds[end]) for end in ("low", "high"))
            if low > high or (bounds.get("log") and low <= 0):
                raise Error(f"for {name}, low must be at most high, and above 0 on a log scale")
            space[name] = (IntDistribution if kind is int else FloatDistribution)(
                low, high, log=bool(bounds.get("log"))
            )
        else:
            space[name] = CategoricalDistribution(choices(name, given))
    return space


class Search:
    def __init__(self, job: Job, fixed: Settings, space: dict[str, Any], folder: Path, fresh: bool = False) -> None:
        if not (fixed.validation and fixed.epochs):
            raise Error("a search needs validation and epochs above 0")
        self.fixed, self.space = replace(fixed, threads=1), space
        self.data = problem.load(replace(job, test_x=None, test_labels=None), fixed)
        self.key = cache.key(fixed.deciding(), space, self.data.key(), code_key())
        folder.mkdir(parents=True, exist_ok=True)
        database = folder / f"study-{self.key[:12]}.db"
        if fresh:
            database.unlink(missing_ok=True)
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        pruner = optuna.pruners.MedianPruner(n_startup_trials=4, n_warmup_steps=fixed.epochs // 3)
        self.study = optuna.create_study(
            storage=f"sqlite:///{database.absolute().as_posix()}",
            pruner=pruner,
            study_name="search",
            direction="maximize",
            load_if_exists=True,
        )
        # A resumed search must not draw its first trials again.
        self.study.sampler = optuna.samplers.TPESampler(
            n_startup_trials=6, seed=(fixed.seed + len(self.study.trials)) % 2**32
        )

    @property
    def trials(self) -> list[Any]:
        return list(self.study.get_trials(states=OVER))

    def run(self, total: int, jobs: int | None) -> Iterator[Any]:
        """Run trials until there are `total`, and yield each as it ends."""
        tasks = dict.fromkeys(range(len(self.trials), total), self._try)
        for _, trial in side_by_side(tasks, jobs):
            yield trial

    def _try(self, tick: Callable[[float], None]) -> Any:
        trial = self.study.ask(self.space)
        run = Run(self.data, replace(self.fixed, **rounded(trial.params)))
        try:
            for epoch in run.epochs(tick):
                trial.report(epoch.validation_accuracy, epoch.epoch)
                if epoch.epoch < run.settings.epochs and trial.should_prune():
                    return self.study.tell(trial, state=TrialState.PRUNED)
        except DivergedError:
            return self.study.tell(trial, state=TrialState.PRUNED)
        return self.study.tell(trial, run.model().kept_epoch.validation_accuracy)

    def best(self) -> tuple[dict[str, Any], float]:
        if not self.study.get_trials(states=[TrialState.COMPLETE]):
            raise Error("every trial diverged; lower the learning rates of the space")
        return rounded(self.study.best_params), self.study.best_value


def rounded(values: dict[str, Any]) -> dict[str, Any]:
    """Three digits are what a config shows, so they are what is tried."""
    return {name: float(f"{value:.3g}") if isinstance(value, float) else value for name, value in values.items()}
