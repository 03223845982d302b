"""Python that writes a program in LLVM's language.

A `Value` is a number or a vector that will exist only when that program runs. Arithmetic on it emits an instruction,
and `for i in loop(0, n)` emits a loop, whose body is written once. Only one thread may write at a time.
"""

import itertools
import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

TYPES = {"float32": "float", "float64": "double", "uint8": "i8", "uint16": "i16", "int32": "i32", "int64": "i64"}
BITS = {"float": 32, "double": 64, "i1": 1, "i8": 8, "i16": 16, "i32": 32, "i64": 64}
COMPARISONS = {"<": "lt", "<=": "le", "==": "eq", "!=": "ne"}

_lines: list[str] = []
_declarations: set[str] = set()
_stack_room: list[str] = []  # of the function that is being written
_numbers = itertools.count()


def finished_text() -> str:
    """All that was written since the last call."""
    text = "\n".join([*sorted(_declarations), *_lines])
    _lines.clear()
    _declarations.clear()
    return text


def emit(line: str) -> None:
    _lines.append(line)


def result_of(instruction: str, element: str, lanes: int = 1) -> "Value":
    name = f"%v{next(_numbers)}"
    emit(f"{name} = {instruction}")
    return Value(name, element, lanes)


def type_of(element: str, lanes: int) -> str:
    return element if lanes == 1 else f"<{lanes} x {element}>"


class Value:
    def __init__(self, name: str, element: str, lanes: int = 1) -> None:
        self.name, self.element, self.lanes, self.type = name, element, lanes, type_of(element, lanes)
        self.is_float = element in ("float", "double")
        self.factors: tuple[Value, Value] | None = None  # if it is a product, which an addition may swallow

    def __str__(self) -> str:
        return f"{self.type} {self.name}"

    def like(self, other: Any) -> "Value":
        """A Python number, or a single number, as a value of this type."""
        return other.spread(self.lanes) if isinstance(other, Value) else constant(other, self.element, self.lanes)

    def _apply(self, instruction: str, other: Any) -> "Value":
        return result_of(f"{instruction} {self}, {self.like(other).name}", self.element, self.lanes)

    def __add__(self, other: Any) -> "Value":
        """A product and its addition are rounded once. LLVM could decide that, but would go by the loops' shapes."""
        other = self.like(other)
        if other.factors:
            return intrinsic("fmuladd", *other.factors, self)
        return other + self if self.factors else self._apply("fadd" if self.is_float else "add", other)

    def __sub__(self, other: Any) -> "Value":
        other = self.like(other)
        if other.factors:
            return intrinsic("fmuladd", -other.factors[0], other.factors[1], self)
        return self + -other if self.factors else self._apply("fsub" if self.is_float else "sub", other)

    def __mul__(self, other: Any) -> "Value":
        other = self.like(other)
        product = self._apply("fmul" if self.is_float else "mul", other)
        product.factors = (self, other) if self.is_float else None
        return product

    __radd__, __rmul__ = __add__, __mul__

    def __rsub__(self, other: Any) -> "Value":
        return self.like(other) - self

    def __truediv__(self, other: Any) -> "Value":
        return self._apply("fdiv", other)

    def __rtruediv__(self, other: Any) -> "Value":
        return self.like(other) / self

    def __neg__(self) -> "Value":
        return result_of(f"fneg {self}", self.element, self.lanes)

    def __and__(self, other: Any) -> "Value":
        return self._apply("and", other)

    def __or__(self, other: Any) -> "Value":
        return self._apply("or", other)

    def __xor__(self, other: Any) -> "Value":
        return self._apply("xor", other)

    def __lshift__(self, other: Any) -> "Value":
        return self._apply("shl", other)

    def __rshift__(self, other: Any) -> "Value":
        return self._apply("lshr", other)

    def rounded(self) -> "Value":
        """The same value, but a product is now rounded before anything is added to it."""
        return Value(self.name, self.element, self.lanes)

    def compare(self, sign: str, other: Any) -> "Value":
        """A mask. As in NumPy, only != is true of a NaN."""
        if self.is_float:
            test = f"fcmp {'u' if sign == '!=' else 'o'}{COMPARISONS[sign]}"
        else:
            test = f"icmp {'s' if '<' in sign else ''}{COMPARISONS[sign]}"
        return result_of(f"{test} {self}, {self.like(other).name}", "i1", self.lanes)

    def converted(self, element: str) -> "Value":
        """The same number in another type. Small integers have no sign."""
        if element == self.element:
            return self
        to_float, is_wider = element in ("float", "double"), BITS[element] > BITS[self.element]
        if self.is_float:
            how = ("fpext" if is_wider else "fptrunc") if to_float else "fptosi"
        elif to_float:
            how = "sitofp" if BITS[self.element] >= 32 else "uitofp"
        else:
            how = "zext" if is_wider else "trunc"
        return result_of(f"{how} {self} to {type_of(element, self.lanes)}", element, self.lanes)

    def bits_as(self, element: str) -> "Value":
        return result_of(f"bitcast {self} to {type_of(element, self.lanes)}", element, self.lanes)

    def as_bits(self) -> "Value":
        """A mask as a whole number, with a bit for each lane."""
        return result_of(f"zext {result_of(f'bitcast {self} to i{self.lanes}', f'i{self.lanes}')} to i64", "i64")

    def lowest_bit(self) -> "Value":
        """The place of the lowest bit that is set. There must be one."""
        return intrinsic("cttz", self, constant(1, "i1"))

    def shuffle(self, other: "Value", picks: Sequence[int]) -> "Value":
        """The lanes with these numbers, counting on from this vector's into the other's."""
        return result_of(f"shufflevector {self}, {other}, {vector_of(picks, 'i32')}", self.element, len(picks))

    def spread(self, lanes: int) -> "Value":
        """A single number in every lane."""
        if self.lanes == lanes:
            return self
        kind = type_of(self.element, lanes)
        first = result_of(f"insertelement {kind} poison, {self}, i32 0", self.element, lanes)
        return result_of(f"shufflevector {first}, {kind} poison, <{lanes} x i32> zeroinitializer", self.element, lanes)

    def first(self) -> "Value":
        return result_of(f"extractelement {self}, i32 0", self.element)


