"""A table of numbers that stores only those that are not zero. Four fifths of MNIST's pixels are."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np

from nn import limits
from nn.errors import Error

BLOCK_VALUES = 1 << 18  # work goes a block at a time, which stays in the processor's cache


@dataclass(frozen=True)
class Rows:
    """Row i holds values[starts[i] : starts[i + 1]], at those entries of `columns`, in order."""

    starts: np.ndarray
    columns: np.ndarray
    values: np.ndarray
    width: int

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def density(self) -> float:
        return len(self.values) / max(1, len(self) * self.width)

    @classmethod
    def from_dense(cls, array: np.ndarray, dtype: Any, rows_before: int = 0) -> "Rows":
        limits.check(array.shape[1], limits.COLUMNS, "columns")
        step = max(1, BLOCK_VALUES // array.shape[1])
        columns = np.tile(np.arange(array.shape[1], dtype=np.uint16), min(step, len(array)))

        def compress(first: int) -> Rows:
            block = array[first : first + step].ravel()
            kept = np.flatnonzero(block != 0)
            starts = np.searchsorted(kept, np.arange(0, len(block) + 1, array.shape[1]))
            with np.errstate(over="ignore"):
                values = block.take(kept).astype(dtype, copy=False)
            if not np.isfinite(values).all():
                at = kept[np.isfinite(values).argmin()]
                row, column = divmod(int(at), array.shape[1])
                raise Error(f"row {rows_before + first + row + 1}, column {column + 1}: {block[at]} is not usable")
            return cls(starts, columns.take(kept), values, array.shape[1])

        firsts = range(0, len(array), step)
        if len(firsts) < 16:
            return cls.join(map(compress, firsts))
        with ThreadPoolExecutor(limits.cores()) as pool:
            return cls.join(pool.map(compress, firsts))

    @classmethod
    def join(cls, blocks: Iterable["Rows"]) -> "Rows":
        parts, ends, count, stored = [], [np.zeros(1, np.int64)], 0, 0
        for part in blocks:
            parts.append(part)
            ends.append(part.starts[1:] + stored)
            count, stored = count + len(part), stored + len(part.values)
            limits.check(count, limits.ROWS, "rows")
            limits.check(stored, limits.STORED_VALUES, "non-zero values")
        if not count:
            raise Error("there are no rows of data")
        if len(parts) == 1:
            return parts[0]
        columns, values = np.concatenate([p.columns for p in parts]), np.concatenate([p.values for p in parts])
        return cls(np.concatenate(ends), columns, values, parts[0].width)

    def take(self, indices: np.ndarray) -> "Rows":
        lengths = self.starts[indices + 1] - self.starts[indices]
        starts = np.concatenate([[0], np.cumsum(lengths)])
        kept = np.repeat(self.starts[indices] - starts[:-1], lengths) + np.arange(starts[-1])
        return Rows(starts, self.columns[kept], self.values[kept], self.width)

    def spread(self, count: int) -> np.ndarray:
        """Up to `count` evenly spaced rows, written out in full."""
        return self.take(np.arange(0, len(self), -(-len(self) // count))).dense()

    def dense(self) -> np.ndarray:
        array = np.zeros(len(self) * self.width, self.values.dtype)
        array[np.repeat(np.arange(len(self)) * self.width, np.diff(self.starts)) + self.columns] = self.values
        return array.reshape(len(self), self.width)

    def blocks(self) -> Iterator["Rows"]:
        step = max(1, BLOCK_VALUES // self.width)
        for first in range(0, len(self), step):
            starts = self.starts[first : first + step + 1]
            kept = slice(starts[0], starts[-1])
            yield Rows(starts - starts[0], self.columns[kept], self.values[kept], self.width)

    def transformed(self, change: Callable[[np.ndarray], np.ndarray]) -> "Rows":
        """The table with a function applied to its rows written out in full."""
        return Rows.join(Rows.from_dense(change(block.dense()), self.values.dtype) for block in self.blocks())

    def column(self, index: int) -> np.ndarray:
        found = np.flatnonzero(self.columns == index)
        column = np.zeros(len(self), self.values.dtype)
        column[np.searchsorted(self.starts, found, "right") - 1] = self.values[found]
        return column

    def without(self, indices: Sequence[int]) -> "Rows":
        if not indices:
            return self
        dropped = np.zeros(len(self.columns), bool)
        for index in indices:
            dropped |= self.columns == index
        starts, kept = self.starts - np.searchsorted(np.flatnonzero(dropped), self.starts), ~dropped
        columns = self.columns[kept]
        for index in sorted(indices, reverse=True):
            columns -= columns > index
        return Rows(starts, columns, self.values[kept], self.width - len(indices))

    def bounds(self) -> tuple[float, float]:
        """The least and the greatest value, zeros included."""
        seed = 0 if self.density < 1 else self.values[0]
        return float(self.values.min(initial=seed)), float(self.values.max(initial=seed))
