"""Kernels for a matrix x that is mostly zeros, such as images of pen strokes.

Each row of x is a list of entries, which are a column and its value. The lists come from the caller's table, or from
`compress`. There each row holds its count, then its columns, and from halfway on its values.
"""

import operator
from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple

from nn.compiler import target
from nn.compiler.kernels import llvm
from nn.compiler.kernels.llvm import Pointer, Value, Variable
from nn.compiler.kernels.writer import Index, Point, Writer, blocks, moved
from nn.compiler.products import SPARSE_STRIP_BYTES
from nn.compiler.target import ROWS_AHEAD

WORD_BITS = 64
GROUP = 4  # entries in one turn of the loop
STRIP = SPARSE_STRIP_BYTES // target.VECTOR_BYTES  # vectors


class Row(NamedTuple):
    columns: Pointer
    values: Pointer
    length: Value


def _row(writer: Writer, first: int, point: Point, width: int) -> Row:
    """The list for the sample at a point. The anchor's arguments from `first` on hold the lists."""
    start = writer.address(writer.factor(first), point)
    if start.element != "i64":
        return _compressed_row(start, width)
    starts, columns, values = (writer.starts[writer.factor(first + n)] for n in (1, 2, 3))
    bounds = starts.at(start.load())
    begin = bounds.load()
    return Row(columns.at(begin), values.at(begin), bounds.at(1).load() - begin)


def _compressed_row(start: Pointer, width: int) -> Row:
    count = Pointer(start.name, "i32").load().converted("i64")
    return Row(Pointer(start.at(1).name, "i16"), start.at(width + 2), count)


def _fetch_ahead(writer: Writer, first: int, point: Point) -> None:
    """Shuffled samples lie all over memory, so ask early for the list of one that comes soon."""
    sample = writer.address(writer.factor(first), point)
    if sample.element != "i64":
        return
    starts, columns, values = (writer.starts[writer.factor(first + n)] for n in (1, 2, 3))
    starts.at(sample.at(2 * ROWS_AHEAD).load()).prefetch()
    bounds = starts.at(sample.at(ROWS_AHEAD).load())
    for array in columns, values:
        in_a_line = 8 * target.LINE_BYTES // llvm.BITS[array.element]
        for k in llvm.count_up(bounds.load() & -in_a_line, bounds.at(1).load(), in_a_line):
            array.at(k).prefetch()


def _entries(writer: Writer, row: Row) -> Iterator[tuple[int, Value, Value]]:
    """Loops over a row. Yields each entry's place in its group, its column, and its value in every lane."""

    def entry(k: Value, n: int) -> tuple[int, Value, Value]:
        value = row.values.at(k).at(n).load().converted(writer.element)
        return n, row.columns.at(k).at(n).load().converted("i64"), value.spread(writer.lanes)

    in_groups = row.length & -GROUP
    for k in llvm.count_up(llvm.constant(0), in_groups, GROUP):
        for n in range(GROUP):
            yield entry(k, n)
    for k in llvm.count_up(in_groups, row.length):
        yield entry(k, 0)


