"""A sweep's config, and the runs that it asks for."""

import itertools
import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nn import limits
from nn.errors import Error
from nn.files import cache
from nn.files.config import known, read_config
from nn.files.streams import naming
from nn.settings import JOB, SETTINGS, Job, Settings, checked, pick

LONGEST_NAME = 80  # of a run's folder: Windows allows 260 characters for a whole path


@dataclass(frozen=True)
class Plan:
    job: Job
    fixed: dict[str, Any]
    grid: dict[str, list[Any]]  # always has "seed", last
    folder: Path
    config: Path

    @classmethod
    def read(cls, path: Path, seeds: int | None = None, folder: Path | None = None) -> "Plan":
        with naming(path):
            values = read_config(path, extra=("grid", "seeds", "folder"))
            for name in ("train_x", "train_y", "test_x"):
                if name not in values:
                    raise Error(f"{name} is missing")
            grid = {name: choices(name, given) for name, given in known(values.get("grid", {}), SETTINGS).items()}
            count, first = seeds or values.get("seeds", 1), values.get("seed", 0)
            if type(count) is not int or count < 1:
                raise Error(f"seeds must be a whole number above 0, not {count!r}")
            if "seed" in grid and count > 1:
                raise Error("the grid lists seeds, so their number cannot be given too")
            limits.check(count * math.prod(map(len, grid.values())), limits.SWEEP_RUNS, "runs")
            grid["seed"] = grid.pop("seed", list(range(first, first + count)))
            home = values.get("folder", f"results/{path.stem}")
            if not isinstance(home, str) or not home.isprintable():
                raise Error(f"folder must be the name of a folder, not {home!r}")
            plan = cls(Job(**pick(values, JOB)), pick(values, SETTINGS), grid, folder or Path(home), path)
            plan.runs()
            return plan

    @property
    def varied(self) -> list[str]:
        return [name for name, values in self.grid.items() if name != "seed" and len(values) > 1]

    @property
    def plots(self) -> list[Path]:
        by_settings = ["accuracy.png"] if len(self.varied) == 1 else ["heatmap.png"] if self.varied else []
        return [self.folder / name for name in ("curves.png", *by_settings)]

    def runs(self) -> dict[str, Settings]:
        """Each run's settings, by the name of its folder."""
        runs = {}
        for values in itertools.product(*self.grid.values()):
            chosen = dict(zip(self.grid, values, strict=True))
            name = re.sub(r"[^\w.=,+-]", "_", ",".join(f"{key}={value}" for key, value in chosen.items()))
            if len(name) > LONGEST_NAME:
                name = f"{name[:LONGEST_NAME]}...{cache.key(name)[:8]}"
            runs[name] = Settings(**{"threads": 1, **self.fixed, **chosen})
        return runs


def choices(name: str, given: Any) -> list[Any]:
    if not isinstance(given, list) or not given:
        raise Error(f"in the grid, {name} must be a list of values, not {given!r}")
    return list(dict.fromkeys(checked(SETTINGS[name], value) for value in given))
