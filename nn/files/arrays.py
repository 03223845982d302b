"""Tables from arrays: those in memory, IDX files, and NumPy's .npy and .npz."""

import math
import struct
import tokenize
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from nn import limits
from nn.errors import Error
from nn.files.table import Table
from nn.rows import Rows

IDX_TYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}
IDX_MAGIC = tuple(bytes([0, 0, code]) for code in IDX_TYPES)
BLOCK_BYTES = 32 << 20
NPY_MAGIC = b"\x93NUMPY"


def from_array(array: np.ndarray, dtype: np.dtype, rows_before: int = 0) -> Table:
    _check_shape(array.shape, array.dtype)
    if array.dtype.kind in "US":
        if array.size != len(array):
            raise Error("the array holds text, not numbers")
        blank = Rows.from_dense(np.zeros((len(array), 1)), dtype)
        return Table(blank, texts={0: array.ravel().astype(str).tolist()}, text_faults={0: "the array holds text"})
    if array.ndim == 4 and array.shape[1] in (1, 3) and array.shape[3] > 4:  # PyTorch puts the channels first
        array = array.transpose(0, 2, 3, 1)
    shape = (array.shape[1], array.shape[2], math.prod(array.shape[3:])) if array.ndim > 2 else None
    return Table(Rows.from_dense(array.reshape(len(array), -1), dtype, rows_before), image_shape=shape)


def read_idx(stream: Any, dtype: np.dtype) -> Table:
    try:
        _, code, rank = struct.unpack(">HBB", stream.read(4))
        shape = struct.unpack(f">{rank}I", stream.read(4 * rank))
    except struct.error:
        raise EOFError from None
    table = _read(stream, shape, np.dtype(IDX_TYPES[code]), dtype)
    if stream.read(1):
        raise Error(f"there is more data than the {' x '.join(map(str, shape))} values that its header gives")
    return table


def read_npy(stream: Any, dtype: np.dtype) -> Table:
    try:
        major, _ = np.lib.format.read_magic(stream)
        read_header = np.lib.format.read_array_header_1_0 if major == 1 else np.lib.format.read_array_header_2_0
        shape, fortran_order, stored = read_header(stream)
    except (ValueError, SyntaxError, TypeError, tokenize.TokenError):
        raise Error("the header of this NumPy array is damaged") from None
    if not fortran_order and stored.kind not in "US":
        return _read(stream, shape, stored, dtype)
    _check_shape(shape, stored)
    limits.check(math.prod(shape), limits.STORED_VALUES, "values in column order")  # these must be read whole
    flat = np.concatenate([block.ravel() for _, block in _blocks(stream, shape, stored)])
    return from_array(flat.reshape(shape, order="F" if fortran_order else "C"), dtype)


def _read(stream: Any, shape: tuple[int, ...], stored: np.dtype, dtype: np.dtype) -> Table:
    _check_shape(shape, stored)
    tables = (from_array(block, dtype, first) for first, block in _blocks(stream, shape, stored))
    head = next(tables)
    return replace(head, rows=Rows.join(table.rows for table in chain([head], tables)))


@contextmanager
def _archive(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except (zipfile.BadZipFile, zlib.error, RuntimeError, UnicodeError):
        raise Error("this is not a whole .npz archive") from None


def npz_member(path: Path, labels: bool, test: bool) -> str | None:
    """The name of the array that holds the samples or the labels, of the training set or the test set."""
    with _archive(path) as archive:
        names = {name.lower().removesuffix(".npy"): name for name in archive.namelist()}
    words, part = ("y", "labels", "target") if labels else ("x", "images", "data"), "test" if test else "train"
    wanted = [name for word in words for name in (f"{word}_{part}", f"{part}_{word}")] + [*words, f"arr_{labels:d}"]
    found = next((names[name] for name in wanted if name in names), None)
    if found is None and not labels and len(names) != 1:
        raise Error(f"none of its arrays ({', '.join(names)}) is named x_{part} or x")
    return found or (next(iter(names.values())) if len(names) == 1 else None)


def read_npz(path: Path, member: str, dtype: np.dtype) -> Table:
    with _archive(path) as archive, archive.open(member) as stream:
        return read_npy(stream, dtype)


def _check_shape(shape: tuple[int, ...], stored: np.dtype) -> None:
    if stored.kind not in "biufUS" or not stored.itemsize:
        raise Error(f"the array holds values of type {stored}, not numbers; pickled objects are never loaded")
    limits.check(len(shape), 8, "dimensions")
    if not shape or min(shape) <= 0:
        raise Error("there are no rows of data")
    limits.check(shape[0], limits.ROWS, "rows")
    limits.check(math.prod(shape[1:]), limits.COLUMNS, "columns")
    limits.check(math.prod(shape) * stored.itemsize, limits.UNPACKED_BYTES, "bytes")


def _blocks(stream: Any, shape: tuple[int, ...], stored: np.dtype) -> Iterator[tuple[int, np.ndarray]]:
    """Some rows at a time, with the number of the first: a header that promises too much then costs no memory."""
    row_bytes = math.prod(shape[1:]) * stored.itemsize
    limits.check(row_bytes, BLOCK_BYTES, "bytes in a row")
    for first in range(0, shape[0], BLOCK_BYTES // row_bytes):
        size = min(BLOCK_BYTES // row_bytes, shape[0] - first) * row_bytes
        content = stream.read(size)
        if len(content) < size:
            raise EOFError
        yield first, np.frombuffer(content, stored).reshape(-1, *shape[1:])
