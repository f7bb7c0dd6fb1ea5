"""Kernel ridge regression with exact held-out scores, and their gradient in the kernel.

With A = K + diag(penalties), and G = A⁻¹ less its part along A⁻¹1 (which frees the intercept),
the coefficients are α = GY. Leaving out a group F of items makes their residuals (G_FF)⁻¹ α_F.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import get_blas_funcs, get_lapack_funcs

_ROWS_AT_ONCE = 256


class RidgeFit(NamedTuple):
    coefficients: np.ndarray
    """(columns, n)"""
    intercepts: np.ndarray
    scores: np.ndarray
    """(n, columns), each from the fit that saw nothing of the item's group."""


class Inverse(NamedTuple):
    """G, and the vector whose product with the targets is the intercept."""

    matrix: np.ndarray
    intercept_row: np.ndarray

    @classmethod
    def of(cls, system: np.ndarray) -> "Inverse":
        """From the lower triangle of A, in C order, which it overwrites."""
        factorise, invert = get_lapack_funcs(("potrf", "potri"), (system,))
        # The transpose is in Fortran's order, which LAPACK overwrites without a copy.
        factor, failed = factorise(system.T, overwrite_a=True, clean=False)
        if failed:
            raise np.linalg.LinAlgError("The kernel is not positive semidefinite.")
        matrix = invert(factor, overwrite_c=True)[0].T
        for first in range(0, len(matrix), _ROWS_AT_ONCE):
            rows = slice(first, first + _ROWS_AT_ONCE)
            square = matrix[rows, rows]
            square[:] = np.where(np.tri(len(square), dtype=bool), square, square.T)
            matrix[rows, rows.stop :] = matrix[rows.stop :, rows].T
        sums = matrix.sum(axis=1)
        intercept_row = sums / sums.sum()
        subtract_outer = get_blas_funcs("ger", (matrix,))
        matrix = subtract_outer(-1, sums, intercept_row, a=matrix.T, overwrite_a=True).T
        return cls(matrix, intercept_row)

    def on(self, known: np.ndarray) -> "Inverse":
        """The inverse for the items of this mask alone; cheaper than a new one if few are gone."""
        if known.all():
            return self
        gone = self.matrix[~known]
        follows = np.linalg.solve(gone[:, ~known], gone[:, known])
        matrix = self.matrix[np.ix_(known, known)]
        matrix -= gone[:, known].T @ follows
        return Inverse(matrix, self.intercept_row[known] - self.intercept_row[~known] @ follows)


class HeldOut:
    """One fit to targets (n, k) without gaps. `members` are from `members_by_size`."""

    def __init__(self, inverse: Inverse, targets: np.ndarray, members: list[np.ndarray]) -> None:
        self.G, self.members = inverse.matrix, members
        self.coefficients = self.G @ targets.astype(self.G.dtype)
        within = (self.G[each[:, :, None], each[:, None, :]] for each in members)
        self.within = [1 / G if G.shape[1] == 1 else np.linalg.inv(G) for G in within]
        self.residuals = self._solve_within(self.coefficients)

    def _solve_within(self, values: np.ndarray) -> np.ndarray:
        solved = np.empty_like(values)
        for each, inverse in zip(self.members, self.within, strict=True):
            solved[each] = inverse @ values[each]
        return solved

    def gradient(self, slopes: np.ndarray) -> np.ndarray:
        """A loss's derivative in A, (n, n) and not symmetric, from its slopes in the scores."""
        pulls = self._solve_within(slopes.astype(self.G.dtype))
        moved = pulls @ self.coefficients.T
        for each in self.members:
            within = pulls[each] @ self.residuals[each].mT
            rows = self.G[each]
            moved[each] -= within * rows if each.shape[1] == 1 else within @ rows
        return self.G @ moved


def members_by_size(groups: np.ndarray) -> list[np.ndarray]:
    """For each size of group, the items of all such groups, as (groups, size)."""
    _, group_of, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    order = np.argsort(group_of, kind="stable")
    return [order[sizes[group_of[order]] == size].reshape(-1, size) for size in np.unique(sizes)]


def patterns(targets: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """The columns that have the same gaps, as (mask of known items, columns), the most first."""
    columns: dict[bytes, list[int]] = {}
    for at, known in enumerate(~np.isnan(targets.T)):
        columns.setdefault(known.tobytes(), []).append(at)
    ranked = sorted(columns.values(), key=len, reverse=True)
    return [(~np.isnan(targets[:, each[0]]), np.array(each)) for each in ranked]


def fit_held_out(
    kernel: np.ndarray, penalties: np.ndarray, targets: np.ndarray, groups: np.ndarray
) -> RidgeFit:
    """Fit each column of `targets` (n, k) to the items where it is not NaN, and score all items.

    A column that only one group knows is fitted by its mean.
    """

    def inverse_on(items: np.ndarray) -> Inverse:
        system = kernel.copy() if items.all() else kernel[np.ix_(items, items)]
        system[np.diag_indices_from(system)] += penalties[items]
        return Inverse.of(system)

    n, k = targets.shape
    fit = RidgeFit(np.zeros((k, n)), np.zeros(k), np.zeros((n, k)))
    whole = None
    for known, columns in patterns(targets):
        y = targets[np.ix_(known, columns)]
        if len(np.unique(groups[known])) < 2:
            fit.intercepts[columns] = fit.scores[:, columns] = y.sum(axis=0) / max(len(y), 1)
            continue
        if known.mean() > 0.75:
            whole = whole or inverse_on(np.ones(n, bool))
            inverse = whole.on(known)
        else:
            inverse = inverse_on(known)
        mean = y.mean(axis=0)  # a large one would drown the rest in float32
        held_out = HeldOut(inverse, y - mean, members_by_size(groups[known]))
        fit.coefficients[np.ix_(columns, known)] = held_out.coefficients.T
        fit.intercepts[columns] = inverse.intercept_row @ (y - mean) + mean
        fit.scores[np.ix_(known, columns)] = y - held_out.residuals

        block = kernel[np.ix_(~known, known)]
        scores = block @ held_out.coefficients + fit.intercepts[columns]
        # The score of an item without a target moves when the rest of its group leaves.
        mates = groups[~known, None] == groups[known]
        if mates.any():
            scores -= (
                mates * (block @ inverse.matrix + inverse.intercept_row)
            ) @ held_out.residuals
        fit.scores[np.ix_(~known, columns)] = scores
    return fit
