"""What each elementwise operation does to a vector. A comparison gives a mask, which counts as 1 or 0."""

import math
import operator
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from nn.compiler.kernels.llvm import Value, intrinsic, select


class Format(NamedTuple):
    """How a float is stored, and how many terms of a series reach its precision."""

    integer: str  # the type of the same size
    fraction_bits: int
    exponent_bias: int
    largest_exponent: float  # e to this power, and to its negative, are still ordinary numbers
    exp_terms: int
    log_terms: int


FORMATS = {"float": Format("i32", 23, 127, 87, 7, 5), "double": Format("i64", 52, 1023, 708, 13, 11)}
LN_2_HIGH = 0.693359375  # it has so few bits that its product with any exponent is exact
LN_2_LOW = -2.1219444005469058e-4  # the rest of ln 2


def maximum(a: Value, b: Value) -> Value:
    """A NaN in a stays, so that a run that has diverged shows it."""
    return select(a.compare("<", b), b, a)


def minimum(a: Value, b: Value) -> Value:
    return select(b.compare("<", a), b, a)


def exp(x: Value) -> Value:
    """e^x = 2^n e^r, with a Taylor series for the small r. It levels off before it would overflow."""
    form = FORMATS[x.element]
    x = maximum(minimum(x, x.like(form.largest_exponent)), x.like(-form.largest_exponent))
    rounder = 1.5 * 2**form.fraction_bits  # adding this pushes out the fraction, and leaves n in the lowest bits
    shifted = x * (1 / math.log(2)) + rounder
    n = shifted - rounder
    r, series = x - n * LN_2_HIGH - n * LN_2_LOW, x.like(1 / math.factorial(form.exp_terms))
    for k in reversed(range(form.exp_terms)):
        series = series * r + 1 / math.factorial(k)
    two_to_the_n = ((shifted.bits_as(form.integer) + form.exponent_bias) << form.fraction_bits).bits_as(x.element)
    return (series * two_to_the_n).rounded()


def log(x: Value) -> Value:
    """x = 2^n f with f near 1, and ln f = 2 (s + s^3 / 3 + s^5 / 5 + ...) where s = (f - 1) / (f + 1)."""
    form = FORMATS[x.element]
    exponent = (x * math.sqrt(2)).bits_as(form.integer) >> form.fraction_bits
    f = (x.bits_as(form.integer) - ((exponent - form.exponent_bias) << form.fraction_bits)).bits_as(x.element)
    n, s = (exponent.converted("i32") - form.exponent_bias).converted(x.element), (f - 1) / (f + 1)
    series, squared = x.like(0), s * s
    for k in reversed(range(form.log_terms)):
        series = series * squared + 2 / (2 * k + 1)
    ordinary = select(x.compare("<", math.inf), n * math.log(2) + series * s, x)
    return select(x.compare("<=", 0), select(x.compare("==", 0), x.like(-math.inf), math.nan), ordinary)


def scramble(key: Value, number: Value) -> Value:
    """The kernel of the primitive of this name."""
    z = key.converted("i32") * 0x9E3779B1 + number.converted("i32")
    z = (z ^ (z >> 16)) * 0x7FEB352D
    z = (z ^ (z >> 15)) * 0x846CA68B
    return ((z ^ (z >> 16)) >> 8).converted(key.element)


OPERATIONS: dict[str, Callable[..., Value]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "divide_exactly": operator.truediv,  # never turned into a multiplication
    "negative": operator.neg,
    "maximum": maximum,
    "minimum": minimum,
    "absolute": partial(intrinsic, "fabs"),
    "sqrt": partial(intrinsic, "sqrt"),
    "floor": partial(intrinsic, "floor"),
    "trunc": partial(intrinsic, "trunc"),
    "exp": exp,
    "log": log,
    "less": lambda a, b: a.compare("<", b),
    "less_equal": lambda a, b: a.compare("<=", b),
    "equal": lambda a, b: a.compare("==", b),
    "not_equal": lambda a, b: a.compare("!=", b),
    "scramble": scramble,
    "copy": lambda x: x,
    "accumulate": lambda x: x,
}