def _literal(number: float, element: str) -> str:
    if element not in ("float", "double"):
        return str(int(number) % 2 ** BITS[element])
    with np.errstate(over="ignore"):
        exact = float(np.float32(number)) if element == "float" else float(number)
    return f"0x{struct.pack('>d', exact).hex()}"


def constant(number: float, element: str = "i64", lanes: int = 1) -> Value:
    literal = _literal(number, element)
    return Value(literal if lanes == 1 else f"splat ({element} {literal})", element, lanes)


def vector_of(numbers: Sequence[float], element: str) -> Value:
    return Value(f"<{', '.join(f'{element} {_literal(n, element)}' for n in numbers)}>", element, len(numbers))


def first_lanes(count: int, lanes: int) -> Value:
    return vector_of([lane < count for lane in range(lanes)], "i1")


def select(mask: Value, yes: Any, no: Any) -> Value:
    model = yes if isinstance(yes, Value) else no
    return result_of(f"select {mask}, {model.like(yes)}, {model.like(no)}", model.element, model.lanes)


def call(name: str, returns: Value | None, *arguments: Any) -> Any:
    """Call one of LLVM's own functions. `returns` is any value of the type that it gives."""
    kind, types = returns.type if returns else "void", ", ".join(each.type for each in arguments)
    _declarations.add(f"declare {kind} @{name}({types})")
    instruction = f"call {kind} @{name}({', '.join(map(str, arguments))})"
    return result_of(instruction, returns.element, returns.lanes) if returns else emit(instruction)


def _suffix(value: Value) -> str:
    element = f"f{BITS[value.element]}" if value.is_float else value.element
    return element if value.lanes == 1 else f"v{value.lanes}{element}"


def intrinsic(name: str, *arguments: Value) -> Value:
    result: Value = call(f"llvm.{name}.{_suffix(arguments[0])}", arguments[0], *arguments)
    return result