def _strips(writer: Writer, weights: int) -> Iterator[tuple[list[Index], Pointer]]:
    """Each strip, with its address in the first row of a matrix."""
    panel = writer.code.places[weights].panel
    for strip in writer.strips(panel[0] // writer.lanes if panel else STRIP):
        yield strip, writer.address(weights, moved(writer.origin, writer.columns, strip[0]))


def _vectors(writer: Writer, strip: list[Index], start: Pointer) -> list[Pointer]:
    start = start.in_a_register() if len(strip) > 1 else start
    return [start.at(j * writer.lanes) for j in range(len(strip))]


def write_gather(writer: Writer) -> None:
    """x @ w: add up the rows of w whose inputs are not zero."""
    chains, pitch = writer.code.chains, writer.code.places[writer.factor(0)].strides[2]
    for strip, top in _strips(writer, writer.factor(0)):
        for point in writer.grid([0], writer.origin):
            row = _row(writer, 1, point, writer.code.terms[0])
            with llvm.only_if(strip[0].value.compare("==", 0)):  # later strips find the lists in the cache
                _fetch_ahead(writer, 1, point)
            sums = [[Variable(writer.zero) for _ in range(chains)] for _ in strip]
            for n, column, value in _entries(writer, row):
                for total, place in zip(sums, _vectors(writer, strip, top.at(column * pitch)), strict=True):
                    total[n % chains].value += value * place.load(writer.lanes)
            for first, total in zip(strip, sums, strict=True):
                writer.deliver(moved(point, 1, first), reduce(operator.add, [each.value for each in total]))


def _add_to_rows(writer: Writer, strip: list[Index], top: Pointer, pitch: int, scale: Value | None) -> None:
    """Add x.T @ delta to a strip of a matrix: each entry adds its sample's row of delta to the row of its column."""
    for point in writer.grid([2], writer.origin):
        deltas = [writer.load(writer.factor(0), moved(point, 1, first)) for first in strip]
        deltas = [(delta * scale).rounded() for delta in deltas] if scale else deltas
        for _, column, value in _entries(writer, _row(writer, 1, point, writer.code.shape[0])):
            for delta, place in zip(deltas, _vectors(writer, strip, top.at(column * pitch)), strict=True):
                place.store(place.load(writer.lanes) + value * delta)


def write_scatter_add(writer: Writer) -> None:
    """w += scale * x.T @ delta, which touches only some rows of w."""
    anchor = writer.code.instructions[writer.anchor]
    w, scale = anchor.place or 0, writer.numbers(anchor.arguments[-1], writer.origin)
    for strip, top in _strips(writer, w):
        _add_to_rows(writer, strip, top, writer.code.places[w].strides[0], scale)


def write_scatter(writer: Writer) -> None:
    """x.T @ delta in full. A strip of it is summed in a private array, which is left all zero again."""
    sums, pitch = writer.starts[writer.factor(-1)], STRIP * writer.lanes
    for strip in writer.strips(STRIP):
        _add_to_rows(writer, strip, sums, pitch, None)
        for point in writer.grid([0], writer.origin):
            for first, place in zip(strip, _vectors(writer, strip, sums.at(point[0].value * pitch)), strict=True):
                writer.deliver(moved(point, 1, first), place.load(writer.lanes))
                place.store(writer.zero)


def write_expand(writer: Writer) -> None:
    """Write the rows out in full, zeros included."""
    result = writer.code.instructions[writer.anchor].place or 0
    for point in writer.grid([0], writer.origin):
        _fetch_ahead(writer, 0, point)
        for strip in writer.strips(STRIP):
            for first in strip:
                writer.store(result, moved(point, 1, first), writer.zero)
        start = writer.address(result, point)
        for _, column, value in _entries(writer, _row(writer, 0, point, writer.width)):
            start.at(column).store(value.first())


def write_compress(writer: Writer) -> None:
    """List each row's entries. A word gets a bit for each column that is not zero, and only those are visited."""
    _, _, width, result = writer.code.instructions[writer.anchor]
    for point in writer.grid([0], writer.origin):
        source, start = writer.address(writer.factor(0), point), writer.address(result or 0, point)
        row, count = _compressed_row(start, width), Variable(llvm.constant(0))
        for first, columns in blocks(width, WORD_BITS):
            word = llvm.constant(0)
            for j in range(0, columns, writer.lanes):
                word |= source.at(first.value + j).load(writer.lanes).compare("!=", 0).as_bits() << j
            left = Variable(word & 2**columns - 1)
            with llvm.repeat_while(lambda left=left: left.value.compare("!=", 0)):  # type: ignore[misc]
                column, k = first.value + left.value.lowest_bit(), count.value
                row.columns.at(k).store(column.converted("i16"))
                row.values.at(k).store(source.at(column).load())
                count.value = k + 1
                left.value &= left.value - 1
        Pointer(start.name, "i32").store(count.value.converted("i32"))
