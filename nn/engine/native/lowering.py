"""The machine instructions for the primitives that simd.py declares, as LLVM code for any processor."""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import register_jitable

from nn.engine import simd
from nn.engine.native import cpu
from nn.engine.native.kinds import (
    I32,
    I64,
    ArrayType,
    RecordType,
    VectorType,
    convert,
    element_address,
    implement,
    nothing,
)
from nn.engine.native.records import Layout

OPTIONS = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
FUSE = ("contract",)  # a multiply and an add may be one instruction; nothing is reordered
BYTES = ir.IntType(8).as_pointer()


def to_llvm(function: Callable[..., None], layouts: tuple[Layout, ...]) -> tuple[str, str]:
    """The function as optimised LLVM code, and its name there."""
    while simd.KERNELS:
        register_jitable(**OPTIONS)(simd.KERNELS.pop())
    signature = tuple(RecordType(layout) for layout in layouts)
    compiled = njit(signature, **OPTIONS)(function)
    return compiled.inspect_llvm(signature), compiled.overloads[signature].fndesc.mangled_name


def _call(builder: Any, name: str, result: Any, *arguments: Any, **flags: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments, **flags)


def _suffix(kind: VectorType) -> str:
    return f"v{kind.lanes}f{kind.dtype.bitwidth}"


def _vector_among(*kinds: Any) -> VectorType:
    return next(kind for kind in kinds if isinstance(kind, VectorType))


def _define_operator(function: Any, emit: Callable[..., Any], result: Callable[..., Any]) -> None:
    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        wanted = _vector_among(*signature.args)
        pairs = zip(arguments, signature.args, strict=True)
        return emit(builder, *(convert(context, builder, value, kind, wanted) for value, kind in pairs))

    for patterns in (VectorType, VectorType), (VectorType, types.Number), (types.Number, VectorType):
        implement(function, result, *patterns)(lower)


for name, instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    for function in getattr(operator, name), getattr(operator, f"i{name}"):
        _define_operator(function, lambda b, x, y, i=instruction: getattr(b, i)(x, y, flags=FUSE), _vector_among)

for function, symbol in {operator.lt: "<", operator.gt: ">", operator.eq: "=="}.items():
    _define_operator(
        function,
        lambda b, x, y, s=symbol: b.fcmp_ordered(s, x, y),
        lambda *kinds: VectorType(types.boolean, _vector_among(*kinds).lanes),
    )


