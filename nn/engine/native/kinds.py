"""Numba's types for vectors, flat arrays and records, with their attributes and indexing."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import config, from_dtype, types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    type_callable,
)

from nn.engine.native.records import Layout

I32, I64 = ir.IntType(32), ir.IntType(64)


class VectorType(types.Type):
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"{dtype}x{lanes}")


class ArrayType(types.Type):
    """An address and a length. With no lanes, an element is a plain number, and every integer an int64."""

    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        self.stored = VectorType(dtype, lanes) if lanes else dtype
        self.element = types.int64 if isinstance(dtype, types.Integer) else self.stored
        super().__init__(f"{dtype}x{lanes}[]")


class RecordType(types.Type):
    def __init__(self, layout: Layout) -> None:
        self.fields: dict[str, tuple[int, Any]] = {}
        word = 0
        for name, (kind, *details) in layout:
            if kind == "array":
                field = ArrayType(from_dtype(np.dtype(details[0])), details[1])
            else:
                field = RecordType(*details) if kind == "record" else getattr(types, f"{kind}64")
            self.fields[name] = word, field
            word += 2 if kind == "array" else 1
        super().__init__(f"record{hash(layout):x}")


@register_model(VectorType)
class VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: VectorType) -> None:
        lane = ir.IntType(1) if kind.dtype == types.boolean else manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(lane, kind.lanes))


@register_model(ArrayType)
class ArrayModel(models.StructModel):
    def __init__(self, manager: Any, kind: ArrayType) -> None:
        super().__init__(manager, kind, [("data", types.CPointer(kind.dtype)), ("size", types.int64)])


@register_model(RecordType)
class RecordModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: RecordType) -> None:
        super().__init__(manager, kind, I64.as_pointer())


def implement(function: Any, result: Callable[..., Any], *patterns: Any) -> Callable[[Any], Any]:
    """Give a function its machine instructions, for arguments of these types. `result` gives the result's type."""

    def fits(kinds: tuple[Any, ...]) -> bool:
        return all(isinstance(kind, pattern) for kind, pattern in zip(kinds, patterns, strict=True))

    def typer(*kinds: Any) -> Any:
        return result(*kinds) if len(kinds) == len(patterns) and fits(kinds) else None

    # Numba wants a typing function with a fixed number of named parameters.
    typers = [
        lambda: typer(),
        lambda a: typer(a),
        lambda a, b: typer(a, b),
        lambda a, b, c: typer(a, b, c),
        lambda a, b, c, d: typer(a, b, c, d),
    ]
    type_callable(function)(lambda _: typers[len(patterns)])
    lower: Callable[[Any], Any] = lower_builtin(function, *patterns)
    return lower


def nothing(*_: Any) -> Any:
    return types.none


def convert(context: Any, builder: Any, value: Any, kind: Any, wanted: Any) -> Any:
    """Cast a value. A number that meets a vector fills all its lanes."""
    if isinstance(wanted, VectorType) and not isinstance(kind, VectorType):
        number = context.cast(builder, value, kind, wanted.dtype)
        first = builder.insert_element(context.get_value_type(wanted)(None), number, I32(0))
        return builder.shuffle_vector(first, first, ir.VectorType(I32, wanted.lanes)(None))
    return context.cast(builder, value, kind, wanted)


def element_address(context: Any, builder: Any, kind: ArrayType, array: Any, offset: Any) -> Any:
    if config.BOUNDSCHECK:
        end = builder.add(offset, I64(max(kind.lanes, 1)))
        too_far = builder.icmp_signed(">", end, builder.extract_value(array, 1))
        with builder.if_then(builder.or_(builder.icmp_signed("<", offset, I64(0)), too_far), likely=False):
            context.call_conv.return_user_exc(builder, IndexError, ())
    address = builder.gep(builder.extract_value(array, 0), [offset], inbounds=True)
    return builder.bitcast(address, context.get_value_type(kind.stored).as_pointer())


@implement(operator.getitem, lambda array, _: array.element, ArrayType, types.Integer)
def _get_item(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind = signature.args[0]
    value = builder.load(element_address(context, builder, kind, *arguments), align=1)
    return context.cast(builder, value, kind.stored, kind.element)


@implement(operator.setitem, nothing, ArrayType, types.Integer, types.Type)
def _set_item(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    kind = signature.args[0]
    value = convert(context, builder, arguments[2], signature.args[2], kind.stored)
    builder.store(value, element_address(context, builder, kind, *arguments[:2]), align=1)


@implement(len, lambda _: types.int64, ArrayType)
def _length(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.extract_value(arguments[0], 1)


@infer_getattr
class ArrayAttributes(AttributeTemplate):
    key = ArrayType

    def generic_resolve(self, array: ArrayType, name: str) -> Any:
        return {"lanes": types.int64, "scalars": ArrayType(array.dtype, 0)}.get(name)


@lower_getattr_generic(ArrayType)
def _array_attribute(context: Any, builder: Any, kind: ArrayType, array: Any, name: str) -> Any:
    return I64(kind.lanes) if name == "lanes" else array


@infer_getattr
class RecordAttributes(AttributeTemplate):
    key = RecordType

    def generic_resolve(self, record: RecordType, name: str) -> Any:
        return record.fields[name][1] if name in record.fields else None


def _field_address(context: Any, builder: Any, kind: RecordType, record: Any, name: str) -> Any:
    word, field = kind.fields[name]
    return builder.bitcast(builder.gep(record, [I64(word)]), context.get_value_type(field).as_pointer())


@lower_getattr_generic(RecordType)
def _get_field(context: Any, builder: Any, kind: RecordType, record: Any, name: str) -> Any:
    value = builder.load(_field_address(context, builder, kind, record, name))
    if not isinstance(kind.fields[name][1], types.Number):  # only numbers are assigned to: the rest can leave loops
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
    return value


@lower_setattr_generic(RecordType)
def _set_field(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    kind = signature.args[0]
    value = context.cast(builder, arguments[1], signature.args[1], kind.fields[name][1])
    builder.store(value, _field_address(context, builder, kind, arguments[0], name))
