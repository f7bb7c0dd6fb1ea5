"""The kernels of one problem, dense or low-rank, and their weighted sum."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from mtmkl.errors import InputError
from mtmkl.kernels.checks import as_float_matrix, check_finite, check_kernel
from mtmkl.kernels.low_rank import LowRankKernel, factorise
from mtmkl.kernels.rows import with_contiguous_rows
from mtmkl.solvers.passes import add_combined_rows, add_dense_products

# A dense kernel of low rank is worth replacing by its factor from this size on.
_SMALLEST_TO_FACTORISE = 400
_LARGEST_RANK = 24
FACTOR_ERROR = 5e-7
"""How far such a factor may be from the matrix, relative to its largest entry."""


class KernelStack:
    """m checked (n, n) kernels, each times a scale. Build one with `KernelStack.of`."""

    def __init__(
        self,
        kernels: Sequence[np.ndarray | LowRankKernel],
        names: Sequence[str],
        scales: np.ndarray,
    ) -> None:
        self.kernels, self.names, self.scales = list(kernels), list(names), scales
        self.n_samples = self.kernels[0].shape[0]
        dense = {at: kernel for at, kernel in enumerate(kernels) if isinstance(kernel, np.ndarray)}
        self.dense = np.array(list(dense), dtype=np.int64)
        self.dtype = np.result_type(np.float32, *{kernel.dtype for kernel in dense.values()})
        self.addresses = np.array([kernel.ctypes.data for kernel in dense.values()], dtype=np.int64)
        self.strides = np.array([kernel.strides[0] for kernel in dense.values()], dtype=np.int64)
        self.low_rank = {
            at: kernel for at, kernel in enumerate(kernels) if isinstance(kernel, LowRankKernel)
        }
        self.diagonals = np.array([kernel.diagonal() for kernel in kernels], np.float64)

    @classmethod
    def of(
        cls, kernels: Any, names: Sequence[str] | None = None, check: bool = True
    ) -> "KernelStack":
        """Check a sequence of kernels, and copy only those whose rows are not contiguous."""
        if isinstance(kernels, KernelStack):
            return kernels
        if isinstance(kernels, np.ndarray) and (
            kernels.ndim != 3 or kernels.shape[1] != kernels.shape[2]
        ):
            raise InputError(
                f"The kernels have shape {kernels.shape}; expected (m, n, n) or a list of m "
                "matrices (n, n). Pass one kernel as [K], and (n, n, m) as np.moveaxis(K, -1, 0)."
            )
        kernels = list(kernels)
        if not kernels:
            raise InputError("There are no kernels; expected at least one (n, n) matrix.")
        names = [f"Kernel {name!r}" for name in names or range(len(kernels))]
        for at, name in enumerate(names):
            if not isinstance(kernels[at], LowRankKernel):
                kernels[at] = as_float_matrix(kernels[at], name)
            size = kernels[0].shape[0]
            if kernels[at].shape != (size, size) or size == 0:
                raise InputError(
                    f"{name} has shape {kernels[at].shape}; expected ({size or 'n'}, "
                    f"{size or 'n'}): one row and one column for each training sample."
                )
        dtype = np.result_type(np.float32, *{getattr(kernel, "dtype", "f4") for kernel in kernels})
        for at, name in enumerate(names):
            if isinstance(kernels[at], LowRankKernel):
                check_finite(kernels[at].factor, name)
                continue
            kernels[at] = with_contiguous_rows(kernels[at], dtype)
            if check:
                check_kernel(kernels[at], name)
        return cls(kernels, names, np.ones(len(kernels)))

    def __len__(self) -> int:
        return len(self.kernels)

    def scaled(self, scales: np.ndarray) -> "KernelStack":
        """The same kernels times `scales` (m,), without a copy."""
        return KernelStack(self.kernels, self.names, self.scales * scales)

    def select(self, chosen: np.ndarray) -> "KernelStack":
        """The kernels where the mask `chosen` (m,) is true, without a copy."""
        if chosen.all():
            return self
        kept = np.flatnonzero(chosen)
        return KernelStack(
            [self.kernels[at] for at in kept], [self.names[at] for at in kept], self.scales[kept]
        )

    def factorised(self) -> "KernelStack":
        """The stack with each dense kernel of low rank replaced by its factor."""
        if self.n_samples < _SMALLEST_TO_FACTORISE or len(self) == 1:
            return self
        kernels = list(self.kernels)
        for at in self.dense:
            matrix, diagonal = kernels[at], self.diagonals[at]
            assert isinstance(matrix, np.ndarray)
            max_error = FACTOR_ERROR * diagonal.max()
            found = factorise(diagonal, matrix.__getitem__, max_error, _LARGEST_RANK)
            # The diagonal bounds the error only if the matrix is PSD, so compare some rows too.
            rows = slice(None, None, self.n_samples // 8)
            if found:
                error = abs(found.factor[:, rows].T @ found.factor - matrix[rows]).max()
                kernels[at] = found if error <= 4 * max_error else matrix
        return KernelStack(kernels, self.names, self.scales)

    def merged(self, chosen: np.ndarray) -> "KernelStack":
        """The sum of the dense kernels at the indices `chosen`, followed by all the others."""
        among = np.isin(np.arange(len(self)), chosen)
        total, others = self.select(among).weighted_sum(1.0), np.flatnonzero(~among)
        return KernelStack(
            [total, *(self.kernels[at] for at in others)],
            ["The sum of the kernels", *(self.names[at] for at in others)],
            np.append(1.0, self.scales[others]),
        )

    def weighted_sum(self, weights: np.ndarray | float) -> np.ndarray:
        """The (n, n) sum of the scaled kernels under `weights` (m,)."""
        weights = weights * self.scales
        total = np.zeros((self.n_samples, self.n_samples), self.dtype)
        for at, kernel in self.low_rank.items():
            total += weights[at] * kernel.factor.T @ kernel.factor
        dense = (self.addresses, self.strides, weights[self.dense].astype(self.dtype))
        add_combined_rows(total, np.arange(self.n_samples), *dense)
        return total

    def rows(self, samples: np.ndarray) -> Iterator[np.ndarray]:
        """These rows of each scaled kernel in turn, as (rows, n)."""
        for kernel, scale in zip(self.kernels, self.scales.tolist(), strict=True):
            if isinstance(kernel, LowRankKernel):
                yield (scale * kernel.factor[:, samples].T) @ kernel.factor
            else:
                yield scale * kernel[samples]

    def add_products(self, outputs: np.ndarray, vectors: np.ndarray) -> None:
        """outputs[t, j] += K_j @ vectors[t] in float64, reading as little of K_j as it can."""
        like = np.empty(self.n_samples, self.dtype)
        dense = (self.dense, self.addresses, self.strides, self.scales)
        add_dense_products(outputs, np.ascontiguousarray(vectors), *dense, like)
        for at, kernel in self.low_rank.items():
            outputs[:, at] += (self.scales[at] * (vectors @ kernel.factor.T)) @ kernel.factor
