"""The one reader that every command shares."""

import re
from dataclasses import replace
from functools import cache as remember
from pathlib import Path

import numpy as np

from nn import limits
from nn.errors import Error
from nn.files import arrays, cache
from nn.files.labels import IMAGE_SUFFIXES, Labels, labels_of
from nn.files.layout import Expectation, Samples, samples_of
from nn.files.streams import naming, unpacked
from nn.files.table import Table

FLOAT64 = np.dtype(np.float64)


def read_samples(path: Path, expected: Expectation, dtype: np.dtype, cached: bool = True) -> Samples:
    with naming(path):
        if path.is_dir() or path.suffix.lower() in IMAGE_SUFFIXES:
            from nn.files import images

            return images.read(path, expected, dtype)
        if path.suffix.lower() != ".npz":
            return samples_of(read_table(path, dtype, cached), str(path), expected)
        x, y = (arrays.npz_member(path, labels, expected.test) for labels in (False, True))
        if y is None or y == x:
            return samples_of(read_table(path, dtype, cached, x), str(path), expected)
        samples = samples_of(read_table(path, dtype, cached, x), str(path), replace(expected, needs_labels=False))
        return with_labels(
            replace(samples, notes=(f"arrays {Path(str(x)).stem} and {Path(y).stem}",)), path, expected.test, cached
        )


def read_labels(
    path: Path, count: int | None = None, test: bool = True, cached: bool = True, scores: bool = False
) -> Labels:
    with naming(path):
        member = None
        if path.suffix.lower() == ".npz" and not (member := arrays.npz_member(path, True, test)):
            raise Error(f"none of its arrays is named y_{'test' if test else 'train'} or y")
        return labels_of(read_table(path, FLOAT64, cached, member, row_as_column=count != 1), count, scores)


def with_labels(samples: Samples, path: Path, test: bool, cached: bool = True) -> Samples:
    found = read_labels(path, len(samples.rows), test, cached)
    with naming(path):
        labels = found.in_order_of(samples.files) if samples.files else found.values
    if len(labels) == len(samples.rows) + 1 and starts_with_header(labels, bool(samples.names)):
        labels = labels[1:]
    if len(labels) != len(samples.rows):
        raise Error(f"{path}: it has {len(labels):,} labels, but {samples.source} has {len(samples.rows):,} samples")
    if samples.labels is not None and not np.array_equal(samples.labels, labels):
        raise Error(f"{path}: its labels differ from those in {samples.source}; name that file twice to use its own")
    return replace(samples, labels=labels)


def starts_with_header(labels: np.ndarray, samples_had_one: bool) -> bool:
    """A header can pass for a label: a name among names, or the 0 that pandas writes."""
    if labels.dtype.kind == "U":
        return labels[0] not in labels[1:]
    return samples_had_one and bool(labels[0] == 0)


def sibling_labels(path: Path) -> list[Path]:
    """Where the labels of a file of samples would be: TestDigitX gives TestDigitY, and images-idx3 labels-idx1."""
    for pattern, word in (
        ("images(.)idx3", r"labels\1idx1"),
        ("X(?=[^X]*$)", "Y"),
        (r"(?<![a-z])x|x(?=\d*\.)", "y"),
        ("images", "labels"),
    ):
        name = re.sub(pattern, word, path.name, count=1)
        if name != path.name:
            return packed_or_not(path.with_name(name))
    return []


def packed_or_not(path: Path) -> list[Path]:
    return [path, path.with_suffix("") if path.suffix == ".gz" else path.with_name(f"{path.name}.gz")]


@remember
def _reader_key() -> str:
    return cache.key(cache.source_key(Path(__file__).parent), cache.file_key(Path(__file__).parents[1] / "rows.py"))


def read_table(
    path: Path, dtype: np.dtype, cached: bool = True, member: str | None = None, row_as_column: bool = False
) -> Table:
    before = path.stat()
    limits.check(before.st_size, limits.UNPACKED_BYTES, "bytes")
    if not cached or not path.is_file():  # a pipe can be read only once
        return _parse(path, dtype, member, row_as_column)
    name = cache.key(_reader_key(), cache.file_key(path), dtype.str, member, row_as_column)
    if content := cache.get(name):
        return Table.from_bytes(content)
    table = _parse(path, dtype, member, row_as_column)
    after = path.stat()
    if (before.st_mtime_ns, before.st_size) == (after.st_mtime_ns, after.st_size):
        cache.put(name, table.to_pieces())
    return table


def _parse(path: Path, dtype: np.dtype, member: str | None, row_as_column: bool) -> Table:
    if member:
        return arrays.read_npz(path, member, dtype)
    with unpacked(path) as stream:
        start = stream.peek(8)
        if start.startswith(arrays.NPY_MAGIC):
            return arrays.read_npy(stream, dtype)
        if start.startswith(arrays.IDX_MAGIC):
            return arrays.read_idx(stream, dtype)
        from nn.files import text

        return text.parse(stream, dtype, row_as_column)
