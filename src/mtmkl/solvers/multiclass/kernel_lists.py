"""The two passes over all the kernels, which cost a batch solver most of its time.

They are bound by memory, so they read only the lower triangles, four kernels side by side.
``kernels`` may be a sequence that computes its matrices on demand, for problems whose kernels do
not fit in memory together. Those are read one at a time.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from mtmkl.jit import compiled, compiled_fast
from mtmkl.kernels.rows import row_at, with_contiguous_rows
from mtmkl.solvers.passes import add_rows

KernelList = Sequence[np.ndarray] | np.ndarray


class OnDemand(Sequence[np.ndarray]):
    """Kernels that are made each time they are read."""

    def __init__(self, count: int, make: Callable[[int], np.ndarray]) -> None:
        self._positions, self._make = range(count), make

    def __len__(self) -> int:
        return len(self._positions)

    def __getitem__(self, index: Any) -> Any:
        return self._make(self._positions[index])


class ScaledKernels(OnDemand):
    """Each kernel times a factor. The passes apply the factors themselves, and copy nothing."""

    def __init__(self, unscaled: Sequence[Any], scales: np.ndarray) -> None:
        super().__init__(len(scales), self._scaled)
        self.unscaled, self.scales = unscaled, scales

    def _scaled(self, index: int) -> np.ndarray:
        return float(self.scales[index]) * self.unscaled[index]


def as_array(kernels: KernelList) -> np.ndarray:
    """The kernels as one C-ordered array, with no second copy on the way."""
    if isinstance(kernels, np.ndarray):
        return np.ascontiguousarray(kernels)
    first = kernels[0]
    return np.fromiter(kernels, np.dtype((first.dtype, first.shape)), len(kernels))


def combine(kernels: KernelList, weights: np.ndarray) -> np.ndarray:
    """Σ_j weights[j] · K_j"""
    if isinstance(kernels, ScaledKernels):
        return combine(kernels.unscaled, weights * kernels.scales)
    combined = None
    for chosen, like, *rows in _batches(kernels, np.flatnonzero(weights)):
        combined = np.zeros(like.shape, like.dtype) if combined is None else combined
        _add_triangles(combined, *rows, weights[chosen].astype(like.dtype))
    assert combined is not None
    _mirror(combined)
    return combined


def squared_norms(kernels: KernelList, coefficients: np.ndarray) -> np.ndarray:
    """For each kernel, Σ over the columns a of ``coefficients`` (n, classes) of aᵀ K a."""
    if isinstance(kernels, ScaledKernels):
        return kernels.scales * squared_norms(kernels.unscaled, coefficients)
    norms = [
        _quadratic_forms(np.ascontiguousarray(coefficients.T, like.dtype), *rows)
        for _, like, *rows in _batches(kernels, np.arange(len(kernels)))
    ]
    return np.concatenate(norms).clip(0)


def _batches(kernels: KernelList, chosen: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
    """Of the kernels that can be held at once: their numbers, one of them, addresses, strides."""
    for batch in chosen[:, None] if isinstance(kernels, OnDemand) else [chosen]:
        held = [kernels[at] for at in batch.tolist()]
        held = [with_contiguous_rows(kernel, held[0].dtype) for kernel in held]
        addresses = np.array([kernel.ctypes.data for kernel in held])
        yield batch, held[0], addresses, np.array([kernel.strides[0] for kernel in held])


@compiled_fast
def _add_triangles(
    total: np.ndarray, addresses: np.ndarray, strides: np.ndarray, weights: np.ndarray
) -> None:
    for sample in range(len(total)):
        lower = total[sample, : sample + 1]
        add_rows(lower, addresses + sample * strides, weights, lower)


@compiled
def _mirror(matrix: np.ndarray) -> None:
    """Copy the lower triangle to the upper one, in strips that stay in the cache."""
    for first in range(0, len(matrix), 16):
        for column in range(min(first + 16, len(matrix))):
            for row in range(max(first, column), min(first + 16, len(matrix))):
                matrix[column, row] = matrix[row, column]


@compiled_fast
def _quadratic_forms(columns: np.ndarray, addresses: np.ndarray, strides: np.ndarray) -> np.ndarray:
    """⟨K, AAᵀ⟩ for each kernel. A row of AAᵀ needs only the classes that its sample supports."""
    norms = np.zeros(len(addresses))
    for sample in range(columns.shape[1]):
        own, gram = columns[:, sample], np.zeros(sample + 1, columns.dtype)
        add_weighted_rows(gram, columns, np.flatnonzero(own), own)
        gram[sample] /= 2
        norms += 2 * row_dots(addresses + sample * strides, gram)
    return norms


@compiled
def addresses_of(matrix: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return np.int64(matrix.ctypes.data) + rows * matrix.strides[0]


@compiled
def add_weighted_rows(
    total: np.ndarray, matrix: np.ndarray, rows: np.ndarray, weights: np.ndarray
) -> None:
    """total += Σ weights[i] · matrix[i] over i in ``rows``. Each row must be contiguous."""
    add_rows(total, addresses_of(matrix, rows), weights[rows].astype(total.dtype), total)


@compiled
def add_products(
    totals: np.ndarray, factors: np.ndarray, kernel: np.ndarray, samples: np.ndarray
) -> None:
    """totals += factors @ kernel[samples], for sparse factors and rows that fit in the cache."""
    rows = addresses_of(kernel, samples)
    addresses, used = np.empty_like(rows), np.empty(len(rows), kernel.dtype)
    for at in range(len(totals)):
        count = 0
        for slot, address in enumerate(rows):
            addresses[count], used[count] = address, factors[at, slot]
            count += factors[at, slot] != 0
        add_rows(totals[at], addresses[:count], used[:count], totals[at])


@compiled_fast
def row_dots(addresses: np.ndarray, vector: np.ndarray) -> np.ndarray:
    """The product of ``vector`` with the row at each address, four at a time as in `add_rows`."""
    last = len(addresses) - 1
    dots = np.empty(last + 4)
    for start in range(0, last + 1, 4):
        row0 = row_at(addresses[start], vector)
        row1 = row_at(addresses[min(start + 1, last)], vector)
        row2 = row_at(addresses[min(start + 2, last)], vector)
        row3 = row_at(addresses[min(start + 3, last)], vector)
        sum0 = sum1 = sum2 = sum3 = vector.dtype.type(0)
        for at in range(len(vector)):
            sum0 += row0[at] * vector[at]
            sum1 += row1[at] * vector[at]
            sum2 += row2[at] * vector[at]
            sum3 += row3[at] * vector[at]
        dots[start], dots[start + 1], dots[start + 2], dots[start + 3] = sum0, sum1, sum2, sum3
    return dots[: last + 1]
