"""NumPy's other functions, and the primitives, on traced arrays.

Each takes first some traced array among its arguments, which knows the graph, and then NumPy's own arguments.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from nn.compiler import operations, products
from nn.compiler.layout import Shape
from nn.compiler.traced import FUNCTIONS, Traced
from nn.errors import UncompilableError


def compiles(*names: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    def register(function: Callable[..., Any]) -> Callable[..., Any]:
        FUNCTIONS.update(dict.fromkeys(names, function))
        return function

    return register


def _axes(axis: Any, rank: int) -> Shape:
    """Counted from the start."""
    given = range(rank) if axis is None else axis if isinstance(axis, Sequence) else [axis]
    return tuple(range(rank)[each] for each in given)


def _shaped_as_numpy_would(function: Callable[..., Any]) -> Callable[..., Traced]:
    """For a function that only changes the shape, NumPy works that out on an array that takes no memory."""

    def reshape(_: Traced, x: Traced, *arguments: Any, **options: Any) -> Traced:
        shape = function(np.broadcast_to(0, x.shape), *arguments, **options).shape
        return x.sharing(operations.reshaped(x.graph, x.node, shape))

    return reshape


# Views

FUNCTIONS |= {each.__name__: _shaped_as_numpy_would(each) for each in (np.reshape, np.squeeze, np.expand_dims)}
FUNCTIONS |= dict.fromkeys(("ravel", "flatten"), lambda _, x: x.reshape(-1))
FUNCTIONS |= {name: lambda _, x, name=name: getattr(x, name) for name in ("shape", "ndim", "size")}


@compiles("transpose")
def transpose(_: Traced, x: Traced, axes: Any = None) -> Traced:
    order = _axes(axes, x.ndim) if axes is not None else tuple(reversed(range(x.ndim)))
    if sorted(order) != list(range(x.ndim)):
        raise ValueError(f"the axes {axes} do not fit an array of shape {x.shape}")
    return x.sharing(x.node) if order == tuple(range(x.ndim)) else x.view(lambda place: place.transposed(order))


@compiles("swapaxes")
def swapaxes(_: Traced, x: Traced, axis1: int, axis2: int) -> Traced:
    order = list(range(x.ndim))
    order[axis1], order[axis2] = order[axis2], order[axis1]
    return x.transpose(order)


@compiles("moveaxis")
def moveaxis(_: Traced, x: Traced, source: int, destination: int) -> Traced:
    order = list(range(x.ndim))
    order.insert(range(x.ndim)[destination], order.pop(source))
    return x.transpose(order)


@compiles("flip")
def flip(_: Traced, x: Traced, axis: Any = None) -> Traced:
    return x[tuple(slice(None, None, -1 if each in _axes(axis, x.ndim) else 1) for each in range(x.ndim))]


@compiles("broadcast_to")
def broadcast_to(_: Traced, x: Traced, shape: Any) -> Traced:
    return x.view(lambda place: place.broadcast(np.broadcast_to(np.broadcast_to(0, x.shape), shape).shape))


@compiles("sliding_window_view")
def sliding_window_view(_: Traced, x: Traced, window_shape: Any, axis: Any = None) -> Traced:
    return x.view(lambda place: place.windows(np.ravel(window_shape).tolist(), _axes(axis, x.ndim)))


@compiles("split")
def split(_: Traced, x: Traced, indices_or_sections: Any, axis: int = 0) -> list[Traced]:
    parts, before = np.split(np.arange(x.shape[axis]), indices_or_sections), [slice(None)] * (axis % x.ndim)
    return [x[*before, part[0] : part[-1] + 1] for part in parts]


# Reductions


def _reduction(reduce: Callable[..., Any]) -> Callable[..., Traced]:
    def traced(_: Traced, x: Traced, axis: Any = None, *, keepdims: bool = False) -> Traced:
        return Traced(x.graph, reduce(x.graph, x=x.node, axes=tuple(sorted(_axes(axis, x.ndim))), keepdims=keepdims))

    return traced


def _first_extreme(op: str) -> Callable[..., Traced]:
    def traced(_: Traced, x: Traced, axis: int, *, keepdims: bool = False) -> Traced:
        return Traced(x.graph, operations.first_extreme(x.graph, op, x.node, range(x.ndim)[axis], keepdims))

    return traced


FUNCTIONS |= {op: _reduction(partial(operations.reduced, op=op)) for op in ("sum", "max", "min")}
FUNCTIONS |= {
    "amax": FUNCTIONS["max"],
    "amin": FUNCTIONS["min"],
    "mean": _reduction(operations.mean),
    "var": _reduction(operations.variance),
    "std": lambda _, x, *arguments, **options: np.sqrt(x.var(*arguments, **options)),
    "norm": lambda _, x, *, axis=None, keepdims=False: np.sqrt((x * x).sum(axis, keepdims=keepdims)),
    "argmax": _first_extreme("max"),
    "argmin": _first_extreme("min"),
}


# Elementwise


@compiles("where")
def where(any_: Traced, condition: Any, yes: Any, no: Any) -> Traced:
    is_boolean = any_.like(yes).is_boolean and any_.like(no).is_boolean
    return any_.like(condition).apply("where", yes, no, is_boolean=is_boolean)


@compiles("clip")
def clip(_: Traced, x: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    a_min, a_max = min if a_min is None else a_min, max if a_max is None else a_max
    x = x if a_min is None else np.maximum(x, a_min)
    return x if a_max is None else np.minimum(x, a_max)


@compiles("astype")
def astype(_: Traced, x: Traced, dtype: Any) -> Any:
    kind = np.dtype(dtype).kind
    if kind == "b":
        return x != 0
    return x.apply("trunc") if kind in "iu" and not x.is_boolean else Traced(x.graph, x.node)


@compiles("full_like")
def full_like(_: Traced, x: Traced, fill_value: float, dtype: Any = None) -> Traced:
    is_boolean = np.dtype(dtype or x.dtype) == bool
    return Traced(x.graph, x.graph.add("copy", (x.like(fill_value).node,), x.shape), is_boolean)


FUNCTIONS |= {
    "copy": lambda _, x: Traced(x.graph, x.node, x.is_boolean),
    "zeros_like": partial(full_like, fill_value=0),
    "ones_like": partial(full_like, fill_value=1),
}


@compiles("take_along_axis")
def take_along_axis(any_: Traced, x: Any, indices: Any, axis: int) -> Traced:
    x, indices = (np.swapaxes(any_.like(each), axis, -1) for each in (x, indices))
    return Traced(x.graph, operations.picked(x.graph, x.node, indices.node)).swapaxes(axis, -1)


# Joining


@compiles("concatenate")
def concatenate(any_: Traced, parts: Sequence[Any], axis: int = 0) -> Traced:
    nodes = [any_.like(part).node for part in parts]
    return Traced(any_.graph, operations.concatenated(any_.graph, nodes, range(len(nodes[0].shape))[axis]))


@compiles("stack")
def stack(_: Traced, parts: Sequence[Any], axis: int = 0) -> Any:
    return np.concatenate([np.expand_dims(part, axis) for part in parts], axis)


@compiles("repeat")
def repeat(_: Traced, x: Traced, repeats: int, axis: int) -> Any:
    before, after = x.shape[: axis % x.ndim + 1], x.shape[axis % x.ndim + 1 :]
    copies = np.zeros((repeats, *[1] * len(after))) + x.reshape(*before, 1, *after)
    return copies.reshape(*before[:-1], -1, *after)


@compiles("pad")
def pad(_: Traced, x: Traced, pad_width: Any, mode: str = "constant", constant_values: float = 0) -> Traced:
    if mode != "constant":
        raise UncompilableError(f'np.pad with mode="{mode}" cannot be compiled')
    borders: Any = tuple(map(tuple, np.broadcast_to(pad_width, (x.ndim, 2)).tolist()))
    return Traced(x.graph, operations.padded(x.graph, x.node, borders, float(constant_values)))


# Products


@compiles("einsum")
def einsum(any_: Traced, formula: str, *operands: Any, optimize: Any = False) -> Traced:
    return Traced(any_.graph, products.einsum(any_.graph, formula, *(any_.like(x).node for x in operands)))


@compiles("dot")
def dot(_: Traced, a: Any, b: Any) -> Any:
    if np.ndim(b) > 2:
        raise UncompilableError("np.dot cannot be compiled beyond two dimensions; use @")
    return a @ b if np.ndim(a) and np.ndim(b) else a * b


FUNCTIONS["outer"] = lambda _, a, b: a.reshape(-1, 1) * b.reshape(-1)


# The primitives. Those of a convolution are in convolutions.py.


@compiles("add_patches")
def add_patches(_: Traced, windows: Traced, shape: Shape, stride: int, border: int) -> Traced:
    borders = [(0, 0), (border, border), (border, border), (0, 0)]
    return Traced(windows.graph, operations.added_patches(windows.graph, windows.node, shape, stride, borders))


@compiles("scramble")
def scramble(any_: Traced, key: Any, number: Any) -> Traced:
    return any_.like(key).apply("scramble", number)


@compiles("mostly_zeros")
def mostly_zeros(_: Traced, x: Traced) -> Traced:
    return Traced(x.graph, products.compressed(x.graph, x.node))
