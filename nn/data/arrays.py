"""Arrays as tables, and the two formats that hold one array: IDX and NumPy's .npy."""

import math
import struct
import tokenize
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from nn import limits
from nn.data import cells, rows, table
from nn.data.table import Shape, Table, Text
from nn.errors import Error

IDX_TYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}
IDX_MAGIC = tuple(bytes([0, 0, code]) for code in IDX_TYPES)
NPY_MAGIC = b"\x93NUMPY"
BLOCK_BYTES = 8 << 20
MOST_DIMENSIONS = 8
MOST_CHANNELS = 4  # red, green, blue and alpha


def as_table(array: np.ndarray, dtype: np.dtype) -> Table:
    check_shape(array.shape, array.dtype)
    flat, image_shape = as_rows(array)
    if array.dtype.kind in "US":
        return table.of_columns([Text.of(map(cells.tidy, column.astype(str).tolist())) for column in flat.T], dtype)
    return Table(rows.compact(flat, dtype), image_shape=image_shape)


def as_rows(array: np.ndarray) -> tuple[np.ndarray, Shape | None]:
    """A row for each sample, and the samples' shape if they are images."""
    if array.ndim == 4 and array.shape[1] in (1, 3) and array.shape[3] > MOST_CHANNELS:
        array = array.transpose(0, 2, 3, 1)  # PyTorch puts the channels first
    shape = (array.shape[1], array.shape[2], math.prod(array.shape[3:])) if array.ndim > 2 else None
    return array.reshape(len(array), -1), shape


def check_shape(shape: tuple[int, ...], stored: np.dtype) -> None:
    if stored.kind not in "biufUS" or not stored.itemsize:
        raise Error(f"the array holds values of type {stored}, not numbers; pickled objects are never loaded")
    limits.check(len(shape), MOST_DIMENSIONS, "dimensions")
    if not shape or min(shape) <= 0:
        raise Error("there are no rows of data")
    limits.check(shape[0], limits.ROWS, "rows")
    limits.check(math.prod(shape[1:]), limits.COLUMNS, "columns")
    limits.check(math.prod(shape) * stored.itemsize, limits.UNPACKED_BYTES, "bytes")


def read_idx(stream: Any, dtype: np.dtype) -> Table:
    try:
        _, code, rank = struct.unpack(">HBB", stream.read(4))
        shape = struct.unpack(f">{rank}I", stream.read(4 * rank))
    except struct.error:
        raise EOFError from None
    whole = _read(stream, shape, np.dtype(IDX_TYPES[code]), dtype)
    if stream.read(1):
        raise Error(f"there is more data than the {' x '.join(map(str, shape))} values that its header gives")
    return whole


def read_npy_header(stream: Any) -> tuple[tuple[int, ...], bool, np.dtype]:
    """The array's shape, whether it is stored column by column, and its type."""
    try:
        major, _ = np.lib.format.read_magic(stream)
        read_header = np.lib.format.read_array_header_1_0 if major == 1 else np.lib.format.read_array_header_2_0
        return read_header(stream)
    except (ValueError, SyntaxError, TypeError, tokenize.TokenError):
        raise Error("the header of this NumPy array is damaged") from None


def read_npy(stream: Any, dtype: np.dtype) -> Table:
    shape, by_columns, stored = read_npy_header(stream)
    if not by_columns:
        return _read(stream, shape, stored, dtype)
    check_shape(shape, stored)
    limits.check(math.prod(shape) * stored.itemsize, limits.STORED_BYTES, "bytes in column order")  # read whole
    flat = np.concatenate([block.ravel() for block in _blocks(stream, shape, stored)])
    return as_table(flat.reshape(shape, order="F"), dtype)


def _read(stream: Any, shape: tuple[int, ...], stored: np.dtype, dtype: np.dtype) -> Table:
    check_shape(shape, stored)
    whole = table.join(as_table(block, dtype) for block in _blocks(stream, shape, stored))
    return replace(whole, image_shape=as_rows(np.zeros((1, *shape[1:]), bool))[1])


def _blocks(stream: Any, shape: tuple[int, ...], stored: np.dtype) -> Iterator[np.ndarray]:
    """Some rows at a time: a header that promises too much then costs no memory."""
    row_bytes = math.prod(shape[1:]) * stored.itemsize
    limits.check(row_bytes, BLOCK_BYTES, "bytes in a row")
    for first in range(0, shape[0], BLOCK_BYTES // row_bytes):
        size = min(BLOCK_BYTES // row_bytes, shape[0] - first) * row_bytes
        content = stream.read(size)
        if len(content) < size:
            raise EOFError
        yield np.frombuffer(content, stored).reshape(-1, *shape[1:])
