"""Results as text and bytes."""

import csv
import io
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

GZIP_FORMAT = 31  # zlib's code for it. Its header then has no date, so the same text gives the same bytes.


def encoded(path: Path, text: str | Iterable[str]) -> Iterable[bytes]:
    """In UTF-8, and gzipped if the name ends in .gz. A file name that is not UTF-8 is spelt with escapes."""
    pieces: Iterable[bytes] = (
        each.encode(errors="backslashreplace") for each in ([text] if isinstance(text, str) else text)
    )
    if path.suffix.lower() == ".gz":
        pieces = _gzipped(pieces)
    return list(pieces) if isinstance(text, str) else pieces


def _gzipped(pieces: Iterable[bytes]) -> Iterator[bytes]:
    compressor = zlib.compressobj(wbits=GZIP_FORMAT)
    yield from map(compressor.compress, pieces)
    yield compressor.flush()


def as_cell(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    risky = isinstance(value, str) and len(value) > 1 and value[0] in "=+-@\t\r"
    return f"'{value}" if risky else value


def as_csv(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([as_cell(value) for value in row] for row in rows)
    return text.getvalue()


def as_predictions(labels: np.ndarray, names: list[str] | None) -> str:
    """One label a line, or beside its sample's id under a header."""
    if names is not None:
        return as_csv([("id", "label"), *zip(names, labels.tolist(), strict=True)])
    kinds, which = np.unique(labels, return_inverse=True)
    lines = [as_csv([[kind]]) for kind in kinds.tolist()]
    return "".join([lines[i] for i in which.tolist()])
