"""Parsing a text table. Pieces of the file are parsed on every core and compressed at once, so memory stays low."""

import math
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain
from typing import TextIO

import numpy as np
import pyarrow as pa
from pyarrow import csv

from nn import limits
from nn.errors import Error
from nn.files.dialect import MISSING, NUMBER, Dialect, quoted, sniff, split, tidy
from nn.files.table import Table
from nn.rows import Rows

PIECE_CHARACTERS = 2 << 20
MOST_THREADS = 4  # one thread unpacks, and it cannot feed more
Piece = tuple[Rows, dict[int, list[str]]]


def parse(file: TextIO, dtype: np.dtype, row_as_column: bool = False) -> Table:
    """With `row_as_column`, a file of one row is read as one column: labels come both ways."""
    rest = _pieces(file)
    head = next(rest, [""])
    dialect = sniff(head)
    body = tidy(head[dialect.first_line :], dialect.separator)
    if row_as_column and not dialect.header and sum(map(bool, body)) == 1:
        head = split(body[0], dialect.separator)
        dialect = sniff(head)
    limits.check(dialect.width, limits.COLUMNS, "columns")
    pieces = chain([head[dialect.first_line :]], rest)
    texts: dict[int, list[str]] = {column: [] for column in dialect.text_columns}

    def blocks() -> Iterator[Rows]:
        for rows, words in _in_parallel(pieces, dialect, dtype):
            for column, cells in words.items():
                texts[column] += cells
            yield rows

    return Table(Rows.join(blocks()), dialect.header, texts, dialect.text_columns)


def _pieces(file: TextIO) -> Iterator[list[str]]:
    size = 0
    while text := file.read(PIECE_CHARACTERS):
        lines = text.split("\n")
        lines[-1] += file.readline(limits.LINE_CHARACTERS).removesuffix("\n")
        limits.check(len(lines[-1]), limits.LINE_CHARACTERS, "characters on a line")
        size += len(text) + len(lines[-1])
        limits.check(size, limits.UNPACKED_BYTES, "bytes of text")
        yield lines


def _in_parallel(pieces: Iterator[list[str]], dialect: Dialect, dtype: np.dtype) -> Iterator[Piece]:
    threads, number = min(limits.cores(), MOST_THREADS), dialect.first_line + 1
    waiting: deque[Future[Piece]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for piece in pieces:
            limits.check(number + len(piece) - 2, 2 * limits.ROWS, "lines")
            if any(lines := tidy(piece, dialect.separator)):
                waiting.append(pool.submit(_parse_piece, lines, number, dialect, dtype))
            number += len(piece)
            if len(waiting) > threads:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)


def _parse_piece(lines: list[str], first_number: int, dialect: Dialect, dtype: np.dtype) -> Piece:
    names, content = [str(column) for column in range(dialect.width)], "\n".join(lines).encode()
    kinds = dict.fromkeys(names, pa.from_numpy_dtype(dtype)) | {names[j]: pa.string() for j in dialect.text_columns}
    try:
        table = csv.read_csv(
            pa.py_buffer(content),
            csv.ReadOptions(column_names=names, use_threads=False, block_size=len(content) + 1),
            csv.ParseOptions(delimiter=dialect.separator),
            csv.ConvertOptions(column_types=kinds, null_values=[], decimal_point=dialect.decimal),
        )
        texts = {j: [cell.strip() for cell in table[j].to_pylist()] for j in dialect.text_columns}
        if len(table) != sum(map(bool, lines)) or any("" in cells for cells in texts.values()):
            raise Error("a quotation mark is not closed")
        blank = pa.Array.from_buffers(
            pa.from_numpy_dtype(dtype), len(table), [None, pa.py_buffer(np.zeros(len(table), dtype))]
        )
        for j in texts:
            table = table.set_column(j, names[j], blank)
        return Rows.from_dense(np.asarray(table.combine_chunks().to_batches()[0].to_tensor()), dtype), texts
    except (pa.ArrowInvalid, Error) as problem:
        faults = (_fault(line, first_number + i, dialect, dtype) for i, line in enumerate(lines) if line)
        raise Error(next(filter(None, faults), f"from line {first_number}: {str(problem)[:100]!r}")) from None


def _fault(line: str, number: int, dialect: Dialect, dtype: np.dtype) -> str | None:
    """What is wrong with a line. This is slow, so it runs only on a piece that has failed."""
    cells, largest = split(line, dialect.separator), float(np.finfo(dtype).max)
    if len(cells) != dialect.width:
        column = min(len(cells), dialect.width) + 1
        return f"line {number}, column {column}: the row has {len(cells)} values, where others have {dialect.width}"
    for column, cell in enumerate(cells):
        where = f"line {number}, column {column + 1}"
        if not cell:
            return f"{where}: the cell is empty"
        if column in dialect.text_columns:
            continue
        if not NUMBER.fullmatch(cell) or {".": ",", ",": "."}[dialect.decimal] in cell:
            return f"{where}: {quoted(cell)} is not a {'usable ' * (cell.lower() in MISSING)}number"
        if math.fabs(float(cell.replace(",", "."))) > largest:
            return f"{where}: {quoted(cell)} is too large"
    return f"line {number}: a quotation mark is not closed" if line.count('"') % 2 else None
