"""The one matrix product, which serves dense layers and convolutions, forward and backward.

A matrix is a flat array and two tables: element (i, j) is data[rows[i] + columns[j]]. Swapping the tables
transposes it, a table of zeros repeats a row, and the patches of an image are a view of the image.
"""

from dataclasses import dataclass

import numpy as np

from nn.engine.batch import Batch, share
from nn.engine.native import cpu
from nn.engine.simd import Vectors, after, kernel, register_lanes, splat, transpose_square, vectors

TILE = 6  # rows of the result whose sums stay in registers
DEPTH = 320  # terms added in one go: that much of one panel of b stays in the first-level cache
BLOCK = 16 * TILE  # rows of a that stay in the second-level cache while the panels pass


@dataclass(frozen=True)
class Matrix:
    data: Vectors  # columns are adjacent in runs of `data.lanes`; such a strip of columns is a panel
    rows: np.ndarray
    columns: np.ndarray


def left_factor(data: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> Matrix:
    """A matrix that is read a number at a time, so its columns may lie anywhere."""
    return Matrix(vectors(data), rows, columns)


def panel_lanes(width: int, dtype: np.dtype, sums: int = TILE) -> int:
    """The widest panel that divides a padded row, such that some sums of that width fit in the registers."""
    choices = (registers * register_lanes(dtype) for registers in (4, 2, 1) if sums * registers < cpu.REGISTERS)
    return next(lanes for lanes in choices if width % lanes == 0)


@kernel
def multiply(
    c: Matrix, a: Matrix, b: Matrix, base: Matrix, scale: float, rows: range, panels: range, terms: range
) -> None:
    """c = base + scale * (a @ b), for some rows and panels of c, summed over some columns of a."""
    for first_term in range(terms.start, terms.stop, DEPTH):
        last_term = min(first_term + DEPTH, terms.stop)
        for block in range(rows.start, rows.stop, BLOCK):
            for panel in range(panels.start, panels.stop):
                j = panel * c.data.lanes
                right, into = after(b.data, b.columns[j]), after(c.data, c.columns[j])
                start = after(base.data, base.columns[j])
                for i in range(block, min(block + BLOCK, rows.stop), TILE):
                    last = rows.stop - 1  # a short tile repeats its last row, and keeps only the real ones
                    a0, a1, a2 = row(a, i, last), row(a, i + 1, last), row(a, i + 2, last)
                    a3, a4, a5 = row(a, i + 3, last), row(a, i + 4, last), row(a, i + 5, last)
                    s0 = s1 = s2 = s3 = s4 = s5 = splat(right, 0)
                    for k in range(first_term, last_term):
                        column, vector = a.columns[k], right[b.rows[k]]
                        s0 += a0[column] * vector
                        s1 += a1[column] * vector
                        s2 += a2[column] * vector
                        s3 += a3[column] * vector
                        s4 += a4[column] * vector
                        s5 += a5[column] * vector
                    for r, summed in enumerate((s0, s1, s2, s3, s4, s5)):
                        if i + r <= last:
                            into[c.rows[i + r]] = start[base.rows[i + r]] + scale * summed
        base = c


@kernel
def row(a: Matrix, i: int, last: int) -> np.ndarray:
    numbers: np.ndarray = after(a.data.scalars, a.rows[min(i, last)])
    return numbers


@kernel
def count_panels(matrix: Matrix) -> int:
    return len(matrix.columns) // matrix.data.lanes


@kernel
def add_rows(target: Vectors, matrix: Matrix, scale: float, rows: range, panels: range) -> None:
    """target += scale * (the sum of some rows of the matrix)."""
    for panel in range(panels.start, panels.stop):
        j, summed = panel * target.lanes, splat(target, 0)
        for i in range(rows.start, rows.stop):
            summed += matrix.data[matrix.rows[i] + matrix.columns[j]]
        target[j] += scale * summed


@kernel
def transpose(target: Matrix, source: Matrix, batch: Batch) -> None:
    """Copy this thread's share of a transpose. Both are stored panel by panel, and viewed a register at a time."""
    side = source.data.lanes
    for square in share(batch, len(source.columns) // side):
        j = square * side
        for i in range(0, len(source.rows), side):
            to, of = target.rows[j] + target.columns[i], source.rows[i] + source.columns[j]
            transpose_square(
                after(target.data.scalars, to), target.rows[1], after(source.data.scalars, of), source.rows[1]
            )
