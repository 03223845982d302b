"""Writing results, and making sure that doing so destroys nothing."""

import csv
import gzip
import io
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from nn.errors import Error
from nn.files import atomic, cache
from nn.files.streams import naming

GZIP_STAMP = int.from_bytes(
    b"NNNN"
)  # a fixed date in the header: it keeps the bytes the same, and marks the file as ours


def same_file(a: Path, b: Path) -> bool:
    return os.path.realpath(a) == os.path.realpath(b) or (os.path.exists(a) and os.path.exists(b) and a.samefile(b))


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    """Refuse, before any work, an output that cannot be written or that is another of the run's files."""
    taken = [(path, "an input, and would be overwritten") for path in inputs if path]
    for path in filter(None, outputs):
        with naming(path):
            for other, role in taken:
                if same_file(path, other):
                    raise Error(f"this file is {role}; name another for the output")
            if str(path) == "-":
                raise Error("name a file for the output")
            if path.is_dir():
                raise Error("this is a folder; name a file in it")
            folder = next(parent for parent in path.absolute().parents if parent.exists())
            if not folder.is_dir():
                raise Error(f"{folder} is not a folder")
            if not os.access(path if path.exists() else folder, os.W_OK):
                raise Error("there is no permission to write here")
        taken.append((path, "named for two outputs"))


def check_replaceable(path: Path, force: bool, sign: bytes | None = None) -> None:
    """People put their labels where the predictions go, so replace only a file that is clearly an earlier output.

    A prediction is known by its name. Other outputs are known by a `sign` in their content.
    """
    with naming(path):
        if force or not path.is_file() or _is_ours(path):
            return
        with path.open("rb") as file:
            start = file.read(1 << 20)
        if not ((sign in start or not start) if sign else path.name.lower().startswith("predict")):
            raise Error("this file exists and would be replaced by the output; name another, or pass --force")


def _is_ours(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(8)
    return (start[:2], start[4:]) == (b"\x1f\x8b", b"NNNN") or cache.get(_receipt(path)) is not None


def _receipt(path: Path) -> str:
    return cache.key("written", str(path.resolve()), cache.file_key(path))


def write_text(path: Path, text: str) -> None:
    """Write a result, gzipped if its name ends in .gz."""
    content = text.encode()
    if path.suffix.lower() == ".gz":
        atomic.write(path, gzip.compress(content, 6, mtime=GZIP_STAMP))
        return
    atomic.write(path, content)
    if path.is_file():
        cache.put(_receipt(path), [b"written"])


def as_cell(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    risky = isinstance(value, str) and len(value) > 1 and value[0] in "=+-@\t\r"
    return f"'{value}" if risky else value


def as_csv(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([as_cell(value) for value in row] for row in rows)
    return text.getvalue()


def as_lines(labels: np.ndarray) -> str:
    kinds, which = np.unique(labels, return_inverse=True)
    lines = [as_csv([[kind]]) for kind in kinds.tolist()]
    return "".join([lines[i] for i in which.tolist()])
