"""The processor that code is compiled for: this one, unless NN_CPU and NN_CPU_FEATURES name another.

A vector is as many numbers as one instruction works on, and each of them sits in a lane.
"""

import os

import numpy as np
from llvmlite import binding

TRIPLE = binding.get_process_triple()
NAME = os.environ.get("NN_CPU") or binding.get_host_cpu_name()
FEATURES = (
    os.environ.get("NN_CPU_FEATURES", "") if os.environ.get("NN_CPU") else binding.get_host_cpu_features().flatten()
)
IS_X86 = TRIPLE.startswith("x86")

_enabled = FEATURES.split(",")
VECTOR_BYTES = 64 if "+avx512f" in _enabled else 32 if "+avx" in _enabled else 16
REGISTERS = 16 if IS_X86 and VECTOR_BYTES < 64 else 32
LINE_BYTES = 64  # memory moves between the caches, and between cores, a line at a time
ROWS_AHEAD = 4  # shuffled samples lie all over memory, so each is asked for this many turns early


def lanes(dtype: np.dtype) -> int:
    return VECTOR_BYTES // dtype.itemsize


def pieces_of(size: int, piece: int) -> int:
    """How many pieces hold this much, if the last may be short."""
    return -(-size // piece)


def round_up(size: int, multiple: int) -> int:
    return pieces_of(size, multiple) * multiple
