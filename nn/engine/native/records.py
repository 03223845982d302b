"""Python objects as compiled code sees them.

A record is a block of 8-byte words with an object's attributes: a number takes one word, an array takes its
address and length, and another object takes the address of its own record. Attributes that start with an
underscore, and those that are None, stay in Python.
"""

from typing import Any

import numpy as np

from nn.engine.simd import Vectors, zeros

Layout = tuple[tuple[str, Any], ...]


class Record:
    def __init__(self, source: object) -> None:
        self._alive: list[object] = []  # compiled code holds bare addresses
        words: list[int] = []
        self.layout: Layout = tuple(
            (name, self._add(value, words))
            for name, value in vars(source).items()
            if value is not None and not name.startswith("_")
        )
        self._words = zeros(len(words), np.int64)
        self._words[:] = words
        self.address: int = self._words.ctypes.data

    def _add(self, value: Any, words: list[int]) -> tuple[Any, ...]:
        if isinstance(value, int | np.integer):
            words.append(int(value))
            return ("int",)
        if isinstance(value, float):
            words.append(int(np.float64(value).view(np.int64)))
            return ("float",)
        if isinstance(value, np.ndarray | Vectors):
            array, lanes = (value.scalars, value.lanes) if isinstance(value, Vectors) else (value, 0)
            assert array.flags.c_contiguous
            self._alive.append(array)
            words += [array.ctypes.data, array.size]
            return ("array", array.dtype.char, lanes)
        inner = Record(value)
        self._alive.append(inner)
        words.append(inner.address)
        return ("record", inner.layout)
