"""The loops that stream dense kernels.

Compiled code reaches each kernel by its address and row stride. So any list of arrays, read-only
or memory-mapped, is used where it lies, and needs one compilation for each float type.
"""

from typing import Any

import numpy as np
from numba import carray, types
from numba.extending import intrinsic

from mtmkl.jit import compiled_fast


@intrinsic
def _pointer(_typing_context: Any, address: Any, like: Any) -> Any:
    pointer = types.CPointer(like.dtype)

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(pointer))

    return pointer(types.int64, like), generate


@compiled_fast
def row_at(address: int, like: np.ndarray) -> np.ndarray:
    """The row at `address`, with the length and type of `like`."""
    return carray(_pointer(address, like), like.size)


@compiled_fast
def add_rows(
    total: np.ndarray, addresses: np.ndarray, factors: np.ndarray, like: np.ndarray
) -> None:
    """total += Σ factor · row. Four rows at a time keep several memory streams in flight."""
    whole = len(addresses) - len(addresses) % 4
    for start in range(0, whole, 4):
        row0, factor0 = row_at(addresses[start], like), factors[start]
        row1, factor1 = row_at(addresses[start + 1], like), factors[start + 1]
        row2, factor2 = row_at(addresses[start + 2], like), factors[start + 2]
        row3, factor3 = row_at(addresses[start + 3], like), factors[start + 3]
        for at in range(total.size):
            total[at] += (
                factor0 * row0[at] + factor1 * row1[at] + factor2 * row2[at] + factor3 * row3[at]
            )
    for start in range(whole, len(addresses)):
        row0, factor0 = row_at(addresses[start], like), factors[start]
        for at in range(total.size):
            total[at] += factor0 * row0[at]


@compiled_fast
def add_combined_rows(
    totals: np.ndarray,
    samples: np.ndarray,
    addresses: np.ndarray,
    strides: np.ndarray,
    weights: np.ndarray,
) -> None:
    """totals[i] += Σ_j weights[j] · K_j[samples[i]]."""
    row_addresses = addresses.copy()
    for slot in range(len(samples)):
        for kernel in range(len(addresses)):
            row_addresses[kernel] = addresses[kernel] + samples[slot] * strides[kernel]
        add_rows(totals[slot], row_addresses, weights, totals[slot])


@compiled_fast
def gather(block: np.ndarray, addresses: np.ndarray, samples: np.ndarray, like: np.ndarray) -> None:
    """block[i, k] = (the row at addresses[samples[i]])[samples[k]]."""
    for slot in range(len(samples)):
        row = row_at(addresses[samples[slot]], like)
        for at in range(len(samples)):
            block[slot, at] = row[np.uint64(samples[at])]
