"""A kernel without an anchor: elementwise work, and any reductions along one set of axes.

The outer loops run over the axes that are kept. Inside them, each round of reductions has its own loops over the
reduced axes, and a last set stores what has the full shape. A softmax is thus a maximum, a sum, and a division.
"""

import itertools
import math
import operator
from collections.abc import Callable, Iterator
from functools import reduce

from nn.compiler import target
from nn.compiler.graph import REDUCTIONS
from nn.compiler.kernels import elementwise, llvm
from nn.compiler.kernels.llvm import Value, Variable
from nn.compiler.kernels.writer import Index, Point, Writer, blocks, moved

COMBINE: dict[str, Callable[[Value, Value], Value]] = {
    "sum": operator.add,
    "max": elementwise.maximum,
    "min": elementwise.minimum,
}
NEUTRAL = {"sum": 0.0, "max": -math.inf, "min": math.inf}
MOST_UNROLLED = 9  # vectors: a reduction of no more, such as a 3 x 3 window, needs no loop and recomputes nothing
CHAINS = 2  # partial sums for each result of a longer one, so that an addition seldom waits for the one before
SHORT_ROW = target.REGISTERS // 8  # vectors: for a row of no more, what belongs to its columns stays in registers


def write(writer: Writer) -> None:
    reduced, columns = writer.code.reduced, writer.columns
    kept = [axis for axis in range(columns) if axis not in reduced]
    if columns in reduced:
        for point in writer.grid(kept, writer.origin):
            _write_points(writer, [point])
    elif writer.width <= SHORT_ROW * writer.lanes:
        for strip in writer.strips(SHORT_ROW):
            for column in strip:
                writer.prepare(moved(writer.origin, columns, column), fixed=[columns])
            for point in writer.grid(kept, writer.origin):
                _write_points(writer, [moved(point, columns, column) for column in strip])
    else:
        for point in writer.grid(kept, writer.origin):
            writer.prepare(point, fixed=kept)
            for strip in writer.strips(SHORT_ROW if reduced and not _is_unrolled(writer) else 1):
                _write_points(writer, [moved(point, columns, column) for column in strip])


def _write_points(writer: Writer, points: list[Point]) -> None:
    """Everything inside the outer loops, for some vectors side by side."""
    code = writer.code
    if len(points) > 1 and _is_unrolled(writer):  # nothing is gained by doing them together, and registers are few
        for point in points:
            _write_points(writer, [point])
        return
    kept, rounds = [axis for axis in range(len(code.shape)) if axis not in code.reduced], list[int]()
    for each in code.instructions:  # how many reductions must be done, one after another, before it is known
        rounds.append(max((rounds[n] for n in each.arguments), default=0) + (each.op in REDUCTIONS))
    for current in range(max(rounds) + 1):
        if now := [n for n, each in enumerate(code.instructions) if each.op in REDUCTIONS and rounds[n] == current]:
            _reduce(writer, now, points)
        for point in points:
            writer.prepare(point, fixed=kept)

    def is_full(n: int) -> bool:
        return any(code.places[code.instructions[n].place or 0].strides[axis] for axis in code.reduced)

    if full := list(filter(is_full, writer.stored)):
        for _, inner in _inner_points(writer, points):
            for point in inner:
                writer.finish(point, full)
    for point in points:
        writer.finish(point, list(itertools.filterfalse(is_full, writer.stored)))


def _is_unrolled(writer: Writer) -> bool:
    return math.prod(map(len, _steps(writer))) <= MOST_UNROLLED


def _steps(writer: Writer) -> list[range]:
    return [range(0, writer.sizes[axis], writer.lanes if axis == writer.columns else 1) for axis in writer.code.reduced]


def _inner_points(writer: Writer, points: list[Point]) -> Iterator[tuple[int, list[Point]]]:
    """Loops over the reduced axes. Yields which chain the turn belongs to, and where each of the points has got to."""
    *outer, innermost = axes = writer.code.reduced

    def at(inner: Point) -> list[Point]:
        return [tuple((inner if axis in axes else point)[axis] for axis in range(len(point))) for point in points]

    if _is_unrolled(writer):
        for offsets in itertools.product(*_steps(writer)):
            yield (
                0,
                at(
                    tuple(
                        Index(None, dict(zip(axes, offsets, strict=True)).get(a, 0)) for a in range(len(writer.sizes))
                    )
                ),
            )
        return
    for inner in writer.grid(outer, writer.origin):
        if innermost == writer.columns:
            turns: Iterator[list[Index]] = writer.strips(CHAINS)
        else:
            turns = ([first.plus(n) for n in range(count)] for first, count in blocks(writer.sizes[innermost], CHAINS))
        for indices in turns:
            for chain, index in enumerate(indices):
                yield chain, at(moved(inner, innermost, index))


def _reduce(writer: Writer, reductions: list[int], points: list[Point]) -> None:
    ops, along_rows = {n: writer.code.instructions[n].op for n in reductions}, writer.columns in writer.code.reduced
    chains = 1 if _is_unrolled(writer) else CHAINS
    totals = {
        (n, p): [Variable(writer.zero.like(NEUTRAL[ops[n]])) for _ in range(chains)]
        for n in reductions
        for p in range(len(points))
    }
    for chain, inner in _inner_points(writer, points):
        for (n, p), total in totals.items():
            value, count = (
                writer.numbers(writer.code.instructions[n].arguments[0], inner[p]),
                writer.filled_lanes(inner[p]),
            )
            if along_rows and count < writer.lanes:  # the padding may hold anything
                value = llvm.select(llvm.first_lanes(count, writer.lanes), value, NEUTRAL[ops[n]])
            total[chain].value = COMBINE[ops[n]](total[chain].value, value)
    for (n, p), total in totals.items():
        result = reduce(COMBINE[ops[n]], [each.value for each in total])
        writer.remember(n, points[p], _across_lanes(result, ops[n]) if along_rows else result)


def _across_lanes(vector: Value, op: str) -> Value:
    """Combine the halves, then the quarters, and so on, until every lane holds the result."""
    distance = vector.lanes // 2
    while distance:
        vector = COMBINE[op](vector, vector.shuffle(vector, [lane ^ distance for lane in range(vector.lanes)]))
        distance //= 2
    return vector
