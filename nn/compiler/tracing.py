"""Running a step once on traced arrays, to learn what it does.

The step is a method. Every array that its object holds, however deep, is state: the step may read it, and change it
for the next step. The step runs on a copy of the object, in which traced arrays stand in for those.
"""

import copy
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from types import FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from nn.compiler import convolutions, functions, layout, products, ufuncs  # noqa: F401  (three fill traced.py's tables)
from nn.compiler.graph import Graph, Node, SparseForm
from nn.compiler.layout import Buffer, Use
from nn.compiler.traced import Traced
from nn.errors import UncompilableError

Path = tuple[Any, ...]  # the attribute names, indices and keys that lead from the object to an array
NEVER_ENTERED = (type, ModuleType, FunctionType, Traced)


class TableKind(NamedTuple):
    """All that compiled code depends on, of a table with a row for each sample."""

    width: int
    dtype: np.dtype
    entries: int = 0  # if it is sparse: about how many numbers of a row are not zero


@dataclass(frozen=True)
class Trace:
    graph: Graph
    nodes: list[Node]  # those that matter, in an order in which they can be computed
    state: dict[Path, Buffer]  # the arrays that are read or changed
    given: list[Buffer]  # the order of the samples, the tables' arrays, the numbers for each step, and the outputs
    outputs: list[Buffer]


def parts_of(thing: Any) -> dict[Any, Any]:
    if isinstance(thing, dict):
        return thing
    if isinstance(thing, (list, tuple)):
        return dict(enumerate(thing))
    return {} if isinstance(thing, NEVER_ENTERED) else getattr(thing, "__dict__", {})


def contents(thing: Any, path: Path = (), seen: set[int] | None = None) -> Iterator[tuple[Path, Any]]:
    """The thing and all that it holds. An object that is held twice is entered once."""
    seen = set() if seen is None else seen
    yield path, thing
    if (parts := parts_of(thing)) and id(thing) not in seen:
        seen.add(id(thing))
        for key, part in parts.items():
            yield from contents(part, (*path, key), seen)


def found_at(thing: Any, path: Path) -> Any:
    for key in path:
        thing = parts_of(thing).get(key)
    return thing


def trace(step: Any, tables: Sequence[TableKind], numbers: int, samples: int, dtype: np.dtype) -> Trace:
    """`step` is called with a batch of each table, and then with this many numbers, such as a learning rate."""
    graph = Graph(dtype, samples)
    arrays = {path: x for path, x in contents(step.__self__) if isinstance(x, np.ndarray) and x.size}
    stand_ins = {id(x): _state(graph, x) for x in arrays.values() if x.dtype.kind in "biuf"}
    before = {path: stand_ins[id(x)].node for path, x in arrays.items() if id(x) in stand_ins}
    twin = _copied(step.__self__, dict(stand_ins))

    given = [layout.packed((samples, 1), np.int64, Use.GIVEN, advance=samples)]
    arguments = [_batch(graph, kind, given) for kind in tables]
    for _ in range(numbers):
        given.append(layout.packed((), dtype, Use.GIVEN, advance=1))
        arguments.append(Traced(graph, graph.stored(given[-1].whole)))
    results = [arguments[0].like(x).node for x in step.__func__(twin, *arguments)]

    outputs = [layout.packed(x.shape, dtype, Use.GIVEN, advance=x.size) for x in results]
    writes = [_write(graph, x, output.whole) for x, output in zip(results, outputs, strict=True)]
    changes = _changes(graph, before, twin, arguments[0].like, writes)
    nodes = _in_order(graph, writes + changes)
    used = {x.place.buffer for node in nodes for x in (node, *node.inputs) if x.layout}
    state = {path: node.place.buffer for path, node in before.items() if node.place.buffer in used}
    return Trace(graph, nodes, state, given + outputs, outputs)


def _state(graph: Graph, array: np.ndarray) -> Traced:
    return Traced(graph, graph.stored(layout.padded(array.shape, graph.dtype, Use.STATE).whole), array.dtype == bool)


