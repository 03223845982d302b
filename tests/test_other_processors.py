import platform

import pytest
from conftest import ROOT, python

from nn.engine.native import cpu

ENGINE_TESTS = [
    "tests/test_engine.py",
    "tests/test_options.py",
    "tests/test_convolutions.py",
    "-k",
    "not commands and not describe",
]
TARGETS = {
    "avx2": {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma"},
    "generic, with bounds checks": {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "", "NUMBA_BOUNDSCHECK": "1"},
}


@pytest.mark.parametrize("target", TARGETS)
def test_the_engine_is_right_when_compiled_for(target):
    if target == "avx2" and "+avx2" not in cpu.FEATURES:
        pytest.skip(f"this {platform.machine()} processor cannot run AVX2")
    done = python("-m", "pytest", "-x", "-q", *ENGINE_TESTS, cwd=ROOT, **TARGETS[target])
    assert done.returncode == 0, done.stdout[-3000:]


def test_bounds_checks_catch_a_column_outside_the_weights():
    code = """
import numpy as np, nn
from nn.data.rows import SparseRows
model = nn.train(np.eye(9), np.arange(9) % 2, nn.Settings(epochs=0, precision="float64"))
rows = SparseRows(np.array([0, 1]), np.array([9], np.uint16), np.ones(1), 9)
model.labels(model.preparation.scaling.apply(rows, rows.values.dtype))
"""
    assert "reached outside an array" in python("-c", code, **TARGETS["generic, with bounds checks"]).stderr
