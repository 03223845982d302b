"""The one guard on outputs: commands, experiments and Python all write through it.

An existing file is replaced only if this program wrote it as the same kind of output and nobody has edited it, or if
it holds only labels and its name starts with "predict", or if the user insists. An input is never replaced.
"""

import os
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from enum import StrEnum
from functools import cached_property
from pathlib import Path

from platformdirs import user_state_path

from nn import limits
from nn.errors import Error
from nn.files import atomic, cache, outputs
from nn.files.streams import naming, unpacked

MOST_RECEIPTS = 200_000  # then the older half is dropped
RECEIPT_BYTES = 33  # a hash and a line end
LABEL = re.compile(rf"[\w .+'-]{{1,{limits.LABEL_CHARACTERS}}}")
WHOLE_NUMBER = re.compile(r"[-+]?\d+(\.\d*)?(e\+?\d+)?")
LABELS_BYTES = 64 << 20  # more than any list of labels


class Kind(StrEnum):
    PREDICTIONS = "predictions"
    HISTORY = "a history"
    MARKS = "marks"
    MISTAKES = "a list of mistakes"
    PLOT = "a plot"
    MODEL = "a model"
    EXPORT = "an exported model"
    RESULT = "this result"  # whatever else a sweep or an experiment writes, under a name of its own choosing


TEXT_KINDS = (Kind.PREDICTIONS, Kind.HISTORY, Kind.MARKS, Kind.MISTAKES)
NOT_TEXT = (".xlsx", ".xls", ".ods", ".parquet", ".npy", ".npz", ".mat", ".zip", ".safetensors", ".resume")


def same_file(a: Path, b: Path) -> bool:
    return os.path.realpath(a) == os.path.realpath(b) or (os.path.exists(a) and os.path.exists(b) and a.samefile(b))


class Guard:
    def __init__(self, inputs: Iterable[Path | None] = (), force: bool = False) -> None:
        self.inputs, self.force = [path for path in inputs if path], force
        self._claimed: list[Path] = []

    def also_reading(self, *inputs: Path | None) -> "Guard":
        return Guard([*self.inputs, *inputs], self.force)

    def claim(self, path: Path | None, kind: Kind, is_ours: bool = False) -> None:
        """Refuse, before any work, an output that cannot or may not be written.

        `is_ours` is for a file that proves by itself who wrote it, as a model does by its checksum.
        """
        if path is None:
            return
        with naming(path):
            if any(same_file(path, other) for other in self._claimed):
                raise Error("this file is named for two outputs")
            self.check(path, kind, is_ours)
            if kind in TEXT_KINDS and path.suffix.lower() in NOT_TEXT:
                raise Error(f"{kind} would be written as text; end the name in .csv")
            _check_writable(path)
        self._claimed.append(path)

    def check(self, path: Path, kind: Kind, is_ours: bool = False) -> None:
        with naming(path):
            if objection := self._objection(path, kind, is_ours):
                raise Error(objection)

    def write_text(self, path: Path, kind: Kind, text: str | Iterable[str]) -> None:
        self.write(path, kind, outputs.encoded(path, text))

    def write(self, path: Path, kind: Kind, pieces: Iterable[bytes]) -> None:
        """The file is looked at again, as someone may have edited it during a long run."""
        with naming(path):
            objection = self._objection(path, kind, is_ours=False)
        atomic.write(path, pieces, objection)
        if path.is_file():
            self._add_receipt(_receipt(path, kind))

    def remove(self, path: Path, kind: Kind) -> None:
        """Delete an earlier output that no longer holds."""
        self.check(path, kind)
        path.unlink(missing_ok=True)

    def _objection(self, path: Path, kind: Kind, is_ours: bool) -> str | None:
        if not atomic.is_device(path) and any(same_file(path, other) for other in self.inputs):
            return "this file is an input, and would be overwritten; name another for the output"
        if is_ours or not path.is_file() or not path.stat().st_size or _receipt(path, kind) in self._receipts:
            return None
        if kind is Kind.PLOT and any(path.resolve().is_relative_to(other.resolve()) for other in self.inputs):
            return "this image is in a folder of inputs, and would be overwritten; name another for the output"
        if self.force:
            return None
        if kind is Kind.PREDICTIONS and path.name.lower().startswith("predict") and _holds_only_labels(path):
            return None
        return f"this file was edited, or not written here as {kind}; move it, or pass --force to replace it"

    @cached_property
    def _receipts(self) -> set[str]:
        try:
            return set(_ledger().read_text("ascii", "replace").split())
        except OSError:
            return set()

    def _add_receipt(self, receipt: str) -> None:
        """Without its receipt a file is only better protected, so a failure here is let pass."""
        self._receipts.add(receipt)
        with suppress(OSError):
            _ledger().parent.mkdir(parents=True, exist_ok=True)
            with _ledger().open("ab") as ledger:
                ledger.write(f"{receipt}\n".encode())
                is_full = ledger.tell() > MOST_RECEIPTS * RECEIPT_BYTES
            if is_full:
                newer = _ledger().read_bytes()[-MOST_RECEIPTS // 2 * RECEIPT_BYTES :]
                atomic.replace(_ledger(), atomic.draft(_ledger(), [newer]))


def _ledger() -> Path:
    """Not in the cache, which is safe to delete."""
    return Path(os.environ.get("NN_STATE_DIR") or user_state_path(cache.PROGRAM, appauthor=False), "written.txt")


def _receipt(path: Path, kind: Kind) -> str:
    """A hash of what was written. It leaves out the folder, so a project can be moved."""
    return cache.key(kind.name, path.name, cache.file_key(path))


def _holds_only_labels(path: Path) -> bool:
    """Whole numbers, or names of which most come again, one a line under at most a header."""
    with path.open("rb") as file:
        content = unpacked(file).read(LABELS_BYTES)
    lines = [line.strip('" ') for line in content.decode("utf-8-sig", "replace").splitlines() if line.strip()]
    counts = Counter(lines[1:] or lines)
    if len(content) == LABELS_BYTES or not all(map(LABEL.fullmatch, {*lines[:1], *counts})):
        return False
    return all(map(WHOLE_NUMBER.fullmatch, counts)) or 2 * len(counts) <= counts.total()


def _check_writable(path: Path) -> None:
    if str(path) == "-":
        raise Error("name a file for the output")
    if path.is_dir():
        raise Error("this is a folder; name a file in it")
    if path.exists() and not os.access(path, os.W_OK):
        raise Error("this file is read-only")
    if atomic.is_device(path):
        return
    folder = next((parent for parent in Path(os.path.realpath(path)).parents if parent.exists()), None)
    if folder is None:
        raise Error("there is no such drive")
    if not folder.is_dir():
        raise Error(f"{folder} is not a folder")
    atomic.draft(folder / path.name, []).unlink()  # on Windows, only trying tells whether a folder can be written
