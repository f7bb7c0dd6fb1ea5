"""The integer vector operations of the word search, each defined once for every processor.

`multiply_pairs` is written out in portable LLVM. Where the processor has an instruction with
exactly that meaning, the instruction is used instead; this is decided when the code is compiled.
"""

from typing import Any

from llvmlite import ir
from numba.core import types

from mtmkl.simd import Vector, call_llvm, intrinsic, shuffle

# Processor feature: register bits, and the instruction for each width of input lane.
INSTRUCTIONS = {
    "avx512bw": (512, {8: "avx512.pmaddubs.w.512", 16: "avx512.pmaddw.d.512"}),
    "avx2": (256, {8: "avx2.pmadd.ub.sw", 16: "avx2.pmadd.wd"}),
}


@intrinsic
def multiply_pairs(_: Any, left: Any, right: Any) -> Any:
    """``left[2i] * right[2i] + left[2i + 1] * right[2i + 1]``, for vectors of 512 bits.

    uint8 times int8 gives int16, saturated. int16 times int16 gives int32.
    """
    result_lane = {(types.uint8, types.int8): types.int16, (types.int16, types.int16): types.int32}
    result = Vector(result_lane[left.dtype, right.dtype], left.lanes // 2)

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        _, _, features = context.codegen().magic_tuple()
        for feature, (bits, names) in INSTRUCTIONS.items():
            if f"+{feature}" in features.split(","):
                return _by_instruction(builder, names[left.dtype.bitwidth], bits, *values)
        return _portably(builder, *values)

    return result(left, right), emit


def _portably(builder: Any, left: Any, right: Any) -> Any:
    lanes, from_bytes = left.type.count, left.type.element.width == 8
    wide = ir.VectorType(ir.IntType(16 if from_bytes else 32), lanes)
    widen_left = builder.zext if from_bytes else builder.sext
    products = builder.mul(widen_left(left, wide), builder.sext(right, wide))
    even, odd = (shuffle(builder, products, products, range(first, lanes, 2)) for first in (0, 1))
    if from_bytes:
        return call_llvm(builder, f"llvm.sadd.sat.v{lanes // 2}i16", even.type, even, odd)
    return builder.add(even, odd)


def _by_instruction(builder: Any, name: str, bits: int, left: Any, right: Any) -> Any:
    width = left.type.element.width
    lanes = bits // width
    result = ir.VectorType(ir.IntType(2 * width), lanes // 2)
    pieces = []
    for start in range(0, left.type.count, lanes):
        operands = (shuffle(builder, x, x, range(start, start + lanes)) for x in (left, right))
        pieces.append(call_llvm(builder, f"llvm.x86.{name}", result, *operands))
    return pieces[0] if len(pieces) == 1 else shuffle(builder, pieces[0], pieces[1], range(lanes))


@intrinsic
def lanes_at_least(_: Any, vector: Any, threshold: Any) -> Any:
    """A uint64 whose bit i says whether lane i reaches the threshold vector's."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        bits = builder.bitcast(builder.icmp_signed(">=", *values), ir.IntType(vector.lanes))
        return builder.zext(bits, ir.IntType(64))

    return types.uint64(vector, threshold), emit


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The position of the lowest set bit of a uint64."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.cttz(values[0], ir.IntType(1)(0))

    return types.int64(types.uint64), emit
