"""NumPy's elementwise functions and operators, on traced arrays."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from nn.compiler import products
from nn.compiler.traced import UFUNCS, Traced
from nn.errors import UncompilableError

HIGHEST_UNROLLED_POWER = 8


def _itself(op: str, is_boolean: bool = False) -> Callable[..., Traced]:
    """One that kernels have as it is."""
    return lambda first, *others: first.apply(op, *others, is_boolean=is_boolean)


def _keeping_booleans(op: str, for_booleans: str) -> Callable[..., Traced]:
    """In NumPy, True + True is True."""

    def apply(a: Traced, b: Traced) -> Traced:
        return a.apply(for_booleans, b, is_boolean=True) if a.is_boolean and b.is_boolean else a.apply(op, b)

    return apply


def _power(base: Traced, exponent: Traced) -> Any:
    if base.node.op == "number" and base.node.detail > 0:
        return np.exp(exponent * math.log(base.node.detail))
    n = exponent.node.detail if exponent.node.op == "number" else math.nan
    if n < 0:
        return 1 / base**-n
    if n == 0.5:
        return np.sqrt(base)
    if n in range(HIGHEST_UNROLLED_POWER + 1):
        return math.prod([base] * int(n)) if n else np.ones_like(base)
    if n % 1 == 0:
        return (base * base) ** (n // 2) * base ** (n % 2)
    if exponent.node.op == "number":
        return np.exp(exponent * np.log(base))
    sign = np.where(exponent % 1 == 0, 1 - 2 * (exponent % 2), np.nan)  # if the base is negative
    return np.where(exponent == 0, 1, np.where(base < 0, sign, 1) * np.exp(exponent * np.log(abs(base))))


def _on_booleans(name: str) -> Callable[..., Traced]:
    def apply(*operands: Traced) -> Any:
        if not all(x.is_boolean for x in operands):
            raise UncompilableError("&, | and ~ can be compiled only for comparisons, not for whole numbers")
        return UFUNCS[name](*operands)

    return apply


def _truth(x: Traced) -> Any:
    return x if x.is_boolean else x != 0


UFUNCS |= {
    op: _itself(op) for op in ("subtract", "divide", "negative", "absolute", "sqrt", "exp", "log", "floor", "trunc")
}
UFUNCS |= {op: _itself(op, is_boolean=True) for op in ("less", "less_equal", "equal", "not_equal")}
UFUNCS |= {
    "add": _keeping_booleans("add", "maximum"),
    "multiply": _keeping_booleans("multiply", "minimum"),
    "maximum": _keeping_booleans("maximum", "maximum"),
    "minimum": _keeping_booleans("minimum", "minimum"),
    "greater": lambda a, b: b < a,
    "greater_equal": lambda a, b: b <= a,
    "logical_and": lambda a, b: _truth(a) * _truth(b),
    "logical_or": lambda a, b: _truth(a) + _truth(b),
    "logical_not": lambda x: x == 0,
    "power": _power,
    "square": lambda x: x * x,
    "reciprocal": lambda x: 1 / x,
    "positive": lambda x: x * 1,
    "sign": lambda x: np.where(x > 0, 1, np.where(x < 0, -1, x)),
    "remainder": lambda a, b: a - np.floor(a.apply("divide_exactly", b)) * b,
    "ceil": lambda x: -np.floor(-x),
    "tanh": lambda x: 2 / (1 + np.exp(-2 * x)) - 1,
    "sinh": lambda x: (np.exp(x) - np.exp(-x)) / 2,
    "cosh": lambda x: (np.exp(x) + np.exp(-x)) / 2,
    "expm1": lambda x: np.exp(x) - 1,
    "log1p": lambda x: np.log(1 + x),
    "logaddexp": lambda a, b: np.maximum(a, b) + np.log1p(np.exp(-abs(a - b))),
    "matmul": lambda a, b: Traced(a.graph, products.matmul(a.graph, a.node, b.node)),
}
UFUNCS |= {
    "bitwise_and": _on_booleans("logical_and"),
    "bitwise_or": _on_booleans("logical_or"),
    "invert": _on_booleans("logical_not"),
}
