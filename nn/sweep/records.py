"""What a run leaves in its folder. The record is written last, so a run that has one is whole."""

import json
from dataclasses import asdict, dataclass, field, replace
from functools import cache as remember
from pathlib import Path

from nn import plugins
from nn.compiler.machine import compiler_key
from nn.files import cache
from nn.files.guard import Guard, Kind
from nn.models.history import Epoch, as_table
from nn.settings import Settings

RECORD, HISTORY, PREDICTIONS = "run.json", "history.csv", "PredictDigitY.csv.gz"
KINDS = {RECORD: Kind.RESULT, HISTORY: Kind.HISTORY, PREDICTIONS: Kind.PREDICTIONS}


@dataclass(frozen=True)
class Outcome:
    settings: Settings
    history: list[Epoch]
    updates: int
    diverged: bool
    saturated: list[int] = field(default_factory=list)  # output neurons


@remember
def code_key() -> str:
    """A hash of the library's source."""
    return cache.source_key(Path(__file__).parents[1])


def run_key(settings: Settings, data_key: str) -> str:
    return cache.key(settings.deciding(), data_key, code_key(), compiler_key(), plugins.key(), settings.engine)


def check(folder: Path, guard: Guard) -> None:
    for name, kind in KINDS.items():
        guard.check(folder / name, kind)


def save(folder: Path, key: str, outcome: Outcome, predictions: str | None, guard: Guard) -> None:
    for name in RECORD, PREDICTIONS:
        guard.remove(folder / name, KINDS[name])
    texts = {
        HISTORY: as_table(outcome.history, outcome.settings),
        PREDICTIONS: predictions,
        RECORD: json.dumps({"key": key, "has_predictions": bool(predictions), **asdict(outcome)}, indent=1),
    }
    for name, text in texts.items():
        if text:
            guard.write_text(folder / name, KINDS[name], text)


def load(folder: Path, key: str, settings: Settings) -> Outcome | None:
    """The outcome of a finished run with this key, if the folder holds one."""
    try:
        record = json.loads((folder / RECORD).read_bytes())
        whole = (folder / HISTORY).is_file() and (not record["has_predictions"] or (folder / PREDICTIONS).is_file())
        if record["key"] != key or not whole:
            return None
        history = [Epoch(**epoch) for epoch in record["history"]]
        return Outcome(
            replace(settings, **record["settings"]), history, record["updates"], record["diverged"], record["saturated"]
        )
    except (OSError, ValueError, KeyError, TypeError):
        return None
