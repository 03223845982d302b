import platform

import pytest
from conftest import ROOT, python

from nn.compiler import target

CPUS = {"avx2": {"NN_CPU": "haswell", "NN_CPU_FEATURES": "+avx,+avx2,+fma"}, "generic": {"NN_CPU": "generic"}}


@pytest.mark.parametrize("cpu", CPUS)
def test_random_programs_are_right_when_compiled_for(cpu):
    if cpu == "avx2" and "+avx2" not in target.FEATURES:
        pytest.skip(f"this {platform.machine()} processor cannot run AVX2")
    done = python(ROOT / "tests" / "random_programs.py", 1000, 1004, **CPUS[cpu])
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
