"""The weighted sum of a stack's kernels, built a row at a time as SMO asks for it."""

import numpy as np

from mtmkl.solvers.coupling import Coupling
from mtmkl.solvers.passes import add_combined_rows, copy_block
from mtmkl.solvers.stack import KernelStack


class CombinedKernel:
    """Rows of Σ β_j K_j, plus FᵀF under a coupling.

    They only steer the steps; gaps come from the kernels themselves.
    """

    def __init__(self, stack: KernelStack) -> None:
        self.stack = stack
        self.weights = np.full(len(stack), np.nan)
        self.coupling: Coupling | None = None
        self._negligible = 0.0
        self._truncated = False
        self._store: np.ndarray | None = None
        self._built_at = np.zeros(stack.n_samples, dtype=np.int64)
        self._next_free = np.zeros(1, dtype=np.int64)

    def set_weights(
        self, weights: np.ndarray, negligible: float, coupling: Coupling | None = None
    ) -> None:
        """Start afresh, unless the rows still serve. Eigenvalues below `negligible` may be lost."""
        too_coarse = self._truncated and negligible < self._negligible / 4
        if coupling is self.coupling and np.array_equal(weights, self.weights) and not too_coarse:
            return
        stack = self.stack
        self.weights, self.coupling, self._negligible = weights.copy(), coupling, negligible
        weights = weights * stack.scales
        used = weights[stack.dense] > 0
        addresses, strides = stack.addresses[used], stack.strides[used]
        dense_weights = weights[stack.dense[used]]
        self.factor = factor = self._weighted_factor(weights)

        self.scale = 1.0
        if len(addresses) == 1 and not len(factor):
            self.scale, dense_weights = float(dense_weights[0]), np.ones(1)
            self._built_at[:] = addresses[0] + strides[0] * np.arange(stack.n_samples)
        else:
            if self._store is None:
                # The system lends pages only as rows are written.
                self._store = np.empty((stack.n_samples, stack.n_samples), stack.dtype)
            self._built_at[:] = 0
            self._next_free[0] = self._store.ctypes.data
        diagonal = dense_weights @ stack.diagonals[stack.dense[used]] + (factor**2).sum(axis=0)
        self.diagonal = diagonal.astype(stack.dtype)
        self._dense = addresses, strides, dense_weights.astype(stack.dtype)
        # An axis of the factor enters a row like a kernel whose rows are all alike.
        axes = factor.ctypes.data + stack.n_samples * factor.itemsize * np.arange(len(factor))
        self.rows = (
            self._built_at,
            self._next_free,
            np.append(addresses, axes),
            np.append(strides, np.zeros_like(axes)),
            np.append(dense_weights, np.zeros(len(axes))).astype(stack.dtype),
            factor,
        )

    def _weighted_factor(self, weights: np.ndarray) -> np.ndarray:
        parts = [self.coupling.factor if self.coupling else np.empty((0, self.stack.n_samples))]
        self._truncated = False
        for at, kernel in self.stack.low_rank.items():
            if weights[at] > 0:
                kept = weights[at] * kernel.eigenvalues > self._negligible
                self._truncated |= not kept.all()
                parts.append(np.sqrt(weights[at]) * kernel.factor[kept])
        return np.concatenate(parts, dtype=self.stack.dtype)

    def build(self, samples: np.ndarray) -> None:
        """Build these rows together, which makes their low-rank part one matrix product."""
        samples = samples[self._built_at[samples] == 0]
        if self._store is None or not len(samples):
            return
        row_bytes = self._store.strides[0]
        first = (self._next_free[0] - self._store.ctypes.data) // row_bytes
        rows = self._store[first : first + len(samples)]
        np.matmul(self.factor[:, samples].T, self.factor, out=rows)
        add_combined_rows(rows, samples, *self._dense)
        self._built_at[samples] = self._next_free[0] + row_bytes * np.arange(len(samples))
        self._next_free[0] += rows.nbytes

    def block(self, samples: np.ndarray) -> np.ndarray:
        """A copy of the square block of these samples."""
        self.build(samples)
        block = np.empty((len(samples), len(samples)), self.stack.dtype)
        copy_block(block, self._built_at, samples, self.diagonal)
        block *= self.scale
        return block
