"""Parsing a text table. Pieces of the file are parsed on every core and compressed at once, so memory stays low."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

from nn import limits
from nn.errors import Error
from nn.files.dialect import MISSING, NUMBER, Dialect, quoted, sniff, split, tidy
from nn.files.streams import encoding
from nn.files.table import Table
from nn.rows import Rows

PIECE_BYTES = 4 << 20
MOST_THREADS = 4  # one thread unpacks, and it cannot feed more
Parsed = tuple[Rows, dict[int, list[str]]]


def parse(stream: Any, dtype: np.dtype, row_as_column: bool = False) -> Table:
    """With `row_as_column`, a file of one row is read as one column: labels come both ways."""
    pieces = _pieces(
        pa.transcoding_input_stream(pa.PythonFile(stream, "r"), encoding(stream).removesuffix("-sig"), "utf-8")
    )
    head = _lines(next(pieces, b""))
    dialect = sniff(head)
    if row_as_column and not dialect.header and not any(map(str.strip, head[dialect.first_line + 1 :])):
        head = split(tidy([head[dialect.first_line]], dialect.separator)[0], dialect.separator)
        dialect = sniff(head)
    limits.check(dialect.width, limits.COLUMNS, "columns")
    parser, texts = Parser(dialect, dtype), {column: list[str]() for column in dialect.text_columns}

    def blocks() -> Iterator[Rows]:
        number = dialect.first_line + 1
        for piece, (parsed, lines) in _in_parallel(
            parser.parse, chain(["\n".join(head[number - 1 :]).encode()], pieces)
        ):
            if parsed is None:
                faults = (
                    _fault(line, number + i, dialect, dtype)
                    for i, line in enumerate(tidy(_lines(piece), dialect.separator))
                    if line
                )
                raise Error(next(filter(None, faults), f"the lines from {number} on are not a table of numbers"))
            number += lines
            limits.check(number, 2 * limits.ROWS, "lines")
            for column, cells in parsed[1].items():
                texts[column] += cells
            yield parsed[0]

    return Table(Rows.join(blocks()), dialect.header, texts, dialect.text_columns)


def _lines(piece: bytes) -> list[str]:
    return piece.decode("utf-8-sig", "replace").replace("\r\n", "\n").replace("\r", "\n").split("\n")


def _pieces(stream: Any) -> Iterator[bytes]:
    """The text, cut at the ends of lines."""
    rest, size = b"", 0
    while more := stream.read(PIECE_BYTES):
        size += len(more)
        limits.check(size, limits.UNPACKED_BYTES, "bytes of text")
        end = len(more) if len(more) < PIECE_BYTES else more.rfind(b"\n") + 1 or more.rfind(b"\r") + 1
        if end:
            yield b"".join([rest, memoryview(more)[:end]])
        rest = more[end:] if end else rest + more
        limits.check(len(rest), limits.LINE_CHARACTERS, "characters on a line")
    if rest:
        yield rest


def _in_parallel(work: Callable[[bytes], Any], pieces: Iterator[bytes]) -> Iterator[tuple[bytes, Any]]:
    """Each piece with its result, in order. Only a few are in memory at a time."""
    threads = min(limits.cores(), MOST_THREADS)
    waiting: deque[tuple[bytes, Future[Any]]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for piece in pieces:
            waiting.append((piece, pool.submit(work, piece)))
            if len(waiting) > threads:
                oldest, future = waiting.popleft()
                yield oldest, future.result()
        yield from ((piece, future.result()) for piece, future in waiting)


class Parser:
    def __init__(self, dialect: Dialect, dtype: np.dtype) -> None:
        self.dialect, self.dtype = dialect, dtype
        self.names = [str(column) for column in range(dialect.width + dialect.trailing)]
        kinds = dict.fromkeys(self.names, pa.from_numpy_dtype(dtype))
        kinds |= {self.names[j]: pa.string() for j in dialect.text_columns}
        kinds |= dict.fromkeys(self.names[dialect.width :], pa.null())
        self.conversion = csv.ConvertOptions(
            column_types=kinds, null_values=[""] * dialect.trailing, decimal_point=dialect.decimal
        )

    def parse(self, piece: bytes) -> tuple[Parsed | None, int]:
        """A piece's rows, or None if it has a fault, and its number of lines. Tidying is slow, and seldom needed."""
        separator, count = self.dialect.separator, int(np.count_nonzero(np.frombuffer(piece, np.uint8) == ord("\n")))
        with suppress(pa.ArrowException, Error):
            return self._convert(piece), count
        lines = (line + separator * self.dialect.trailing for line in tidy(_lines(piece), separator) if line)
        with suppress(pa.ArrowException, Error):
            return self._convert("\n".join(lines).encode() + b"\n"), count
        return None, count

    def _convert(self, piece: bytes) -> Parsed:
        table = csv.read_csv(
            pa.py_buffer(piece),
            csv.ReadOptions(column_names=self.names, use_threads=False, block_size=len(piece) + 1),
            csv.ParseOptions(delimiter=self.dialect.separator, quote_char='"' if b'"' in piece else False),
            self.conversion,
        )
        texts = {j: [cell.strip() for cell in table[j].to_pylist()] for j in self.dialect.text_columns}
        if any(not cell or "\n" in cell for cells in texts.values() for cell in cells):
            raise Error("a cell is empty, or its quotation mark is not closed")
        if not len(table):
            return Rows(
                np.zeros(1, np.int64), np.zeros(0, np.uint16), np.zeros(0, self.dtype), self.dialect.width
            ), texts
        blank = pa.Array.from_buffers(
            pa.from_numpy_dtype(self.dtype), len(table), [None, pa.py_buffer(np.zeros(len(table), self.dtype))]
        )
        for j in texts:
            table = table.set_column(j, self.names[j], blank)
        numbers = table.remove_column(self.dialect.width) if self.dialect.trailing else table
        return Rows.from_dense(np.asarray(numbers.combine_chunks().to_batches()[0].to_tensor()), self.dtype), texts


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
        if not (cell.isascii() and NUMBER.fullmatch(cell)) or {".": ",", ",": "."}[dialect.decimal] in cell:
            return f"{where}: {quoted(cell)} is not a {'usable ' * (cell.lower() in MISSING)}number"
        if math.fabs(float(cell.replace(",", "."))) > largest:
            return f"{where}: {quoted(cell)} is too large"
    return f"line {number}: a quotation mark is not closed" if line.count('"') % 2 else None
