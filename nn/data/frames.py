"""Tables from what a Python caller has: arrays, lists, data frames and SciPy's sparse matrices."""

from dataclasses import replace
from typing import Any

import numpy as np

from nn.data import arrays, cells, rows, table
from nn.data.rows import DenseRows, SparseRows
from nn.data.table import Table, Text
from nn.errors import Error

READY_TYPES = (np.uint8, np.float32, np.float64)  # the engine reads these as they are


def as_table(x: Any, dtype: np.dtype, in_place: bool = False) -> Table:
    """With `in_place`, an array is read where it lies: storing it compactly pays only for training."""
    if hasattr(x, "tocsr"):
        return Table(_sparse(x, dtype))
    header = [cells.tidy(str(name)) for name in getattr(x, "columns", [])]
    try:
        array = None if header and not _is_all_floats(x) else np.asarray(x)
    except (TypeError, ValueError) as problem:
        raise Error(f"this is not a table of numbers ({problem})") from None
    if array is None:
        columns = [x.iloc[:, j] if hasattr(x, "iloc") else x[name] for j, name in enumerate(x.columns)]
        return replace(table.of_columns([as_column(np.asarray(each)) for each in columns], dtype), header=header)
    if array.dtype.kind == "O" and array.size and array.ndim:
        return table.of_columns([as_column(each) for each in array.reshape(len(array), -1).T], dtype)
    if in_place and array.dtype in READY_TYPES:
        arrays.check_shape(array.shape, array.dtype)
        flat, image_shape = arrays.as_rows(array)
        return Table(DenseRows(np.ascontiguousarray(flat)), header=header, image_shape=image_shape)
    return replace(arrays.as_table(array, dtype), header=header)


def _is_all_floats(frame: Any) -> bool:
    """Whether one array holds the whole frame exactly."""
    kinds = set(getattr(frame, "dtypes", [getattr(frame, "dtype", None)]))
    return len(kinds) == 1 and any(kind in READY_TYPES for kind in kinds)


def as_column(values: np.ndarray) -> np.ndarray | Text:
    """A column of any type, as numbers with NaN for the gaps, or as text."""
    if not len(values):
        raise Error("there are no rows of data")
    if values.dtype.kind in "bf" or (values.dtype.kind in "iu" and np.abs(values).max() < cells.EXACT_IN_FLOAT64):
        return values
    text = Text.of(map(_as_cell, values if values.dtype.kind in "mM" else values.tolist()))
    return text.respelt(map(cells.tidy, text.words))


def _as_cell(value: object) -> str:
    if isinstance(value, float):
        return cells.written(value)
    if isinstance(value, list | tuple | np.ndarray | dict | complex):
        raise Error(f"this is not a table of numbers (a cell holds a {type(value).__name__})")
    return "" if value is None else str(value)


def _sparse(matrix: Any, dtype: np.dtype) -> rows.Rows:
    arrays.check_shape((matrix.shape[0], 1), matrix.dtype)
    arrays.check_shape((1, *matrix.shape[1:]), matrix.dtype)
    matrix = matrix.tocsr(copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    starts, columns = matrix.indptr.astype(np.int64), matrix.indices.astype(np.uint16)
    return rows.join([SparseRows(starts, columns, rows.narrowed(matrix.data, dtype), matrix.shape[1])])
