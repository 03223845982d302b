"""Running a plan. Finished runs are kept, and only the others are trained."""

import threading
from collections.abc import Callable, Generator, Iterator, Mapping
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from nn import limits
from nn.data import problem
from nn.data.problem import Problem
from nn.errors import DivergedError, Error, counted
from nn.files import cache, outputs
from nn.files.guard import Guard, Kind
from nn.models.architecture import design
from nn.settings import Settings
from nn.sweep import records
from nn.sweep.plan import FoldSettings, Plan
from nn.sweep.records import Outcome
from nn.training import advice, validation
from nn.training.run import Run

Problems = dict[object, Problem]
Results = Generator[tuple[Any, Any], None, None]


def data_variant(settings: Settings) -> object:
    """Runs that agree on this share one copy of the data."""
    return settings.precision, settings.scale, settings.image_shape, settings.missing, settings.images


def train_one(
    problems: Problems, settings: Settings, tick: Callable[[float], None] | None = None
) -> tuple[Outcome, str | None]:
    """A run from a new network: its outcome, and the text of its predictions."""
    data = problems[data_variant(settings)]
    fold = None
    if isinstance(settings, FoldSettings) and data.train.targets is not None:
        fold = validation.fold(data.train.targets, settings.fold, settings.folds, settings.seed)
    run = Run(data, settings, fold=fold)
    try:
        model = run.finish(tick)
    except DivergedError:
        return Outcome(run.settings, run.history, len(run.history) * run.trainer.steps, diverged=True), None
    updates = len(run.history) * run.trainer.steps
    if not data.test:
        return Outcome(run.settings, run.history, updates, diverged=False), None
    winners = model.winners(data.test.inputs)
    outcome = Outcome(run.settings, run.history, updates, False, advice.saturated(model, data, winners))
    return outcome, outputs.as_predictions(np.array(model.preparation.classes)[winners], data.test.names)


def side_by_side(tasks: Mapping[Any, Callable[..., Any]], jobs: int | None) -> Results:
    """Run tasks on threads, and yield each name and result as it comes. A task's `tick` ends it if the caller stops."""
    stop = threading.Event()

    def tick(_: float) -> None:
        if stop.is_set():
            raise CancelledError

    pool = ThreadPoolExecutor(jobs or limits.cores())
    try:
        names = {pool.submit(task, tick): name for name, task in tasks.items()}
        for future in as_completed(names):
            yield names.pop(future), future.result()
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


def _check_each_fold_has_each_class(data: Problem, folds: int) -> None:
    """A mean over the classes would be too high in a fold that lacks the hardest."""
    assert data.train.targets is not None
    neurons, sizes = np.unique(data.train.targets, return_counts=True)
    if sizes.min() < folds:
        rarest = f"class {data.preparation.classes[neurons[sizes.argmin()]]} has only {counted(sizes.min(), 'sample')}"
        raise Error(f"{rarest}, and this metric needs one in each of the {folds} folds; use fewer")


class Sweep:
    def __init__(self, plan: Plan, fresh: bool = False, cached: bool = True, force: bool = False) -> None:
        self.plan, self.runs, job = plan, plan.runs(), plan.job
        self.guard = Guard([*job.files, plan.config], force)
        for path in plan.tables:
            self.guard.claim(path, Kind.RESULT)
        for path in plan.plots:
            self.guard.claim(path, Kind.PLOT)
        variants = {data_variant(settings): settings for settings in self.runs.values()}
        self.problems = {variant: problem.load(job, settings, cached) for variant, settings in variants.items()}
        if plan.folds and plan.metric != "accuracy":
            _check_each_fold_has_each_class(self.data, plan.folds)
        data_keys = {variant: data.key() for variant, data in self.problems.items()}
        self._keys = {name: records.run_key(each, data_keys[data_variant(each)]) for name, each in self.runs.items()}
        self._work = {name: self._estimate(settings) for name, settings in self.runs.items()}
        kept = {
            name: records.load(plan.folder / "runs" / name, self._keys[name], settings)
            for name, settings in self.runs.items()
            if not fresh
        }
        self._done = {name: outcome for name, outcome in kept.items() if outcome}
        for name in self.runs.keys() - self._done.keys():
            records.check(plan.folder / "runs" / name, self.guard)

    @property
    def data(self) -> Problem:
        return next(iter(self.problems.values()))

    @property
    def key(self) -> str:
        """A hash of all that decides its runs."""
        return cache.key(self._keys)

    @property
    def outcomes(self) -> list[Outcome]:
        """Those of the finished runs, in the grid's order."""
        return [self._done[name] for name in self.runs if name in self._done]

    def _estimate(self, settings: Settings) -> float:
        """A rough measure of a run's length. Working it out also finds a network that does not fit the data."""
        preparation = self.problems[data_variant(settings)].preparation
        modules = design(settings, preparation.shape, len(preparation.classes))
        return settings.epochs * (1 + 1 / settings.batch_size) * sum(module.multiply_adds for module in modules)

    def run(self, jobs: int | None = None, scheduler: str | None = None) -> Iterator[tuple[str, Outcome]]:
        """Train the runs that are not finished, the longest first, and yield each as it is saved."""
        left = sorted((name for name in self.runs if name not in self._done), key=lambda name: -self._work[name])
        runs = {name: self.runs[name] for name in left}
        if scheduler and runs:
            from nn.sweep.cluster import on_cluster

            finished = on_cluster(self.problems, runs, scheduler)
        else:
            finished = side_by_side(
                {name: partial(train_one, self.problems, each) for name, each in runs.items()}, jobs
            )
        with closing(finished):
            for name, (outcome, predictions) in finished:
                records.save(self.plan.folder / "runs" / name, self._keys[name], outcome, predictions, self.guard)
                self._done[name] = outcome
                yield name, outcome

    def epoch_seconds(self, turns: int = 3) -> dict[Settings, list[float]]:
        """Time a few epochs of each setting, in turns and alone: runs that work side by side slow one another."""
        firsts = [settings for settings in self.runs.values() if settings.seed == self.plan.grid["seed"][0]]
        runs = {
            each: Run(self.problems[data_variant(each)], replace(each, epochs=turns, patience=None)) for each in firsts
        }
        for _ in range(turns):
            for run in runs.values():
                next(run.epochs())
        return {settings: [epoch.seconds for epoch in run.history] for settings, run in runs.items()}
