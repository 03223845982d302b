"""NumPy's operations on nodes of a graph, in terms of the few that kernels are made of."""

import math
from collections.abc import Sequence

import numpy as np

from nn.compiler import layout
from nn.compiler.graph import Graph, Node
from nn.compiler.layout import Layout, Shape

LARGE_TOTAL = 4096  # numbers: more are worth sharing among threads


def elementwise(graph: Graph, op: str, *inputs: Node) -> Node:
    """Arithmetic that can change nothing is left out, and division becomes the quicker multiplication if it can."""
    numbers = [x.detail if x.op == "number" else None for x in inputs]
    if op in ("add", "multiply") and (neutral := float(op == "multiply")) in numbers:
        return inputs[1 - numbers.index(neutral)]
    if op == "divide" and numbers[1]:
        return elementwise(graph, "multiply", inputs[0], graph.number(1 / numbers[1]))
    if op == "divide" and not inputs[1].shape and inputs[0].shape:
        return elementwise(graph, "multiply", inputs[0], elementwise(graph, "divide", graph.number(1), inputs[1]))
    shapes = {x.shape for x in inputs} - {()}
    shape = shapes.pop() if len(shapes) == 1 else np.broadcast_shapes(*shapes)
    return graph.add(op, tuple(map(graph.with_adjacent_columns, inputs)), shape)


def reshaped(graph: Graph, x: Node, shape: Shape) -> Node:
    if shape == x.shape:
        return x
    if (x.layout or graph.room(x.shape)).reshaped(shape) is None:  # the padding, or a transposition, is in the way
        x = graph.placed(x, layout.packed(x.shape, graph.dtype).whole)
    return graph.view(x, lambda place: place.reshaped(shape) or place)


def reduced(graph: Graph, op: str, x: Node, axes: Shape, keepdims: bool) -> Node:
    """A sum, a maximum or a minimum. Each sample is reduced first, so that threads can share the work."""
    if within_samples := _within_samples(graph, x, axes):
        return reduced(graph, op, reduced(graph, op, x, within_samples, keepdims=True), axes, keepdims)
    if len(axes) == len(x.shape) > 1 and x.size > LARGE_TOTAL and x.shape[0] not in (1, x.size):  # and so each row
        return reduced(graph, op, reduced(graph, op, x, axes[1:], keepdims=True), axes, keepdims)
    shape = tuple(1 if axis in axes else size for axis, size in enumerate(x.shape))
    if not keepdims and axes == tuple(range(len(axes))):  # NumPy's broadcasting needs no leading axes of length 1
        shape = shape[len(axes) :]
    if long_axes := tuple(axis - len(x.shape) for axis in axes if x.shape[axis] > 1):  # counted from the end
        x_reduced = graph.add(op, (graph.with_adjacent_columns(x),), shape, long_axes)
    else:
        x_reduced = x
    kept = tuple(size for axis, size in enumerate(x.shape) if axis not in axes)
    return reshaped(graph, x_reduced, shape if keepdims else kept)


def _within_samples(graph: Graph, x: Node, axes: Shape) -> Shape:
    """Of axes that run both over the batch and within each sample, the second kind."""
    spans_the_batch = 0 in axes and x.shape[0] == graph.samples > 1
    return tuple(axis for axis in axes if axis > 0 and x.shape[axis] > 1) if spans_the_batch else ()


def mean(graph: Graph, x: Node, axes: Shape, keepdims: bool) -> Node:
    count = graph.number(math.prod(x.shape[axis] for axis in axes))
    return elementwise(graph, "divide", reduced(graph, "sum", x, axes, keepdims), count)


def variance(graph: Graph, x: Node, axes: Shape, keepdims: bool) -> Node:
    """Over a batch, it is the variance within the samples plus that between them. So each is read only once."""
    if within_samples := _within_samples(graph, x, axes):
        within = mean(graph, variance(graph, x, within_samples, keepdims=True), axes, keepdims)
        between = variance(graph, mean(graph, x, within_samples, keepdims=True), axes, keepdims)
        return elementwise(graph, "add", within, between)
    distance = elementwise(graph, "subtract", x, mean(graph, x, axes, keepdims=True))
    return mean(graph, elementwise(graph, "multiply", distance, distance), axes, keepdims)


