"""The two functions that every program has: the loop that makes a thread's calls, and the barrier."""

from collections.abc import Iterator
from contextlib import contextmanager

from nn.compiler import target
from nn.compiler.kernels import llvm
from nn.compiler.kernels.llvm import Pointer, Value, Variable

SPINS = 200  # a few microseconds of waiting, before the core is offered to other programs
FLUSHING_MODE = 0x9FC0  # x86's usual mode, but with numbers below 1e-38 taken as 0


def write_run(name: str) -> None:
    """For each step, make the calls in a table: the table's length, then each call's code, length and arguments."""
    with llvm.function(name, "ptr", "i64", "i64") as (words, first, last), _tiny_numbers_flushed():
        table = Pointer(words.name, "i64")
        for step in llvm.count_up(first, last):
            place = Variable(llvm.constant(1))
            with llvm.repeat_while(lambda place=place: place.value.compare("<", table.load())):  # type: ignore[misc]
                call = table.at(place.value)
                llvm.emit(f"call void {call.follow('i8').name}({call.at(2).raw}, {step})")
                place.value += call.at(1).load()


def write_barrier(name: str) -> None:
    """Count this thread in, then wait until every thread's counter has come as far, or the run is abandoned."""
    with llvm.function(name, "ptr", "i64") as (words, _):
        arguments = Pointer(words.name, "i64")
        mine, counters, abandoned, give_way = (arguments.at(n).follow("i64") for n in range(4))
        end, spacing = arguments.at(4).load(), arguments.at(5).load()
        reached, spins, other = _observe(mine) + 1, Variable(llvm.constant(0)), Variable(llvm.constant(0))
        llvm.emit(f"store atomic {reached}, {mine.raw} release, align 8")  # with all that this thread wrote before
        with llvm.repeat_while(lambda: other.value.compare("<", end)):
            theirs = counters.at(other.value)
            with llvm.repeat_while(lambda: (_observe(theirs) + _observe(abandoned)).compare("<", reached)):
                _pause()
                spins.value += 1
                with llvm.only_if(llvm.constant(SPINS).compare("<", spins.value)):
                    llvm.emit(f"call void {give_way.name}()")
            other.value += spacing


def _observe(counter: Pointer) -> Value:
    return llvm.result_of(f"load atomic i64, {counter.raw} acquire, align 8", "i64")


def _pause() -> None:
    """Tell the processor that this loop is only waiting."""
    if target.IS_X86:
        llvm.call("llvm.x86.sse2.pause", None)
    elif target.TRIPLE.startswith(("aarch64", "arm64")):
        llvm.call("llvm.aarch64.hint", None, llvm.constant(1, "i32"))


@contextmanager
def _tiny_numbers_flushed() -> Iterator[None]:
    """x86 is very slow on subnormal numbers, which saturated sigmoids and Adam's averages give."""
    if not target.IS_X86:
        yield
        return
    old, new = llvm.on_the_stack("i32"), llvm.on_the_stack("i32")
    llvm.call("llvm.x86.sse.stmxcsr", None, old.raw)
    new.store(llvm.constant(FLUSHING_MODE, "i32"))
    llvm.call("llvm.x86.sse.ldmxcsr", None, new.raw)
    yield
    llvm.call("llvm.x86.sse.ldmxcsr", None, old.raw)
