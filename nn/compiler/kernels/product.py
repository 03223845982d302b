"""The one dense product, which serves matrices and convolutions, forward and backward.

It works on a tile at a time: a few rows by a strip of columns, whose sums all stay in registers while the terms go
by. For each term, one number of `a` is loaded for each row, and one vector of `b` for each column of vectors.
"""

import itertools
import math
import operator
from collections.abc import Iterator
from functools import reduce

from nn.compiler import target
from nn.compiler.kernels import llvm
from nn.compiler.kernels.llvm import Value, Variable
from nn.compiler.kernels.writer import Index, Point, Writer, blocks, moved

WIDEST_STRIP = 4 if target.REGISTERS == 32 else 2  # vectors; six rows of it then fill the registers
MOST_UNROLLED_TERMS = 5  # such as one row of a filter
SHORT_ENDING = 7  # instructions: a longer ending is written once, as a loop over the tile, so that it compiles quickly


def write(writer: Writer) -> None:
    code, b = writer.code, writer.code.places[writer.factor(1)]
    row_axes = [axis for axis in range(writer.columns) if not b.strides[axis]]
    vectors = target.pieces_of(writer.width, writer.lanes)
    widest = 3 if vectors == 3 else target.pieces_of(vectors, target.pieces_of(vectors, WIDEST_STRIP))
    for point in writer.grid([axis for axis in range(writer.columns) if axis not in row_axes], writer.origin):
        for strip in writer.strips(widest):
            most_rows = max(1, (target.REGISTERS - 1 - len(strip)) // (len(strip) * code.chains))
            for corner, extents in _tiles(writer, _tile_shape(writer, row_axes, most_rows), row_axes, point):
                _write_tile(writer, corner, extents, strip)


def _tile_shape(writer: Writer, row_axes: list[int], most_rows: int) -> dict[int, int]:
    """Its rows may come from several axes: first those along which `a` lies closest, and the samples last."""
    strides, shape = writer.code.places[writer.factor(0)].strides, {}
    for axis in sorted(row_axes, key=lambda axis: (axis == 0, abs(strides[axis]))):
        size = writer.sizes[axis]
        even = target.pieces_of(size, target.pieces_of(size, most_rows))
        dividing = max(rows for rows in range(1, most_rows + 1) if size % rows == 0)
        shape[axis] = dividing if 5 * dividing >= 4 * even else even  # with nothing left over there is half the code
        most_rows //= shape[axis]
    return shape


def _tiles(
    writer: Writer, shape: dict[int, int], axes: list[int], point: Point
) -> Iterator[tuple[Point, dict[int, int]]]:
    if not axes:
        yield point, {}
        return
    for start, count in blocks(writer.sizes[axes[0]], shape[axes[0]]):
        for corner, extents in _tiles(writer, shape, axes[1:], moved(point, axes[0], start)):
            yield corner, {axes[0]: count} | extents


def _write_tile(writer: Writer, corner: Point, extents: dict[int, int], strip: list[Index]) -> None:
    code, rank = writer.code, len(writer.code.shape)
    rows = [_shifted(corner, extents, offsets) for offsets in itertools.product(*map(range, extents.values()))]
    sums = [[[Variable(writer.zero) for _ in range(code.chains)] for _ in strip] for _ in rows]
    for chain, term in _terms(writer):
        vectors = [writer.load(writer.factor(1), (*corner[: rank - 1], column, *term)) for column in strip]
        for row, totals in zip(rows, sums, strict=True):
            number = writer.load(writer.factor(0), (*row[:rank], *term))
            for vector, total in zip(vectors, totals, strict=True):
                total[chain].value += number * vector
    results = [[reduce(operator.add, [each.value for each in total]) for total in totals] for totals in sums]
    _deliver(writer, corner, extents, strip, dict(zip(rows, results, strict=True)))


def _shifted(corner: Point, extents: dict[int, int], offsets: tuple[int, ...]) -> Point:
    for axis, offset in zip(extents, offsets, strict=True):
        corner = moved(corner, axis, corner[axis].plus(offset))
    return corner


def _terms(writer: Writer) -> Iterator[tuple[int, Point]]:
    """Loops over the terms. Yields the chain that each goes to, and its indices."""
    code, rank = writer.code, len(writer.code.shape)
    if not code.terms:
        yield 0, ()
        return
    at_once = code.terms[-1] if code.terms[-1] <= MOST_UNROLLED_TERMS else code.chains
    for point in writer.grid(range(rank, len(writer.sizes) - 1), writer.origin):
        for first, count in blocks(code.terms[-1], at_once):
            for n in range(count):
                yield n % code.chains, (*point[rank:-1], first.plus(n))


def _deliver(
    writer: Writer, corner: Point, extents: dict[int, int], strip: list[Index], results: dict[Point, list[Value]]
) -> None:
    if len(writer.code.instructions) <= SHORT_ENDING or len(results) == 1:
        for row, vectors in results.items():
            for column, vector in zip(strip, vectors, strict=True):
                writer.deliver(moved(row, writer.columns, column), vector)
        return
    tile = llvm.on_the_stack(writer.element, writer.lanes, math.prod(extents.values()) * len(strip))
    for n, vector in enumerate(itertools.chain(*results.values())):
        tile.at(n * writer.lanes).store(vector)
    cursor = Variable(llvm.constant(0))
    for row in _rows_of_the_tile(corner, list(extents.items())):
        for column in strip:
            writer.deliver(moved(row, writer.columns, column), tile.at(cursor.value).load(writer.lanes))
            cursor.value += writer.lanes


def _rows_of_the_tile(corner: Point, extents: list[tuple[int, int]]) -> Iterator[Point]:
    if not extents:
        yield corner
        return
    (axis, count), *others = extents
    for i in llvm.loop(0, count):
        index = Index(corner[axis].value + i) if isinstance(i, Value) else corner[axis]
        yield from _rows_of_the_tile(moved(corner, axis, index), others)
