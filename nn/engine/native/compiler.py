"""From a Python function to the address of its machine code.

Each function is compiled alone, for the layout of its arguments, so a new network reuses the layers that
others have compiled. The object code is cached and loaded with llvmlite: Numba takes half a second to start,
and only a run that compiles pays for that.
"""

import logging
import os
import threading
from collections.abc import Callable
from functools import cache as remember
from pathlib import Path
from typing import Any

import llvmlite
from llvmlite import binding

from nn.engine.native import cpu
from nn.engine.native.records import Layout
from nn.files import cache

ENTRY = "entry"
_lock = threading.Lock()
_loaded: dict[object, binding.ExecutionEngine] = {}


@remember
def engine_key() -> str:
    target = binding.get_process_triple(), cpu.NAME, cpu.FEATURES, os.environ.get("NUMBA_BOUNDSCHECK")
    return cache.key(cache.source_key(Path(__file__).parents[1]), llvmlite.__version__, target)


def address_of(function: Callable[..., None], *layouts: Layout) -> int:
    with _lock:
        if (function, layouts) not in _loaded:
            name = cache.key(engine_key(), function.__module__, function.__qualname__, layouts)
            code = cache.get(name) or _compile(function, layouts, name)
            _loaded[function, layouts] = _load(bytes(code))
        return int(_loaded[function, layouts].get_function_address(ENTRY))


def _machine() -> binding.TargetMachine:
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    target = binding.Target.from_triple(binding.get_process_triple())
    relocation = "static" if cpu.IS_X86 else "default"  # as Numba's own JIT has it
    return target.create_target_machine(cpu.NAME, cpu.FEATURES, opt=3, reloc=relocation, jit=True)


@remember
def _lowering() -> Any:
    logging.getLogger("nn").info("Compiling for this processor. It takes a few seconds, and is kept for later runs.")
    from nn.engine.native import lowering

    return lowering


def _compile(function: Callable[..., None], layouts: tuple[Layout, ...], name: str) -> bytes:
    text, symbol = _lowering().to_llvm(function, layouts)
    module = binding.parse_assembly(text)
    module.get_function(symbol).name = ENTRY
    code: bytes = _machine().emit_object(module)
    cache.put(name, [code])
    return code


def _load(code: bytes) -> binding.ExecutionEngine:
    empty = binding.parse_assembly("")
    empty.triple = binding.get_process_triple()
    engine = binding.create_mcjit_compiler(empty, _machine())
    engine.add_object_file(binding.ObjectFileRef.from_data(code))
    engine.finalize_object()
    return engine
