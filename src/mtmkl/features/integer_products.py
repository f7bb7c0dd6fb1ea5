"""The integer vector operations of the word search, each defined once for every processor.

`multiply_pairs` is written out in portable LLVM. Where the processor has an instruction with
exactly that meaning, the instruction is used instead; this is decided when the code is compiled.
"""

import warnings
from functools import cache
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import types

from mtmkl.jit import compiled
from mtmkl.simd import FEATURES, Vector, call_llvm, intrinsic, load, shuffle, store

# Processor feature: register bits, and the instruction for each width of input lane.
INSTRUCTIONS = {
    "avx512bw": (512, {8: "avx512.pmaddubs.w.512", 16: "avx512.pmaddw.d.512"}),
    "avx2": (256, {8: "avx2.pmadd.ub.sw", 16: "avx2.pmadd.wd"}),
}


@intrinsic
def multiply_pairs(_: Any, left: Any, right: Any) -> Any:
    """``left[2i] * right[2i] + left[2i + 1] * right[2i + 1]``, for 512 or 1024 bits.

    uint8 times int8 gives int16, saturated. int16 times int16 gives int32.
    """
    result_lane = {(types.uint8, types.int8): types.int16, (types.int16, types.int16): types.int32}
    result = Vector(result_lane[left.dtype, right.dtype], left.lanes // 2)

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        for feature, (bits, names) in INSTRUCTIONS.items():
            if f"+{feature}" in FEATURES.split(","):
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


@cache
def check_instructions(*users: Any) -> None:
    """Compile these functions portably instead, if the processor's instructions give other bits."""
    rng = np.random.default_rng(0)
    for types_in, type_out in (((np.uint8, np.int8), np.int16), ((np.int16, np.int16), np.int32)):
        left, right = (np.frombuffer(rng.bytes(4096), dtype).copy() for dtype in types_in)
        exact = (left.astype(np.int64) * right.astype(np.int64)).reshape(-1, 2).sum(axis=1)
        found = np.empty(len(exact), type_out)
        (_multiply_bytes if type_out is np.int16 else _multiply_shorts)(left, right, found)
        if not np.array_equal(found, exact.clip(np.iinfo(type_out).min, np.iinfo(type_out).max)):
            warnings.warn(
                "This processor's vector instructions gave wrong results in a check, "
                "so the slower portable code is used.",
                stacklevel=2,
            )
            INSTRUCTIONS.clear()
            for function in users:
                function.recompile()
            return


@compiled
def _multiply_bytes(left: np.ndarray, right: np.ndarray, out: np.ndarray) -> None:
    for at in range(0, len(left), 64):
        store(out, at // 2, multiply_pairs(load(left, at, 64), load(right, at, 64)))


@compiled
def _multiply_shorts(left: np.ndarray, right: np.ndarray, out: np.ndarray) -> None:
    for at in range(0, len(left), 32):
        store(out, at // 2, multiply_pairs(load(left, at, 32), load(right, at, 32)))


@intrinsic
def lanes_at_least(_: Any, vector: Any, threshold: Any) -> Any:
    """A uint64 whose bit i says whether lane i reaches the threshold vector's."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        bits = builder.bitcast(builder.icmp_signed(">=", *values), ir.IntType(vector.lanes))
        return builder.zext(bits, ir.IntType(64))

    return types.uint64(vector, threshold), emit