def first_extreme(graph: Graph, op: str, x: Node, axis: int, keepdims: bool) -> Node:
    """argmax or argmin: the least of the places that hold the extreme."""
    size = x.shape[axis]
    places = graph.constant(np.arange(size).reshape(size, *[1] * (len(x.shape) - 1 - axis)))
    is_extreme = elementwise(graph, "equal", x, reduced(graph, op, x, (axis,), keepdims=True))
    return reduced(
        graph, "min", elementwise(graph, "where", is_extreme, places, graph.number(size - 1)), (axis,), keepdims
    )


def concatenated(graph: Graph, parts: Sequence[Node], axis: int) -> Node:
    others = {(*part.shape[:axis], *part.shape[axis + 1 :]) for part in parts}
    if len(others) > 1:
        raise ValueError(f"cannot join arrays of the shapes {[part.shape for part in parts]}")
    shape = list(parts[0].shape)
    shape[axis] = sum(part.shape[axis] for part in parts)
    whole, writers, start = graph.room(tuple(shape)), [], 0
    for part in parts:
        place = whole.indexed((*[slice(None)] * axis, slice(start, start + part.shape[axis])))
        writers.append(graph.placed(part, place))
        start += part.shape[axis]
    return graph.stored(whole, *writers)


def padded(graph: Graph, x: Node, borders: tuple[tuple[int, int], ...], fill: float) -> Node:
    """The border is filled before the first step, and never written again."""

    def make() -> Node:
        sides = list(zip(x.shape, borders, strict=True))
        whole = graph.room(tuple(before + size + after for size, (before, after) in sides), fill)
        inside = whole.indexed(tuple(slice(before, before + size) for size, (before, _) in sides))
        return graph.stored(whole, graph.placed(x, inside))

    return graph.once(("pad", x, borders, fill), make) if any(map(any, borders)) else x


def patches_of(images: Layout, size: int, stride: int) -> Layout:
    """[m, h, w, i, j, c] is pixel (i, j) of the window at (h, w)."""
    every = slice(None, None, stride)
    return images.windows((size, size), (1, 2)).indexed((slice(None), every, every)).transposed((0, 1, 2, 4, 5, 3))


def added_patches(graph: Graph, windows: Node, shape: Shape, stride: int, borders: Sequence[tuple[int, int]]) -> Node:
    """Windows that do not overlap are simply stored in their places. Others are added there, one after another."""
    size, sides = windows.shape[-2], list(zip(shape, borders, strict=True))
    whole_shape = tuple(before + side + after for side, (before, after) in sides)
    leaves_holes = stride > size or any((side - size) % stride for side in whole_shape[1:3])
    whole = graph.room(whole_shape, 0.0 if leaves_holes and stride >= size else None)
    place = patches_of(whole, size, stride).reshaped(windows.shape)  # the samples may come in shards
    assert place is not None
    if stride >= size:
        writer = graph.placed(windows, place)
    else:
        writer = graph.add("accumulate", (graph.with_adjacent_columns(windows),), place.shape, None, place)
    return graph.stored(whole.indexed(tuple(slice(before, before + side) for side, (before, _) in sides)), writer)


def picked(graph: Graph, x: Node, places: Node) -> Node:
    """np.take_along_axis, along the last axis."""
    if x.layout and x.shape[-1] > 1 and x.layout.strides[-1] != 1:
        x = graph.placed(x, graph.room(x.shape))
    shape = (*np.broadcast_shapes(x.shape[:-1], places.shape[:-1]), places.shape[-1])
    rows = graph.view(x, lambda place: place.indexed((..., slice(1))))
    return graph.add("pick", (rows, graph.with_adjacent_columns(places)), shape, x.shape[-1])
