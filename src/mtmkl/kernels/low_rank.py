"""Kernels held as a thin factor, and pivoted Cholesky to find one."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np


@dataclass(frozen=True)
class LowRankKernel:
    """The (n, n) kernel `factor.T @ factor`, which the solvers take without making it dense."""

    factor: np.ndarray
    """(rank, n), float64."""

    @property
    def shape(self) -> tuple[int, int]:
        return self.factor.shape[1], self.factor.shape[1]

    def diagonal(self) -> np.ndarray:
        return np.einsum("ri,ri->i", self.factor, self.factor)

    @cached_property
    def eigenvalues(self) -> np.ndarray:
        """The squared length of each row of the factor, which `factorise` makes orthogonal."""
        return np.einsum("ri,ri->r", self.factor, self.factor)


def factorise(
    diagonal: np.ndarray, row: Callable[[int], np.ndarray], max_error: float, max_rank: int
) -> LowRankKernel | None:
    """Factor a PSD kernel from a few of its rows; None if `max_rank` of them are too few.

    What the factor leaves over is PSD too, so its diagonal bounds the error of every entry.
    """
    left_over = diagonal.astype(np.float64)
    factor = np.empty((min(max_rank, 32), len(diagonal)))
    for rank in range(max_rank + 1):
        pivot = int(left_over.argmax())
        if left_over[pivot] <= max_error:
            return LowRankKernel(_principal_axes(factor[:rank]))
        # A kernel of full rank shows itself early: a few rows explain little of the others.
        hopeless = rank == max_rank // 3 and left_over.sum() > 0.2 * diagonal.sum()
        if rank == max_rank or (hopeless and max_rank < len(diagonal)):
            break
        if rank == len(factor):
            factor = np.concatenate([factor, np.empty_like(factor)])
        unexplained = row(pivot) - factor[:rank, pivot] @ factor[:rank]
        factor[rank] = unexplained / np.sqrt(left_over[pivot])
        left_over -= factor[rank] ** 2
    return None


def _principal_axes(factor: np.ndarray) -> np.ndarray:
    """Rotate to orthogonal rows, so that leaving out the short ones loses the least."""
    return np.linalg.eigh(factor @ factor.T).eigenvectors.T @ factor
