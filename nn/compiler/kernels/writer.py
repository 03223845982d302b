"""What all kernels share: finding addresses, and computing and storing the fused instructions at a point.

A point is a place in the kernel's loops: an index along each axis. Along the last axis it stands for a whole vector.
A strip is a few vectors side by side. An instruction is computed when it is first asked for, and then remembered.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from nn.compiler import target
from nn.compiler.blueprint import Blueprint
from nn.compiler.graph import ANCHORS, LOOKUPS, REDUCTIONS
from nn.compiler.kernels import elementwise, llvm
from nn.compiler.kernels.llvm import Pointer, Value


class Index(NamedTuple):
    """A loop's counter plus a fixed offset. Points that differ only in their offsets share one address register."""

    counter: Value | None = None
    offset: int = 0

    @classmethod
    def of(cls, i: "int | Value") -> "Index":
        return cls(i) if isinstance(i, Value) else cls(None, i)

    def plus(self, offset: int) -> "Index":
        return Index(self.counter, self.offset + offset)

    @property
    def value(self) -> Value:
        return self.counter + self.offset if self.counter else llvm.constant(self.offset)


Point = tuple[Index, ...]


def moved(point: Point, axis: int, index: Index) -> Point:
    return (*point[:axis], index, *point[axis + 1 :])


def blocks(size: int, block: int) -> Iterator[tuple[Index, int]]:
    """The start and the length of each block of an axis: a loop over the whole ones, and then what is left."""
    for start in llvm.loop(0, size - size % block, block):
        yield Index.of(start), block
    if size % block:
        yield Index(None, size - size % block), size % block


