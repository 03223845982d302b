"""The words that compiled code is written in.

A vector is a few neighbouring numbers, its lanes, which the processor treats in one instruction. Vectors take
+, -, *, / and comparisons, with each other or with plain numbers. The functions marked `@primitive` are
declared here and given their machine instructions in native/lowering.py.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from nn.engine.native import cpu

Vector = Any
Function = TypeVar("Function", bound=Callable[..., Any])
KERNELS: list[Callable[..., Any]] = []


def kernel(function: Function) -> Function:
    """Let compiled code call this function."""
    KERNELS.append(function)
    return function


def primitive(function: Function) -> Function:
    """Mark a function that exists only as machine instructions."""
    return function


@dataclass(frozen=True)
class Vectors:
    """A flat array that compiled code reads a vector at a time: `v[i]` is `scalars[i : i + lanes]`."""

    scalars: np.ndarray
    lanes: int

    if TYPE_CHECKING:

        def __len__(self) -> int: ...
        def __getitem__(self, offset: int) -> Vector: ...
        def __setitem__(self, offset: int, value: Vector) -> None: ...


def register_lanes(dtype: np.dtype) -> int:
    return cpu.REGISTER_BYTES // dtype.itemsize


def vectors(array: np.ndarray) -> Vectors:
    """View an array one register at a time."""
    return Vectors(array, register_lanes(array.dtype))


def round_up(count: int, unit: int) -> int:
    return -(-count // unit) * unit


def padded(count: int, dtype: np.dtype) -> int:
    """The room for a row of `count` numbers: one register, or whole pairs of registers."""
    lanes = register_lanes(dtype)
    return lanes if count <= lanes else round_up(count, 2 * lanes)


def zeros(count: int, dtype: Any) -> np.ndarray:
    """A flat array that has whole cache lines to itself: no vector straddles two, and no two threads share one."""
    size = count * np.dtype(dtype).itemsize
    raw = np.zeros(size + 256, np.uint8)
    start = -raw.ctypes.data % 128
    return raw[start : start + size].view(dtype)


@primitive
def splat(like: Vectors, number: float) -> Vector:
    """A vector of `like`'s kind with the number in every lane."""


@primitive
def where(condition: Vector, yes: Vector, no: Vector) -> Vector:
    """Choose lane by lane."""


@primitive
def maximum(x: Vector, y: Vector) -> Vector:
    """The greater in each lane."""


@primitive
def exp(x: Vector) -> Vector:
    """e^x. It saturates before it overflows, and NaN stays NaN."""


@primitive
def sqrt(x: Vector) -> Vector:
    """The square root of each lane."""


@primitive
def total(x: Vector) -> Any:
    """The sum of the lanes."""


@primitive
def after(array: Any, offset: int) -> Any:
    """array[offset:]"""


@primitive
def prefetch(array: np.ndarray, offset: int) -> None:
    """Start fetching this element from memory. An offset outside the array is harmless."""


@primitive
def transpose_square(target: np.ndarray, target_step: int, source: np.ndarray, source_step: int) -> None:
    """Transpose a square one register wide. The steps are the distances between rows."""


@primitive
def publish(array: np.ndarray, offset: int, value: int) -> None:
    """array[offset] = value, such that a thread that observes it also sees all earlier writes."""


@primitive
def observe(array: np.ndarray, offset: int) -> Any:
    """array[offset], as another thread published it."""


@primitive
def call(address: int, record: int, batch: Any) -> None:
    """Run the compiled method at `address` on a record."""


@primitive
def call_system(address: int) -> None:
    """Run a C function that takes no arguments."""


@primitive
def flush_subnormals() -> Any:
    """Treat numbers below 1e-38 as zero on this thread, as x86 is very slow on them. Returns the old mode."""


@primitive
def restore_mode(mode: int) -> None:
    """Undo `flush_subnormals`."""
