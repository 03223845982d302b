"""The processor that code is compiled for: this one, unless Numba's environment variables name another."""

import os

from llvmlite import binding

NAME = os.environ.get("NUMBA_CPU_NAME") or binding.get_host_cpu_name()
FEATURES = os.environ.get("NUMBA_CPU_FEATURES", "" if NAME == "generic" else binding.get_host_cpu_features().flatten())
IS_X86 = binding.get_process_triple().startswith("x86")

_enabled = FEATURES.split(",")
REGISTER_BYTES = 64 if "+avx512f" in _enabled else 32 if "+avx" in _enabled else 16
REGISTERS = 16 if IS_X86 and REGISTER_BYTES < 64 else 32
