"""From blueprints to the addresses of their machine code, which is kept for the process and in the user's cache."""

import threading
from collections.abc import Sequence
from functools import cache as remember
from pathlib import Path

import llvmlite
from llvmlite import binding

from nn.compiler import target
from nn.compiler.blueprint import Blueprint
from nn.files import cache

Function = Blueprint | str  # a kernel, or "run" or "barrier"

_lock = threading.Lock()
_addresses: dict[Function, int] = {}


@remember
def compiler_key() -> str:
    """A hash of all that machine code depends on, besides its blueprint."""
    source = cache.source_key(Path(__file__).parent)
    return cache.key(source, llvmlite.__version__, target.TRIPLE, target.NAME, target.FEATURES)


def addresses_of(functions: Sequence[Function]) -> list[int]:
    with _lock:
        if missing := [each for each in functions if each not in _addresses]:
            key = cache.key(compiler_key(), missing)
            names = [f"kernel_{key}_{n}" for n in range(len(missing))]
            if (code := cache.get(key)) is None:
                code = memoryview(_compiled(dict(zip(names, missing, strict=True))))
                cache.put(key, [code])
            _engine().add_object_file(binding.ObjectFileRef.from_data(bytes(code)))
            _engine().finalize_object()
            _addresses.update(zip(missing, map(_engine().get_function_address, names), strict=True))
        return [_addresses[each] for each in functions]


def _compiled(functions: dict[str, Function]) -> bytes:
    """The kernels come unrolled and in vectors, so LLVM has only to put their variables in registers."""
    from nn.compiler import kernels
    from nn.compiler.kernels import llvm, threads

    llvm.finished_text()  # whatever an interrupted attempt left
    for name, function in functions.items():
        if isinstance(function, str):
            {"run": threads.write_run, "barrier": threads.write_barrier}[function](name)
        else:
            kernels.write(name, function)
    machine, module = _machine(), _module(llvm.finished_text())
    passes = binding.create_new_module_pass_manager()
    passes.add_sroa_pass()
    passes.run(module, binding.create_pass_builder(machine, binding.create_pipeline_tuning_options()))
    code: bytes = machine.emit_object(module)
    return code


def _machine() -> binding.TargetMachine:
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    relocation = "static" if target.IS_X86 else "default"
    maker = binding.Target.from_triple(target.TRIPLE)
    return maker.create_target_machine(target.NAME, target.FEATURES, opt=2, reloc=relocation, jit=True)


def _module(text: str) -> binding.ModuleRef:
    module = binding.parse_assembly(text)
    module.triple = target.TRIPLE
    return module


@remember
def _engine() -> binding.ExecutionEngine:
    return binding.create_mcjit_compiler(_module(""), _machine())
