"""Parquet files: numbers in columns or in lists, or Hugging Face's column of image files."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from nn import limits
from nn.data import frames, names, table
from nn.data.formats import Album, Content, Picture, Request
from nn.data.table import Table, Text
from nn.errors import Error, some_of

BATCH_VALUES = 1 << 21


def read(source: Any, name: str, request: Request) -> Content:
    file = parquet.ParquetFile(source)
    limits.check(file.metadata.num_rows, limits.ROWS, "rows")
    fields = list(file.schema_arrow)
    images = [field.name for field in fields if _holds_files(field.type)]
    others = [field.name for field in fields if field.name not in images]
    if not images or (request.labels and others):
        return _table(file, others, request.dtype)
    if len(images) > 1:
        raise Error(f"it has several columns of images: {some_of(images)}")
    labels: list[Any] = [None] * file.metadata.num_rows
    named = [0] if len(others) == 1 else names.labels_among(dict(enumerate(others)))
    if named:
        labels = _table(file, [others[named[0]]], np.dtype(np.float64)).text(0).tolist()
    column = file.read(images)[0]
    files = column.flatten()[column.type.get_field_index("bytes")] if pa.types.is_struct(column.type) else column
    pictures = [
        Picture(f"{name}: row {row}", content or b"", label)
        for row, (content, label) in enumerate(zip(files.to_pylist(), labels, strict=True), 1)
    ]
    return Album(pictures, tuple(f'labels in column "{others[j]}"' for j in named[:1]), named=False)


def _holds_files(kind: pa.DataType) -> bool:
    return bool(pa.types.is_binary(kind) or (pa.types.is_struct(kind) and kind.get_field_index("bytes") >= 0))


def _table(file: parquet.ParquetFile, wanted: list[str], dtype: np.dtype) -> Table:
    header: list[str] = []

    def pieces() -> Iterator[Table]:
        for batch in file.iter_batches(max(1, BATCH_VALUES // max(len(wanted), 1000)), columns=wanted):
            columns = [pair for name in wanted for pair in _columns(name, batch[name])]
            if header and len(columns) != len(header):
                raise Error("its lists differ in length")
            header[:] = [name for name, _ in columns]
            yield table.of_columns([column for _, column in columns], dtype)

    return replace(table.join(pieces()), header=header)


def _columns(name: str, column: pa.Array) -> list[tuple[str, np.ndarray | Text]]:
    """A column of lists gives a column for each of their places."""
    if not hasattr(column.type, "value_field"):
        if pa.types.is_dictionary(column.type) or pa.types.is_boolean(column.type):
            return [(name, frames.as_column(np.array(column.to_pylist(), object)))]
        return [(name, frames.as_column(column.to_numpy(zero_copy_only=False)))]
    flat = column
    while hasattr(flat.type, "value_field"):
        if len(flat.value_lengths().unique()) > 1:
            raise Error("its lists differ in length")
        flat = flat.flatten()
    values = flat.to_numpy(zero_copy_only=False).reshape(len(column), -1)
    return [(f"{name}{j}", frames.as_column(each)) for j, each in enumerate(values.T)]
