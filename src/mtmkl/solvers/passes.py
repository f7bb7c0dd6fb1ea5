"""The loops that stream dense kernels."""

import numpy as np

from mtmkl.jit import compiled_fast
from mtmkl.kernels.rows import row_at

# With more non-zeros than this, one triangle is quicker to read than their rows (measured).
_TRIANGLE_FROM_DENSITY = 0.63


@compiled_fast
def _term(addresses: np.ndarray, factors: np.ndarray, at: int, like: np.ndarray) -> tuple:
    """A row and its factor. Past the end, the last row is repeated with a factor of 0."""
    if at < len(addresses):
        return row_at(addresses[at], like), factors[at]
    return row_at(addresses[-1], like), factors[0] - factors[0]


@compiled_fast
def add_rows(
    total: np.ndarray, addresses: np.ndarray, factors: np.ndarray, like: np.ndarray
) -> None:
    """total += Σ factor · row. Eight rows at a time keep several memory streams in flight."""
    for start in range(0, len(addresses), 8):
        row0, factor0 = _term(addresses, factors, start, like)
        row1, factor1 = _term(addresses, factors, start + 1, like)
        row2, factor2 = _term(addresses, factors, start + 2, like)
        row3, factor3 = _term(addresses, factors, start + 3, like)
        row4, factor4 = _term(addresses, factors, start + 4, like)
        row5, factor5 = _term(addresses, factors, start + 5, like)
        row6, factor6 = _term(addresses, factors, start + 6, like)
        row7, factor7 = _term(addresses, factors, start + 7, like)
        for at in range(total.size):
            total[at] += (
                factor0 * row0[at] + factor1 * row1[at] + factor2 * row2[at] + factor3 * row3[at]
            ) + (factor4 * row4[at] + factor5 * row5[at] + factor6 * row6[at] + factor7 * row7[at])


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
def copy_block(
    block: np.ndarray, addresses: np.ndarray, samples: np.ndarray, like: np.ndarray
) -> None:
    """block[i, k] = (the row at addresses[samples[i]])[samples[k]]."""
    for slot in range(len(samples)):
        row = row_at(addresses[samples[slot]], like)
        for at in range(len(samples)):
            block[slot, at] = row[np.uint64(samples[at])]


@compiled_fast
def add_symmetric_product(
    total: np.ndarray, address: int, stride: int, vector: np.ndarray, like: np.ndarray
) -> None:
    """total += K @ vector, reading only the lower triangle: each entry serves its mirror too."""
    whole = vector.size - vector.size % 4
    for start in range(0, whole, 4):
        row0, factor0 = row_at(address + start * stride, like), vector[start]
        row1, factor1 = row_at(address + (start + 1) * stride, like), vector[start + 1]
        row2, factor2 = row_at(address + (start + 2) * stride, like), vector[start + 2]
        row3, factor3 = row_at(address + (start + 3) * stride, like), vector[start + 3]
        sum0 = sum1 = sum2 = sum3 = 0.0
        for at in range(start):
            entry0, entry1, entry2, entry3 = row0[at], row1[at], row2[at], row3[at]
            coefficient = vector[at]
            sum0 += entry0 * coefficient
            sum1 += entry1 * coefficient
            sum2 += entry2 * coefficient
            sum3 += entry3 * coefficient
            total[at] += factor0 * entry0 + factor1 * entry1 + factor2 * entry2 + factor3 * entry3
        total[start] += sum0
        total[start + 1] += sum1
        total[start + 2] += sum2
        total[start + 3] += sum3
    # What the blocks left: the triangles on the diagonal, and the last few rows.
    for sample in range(vector.size):
        row = row_at(address + sample * stride, like)
        total[sample] += row[sample] * vector[sample]
        for at in range(sample - sample % 4 if sample < whole else 0, sample):
            total[sample] += row[at] * vector[at]
            total[at] += row[at] * vector[sample]


@compiled_fast
def add_dense_products(
    outputs: np.ndarray,
    vectors: np.ndarray,
    positions: np.ndarray,
    addresses: np.ndarray,
    strides: np.ndarray,
    scales: np.ndarray,
    like: np.ndarray,
) -> None:
    """outputs[t, j] += scales[j] · K_j @ vectors[t]. One call, so that threads do not queue."""
    row_addresses, factors = np.empty(like.size, np.int64), np.empty(like.size)
    for kernel, position in enumerate(positions):
        address, stride, scale = addresses[kernel], strides[kernel], scales[position]
        for task in range(len(vectors)):
            total, count = outputs[task, position], 0
            for sample in range(like.size):
                row_addresses[count] = address + sample * stride
                factors[count] = scale * vectors[task, sample]
                count += vectors[task, sample] != 0
            if count > _TRIANGLE_FROM_DENSITY * like.size:
                for sample in range(like.size):
                    factors[sample] = scale * vectors[task, sample]
                add_symmetric_product(total, address, stride, factors, like)
            else:
                add_rows(total, row_addresses[:count], factors[:count], like)
