"""A table of numbers, stored in proportion to what it holds.

Mostly blank samples, such as MNIST's, keep only their non-zero values. Others stay dense, and bytes stay bytes.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nn import limits
from nn.errors import Error

BLOCK_VALUES = 1 << 18  # work goes a block at a time, which stays in the processor's cache
BLOCKS_WORTH_THREADS = 16  # fewer are done before the threads have started
SURVEYED_VALUES = 1 << 21  # 32 of the widest rows
SPARSE_BELOW = 0.3  # the share of non-zero values up to which skipping the zeros trains faster
EXACT_IN_FLOAT32 = 2**24  # from here on float32 skips whole numbers, which would change an id or a label


class Rows(ABC):
    values: np.ndarray  # all that are stored

    @property
    @abstractmethod
    def width(self) -> int: ...

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def take(self, indices: np.ndarray) -> np.ndarray:
        """These rows, written out in full."""

    @abstractmethod
    def between(self, first: int, last: int) -> "Rows":
        """rows[first:last], without a copy."""

    @abstractmethod
    def column(self, index: int) -> np.ndarray: ...

    @abstractmethod
    def select(self, columns: Sequence[int]) -> "Rows":
        """These columns, in this order."""

    @abstractmethod
    def dense(self) -> np.ndarray: ...

    @abstractmethod
    def sparse(self) -> "SparseRows": ...

    @cached_property
    def non_zero(self) -> int:
        return int(np.count_nonzero(self.values))

    @cached_property
    def bounds(self) -> tuple[float, float]:
        """The least and the greatest value. Both are NaN if there is a gap."""
        has_unstored_zeros = self.values.size < len(self) * self.width
        start = 0 if has_unstored_zeros else self.values.flat[0]
        return float(self.values.min(initial=start)), float(self.values.max(initial=start))

    def blocks(self) -> Iterator[np.ndarray]:
        step = _rows_in_a_block(self.width)
        for first in range(0, len(self), step):
            yield self.between(first, first + step).dense()

    def spread(self, count: int) -> np.ndarray:
        """Up to `count` evenly spaced rows, written out in full. Very wide rows come in smaller numbers."""
        count = min(count, SURVEYED_VALUES // self.width)
        return self.take(np.arange(0, len(self), -(-len(self) // count)))


@dataclass(frozen=True)
class DenseRows(Rows):
    values: np.ndarray  # (rows, width)

    @property
    def width(self) -> int:
        return int(self.values.shape[1])

    def __len__(self) -> int:
        return len(self.values)

    def take(self, indices: np.ndarray) -> np.ndarray:
        return np.asarray(self.values[indices])

    def between(self, first: int, last: int) -> Rows:
        return DenseRows(self.values[first:last])

    def column(self, index: int) -> np.ndarray:
        return self.values[:, index]

    def select(self, columns: Sequence[int]) -> Rows:
        if list(columns) == list(range(self.width)):
            return self
        return join(compact(block[:, columns], self.values.dtype) for block in self.blocks())

    def dense(self) -> np.ndarray:
        return self.values

    def sparse(self) -> "SparseRows":
        flat = self.values.ravel()
        kept = np.flatnonzero(flat != 0)
        starts = np.searchsorted(kept, np.arange(len(self) + 1) * self.width)
        columns = kept - np.repeat(np.arange(len(self)) * self.width, np.diff(starts))
        return SparseRows(starts, columns.astype(np.uint16), flat.take(kept), self.width)


@dataclass(frozen=True)
class SparseRows(Rows):
    """Row i holds values[starts[i] : starts[i + 1]], at those entries of `columns`, in order."""

    starts: np.ndarray
    columns: np.ndarray
    values: np.ndarray
    full_width: int

    @property
    def width(self) -> int:
        return self.full_width

    def __len__(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def non_zero(self) -> int:
        return len(self.values)

    def take(self, indices: np.ndarray) -> np.ndarray:
        lengths = self.starts[indices + 1] - self.starts[indices]
        starts = np.concatenate([[0], np.cumsum(lengths)])
        kept = np.repeat(self.starts[indices] - starts[:-1], lengths) + np.arange(starts[-1])
        return SparseRows(starts, self.columns[kept], self.values[kept], self.width).dense()

    def between(self, first: int, last: int) -> Rows:
        starts = self.starts[first : last + 1]
        kept = slice(starts[0], starts[-1])
        return SparseRows(starts - starts[0], self.columns[kept], self.values[kept], self.width)

    def column(self, index: int) -> np.ndarray:
        found = np.flatnonzero(self.columns == index)
        column = np.zeros(len(self), self.values.dtype)
        column[np.searchsorted(self.starts, found, "right") - 1] = self.values[found]
        return column

    def select(self, columns: Sequence[int]) -> Rows:
        if list(columns) != sorted(columns):
            return join(compact(block[:, columns], self.values.dtype) for block in self.blocks())
        if len(columns) == self.width:
            return self
        wanted, new_number = np.zeros(self.width, bool), np.zeros(self.width, np.uint16)
        wanted[columns], new_number[columns] = True, np.arange(len(columns))
        kept = wanted[self.columns]
        starts = self.starts - np.searchsorted(np.flatnonzero(~kept), self.starts)
        return join([SparseRows(starts, new_number[self.columns[kept]], self.values[kept], len(columns))])

    def dense(self) -> np.ndarray:
        array = np.zeros(len(self) * self.width, self.values.dtype)
        array[np.repeat(np.arange(len(self)) * self.width, np.diff(self.starts)) + self.columns] = self.values
        return array.reshape(len(self), self.width)

    def sparse(self) -> "SparseRows":
        return self


def compact(array: np.ndarray, dtype: np.dtype) -> Rows:
    """The smallest storage for a two-dimensional array, whose fractions need only the precision of `dtype`."""
    limits.check(array.shape[1], limits.COLUMNS, "columns")
    step = _rows_in_a_block(array.shape[1])

    def compact_block(first: int) -> Rows:
        block = DenseRows(array[first : first + step])
        if np.count_nonzero(block.values != 0) >= SPARSE_BELOW * block.values.size:
            return DenseRows(narrowed(block.values, dtype))
        sparse = block.sparse()
        return SparseRows(sparse.starts, sparse.columns, narrowed(sparse.values, dtype), sparse.width)

    firsts = range(0, len(array), step)
    if len(firsts) < BLOCKS_WORTH_THREADS:
        return join(map(compact_block, firsts))
    with ThreadPoolExecutor(limits.cores()) as pool:
        return join(pool.map(compact_block, firsts))


def narrowed(values: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """The values as bytes if that is exact, else as `dtype`, or as float64 if they are too large for that."""
    with np.errstate(invalid="ignore"):
        as_bytes = values.astype(np.uint8, order="C", copy=False)
    if as_bytes is values or np.array_equal(as_bytes, values):
        return as_bytes
    large = (np.abs(values) >= EXACT_IN_FLOAT32).any()
    return values.astype(np.float64 if large else dtype, order="C", copy=False)


def join(blocks: Iterable[Rows]) -> Rows:
    """Blocks of rows, one under another. The whole is sparse or dense, whichever suits it."""
    parts, count, stored = [], 0, 0
    for part in blocks:
        parts.append(part)
        count, stored = count + len(part), stored + part.values.nbytes
        limits.check(count, limits.ROWS, "rows")
        limits.check(stored, limits.STORED_BYTES, "bytes of numbers")
    if not count:
        raise Error("there are no rows of data")
    if sum(part.non_zero for part in parts) < SPARSE_BELOW * count * parts[0].width:
        return join_sparse([part.sparse() for part in parts])
    if len(parts) == 1:
        return DenseRows(parts[0].dense())
    whole = np.empty((count, parts[0].width), np.result_type(*{part.values.dtype for part in parts}))
    while parts:  # each part is let go once it is copied, so that the table is never held twice
        part = parts.pop()
        whole[count - len(part) : count] = part.dense()
        count -= len(part)
    return DenseRows(whole)


def join_sparse(parts: list[SparseRows]) -> SparseRows:
    if len(parts) == 1:
        return parts[0]
    lengths = np.concatenate([[0], *(np.diff(part.starts) for part in parts)])
    columns = np.concatenate([part.columns for part in parts])
    return SparseRows(np.cumsum(lengths), columns, np.concatenate([part.values for part in parts]), parts[0].width)


def _rows_in_a_block(width: int) -> int:
    return max(1, BLOCK_VALUES // width)