@implement(simd.splat, lambda like, _: like.stored, ArrayType, types.Number)
def _splat(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return convert(context, builder, arguments[1], signature.args[1], signature.return_type)


@implement(simd.where, lambda _, *choices: _vector_among(*choices), VectorType, types.Type, types.Type)
def _where(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    yes, no = (convert(context, builder, arguments[i], signature.args[i], signature.return_type) for i in (1, 2))
    return builder.select(arguments[0], yes, no)


@implement(simd.maximum, _vector_among, VectorType, VectorType)
def _maximum(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return _call(builder, f"llvm.maxnum.{_suffix(signature.args[0])}", arguments[0].type, *arguments)


@implement(simd.sqrt, _vector_among, VectorType)
def _sqrt(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return _call(builder, f"llvm.sqrt.{_suffix(signature.args[0])}", arguments[0].type, *arguments)


@implement(simd.total, lambda x: x.dtype, VectorType)
def _total(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    lane, name = arguments[0].type.element, f"llvm.vector.reduce.fadd.{_suffix(signature.args[0])}"
    return _call(builder, name, lane, lane(0), *arguments, fastmath=("reassoc", "nsz"))


@implement(simd.exp, _vector_among, VectorType)
def _exp(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """e^x = 2^whole * 2^part. A Taylor series gives the second, and the first is written into an exponent's bits."""
    kind, floats = signature.args[0], arguments[0].type
    mantissa, bias, degree = (23, 127, 7) if kind.dtype == types.float32 else (52, 1023, 12)
    integers = ir.VectorType(ir.IntType(kind.dtype.bitwidth), kind.lanes)

    def constant(value: float) -> Any:
        return floats([float(value)] * kind.lanes)

    t = builder.fmul(arguments[0], constant(1 / math.log(2)))
    for symbol, limit in (">", constant(bias - 2)), ("<", constant(2 - bias)):
        t = builder.select(builder.fcmp_ordered(symbol, t, limit), limit, t)
    rounder = constant(1.5 * 2**mantissa + bias)  # adding it leaves whole + bias in the lowest bits
    rounded = builder.fadd(t, rounder)
    part = builder.fsub(t, builder.fsub(rounded, rounder))
    series, *terms = (constant(math.log(2) ** n / math.factorial(n)) for n in range(degree, -1, -1))
    for term in terms:
        series = builder.fadd(builder.fmul(series, part, flags=FUSE), term, flags=FUSE)
    power = builder.shl(builder.bitcast(rounded, integers), integers([mantissa] * kind.lanes))
    return builder.fmul(series, builder.bitcast(power, floats))


@implement(simd.after, lambda array, _: array, ArrayType, types.Integer)
def _after(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array, offset = arguments
    data, size = builder.gep(builder.extract_value(array, 0), [offset]), builder.extract_value(array, 1)
    return builder.insert_value(builder.insert_value(array, data, 0), builder.sub(size, offset), 1)


@implement(simd.prefetch, nothing, ArrayType, types.Integer)
def _prefetch(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    address = builder.bitcast(builder.gep(builder.extract_value(arguments[0], 0), [arguments[1]]), BYTES)
    _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, I32(0), I32(2), I32(1))


@implement(simd.transpose_square, nothing, ArrayType, types.Integer, ArrayType, types.Integer)
def _transpose_square(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    """Swap the two off-diagonal quarters, then the quarters of each quarter, and so on."""
    dtype = signature.args[0].dtype
    lanes = cpu.REGISTER_BYTES * 8 // dtype.bitwidth

    def addresses(array: Any, step: Any) -> list[Any]:
        kind = ArrayType(dtype, lanes)
        return [element_address(context, builder, kind, array, builder.mul(step, I64(i))) for i in range(lanes)]

    rows = [builder.load(address, align=1) for address in addresses(*arguments[2:])]
    for half in (lanes >> level for level in range(1, lanes.bit_length())):
        upper = ir.VectorType(I32, lanes)([j + lanes - half if j & half else j for j in range(lanes)])
        lower = ir.VectorType(I32, lanes)([j + lanes if j & half else j + half for j in range(lanes)])
        rows = [
            builder.shuffle_vector(rows[i & ~half], rows[i | half], lower if i & half else upper) for i in range(lanes)
        ]
    for row, address in zip(rows, addresses(*arguments[:2]), strict=True):
        builder.store(row, address, align=1)


@implement(simd.publish, nothing, ArrayType, types.Integer, types.Integer)
def _publish(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    address = element_address(context, builder, signature.args[0], *arguments[:2])
    builder.store_atomic(arguments[2], address, "release", 8)


@implement(simd.observe, lambda *_: types.int64, ArrayType, types.Integer)
def _observe(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.load_atomic(element_address(context, builder, signature.args[0], *arguments), "acquire", 8)


@implement(simd.call, nothing, types.Integer, types.Integer, RecordType)
def _call_method(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    address, record, batch = arguments
    kinds = [signature.args[2]] * 2  # every record is a pointer
    method = builder.inttoptr(address, context.call_conv.get_function_type(types.none, kinds).as_pointer())
    values = [builder.inttoptr(record, batch.type), batch]
    slots = [cgutils.alloca_once(builder, slot.pointee) for slot in method.type.pointee.args[:2]]
    with builder.if_then(builder.icmp_signed(">", builder.call(method, [*slots, *values]), I32(0)), likely=False):
        context.call_conv.return_user_exc(builder, IndexError, ())


@implement(simd.call_system, nothing, types.Integer)
def _call_system(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    builder.call(builder.inttoptr(arguments[0], ir.FunctionType(I32, []).as_pointer()), [])


def _control_register(builder: Any, action: str, mode: Any) -> Any:
    slot = cgutils.alloca_once_value(builder, mode)
    if cpu.IS_X86:
        _call(builder, f"llvm.x86.sse.{action}mxcsr", ir.VoidType(), builder.bitcast(slot, BYTES))
    return builder.load(slot)


@implement(simd.flush_subnormals, lambda: types.int32)
def _flush_subnormals(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    mode = _control_register(builder, "st", I32(0))
    _control_register(builder, "ld", builder.or_(mode, I32(0x8040)))  # flush-to-zero and denormals-are-zero
    return mode


@implement(simd.restore_mode, nothing, types.Integer)
def _restore_mode(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    _control_register(builder, "ld", arguments[0])
