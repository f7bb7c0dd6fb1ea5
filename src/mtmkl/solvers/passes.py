"""The loops that stream dense kernels."""

import numpy as np

from mtmkl.jit import compiled_fast
from mtmkl.kernels.rows import row_at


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
