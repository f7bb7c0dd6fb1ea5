"""Explicit vectors for compiled loops that the compiler does not vectorise well by itself.

A vector is a fixed number of lanes of one type. LLVM maps it onto whatever registers the
processor has, so the arithmetic, and with it the result, is the same everywhere. Vectors
support ``+ - * / >> &`` and the functions below, in compiled code only. A scalar operand is
spread over all lanes. Offsets count elements from the start of a C-contiguous array, unchecked.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending
from numba.core import cgutils, codegen, config, types
from numba.extending import models, overload, register_model

# Untyped, because callers leave out an intrinsic's first parameter, which mypy cannot know.
intrinsic: Any = extending.intrinsic
# The processor's features that Numba compiles for, and keys its cache by.
_CHOSEN = config.CPU_FEATURES  # type: ignore[attr-defined]
FEATURES = codegen.get_host_cpu_features() if _CHOSEN is None else _CHOSEN
REGISTER_BYTES = 64 if "+avx512bw" in FEATURES else 32
"""For loops whose sums must fit the registers. No result may depend on it."""


class Vector(types.Type):
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        self.is_float = isinstance(dtype, types.Float)
        super().__init__(name=f"Vector({dtype} x {lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        lane = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(lane, vector.lanes))


def shuffle(builder: Any, first: Any, second: Any, lanes: Any) -> Any:
    """Emit a choice of lanes from two vectors laid end to end."""
    lanes = list(lanes)
    mask = ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), lanes)
    return builder.shuffle_vector(first, second, mask)


def call_llvm(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    """Emit a call to an LLVM intrinsic."""
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _as_vector(context: Any, builder: Any, value: Any, given: Any, vector: Vector) -> Any:
    if isinstance(given, Vector):
        return value
    empty = ir.Constant(context.get_value_type(vector), ir.Undefined)
    scalar = context.cast(builder, value, given, vector.dtype)
    first = builder.insert_element(empty, scalar, ir.IntType(32)(0))
    return shuffle(builder, first, empty, [0] * vector.lanes)


def _address(context: Any, builder: Any, array: Any, values: Any, vector: Vector) -> Any:
    data = context.make_array(array)(context, builder, values[0]).data
    pointer = context.get_value_type(vector).as_pointer()
    return builder.bitcast(builder.gep(data, [values[1]]), pointer)


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, offset: Any, lanes: Any) -> Any:
    """``load(array, offset, lanes)``, where ``lanes`` is a constant."""
    if not isinstance(lanes, types.IntegerLiteral) or array.layout != "C":
        return None
    vector = Vector(array.dtype, lanes.literal_value)

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, values, vector), align=1)

    return vector(array, types.intp, lanes), emit


@intrinsic
def store(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    """``store(array, offset, vector)``"""
    if array.dtype != vector.dtype or array.layout != "C":
        return None

    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, array, values, vector), align=1)

    return types.void(array, types.intp, vector), emit


@intrinsic
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    """``prefetch(array, offset)``: start to read that line into the cache. Any offset is safe."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        address = _address(context, builder, array, values, Vector(types.uint8, 1))
        read, keep, data = map(ir.IntType(32), (0, 3, 1))
        address = builder.bitcast(address, cgutils.voidptr_t)
        call_llvm(builder, "llvm.prefetch.p0", ir.VoidType(), address, read, keep, data)

    return types.void(array, types.intp), emit


@intrinsic(prefer_literal=True)
def splat(_: Any, scalar: Any, lanes: Any) -> Any:
    """``splat(scalar, lanes)``: the scalar in every lane."""
    if not isinstance(lanes, types.IntegerLiteral):
        return None
    vector = Vector(types.unliteral(scalar), lanes.literal_value)

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return _as_vector(context, builder, values[0], scalar, vector)

    return vector(scalar, lanes), emit


