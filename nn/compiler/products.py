"""Matrix products and einsum, as nodes of a graph.

A "product" node sums a * b over its terms. Both factors are views whose axes are the result's and then the terms'.
Only b changes along the result's last axis, so a kernel can multiply one number of a by a vector of b.
"""

import math
from collections.abc import Hashable, Sequence

from nn.compiler import layout, operations, target
from nn.compiler.graph import Graph, Node, SparseForm
from nn.compiler.layout import Layout, Use
from nn.errors import UncompilableError

Labels = Sequence[Hashable]  # one for each axis, as einsum's letters
SPARSE_STRIP_BYTES = 2 * target.LINE_BYTES  # of a row, worked on at once: the weights under a strip stay in the cache
FEWEST_TERMS_IN_A_SHARD = 256  # fewer would not pay for writing the shard's sums and adding them up


def matmul(graph: Graph, a: Node, b: Node) -> Node:
    if not a.shape or not b.shape or a.shape[-1] != b.shape[max(-2, -len(b.shape))]:
        raise ValueError(f"cannot multiply an array of shape {a.shape} by one of shape {b.shape}")
    is_a_matrix = len(b.shape) == 2 and b.shape[1] > 1  # one column has no padding for the sparse kernels to write in
    if is_a_matrix and (product := _sparse_product(graph, a, b)):
        return product
    rows, columns = ["row"] * (len(a.shape) > 1), ["column"] * (len(b.shape) > 1)
    stacks = [list(range(2 - len(x.shape), 0)) for x in (a, b)]  # the axes before the last two, counted from the end
    result = [*max(stacks, key=len), *rows, *columns]
    return contracted(graph, a, [*stacks[0], *rows, "term"], b, [*stacks[1], "term", *columns], result)


def einsum(graph: Graph, formula: str, *operands: Node) -> Node:
    *factors, result = formula.replace(" ", "").replace("->", ",").split(",")
    if "->" not in formula or "." in formula or len(factors) != 2 or any(len(set(f)) < len(f) for f in factors):
        raise UncompilableError(f'np.einsum("{formula}") cannot be compiled: it must be like "ij,jk->ik"')
    return contracted(graph, operands[0], factors[0], operands[1], factors[1], result)


def contracted(graph: Graph, a: Node, a_labels: Labels, b: Node, b_labels: Labels, result: Labels) -> Node:
    """a * b, summed over the labels that the result lacks."""
    sizes: dict[Hashable, int] = {}
    for label, size in [*zip(a_labels, a.shape, strict=True), *zip(b_labels, b.shape, strict=True)]:
        if size > 1 and sizes.get(label, 1) not in (1, size):
            raise ValueError(f"cannot multiply an array of shape {a.shape} by one of shape {b.shape}")
        sizes[label] = max(size, sizes.get(label, 1))
    terms = [label for label in sizes if label not in result]

    def varies(x: Node, labels: Labels) -> bool:
        return bool(result) and result[-1] in labels and x.shape[labels.index(result[-1])] > 1

    def arranged(x: Node, labels: Labels, wanted: Labels) -> Node:
        axes = [labels.index(label) if label in labels else None for label in wanted]
        return graph.view(x, lambda place: place.arranged(axes, tuple(sizes[label] for label in wanted)))

    if not result or (varies(a, a_labels) and varies(b, b_labels)):  # no number of one meets a vector of the other
        space = [*terms, *result]
        each = operations.elementwise(graph, "multiply", arranged(a, a_labels, space), arranged(b, b_labels, space))
        return operations.reduced(graph, "sum", each, tuple(range(len(terms))), keepdims=False)
    if varies(a, a_labels):
        a, a_labels, b, b_labels = b, b_labels, a, a_labels
    if varies(b, b_labels):
        column_last = [*(label for label in b_labels if label != result[-1]), result[-1]]
        b, b_labels = graph.with_adjacent_columns(arranged(b, b_labels, column_last)), column_last
    space = [*result, *terms]
    return _product(graph, arranged(a, a_labels, space), arranged(b, b_labels, space), len(result))


