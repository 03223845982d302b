"""A kernel as plain data: its loops, its instructions, and the strides of all that it touches, but no address.

Machine code is written from a blueprint alone. So equal blueprints, such as those of two like layers, or of two
threads' halves of one layer, share their code, and the code can be kept on disk under the blueprint's hash.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from nn.compiler import target
from nn.compiler.fusion import Kernel
from nn.compiler.graph import SPARSE_PRODUCTS, Node
from nn.compiler.layout import Layout, Shape

# How many of the last axes an anchor's own loops count on. Those before may be merged or dropped.
OWN_AXES = {
    "transpose": 2,
    "transform": 3,
    "winners": 3,
    "expand": 2,
    "compress": 2,
    **dict.fromkeys(SPARSE_PRODUCTS, 2),
}
BUSY_SUMS = 8  # two multipliers, each of which takes four cycles
MOST_CHAINS = 4


class Place(NamedTuple):
    """How a kernel steps through some memory."""

    strides: Shape  # along each axis of the kernel's shape, and then of its terms
    dtype: str
    is_padded: bool  # whether the last vector of a row may be stored whole
    advance: int  # how far it moves on with each step
    panel: tuple[int, int] | None = None  # if its columns are kept in panels: their width, and the stride between them


class Instruction(NamedTuple):
    op: str  # a node's, or "load" for an element of memory, or "memory" for a whole place
    arguments: tuple[int, ...]  # earlier instructions
    detail: Any
    place: int | None  # that it is loaded from, or stored to


class Blueprint(NamedTuple):
    anchor: str | None
    dtype: str
    shape: Shape
    reduced: Shape  # axes of that shape
    terms: Shape  # the lengths of the axes that an anchor sums over
    instructions: tuple[Instruction, ...]
    places: tuple[Place, ...]
    chains: int  # in how many partial sums a product adds up its terms
    cleared: int = 0  # how many numbers are set to 0 before it accumulates into them


class Access(NamedTuple):
    """What the plan must know of each place."""

    layout: Layout
    writes: bool


def describe(kernel: Kernel, dtype: np.dtype) -> tuple[Blueprint, list[Access]]:
    instructions, accesses, numbers = list[Instruction](), list[Access](), dict[tuple[Node, bool], int]()
    shape, terms, all_strides = kernel.shape or (1,), _terms(kernel.anchor), list[Shape]()

    def place_of(layout: Layout, writes: bool, has_terms: bool) -> int:
        assert layout.is_within_its_buffer  # the kernels check nothing
        accesses.append(Access(layout, writes))
        strides = layout.broadcast(shape + terms if has_terms else shape).strides
        all_strides.append(strides if has_terms else strides + (0,) * len(terms))
        return len(accesses) - 1

    def argument(x: Node, as_memory: bool, is_a_factor: bool) -> int:
        if (x, as_memory) not in numbers:
            numbers[x, as_memory] = len(instructions)
            if x.op == "number":
                instructions.append(Instruction("number", (), x.detail, None))
            else:
                place = place_of(x.place, False, as_memory and is_a_factor)
                instructions.append(Instruction("memory" if as_memory else "load", (), None, place))
        return numbers[x, as_memory]

    for node in kernel.nodes:
        inputs = [argument(x, node.needs_memory_for(n), node is kernel.anchor) for n, x in enumerate(node.inputs)]
        numbers[node, False] = len(instructions)
        detail = node.detail if node.op in ("take", "pick", "transform", "expand", "compress") else None
        if node.op in SPARSE_PRODUCTS:
            detail = node.detail[1]
        place = place_of(node.place, True, False) if node in kernel.stores else None
        instructions.append(Instruction(node.op, tuple(inputs), detail, place))

    anchor = kernel.anchor.op if kernel.anchor else None
    axes = [
        _Axis(size, "term" if n >= len(shape) else "reduced" if n - len(shape) in kernel.reduced else "kept", strides)
        for n, (size, strides) in enumerate(zip(shape + terms, zip(*all_strides, strict=True), strict=True))
    ]
    own, looks_up = OWN_AXES.get(anchor or "", 1), any(each.op in ("take", "pick") for each in instructions)
    outer, last, summed = _merged(axes[: len(shape) - own]), axes[len(shape) - own : len(shape)], axes[len(shape) :]
    if not anchor and not looks_up and last[0].size == 1 and len(outer) > 1 and set(outer[-1].strides) <= {0, 1}:
        last = []  # as in a grey image: its rows can be vectors, if its one channel is not
    summed = _merged(summed) if anchor == "product" else summed
    shape, every = tuple(axis.size for axis in outer + last), outer + last + summed
    places = tuple(
        Place(tuple(axis.strides[n] for axis in every), each.buffer.dtype.name, _is_padded(each), each.buffer.advance)
        for n, (each, _) in enumerate(accesses)
    )
    reduced = tuple(n for n, axis in enumerate(every) if axis.role == "reduced")
    terms = tuple(axis.size for axis in summed)
    chains = _chains(anchor, shape, dtype)
    return Blueprint(anchor, dtype.name, shape, reduced, terms, tuple(instructions), places, chains), accesses


def _chains(anchor: str | None, shape: Shape, dtype: np.dtype) -> int:
    """An addition must wait for the one before it, so a small product keeps several sums for each result.

    That decides the rounding, so it is settled here, before the threads cut the shape.
    """
    if anchor not in ("product", "gather"):
        return 1
    vectors = target.pieces_of(shape[-1], target.lanes(dtype))
    at_once = vectors * math.prod(shape[:-1]) if anchor == "product" else min(vectors, 2)
    return min(MOST_CHAINS, target.pieces_of(BUSY_SUMS, at_once))


def _terms(anchor: Node | None) -> Shape:
    if anchor is None or anchor.op not in ("product", "transform", "winners", *SPARSE_PRODUCTS):
        return ()
    return anchor.inputs[0].shape[len(anchor.shape) :]


class _Axis(NamedTuple):
    size: int
    role: str
    strides: Shape  # of each place


def _merged(axes: list[_Axis]) -> list[_Axis]:
    """Fewer, longer loops: an axis that only goes on where the next one ends is merged with it."""
    merged: list[_Axis] = []
    for axis in (axis for axis in axes if axis.size > 1):
        if merged and merged[-1][1:] == (axis.role, tuple(axis.size * stride for stride in axis.strides)):
            merged[-1] = axis._replace(size=merged[-1].size * axis.size)
        else:
            merged.append(axis)
    return merged


def _is_padded(layout: Layout) -> bool:
    """Whether each of its rows ends where a row of the buffer does, and whole vectors would end within the padding."""
    buffer, lanes = layout.buffer, target.lanes(layout.buffer.dtype)
    first_column, width = layout.offset % buffer.pitch, layout.shape[-1] if layout.shape else 1
    has_whole_rows = all(stride % buffer.pitch == 0 for stride in layout.strides[:-1])
    fits = first_column + target.round_up(width, lanes) <= buffer.pitch
    return has_whole_rows and first_column + width == buffer.width and fits