class Writer:
    def __init__(self, code: Blueprint, pointers: Pointer, step: Value) -> None:
        self.code, self.element, self.lanes = code, llvm.TYPES[code.dtype], target.lanes(np.dtype(code.dtype))
        self.sizes, self.columns, self.width = code.shape + code.terms, len(code.shape) - 1, code.shape[-1]
        self.origin: Point = (Index(),) * len(self.sizes)
        self.zero = llvm.constant(0, self.element, self.lanes)
        self.starts = [
            pointers.at(n).follow(llvm.TYPES[place.dtype]).at(step * place.advance if place.advance else 0)
            for n, place in enumerate(code.places)
        ]
        self.anchor = next((n for n, each in enumerate(code.instructions) if each.op in ANCHORS), -1)
        self.stored = [n for n, each in enumerate(code.instructions) if each.place is not None and each.arguments]
        self.axes: list[tuple[int, ...]] = []  # along which each instruction changes
        for each in code.instructions:
            self.axes.append(self._axes_of(each.op, each.arguments, each.place))
        self._values: dict[tuple[int, Point], Value] = {}
        self._addresses: dict[object, Pointer] = {}
        self._clear()
        self.prepare(self.origin, fixed=())

    def _axes_of(self, op: str, arguments: Sequence[int], place: int | None) -> tuple[int, ...]:
        if op in ANCHORS:
            return tuple(range(len(self.code.shape)))
        if place is not None and not arguments:
            return tuple(axis for axis, stride in enumerate(self.code.places[place].strides) if stride)
        axes = {axis for n in arguments for axis in self.axes[n]}
        return tuple(sorted(axes - set(self.code.reduced) if op in REDUCTIONS else axes))

    def _clear(self) -> None:
        for each in self.code.instructions:
            if each.op == "accumulate" and each.place is not None:
                whole, rest = divmod(self.code.cleared, self.lanes)
                for i in llvm.loop(0, whole * self.lanes, self.lanes):
                    self.starts[each.place].at(i).store(self.zero)
                if rest:
                    self.starts[each.place].at(whole * self.lanes).store_first(rest, self.zero)

    # The loops

    def grid(self, axes: Sequence[int], point: Point) -> Iterator[Point]:
        """Nested loops over some axes."""
        if not axes:
            yield point
            return
        for i in llvm.loop(0, self.sizes[axes[0]]):
            yield from self.grid(axes[1:], moved(point, axes[0], Index.of(i)))

    def strips(self, vectors: int) -> Iterator[list[Index]]:
        """The first column of each vector of each strip. A last vector that needs a mask is kept out of the loop."""
        may_loop = self.width if self._needs_a_mask() else target.round_up(self.width, self.lanes)
        strip = vectors * self.lanes
        for first in llvm.loop(0, may_loop - may_loop % strip, strip):
            yield [Index.of(first).plus(j) for j in range(0, strip, self.lanes)]
        if rest := [Index(None, j) for j in range(may_loop - may_loop % strip, self.width, self.lanes)]:
            yield rest

    def _needs_a_mask(self) -> bool:
        code = self.code
        has_room = all(code.places[code.instructions[n].place or 0].is_padded for n in self.stored)
        loads = (code.places[each.place or 0] for each in code.instructions if each.op == "load")
        is_scattered = any(place.strides[self.columns] not in (0, 1) for place in loads)
        looks_up = any(each.op in LOOKUPS for each in code.instructions)
        return not has_room or is_scattered or looks_up or self.columns in code.reduced

    def filled_lanes(self, point: Point) -> int:
        column = point[self.columns]
        return self.lanes if column.counter else min(self.lanes, self.width - column.offset)

    # Memory

    def factor(self, number: int) -> int:
        """The place of one of the anchor's arguments."""
        return self.code.instructions[self.code.instructions[self.anchor].arguments[number]].place or 0

    def address(self, number: int, point: Point) -> Pointer:
        place = self.code.places[number]
        moves = [(index, stride) for index, stride in zip(point, place.strides, strict=True) if stride]
        if place.panel:
            (width, between), column = place.panel, point[self.columns]
            moves = [(index, stride) for index, stride in moves if stride != 1]
            if column.counter:
                shift = int(math.log2(width))
                moves += [(Index(column.value >> shift), between), (Index(column.value & width - 1), 1)]
            else:
                moves.append((Index(None, column.offset // width * between + column.offset % width), 1))
        pointer = self.starts[number]
        for index, stride in moves:
            if index.counter:
                key = pointer, index.counter, stride
                pointer = self._addresses[key] = self._addresses.get(key) or pointer.at(index.counter * stride)
        return pointer.at(sum(index.offset * stride for index, stride in moves))

    def load(self, number: int, point: Point) -> Value:
        pointer, stride = self.address(number, point), self.code.places[number].strides[self.columns]
        if stride == 0:
            return pointer.load().spread(self.lanes)
        if stride == 1:
            return pointer.load(self.lanes)
        return pointer.gather(llvm.vector_of(range(0, self.lanes * stride, stride), "i32"), self.filled_lanes(point))

    def store(self, number: int, point: Point, vector: Value) -> None:
        pointer, place = self.address(number, point), self.code.places[number]
        if place.strides[self.columns] == 0:
            pointer.store(vector.first())
        elif place.is_padded or self.filled_lanes(point) == self.lanes:
            pointer.store(vector)
        else:
            pointer.store_first(self.filled_lanes(point), vector)

    # The instructions

    def remember(self, number: int, point: Point, value: Value) -> Value:
        """What is stored must be rounded alike whether it is used from here or from memory."""
        value = value.rounded() if self.code.instructions[number].place is not None else value
        self._values[number, tuple(point[axis] for axis in self.axes[number])] = value
        return value

    def value(self, number: int, point: Point) -> Value:
        known = self._values.get((number, tuple(point[axis] for axis in self.axes[number])))
        return known or self.remember(number, point, self._compute(number, point))

    def numbers(self, number: int, point: Point) -> Value:
        """An instruction's value, with a mask as 1 and 0."""
        value = self.value(number, point)
        return value if value.is_float else llvm.select(value, self.zero.like(1), 0)

    def _compute(self, number: int, point: Point) -> Value:
        op, arguments, detail, place = self.code.instructions[number]
        if op == "number":
            return self.zero.like(detail)
        if op == "load":
            return self.load(place or 0, point)
        if op in LOOKUPS:
            source, index = (self.code.instructions[n].place or 0 for n in arguments)
            if op == "take":
                return self._take(source, self.address(index, point), detail, point)
            return self._pick(self.address(source, point), self.numbers(arguments[1], point), detail, point)
        if op == "where":
            condition = self.value(arguments[0], point)
            mask = condition.compare("!=", 0) if condition.is_float else condition
            return llvm.select(mask, *(self.numbers(n, point) for n in arguments[1:]))
        return elementwise.OPERATIONS[op](*(self.numbers(n, point) for n in arguments))

    def _take(self, table: int, sample: Pointer, width: int, point: Point) -> Value:
        """From the row of a table that the order names. The table is the caller's, and has no padding."""
        start = self.address(table, point)
        start.at(sample.at(target.ROWS_AHEAD).load() * width).prefetch()
        pointer, count = start.at(sample.load() * width), self.filled_lanes(point)
        if width == 1:
            return pointer.load().converted(self.element).spread(self.lanes)
        vector = pointer.load(self.lanes) if count == self.lanes else pointer.load_first(count, self.lanes)
        return vector.converted(self.element)

    def _pick(self, row: Pointer, places: Value, width: int, point: Point) -> Value:
        """From the places of a row that another array names. One outside the row gives the nearest end."""
        places = llvm.select(places.compare("<", 0), places + width, places)  # NumPy counts those from the end
        places = llvm.select(places.compare("<", width - 1), elementwise.maximum(places, self.zero), width - 1)
        return row.gather(places.converted("i32"), self.lanes)

    def prepare(self, point: Point, fixed: Sequence[int]) -> None:
        """Compute now, outside the loops to come, whatever changes along these axes alone."""
        for n, each in enumerate(self.code.instructions):
            if each.op not in ("memory", *ANCHORS, *REDUCTIONS) and set(self.axes[n]) <= set(fixed):
                are_known = (
                    self.code.instructions[x].op == "memory"
                    or (x, tuple(point[a] for a in self.axes[x])) in self._values
                    for x in each.arguments
                )
                if all(are_known):
                    self.value(n, point)

    def finish(self, point: Point, which: Sequence[int] | None = None) -> None:
        """Store the results. All are computed first, as one may overwrite state that another reads."""
        which = self.stored if which is None else which
        for n, vector in [(n, self.numbers(n, point)) for n in which]:
            op, _, _, place = self.code.instructions[n]
            self.store(place or 0, point, self.load(place or 0, point) + vector if op == "accumulate" else vector)

    def deliver(self, point: Point, vector: Value) -> None:
        """Hand over the anchor's result at a point."""
        self.remember(self.anchor, point, vector)
        self.finish(point)