def _copied(thing: Any, copies: dict[int, Any]) -> Any:
    """A deep copy, but with what `copies` already holds in place of the arrays."""
    if id(thing) in copies:
        return copies[id(thing)]
    if isinstance(thing, MethodType):
        return MethodType(thing.__func__, _copied(thing.__self__, copies))
    if isinstance(thing, tuple):
        parts = [_copied(part, copies) for part in thing]
        return type(thing)(*parts) if hasattr(thing, "_fields") else tuple(parts)
    if not isinstance(thing, list | dict) and parts_of(thing) is not getattr(thing, "__dict__", None):
        return thing
    twin = copies[id(thing)] = copy.copy(thing)
    holder = twin if isinstance(twin, list | dict) else vars(twin)
    for key, part in parts_of(thing).items():
        holder[key] = _copied(part, copies)
    return twin


def _batch(graph: Graph, kind: TableKind, given: list[Buffer]) -> Traced:
    """The rows of a table that the step's part of the order names. The table's arrays are added to `given`."""
    order, shape = graph.stored(given[0].whole), (graph.samples, kind.width)
    if not kind.entries:
        given.append(layout.packed((kind.width,), kind.dtype, Use.GIVEN))
        return Traced(graph, graph.add("take", (graph.stored(given[-1].whole), order), shape, kind.width))
    given += [layout.packed((), each, Use.GIVEN) for each in (np.int64, np.uint16, kind.dtype)]
    parts = order, *(graph.stored(buffer.whole) for buffer in given[-3:])  # the starts, the columns and the values
    rows = graph.add("expand", parts, shape, kind.entries)
    graph.sparse_forms[rows] = SparseForm(parts, kind.entries)
    return Traced(graph, rows)


def _write(graph: Graph, value: Node, place: layout.Layout) -> Node:
    """State that is copied as it stands goes by way of a temporary, since it may be overwritten first."""
    if value.op == "stored" and value.place.buffer.use is Use.STATE:
        value = graph.add("copy", (graph.with_adjacent_columns(value),), value.shape)
    return Node("copy", (graph.with_adjacent_columns(value),), place.shape, None, place)


def _changes(
    graph: Graph, before: dict[Path, Node], twin: Any, like: Callable[[Any], Traced], outputs: list[Node]
) -> list[Node]:
    """The writes that leave the state as the step left it, whether by `w -= ...` or by `self.v = ...`."""
    after = {path: found_at(twin, path) for path in before}
    changed = {path for path, x in after.items() if not isinstance(x, Traced) or x._node is not before[path]}
    holders, writes = Counter(before.values()), dict[Node, Node]()
    for path in sorted(changed, key=list(before).index):
        old, new = before[path], after[path]
        if np.shape(new) != old.shape or new is None:
            is_read = any(x.layout and x.layout.buffer is old.place.buffer for x in graph.nodes if x is not old)
            if is_read or any(old in node.inputs for node in [*graph.nodes, *outputs]):
                raise UncompilableError(f"self.{path[-1]} must keep its shape from one step to the next")
        elif holders[old] > 1 and any(after[other] is not new for other in before if before[other] is old):
            raise UncompilableError(f"self.{path[-1]} shares its array with another name; change it in place")
        elif old not in writes:
            value = like(new).node
            writes[old] = products.as_sparse_update(graph, value, old) or _write(graph, value, old.place)
    return list(writes.values())


def _in_order(graph: Graph, writes: list[Node]) -> list[Node]:
    """The nodes that the writes need. Each write comes as early as it can: when nothing more needs the old value."""
    needed = {x for write in writes for x in write.inputs}
    for node in reversed(graph.nodes):
        if node in needed:
            needed.update(node.inputs)
    nodes = [node for node in graph.nodes if node in needed]
    position, last_read = {node: n for n, node in enumerate(nodes)}, dict[Buffer, int]()
    for n, node in enumerate(nodes):
        last_read |= {x.place.buffer: n for x in node.inputs if x.op == "stored"}
    following = defaultdict(list)
    for write in writes:
        following[max(last_read.get(write.place.buffer, 0), *(position[x] for x in write.inputs))].append(write)
    return [each for n, node in enumerate(nodes) for each in (node, *following[n])]