def _product(graph: Graph, a: Node, b: Node, rank: int) -> Node:
    """A long sum over the batch is cut into shards, which threads can share and a cache can hold.

    Their number depends only on the shapes, and they are added in order, so the threads change no result.
    """
    shape, terms = a.shape[:rank], a.shape[rank:]
    sums_the_batch = terms and terms[0] % graph.samples == 0 and all(_spans_its_buffer(x.place, rank) for x in (a, b))
    most = math.prod(terms) // max(FEWEST_TERMS_IN_A_SHARD, math.prod(shape[:-1])) if sums_the_batch else 1
    shards = largest_divisor(graph.samples, most)
    if shards == 1:
        return graph.add("product", (a, b), shape, terms)
    shorter = (terms[0] // shards, *terms[1:])

    def sharded(place: Layout) -> Layout:
        strides = (place.strides[rank] * shorter[0], *place.strides)
        return Layout(place.buffer, place.offset, (shards, *shape, *shorter), strides)

    sums = graph.add("product", (graph.view(a, sharded), graph.view(b, sharded)), (shards, *shape), shorter)
    return operations.reduced(graph, "sum", sums, (0,), keepdims=False)


def _spans_its_buffer(place: Layout, axis: int) -> bool:
    return place.strides[axis] * place.shape[axis] == place.buffer.size


def largest_divisor(count: int, most: int) -> int:
    return next((divisor for divisor in range(min(most, count), 1, -1) if count % divisor == 0), 1)


# Products with a sparse matrix. Each node has the dense factor first, and then the parts of the sparse one.


def _sparse_product(graph: Graph, a: Node, b: Node) -> Node | None:
    """x @ b gathers rows of b, and x.T @ b scatters them."""
    form, op = graph.sparse_forms.get(a), "gather"
    if form is None and a.op == "stored" and len(a.inputs) == 1 and (x := a.inputs[0]) in graph.sparse_forms:
        form, op = graph.sparse_forms[x] if a.layout == x.place.transposed((1, 0)) else None, "scatter"
    if form is None:
        return None
    space = a.shape[0], b.shape[1], b.shape[0]
    inputs = [graph.view(graph.with_adjacent_columns(b), lambda place: place.arranged((None, 1, 0), space))]
    axes = (0, None, None) if op == "gather" else (None, None, 0)  # of the space, the one that runs over the samples
    inputs += [graph.view(part, lambda place: place.arranged(axes, space)) for part in form.parts[:1]]
    inputs += form.parts[1:]
    if op == "scatter":
        sums = layout.packed((a.shape[0], SPARSE_STRIP_BYTES // graph.dtype.itemsize), graph.dtype, Use.PRIVATE)
        inputs.append(graph.stored(sums.whole.indexed((0, 0))))
    return graph.add(op, tuple(inputs), space[:2], (space[2:], form.entries))


def as_sparse_update(graph: Graph, new: Node, old: Node) -> Node | None:
    """If new = old - scale * (x.T @ delta) for a sparse x, a node that changes only some rows of old, in place."""
    if new.op != "subtract" or new.inputs[0] is not old:
        return None
    change, scale = new.inputs[1], graph.number(-1)
    while change.op == "multiply" and not all(x.shape for x in change.inputs):
        factor, change = sorted(change.inputs, key=lambda x: len(x.shape))
        scale = operations.elementwise(graph, "multiply", scale, factor)
    if change.op != "scatter" or change.shape != old.shape:
        return None
    scale = graph.add("copy", (scale,), ())
    return Node("scatter_add", (*change.inputs[:-1], scale), old.shape, change.detail, old.layout)


def compressed(graph: Graph, x: Node) -> Node:
    """x, whose products from now on use a list of its non-zero numbers. kernels/sparse.py gives the list's form."""
    if len(x.shape) != 2 or x.shape[1] > 2**16:
        return x
    x = graph.add("copy", (graph.with_adjacent_columns(x),), x.shape)
    rows = graph.view(x, lambda place: place.indexed((slice(None), slice(1))))
    lists = graph.add("compress", (rows,), (x.shape[0], 2 * x.shape[1] + 2), x.shape[1])
    guess = x.shape[1] // 4 + 1  # it only decides how many threads are worth starting
    graph.sparse_forms[x] = SparseForm((graph.view(lists, lambda place: place),), guess)
    return x
