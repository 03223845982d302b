"""The record of one step: a node for each operation, in the order in which they were asked for.

A node never changes its value, so the graph may be reordered freely. Its `op` is one of these.

    number                   a Python number
    stored                   numbers that are read from memory; its inputs are the nodes that must write them first
    add, exp, where, ...     elementwise, as listed in kernels/elementwise.py
    take, pick               elementwise too, but read from a place that another array names
    sum, max, min            reductions, along the axes in `detail`
    product, transpose, ...  anchors, which bring their own loops
"""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from nn.compiler import layout
from nn.compiler.layout import Layout, Shape, Use
from nn.errors import UncompilableError

REDUCTIONS = {"sum", "max", "min"}
LOOKUPS = {"take", "pick"}
SPARSE_PRODUCTS = {"gather", "scatter", "scatter_add"}
LONE_ANCHORS = {"scatter_add", "expand", "compress"}  # nothing can be fused with these
ANCHORS = {"product", "transpose", "transform", "winners", *SPARSE_PRODUCTS, *LONE_ANCHORS}


@dataclass(eq=False, slots=True)
class Node:
    op: str
    inputs: tuple["Node", ...]
    shape: Shape
    detail: Any = None
    layout: Layout | None = None  # where its result is kept, if it ever has to leave the registers

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def place(self) -> Layout:
        assert self.layout is not None
        return self.layout

    @property
    def is_a_result(self) -> bool:
        """Whether it changes the caller's state, or fills an output."""
        return self.op != "stored" and self.layout is not None and self.layout.buffer.use in (Use.STATE, Use.GIVEN)

    def needs_memory_for(self, number: int) -> bool:
        """Whether it finds its own way around this input, rather than being handed one element at a time."""
        if self.op in ANCHORS:
            return self.inputs[number].op == "stored"
        return self.op == "take" or (self.op == "pick" and number == 0)


class SparseForm(NamedTuple):
    """A matrix as its non-zero numbers: the stored nodes that hold them, and about how many a row has."""

    parts: tuple[Node, ...]
    entries: int


class Graph:
    def __init__(self, dtype: np.dtype, samples: int) -> None:
        self.dtype, self.samples = dtype, samples  # `samples` is the length of a batch
        self.nodes: list[Node] = []
        self.sparse_forms: dict[Node, SparseForm] = {}
        self.unpooled: dict[Node, Any] = {}  # see winners.py
        self._known: dict[Hashable, Any] = {}

    def once(self, key: Hashable, make: Callable[[], Any]) -> Any:
        if key not in self._known:
            self._known[key] = make()
        return self._known[key]

    def add(self, op: str, inputs: tuple[Node, ...], shape: Shape, detail: Any = None, place: Any = None) -> Node:
        """The same operation on the same inputs is recorded only once."""
        key = op, inputs, shape, detail, place
        node = self._known.get(key)
        if node is None:
            if min(shape, default=1) < 1:
                raise UncompilableError("an empty array cannot be compiled")
            node = self._known[key] = Node(*key)
            self.nodes.append(node)
        return node

    def number(self, value: float) -> Node:
        return self.add("number", (), (), float(value))

    def constant(self, array: np.ndarray) -> Node:
        def make() -> Node:
            return self.stored(layout.padded(array.shape, self.dtype, Use.CONSTANT, array.astype(self.dtype)).whole)

        node: Node = self.once((array.shape, array.dtype, array.tobytes()), make)
        return node

    def stored(self, place: Layout, *writers: Node) -> Node:
        return self.add("stored", writers, place.shape, None, place)

    def room(self, shape: Shape, start: float | None = None) -> Layout:
        return layout.padded(shape, self.dtype, start=start).whole

    def in_memory(self, node: Node) -> Node:
        """The node, or a copy of it, with a layout."""
        if node.op == "number":
            node = self.add("copy", (node,), ())
        if node.layout is None:
            node.layout = self.room(node.shape)
        return node

    def view(self, node: Node, change: Callable[[Layout], Layout]) -> Node:
        node = self.in_memory(node)
        return self.stored(change(node.place), *(node.inputs if node.op == "stored" else [node]))

    def placed(self, node: Node, place: Layout) -> Node:
        """Have a node computed straight into this place, or copied there if it already has another."""
        if node.layout is None and node.op != "number" and node.shape == place.shape:
            node.layout = place
            return node
        return self.add("copy", (self.with_adjacent_columns(node),), place.shape, None, place)

    def with_adjacent_columns(self, node: Node) -> Node:
        """A transposed view is really transposed, so that its rows can be read as vectors."""
        if node.layout is None or node.layout.has_adjacent_columns:
            return node
        adjacent = [axis for axis, stride in enumerate(node.place.strides) if stride == 1 and node.shape[axis] > 1]
        if not adjacent:  # as in x[:, ::2]: each number is fetched alone
            return self.add("copy", (node,), node.shape)
        axes = list(range(len(node.shape)))
        axes[adjacent[0]], axes[-2] = axes[-2], axes[adjacent[0]]  # the kernel swaps the last two
        source = self.view(node, lambda place: place.transposed(axes))
        return self.view(self.add("transpose", (source,), source.shape), lambda place: place.transposed(axes))
