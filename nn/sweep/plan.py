"""A sweep's config, and the runs that it asks for."""

import itertools
import math
import re
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from nn import limits
from nn.errors import Error
from nn.files import cache
from nn.files.config import known, read_config
from nn.files.streams import naming
from nn.settings import JOB, SETTINGS, Job, Settings, checked, pick, setting

LONGEST_NAME = 80  # of a run's folder: Windows allows 260 characters for a whole path


@dataclass(frozen=True)
class FoldSettings(Settings):
    """For one run of a cross-validation."""

    fold: int = setting(1, int, "The part of the training set that this run is tested on, and not trained on.")
    folds: int = setting(2, int, "How many parts there are.", least=2)


@dataclass(frozen=True)
class Plan:
    job: Job
    fixed: dict[str, Any]
    grid: dict[str, list[Any]]  # always has "seed", last
    folder: Path
    config: Path
    folds: int = 0  # of a cross-validation, if it is one

    @classmethod
    def read(cls, path: Path, seeds: int | None = None, folder: Path | None = None) -> "Plan":
        with naming(path):
            values = read_config(path, extra=("grid", "seeds", "folder", "folds"))
            grid = {name: choices(name, given) for name, given in known(values.get("grid", {}), SETTINGS).items()}
            if "metric" in grid:
                raise Error("metric cannot be in the grid, as all the settings are ranked by one")
            folds = checked(FoldSettings.__dataclass_fields__["folds"], values["folds"]) if "folds" in values else 0
            job = _job(values, folds, is_validated=all(grid.get("validation", [values.get("validation")])))
            count, first = seeds or values.get("seeds", 1), values.get("seed", 0)
            if type(count) is not int or count < 1:
                raise Error(f"seeds must be a whole number above 0, not {count!r}")
            if "seed" in grid and count > 1:
                raise Error("the grid lists seeds, so their number cannot be given too")
            limits.check(count * max(folds, 1) * math.prod(map(len, grid.values())), limits.SWEEP_RUNS, "runs")
            grid["seed"] = grid.pop("seed", list(range(first, first + count)))
            home = values.get("folder", f"results/{path.stem}")
            if not isinstance(home, str) or not home.isprintable():
                raise Error(f"folder must be the name of a folder, not {home!r}")
            plan = cls(job, pick(values, SETTINGS), grid, folder or Path(home), path, folds)
            plan.runs()
            return plan

    @property
    def varied(self) -> list[str]:
        return [name for name, values in self.grid.items() if name != "seed" and len(values) > 1]

    @property
    def metric(self) -> str:
        return str(self.fixed.get("metric", "accuracy"))

    @property
    def tables(self) -> list[Path]:
        """One has a row for each run. In a cross-validation, another has a row for each setting."""
        return [self.folder / name for name in ("summary.csv", *(["means.csv"] if self.folds else []))]

    @property
    def plots(self) -> list[Path]:
        by_settings = ["accuracy.png"] if len(self.varied) == 1 else ["heatmap.png"] if self.varied else []
        return [self.folder / name for name in ("curves.png", *by_settings)]

    def runs(self) -> dict[str, Settings]:
        """Each run's settings, by the name of its folder."""
        runs: dict[str, Settings] = {}
        grid = self.grid | ({"fold": list(range(1, self.folds + 1))} if self.folds else {})
        kind = partial(FoldSettings, folds=self.folds) if self.folds else Settings
        for values in itertools.product(*grid.values()):
            chosen = dict(zip(grid, values, strict=True))
            name = re.sub(r"[^\w.=,+-]", "_", ",".join(f"{key}={value}" for key, value in chosen.items()))
            if len(name) > LONGEST_NAME:
                name = f"{name[:LONGEST_NAME]}...{cache.key(name)[:8]}"
            runs[name] = kind(**{"threads": 1, **self.fixed, **chosen})
        return runs


def _job(values: dict[str, Any], folds: int, is_validated: bool) -> Job:
    job = Job(**pick(values, JOB))
    if not (job.train_x and job.train_y):
        raise Error(f"{'train_y' if job.train_x else 'train_x'} is missing")
    if not (job.test_x or folds or is_validated):
        raise Error("test_x is missing; name a test file, or compare the settings with folds = 5")
    return replace(job, test_x=None, test_labels=None) if folds else job


def choices(name: str, given: Any) -> list[Any]:
    if not isinstance(given, list) or not given:
        raise Error(f"in the grid, {name} must be a list of values, not {given!r}")
    return list(dict.fromkeys(checked(SETTINGS[name], value) for value in given))
