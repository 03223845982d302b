"""Saving a run as it goes, without ever losing a model that is already there."""

import os
import time
from pathlib import Path

from nn.errors import Error
from nn.files.guard import Guard, same_file
from nn.models.model import Model
from nn.models.saved import SUFFIX, claim, companion, load, names, save

SECONDS_BETWEEN_CHECKPOINTS = 2
SPENT_ON_CHECKPOINTS = 0.02  # of the time, at most: a large model is saved less often


def _stamp(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_mtime_ns, path.stat().st_size) if path.exists() else None


class Checkpoints:
    """Saves a run as it goes. While a finished model has the name, an unfinished one is kept beside it."""

    def __init__(self, path: Path, guard: Guard, resumed: Path | None = None) -> None:
        if path.suffix.lower() != SUFFIX:
            raise Error(f"{path}: the name of a model must end in {SUFFIX}")
        self.path, self.beside = names(path)
        is_taken = claim(guard, path, resumed)
        claim(guard, self.beside, resumed)
        goes_on_in_place = resumed is not None and same_file(path, resumed) and not load(path).finished
        self.draft = self.beside if is_taken and not goes_on_in_place else path
        self.due = time.monotonic() + SECONDS_BETWEEN_CHECKPOINTS
        self._last_seen = {each: _stamp(each) for each in (self.path, self.beside)}

    def _save(self, model: Model, path: Path, rescue: bool = True) -> None:
        """A file that someone else has put there during the run is left alone."""
        if _stamp(path) in (None, self._last_seen[path]):
            try:
                save(model, path, rescue)
            finally:
                self._last_seen[path] = _stamp(path)
            return
        elsewhere = path.with_name(f"kept-{os.getpid()}-{path.name}")
        save(model, elsewhere, rescue)
        raise Error(f"{path}: this file was changed during the run; the model is kept in {elsewhere}")

    def save_draft(self, model: Model, rescue: bool = True) -> None:
        began = time.monotonic()
        try:
            self._save(model, self.draft, rescue)
        finally:
            self.due = began + max(SECONDS_BETWEEN_CHECKPOINTS, (time.monotonic() - began) / SPENT_ON_CHECKPOINTS)

    def finish(self, model: Model) -> None:
        self._save(model, self.path)
        for path in self.beside, companion(self.beside):
            path.unlink(missing_ok=True)