@intrinsic
def reinterpret(_: Any, vector: Any, dtype: Any) -> Any:
    """``reinterpret(vector, np.uint8)``: the same bits as lanes of another type."""
    lane = dtype.instance_type
    result = Vector(lane, vector.lanes * vector.dtype.bitwidth // lane.bitwidth)

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.bitcast(values[0], context.get_value_type(result))

    return result(vector, dtype), emit


@intrinsic
def convert(_: Any, vector: Any, dtype: Any) -> Any:
    """``convert(vector, np.int32)``: floats to integers towards zero, or integers to any type."""
    result = Vector(dtype.instance_type, vector.lanes)

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        if vector.is_float:
            cast = builder.fptosi
        elif result.is_float:
            cast = builder.sitofp if vector.dtype.signed else builder.uitofp
        elif result.dtype.bitwidth < vector.dtype.bitwidth:
            cast = builder.trunc
        else:
            cast = builder.sext if vector.dtype.signed else builder.zext
        return cast(values[0], context.get_value_type(result))

    return result(vector, dtype), emit


@intrinsic
def interleave(_: Any, first: Any, second: Any) -> Any:
    """``first[0], second[0], first[1], second[1], …``"""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        lanes = np.arange(2 * first.lanes).reshape(2, -1).T.ravel().tolist()
        return shuffle(builder, values[0], values[1], lanes)

    return Vector(first.dtype, 2 * first.lanes)(first, second), emit


def _arithmetic(on_floats: str, on_integers: str) -> Callable[..., Any]:
    """From the names of LLVM's instructions."""

    def operation(builder: Any, vector: Vector, left: Any, right: Any) -> Any:
        return getattr(builder, on_floats if vector.is_float else on_integers)(left, right)

    return operation


def _float_function(name: str) -> Callable[..., Any]:
    def operation(builder: Any, vector: Vector, *operands: Any) -> Any:
        full_name = f"llvm.{name}.v{vector.lanes}f{vector.dtype.bitwidth}"
        return call_llvm(builder, full_name, operands[0].type, *operands)

    return operation


def _where_greater(builder: Any, vector: Vector, left: Any, right: Any, *choices: Any) -> Any:
    if vector.is_float:
        compare = builder.fcmp_ordered
    else:
        compare = builder.icmp_signed if vector.dtype.signed else builder.icmp_unsigned
    return builder.select(compare(">", left, right), *choices)


def _larger(builder: Any, vector: Vector, left: Any, right: Any) -> Any:
    return _where_greater(builder, vector, left, right, left, right)


def _smaller(builder: Any, vector: Vector, left: Any, right: Any) -> Any:
    return _where_greater(builder, vector, right, left, left, right)


def _vector_among(*operands: Any) -> Vector | None:
    return next((operand for operand in operands if isinstance(operand, Vector)), None)


def _lanewise(operation: Callable[..., Any]) -> Any:
    """A function of any number of operands. Those that are vectors are of one type."""

    def typer(_: Any, *operands: Any) -> Any:
        vector = _vector_among(*operands)
        if vector is None:
            return None

        def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
            typed = zip(cgutils.unpack_tuple(builder, values[0]), operands, strict=True)
            vectors = (_as_vector(context, builder, *operand, vector) for operand in typed)
            return operation(builder, vector, *vectors)

        return vector(types.StarArgTuple.from_types(operands)), emit

    return intrinsic(typer)


def _reduction(operation: Callable[..., Any]) -> Any:
    def typer(_: Any, vector: Any) -> Any:
        def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
            value, lanes = values[0], vector.lanes
            while lanes > 1:
                low = shuffle(builder, value, value, range(lanes // 2))
                high = shuffle(builder, value, value, range(lanes // 2, lanes))
                value, lanes = operation(builder, vector, low, high), lanes // 2
            return builder.extract_element(value, ir.IntType(32)(0))

        return vector.dtype(vector), emit

    return intrinsic(typer)


maximum, minimum = _lanewise(_larger), _lanewise(_smaller)
sum_lanes, max_lane = _reduction(_arithmetic("fadd", "add")), _reduction(_larger)
absolute, square_root = _lanewise(_float_function("fabs")), _lanewise(_float_function("sqrt"))
multiply_add = _lanewise(_float_function("fma"))
"""``multiply_add(left, right, addend)`` for float vectors, rounded once."""
where_greater = _lanewise(_where_greater)
"""``where_greater(left, right, then, otherwise)``: ``then`` in the lanes where ``left > right``."""


def aligned_zeros(shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    buffer = np.zeros(size + 64, np.uint8)
    start = -buffer.ctypes.data % 64
    return buffer[start : start + size].view(dtype).reshape(shape)


def _define_operator(symbols: tuple[Any, ...], operation: Callable[..., Any]) -> None:
    apply = _lanewise(operation)

    def choose(left, right):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202
        # Numba wants the signatures of this function and of the lambda to be identical.
        return (lambda left, right: apply(left, right)) if _vector_among(left, right) else None

    for symbol in symbols:
        overload(symbol)(choose)


_define_operator((operator.add, operator.iadd), _arithmetic("fadd", "add"))
_define_operator((operator.sub, operator.isub), _arithmetic("fsub", "sub"))
_define_operator((operator.mul, operator.imul), _arithmetic("fmul", "mul"))
_define_operator((operator.truediv,), lambda builder, _, left, right: builder.fdiv(left, right))
_define_operator((operator.rshift,), lambda builder, _, left, right: builder.ashr(left, right))
_define_operator((operator.and_,), lambda builder, _, left, right: builder.and_(left, right))
