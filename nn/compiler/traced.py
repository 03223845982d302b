"""An array that computes nothing, and writes down what is done to it.

NumPy hands any call that involves such an array to `__array_ufunc__` or `__array_function__`. These look the
function up by name in ufuncs.py or functions.py.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NoReturn

import numpy as np

from nn.compiler import operations
from nn.compiler.graph import Graph, Node
from nn.compiler.layout import Layout
from nn.errors import UncompilableError

UFUNCS: dict[str, Callable[..., Any]] = {}
FUNCTIONS: dict[str, Callable[..., Any]] = {}
AFTERWARDS: dict[str, Callable[..., None]] = {}  # are told a primitive's result, and its arguments


class Traced(np.lib.mixins.NDArrayOperatorsMixin):
    """Every traced array holds floats. True and False are 1 and 0."""

    def __init__(self, graph: Graph, node: Node, is_boolean: bool = False, base: "Traced | None" = None) -> None:
        self.graph, self._node, self.is_boolean = graph, node, is_boolean
        self.shape, self.ndim, self.size = node.shape, len(node.shape), math.prod(node.shape)
        self.dtype = np.dtype(bool) if is_boolean else graph.dtype
        self.base = base  # the array that this is a view of
        self._base_was = base._node if base is not None else None

    @property
    def node(self) -> Node:
        if self.base is not None and self.base._node is not self._base_was:
            raise UncompilableError("a slice or a transpose cannot be used after its array has changed; take it again")
        return self._node

    def like(self, x: Any) -> "Traced":
        """A number, a list or a NumPy array, as a traced array."""
        if isinstance(x, Traced):
            return x
        if isinstance(x, int | float):
            return Traced(self.graph, self.graph.number(x), isinstance(x, bool))
        array = np.asarray(x)
        node = self.graph.constant(array) if array.ndim else self.graph.number(array.item())
        return Traced(self.graph, node, array.dtype == bool)

    def apply(self, op: str, *others: Any, is_boolean: bool = False) -> "Traced":
        nodes = [self.like(x).node for x in others]
        return Traced(self.graph, operations.elementwise(self.graph, op, self.node, *nodes), is_boolean)

    def view(self, change: Callable[[Layout], Layout]) -> "Traced":
        return self.sharing(self.graph.view(self.node, change))

    def sharing(self, node: Node) -> "Traced":
        """An array that would, in NumPy, share its memory with this one."""
        return Traced(self.graph, node, self.is_boolean, self if self.base is None else self.base)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, out: Any = None, **options: Any) -> Any:
        if ufunc.__name__ not in UFUNCS or method != "__call__" or options:
            called = ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}"
            raise UncompilableError(f"np.{called}{''.join(f' with {name}=' for name in options)} cannot be compiled")
        result = UFUNCS[ufunc.__name__](*map(self.like, operands))
        if out is None:
            return result
        if not isinstance(out[0], Traced):
            raise UncompilableError("an array made inside the step cannot be changed in place; write a = a + b")
        out[0][...] = result
        return out[0]

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        name = function.__name__
        if name in FUNCTIONS and (result := self._call(name, *arguments, **options)) is not NotImplemented:
            return result
        if function.__module__.startswith("numpy"):
            raise UncompilableError(f"np.{name} cannot be compiled")
        result = function.__wrapped__(*arguments)  # a primitive with no quicker way than its definition
        if name in AFTERWARDS:
            AFTERWARDS[name](result, *arguments)
        return result

    def __getattr__(self, name: str) -> Any:
        """x.sum(0) is np.sum(x, 0), and so on."""
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(f"an array has no attribute {name!r}")
        if name not in FUNCTIONS:
            raise UncompilableError(f"an array's .{name} cannot be compiled")
        return partial(self._call, name, self)

    def _call(self, name: str, /, *arguments: Any, **options: Any) -> Any:
        try:
            return FUNCTIONS[name](self, *arguments, **options)
        except TypeError as problem:
            raise UncompilableError(f"np.{name} cannot be compiled with these arguments") from problem

    @property
    def T(self) -> "Traced":
        return self.transpose()

    def transpose(self, *axes: Any) -> "Traced":
        return FUNCTIONS["transpose"](self, self, axes[0] if len(axes) == 1 else axes or None)

    def reshape(self, *shape: Any) -> "Traced":
        return FUNCTIONS["reshape"](self, self, shape[0] if len(shape) == 1 else shape)

    def __getitem__(self, index: Any) -> "Traced":
        return self.view(lambda place: place.indexed(index))

    def __setitem__(self, index: Any, value: Any) -> None:
        is_everything = index is ... or (isinstance(index, slice) and index == slice(None))
        if not is_everything or self.base is not None:
            raise UncompilableError("only a whole array can be changed in place; np.where may do the same")
        node = self.like(value).node
        if np.broadcast_shapes(node.shape, self.shape) != self.shape:
            raise ValueError(f"cannot put an array of shape {node.shape} in one of shape {self.shape}")
        self._node = node if node.shape == self.shape else self.graph.add("copy", (node,), self.shape)

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Iterator["Traced"]:
        return (self[i] for i in range(len(self)))

    def _has_no_value(self, *_: Any, **__: Any) -> NoReturn:
        raise UncompilableError(
            "an array has no values while it is compiled, so it cannot decide an `if`, become a Python number, or go "
            "through np.array or another library; np.where may do the same"
        )

    __bool__ = __float__ = __int__ = __index__ = __array__ = _has_no_value

    def __format__(self, _: str) -> str:
        return repr(self)

    def __repr__(self) -> str:
        return f"<an array of shape {self.shape} being compiled; --engine numpy shows its values>"
