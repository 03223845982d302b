"""Where an array's numbers lie in memory, worked out before there is any memory.

As in NumPy, slicing, transposing and reshaping copy nothing. They only change the offset and the strides.
"""

import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np

from nn.compiler import target
from nn.errors import UncompilableError

Shape = tuple[int, ...]
CLASHING_BYTES = 512  # rows that are a multiple of this apart would fight for the same few places in the cache


class Use(Enum):
    TEMPORARY = auto()  # written and read within one step
    STATE = auto()  # a copy of one of the caller's arrays, which outlives the step
    CONSTANT = auto()
    GIVEN = auto()  # the caller's own memory, such as the samples
    PRIVATE = auto()  # each thread has its own


@dataclass(eq=False)
class Buffer:
    """Room for one array. Its rows may be followed by padding, which can come to hold anything."""

    shape: Shape
    dtype: np.dtype
    pitch: int  # the numbers from the start of one row to the start of the next
    use: Use = Use.TEMPORARY
    start: Any = None  # what it holds before the first step: a number or an array
    advance: int = 0  # how many numbers further on each step finds its own part of it

    def __post_init__(self) -> None:
        self.width = self.shape[-1] if self.shape else 1
        self.size = math.prod(self.shape[:-1]) * self.pitch

    @property
    def whole(self) -> "Layout":
        strides, stride = [1], self.pitch
        for size in reversed(self.shape[:-1]):
            strides.insert(0, stride)
            stride *= size
        return Layout(self, 0, self.shape, tuple(strides[: len(self.shape)]))


def packed(shape: Shape, dtype: Any, use: Use = Use.TEMPORARY, advance: int = 0) -> Buffer:
    """With no padding."""
    return Buffer(shape, np.dtype(dtype), shape[-1] if shape else 1, use, advance=advance)


def padded(shape: Shape, dtype: np.dtype, use: Use = Use.TEMPORARY, start: Any = None) -> Buffer:
    """With rows of whole vectors. A matrix gets whole cache lines, as threads may share it out by columns."""
    if not shape or shape[-1] == 1:
        return Buffer(shape, dtype, 1, use, start)
    row_bytes = target.round_up(shape[-1] * dtype.itemsize, target.VECTOR_BYTES if shape[2:] else target.LINE_BYTES)
    if row_bytes % CLASHING_BYTES == 0:
        row_bytes += target.LINE_BYTES
    return Buffer(shape, dtype, row_bytes // dtype.itemsize, use, start)


class Layout(NamedTuple):
    """Element (i, j, ...) is number offset + i * strides[0] + j * strides[1] + ... of the buffer."""

    buffer: Buffer
    offset: int
    shape: Shape
    strides: Shape

    @property
    def has_adjacent_columns(self) -> bool:
        """Whether a row can be read a vector at a time."""
        return not self.shape or self.shape[-1] == 1 or self.strides[-1] in (0, 1)

    @property
    def is_within_its_buffer(self) -> bool:
        reaches = [(size - 1) * stride for size, stride in zip(self.shape, self.strides, strict=True)]
        first, last = (self.offset + sum(pick(0, reach) for reach in reaches) for pick in (min, max))
        return first >= 0 and last < self.buffer.size

    def arranged(self, axes: Sequence[int | None], shape: Shape) -> "Layout":
        """With these axes in this order. None, or an axis of length 1, repeats the numbers to fill `shape`."""
        strides = tuple(0 if axis is None or self.shape[axis] == 1 else self.strides[axis] for axis in axes)
        return Layout(self.buffer, self.offset, shape, strides)

    def transposed(self, axes: Sequence[int]) -> "Layout":
        return self.arranged(axes, tuple(self.shape[axis] for axis in axes))

    def broadcast(self, shape: Shape) -> "Layout":
        own = range(len(self.shape) - len(shape), len(self.shape))
        return self.arranged([axis if axis >= 0 else None for axis in own], shape)

    def indexed(self, index: Any) -> "Layout":
        items = list(index) if isinstance(index, tuple) else [index]
        if not all(item is None or item is ... or isinstance(item, slice | int | np.integer) for item in items):
            raise UncompilableError("indexing by an array or a mask cannot be compiled; np.where may do the same")
        np.broadcast_to(0, self.shape)[index]  # NumPy raises its own error for a wrong index
        unnamed = len(self.shape) - sum(item is not None and item is not ... for item in items)
        at = items.index(...) if ... in items else len(items)
        items[at : at + 1] = [slice(None)] * unnamed
        offset, shape, strides, axes = self.offset, [], [], zip(self.shape, self.strides, strict=True)
        for item in items:
            size, stride = (1, 0) if item is None else next(axes)
            if item is None or isinstance(item, slice):
                kept = range(size)[item or slice(None)]
                offset += kept.start * stride
                shape.append(len(kept))
                strides.append(kept.step * stride)
            else:
                offset += operator.index(item) % size * stride
        return Layout(self.buffer, offset, tuple(shape), tuple(strides))

    def windows(self, sizes: Sequence[int], axes: Sequence[int]) -> "Layout":
        """As NumPy's sliding_window_view."""
        shape = list(self.shape)
        for size, axis in zip(sizes, axes, strict=True):
            shape[axis] -= size - 1
        return Layout(self.buffer, self.offset, (*shape, *sizes), (*self.strides, *(self.strides[a] for a in axes)))

    def reshaped(self, shape: Shape) -> "Layout | None":
        """None if the numbers would have to move."""
        runs: list[tuple[int, int]] = []  # evenly spaced numbers: how many, and how far apart
        for size, stride in zip(self.shape, self.strides, strict=True):
            if size > 1 and runs and runs[-1][1] == size * stride:
                runs[-1] = runs[-1][0] * size, stride
            elif size > 1:
                runs.append((size, stride))
        strides, left, stride = list[int](), 1, 0
        for size in reversed(shape):
            if size > 1 and left == 1:
                left, stride = runs.pop()
            if left % size:
                return None
            strides.insert(0, stride)
            left, stride = left // size, stride * size
        return Layout(self.buffer, self.offset, shape, tuple(strides))