class Pointer(NamedTuple):
    name: str
    element: str

    @property
    def raw(self) -> Value:
        return Value(self.name, "ptr")

    def at(self, offset: "int | Value") -> "Pointer":
        if offset == 0:
            return self
        distance = offset if isinstance(offset, Value) else f"i64 {offset}"
        return Pointer(result_of(f"getelementptr {self.element}, {self.raw}, {distance}", "ptr").name, self.element)

    def load(self, lanes: int = 1) -> Value:
        return result_of(f"load {type_of(self.element, lanes)}, {self.raw}, align 1", self.element, lanes)

    def store(self, value: Value) -> None:
        emit(f"store {value}, {self.raw}, align 1")

    def load_first(self, count: int, lanes: int) -> Value:
        """The other lanes are 0, and their memory need not exist."""
        zeros = constant(0, self.element, lanes)
        name = f"llvm.masked.load.{_suffix(zeros)}.p0"
        result: Value = call(name, zeros, self.raw, constant(1, "i32"), first_lanes(count, lanes), zeros)
        return result

    def store_first(self, count: int, vector: Value) -> None:
        """The memory under the other lanes is left alone: another thread may be writing it."""
        name = f"llvm.masked.store.{_suffix(vector)}.p0"
        call(name, None, vector, self.raw, constant(1, "i32"), first_lanes(count, vector.lanes))

    def gather(self, offsets: Value, count: int) -> Value:
        """For each of the first lanes, the number that lies so far on."""
        zeros, lanes = constant(0, self.element, offsets.lanes), offsets.lanes
        each = result_of(f"getelementptr {self.element}, {self.raw}, {offsets}", "ptr", lanes)
        name = f"llvm.masked.gather.{_suffix(zeros)}.v{lanes}p0"
        result: Value = call(name, zeros, each, constant(1, "i32"), first_lanes(count, lanes), zeros)
        return result

    def follow(self, element: str) -> "Pointer":
        """The pointer that is stored here."""
        return Pointer(result_of(f"load ptr, {self.raw}", "ptr").name, element)

    def in_a_register(self) -> "Pointer":
        """Worked out once. LLVM would rather add up its parts in each load, which takes Intel's cores a turn more."""
        return Pointer(result_of(f'call ptr asm "", "=r,0"({self.raw})', "ptr").name, self.element)

    def prefetch(self) -> None:
        """Ask for its cache line now, to be read soon."""
        for_reading, in_the_second_cache, as_data = (constant(each, "i32") for each in (0, 2, 1))
        call("llvm.prefetch.p0", None, self.raw, for_reading, in_the_second_cache, as_data)


def on_the_stack(element: str, lanes: int = 1, count: int = 1) -> Pointer:
    name = f"%v{next(_numbers)}"
    _stack_room.append(f"{name} = alloca {type_of(element, lanes)}, i32 {count}")
    return Pointer(name, element)


class Variable:
    """A value that changes as a loop goes round. LLVM keeps it in a register."""

    def __init__(self, value: Value) -> None:
        self._place, self._lanes = on_the_stack(value.element, value.lanes), value.lanes
        self._place.store(value)

    @property
    def value(self) -> Value:
        return self._place.load(self._lanes)

    @value.setter
    def value(self, value: Value) -> None:
        self._place.store(value)


def _labels(count: int) -> list[str]:
    return [f"b{next(_numbers)}" for _ in range(count)]


def loop(start: int, stop: int, step: int = 1) -> Iterator["int | Value"]:
    """Like range. With one round or none, there is no loop, and the counter is a Python number."""
    if stop - start <= step:
        yield from range(start, stop, step)
        return
    counter, (body, after) = Variable(constant(start)), _labels(2)
    emit(f"br label %{body}\n{body}:")
    yield (i := counter.value)
    counter.value = following = i + step
    emit(f"br {following.compare('<', stop)}, label %{body}, label %{after}\n{after}:")


@contextmanager
def repeat_while(condition: Callable[[], Value]) -> Iterator[None]:
    test, body, after = _labels(3)
    emit(f"br label %{test}\n{test}:")
    emit(f"br {condition()}, label %{body}, label %{after}\n{body}:")
    yield
    emit(f"br label %{test}\n{after}:")


def count_up(start: Value, stop: "int | Value", step: int = 1) -> Iterator[Value]:
    """A loop whose bounds are known only when it runs."""
    counter = Variable(start)
    with repeat_while(lambda: counter.value.compare("<", stop)):
        yield (i := counter.value)
        counter.value = i + step


@contextmanager
def only_if(condition: Value) -> Iterator[None]:
    body, after = _labels(2)
    emit(f"br {condition}, label %{body}, label %{after}\n{body}:")
    yield
    emit(f"br label %{after}\n{after}:")


@contextmanager
def function(name: str, *types: str) -> Iterator[list[Value]]:
    arguments = [Value(f"%argument{n}", each) for n, each in enumerate(types)]
    emit(f"define void @{name}({', '.join(map(str, arguments))}) nounwind {{")
    start = len(_lines)
    _stack_room.clear()
    yield arguments
    _lines[start:start] = _stack_room
    emit("ret void\n}")
