"""A search for good settings with Optuna. It is given no test set: it chooses by validation accuracy."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import optuna
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import TrialState

from nn import limits, plugins
from nn.data import problem
from nn.errors import DivergedError, Error
from nn.files import cache
from nn.files.config import known
from nn.settings import SETTINGS, Job, Settings, checked
from nn.sweep.plan import choices
from nn.sweep.records import code_key
from nn.sweep.running import side_by_side
from nn.training.run import Run

OVER = (TrialState.COMPLETE, TrialState.PRUNED)
# Trials that are drawn together cannot learn from one another. It is fixed, so that no machine changes the winner.
TRIALS_AT_ONCE = 2
RANDOM_TRIALS = 6  # before the sampler starts to follow the best


def read_space(table: Any) -> dict[str, Any]:
    """A setting's values are a list, or a range such as {low = 0.01, high = 1, log = true}."""
    space: dict[str, Any] = {}
    for name, given in known(
        table,
        SETTINGS.keys() - {"seed", "metric", "validation", "precision", "scale", "image_shape", "missing", "images"},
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
        self.fixed, self.space = replace(fixed, threads=max(1, limits.cores() // TRIALS_AT_ONCE)), space
        self.data = problem.load(replace(job, test_x=None, test_labels=None), fixed)
        self.key = cache.key(fixed.deciding(), space, self.data.key(), code_key(), plugins.key())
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

    @property
    def trials(self) -> list[Any]:
        return list(self.study.get_trials(states=OVER))

    def run(self, total: int, jobs: int | None) -> Iterator[Any]:
        """Run trials until there are `total`, and yield each as it ends."""
        while (done := len(self.trials)) < total:
            seed = (self.fixed.seed * limits.SWEEP_RUNS + done) % 2**32  # a resumed search then draws the same
            self.study.sampler = optuna.samplers.TPESampler(n_startup_trials=RANDOM_TRIALS, seed=seed)
            trials = [self.study.ask(self.space) for _ in range(min(TRIALS_AT_ONCE, total - done))]
            scores = dict(side_by_side({trial: partial(self._try, trial) for trial in trials}, jobs))
            for trial in trials:  # told only now, so that neither is pruned by whichever finished first
                state = TrialState.PRUNED if scores[trial] is None else TrialState.COMPLETE
                yield self.study.tell(trial, scores[trial], state)

    def _try(self, trial: Any, tick: Callable[[float], None]) -> float | None:
        """Its validation accuracy, or None if it is pruned."""
        run = Run(self.data, replace(self.fixed, **rounded(trial.params)))
        try:
            for epoch in run.epochs(tick):
                trial.report(epoch.validation_score, epoch.epoch)
                if epoch.epoch < run.settings.epochs and trial.should_prune():
                    return None
        except DivergedError:
            return None
        return run.model().kept_epoch.validation_score

    def best(self) -> tuple[dict[str, Any], float]:
        if not self.study.get_trials(states=[TrialState.COMPLETE]):
            raise Error("every trial diverged; lower the learning rates of the space")
        return rounded(self.study.best_params), self.study.best_value


def rounded(values: dict[str, Any]) -> dict[str, Any]:
    """Three digits are what a config shows, so they are what is tried."""
    return {name: float(f"{value:.3g}") if isinstance(value, float) else value for name, value in values.items()}
