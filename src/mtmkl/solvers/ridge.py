"""Kernel ridge regression on ±1 labels (the least-squares SVM), with exact held-out scores.

With A = K + λI, and G = A⁻¹ less its part along A⁻¹1 (which frees the intercept), the
coefficients are α = Gy. Leaving out any set F of items changes their residuals to (G_FF)⁻¹ α_F,
so one inverse gives the held-out scores of all items and classes.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

RIDGE_C = 5.0
"""For a kernel of unit variance. The penalty λ is 1 / 2C."""
_ROWS_AT_ONCE = 512


class FirstStage(NamedTuple):
    """One classifier a class, all on the same kernel."""

    coefficients: np.ndarray
    """(classes, n)"""
    intercepts: np.ndarray
    scores: np.ndarray
    """(n, classes), held out."""

    def divided_by(self, units: np.ndarray) -> "FirstStage":
        return FirstStage(
            self.coefficients / units[:, None], self.intercepts / units, self.scores / units
        )


def fit_ridge(
    kernel: np.ndarray,
    labels: np.ndarray,
    C: float = RIDGE_C,
    groups: np.ndarray | None = None,
    sample_weight: np.ndarray | None = None,
) -> FirstStage:
    """Fit each column of `labels` (n, k), in {1, −1, 0}; 0 leaves an item out of that class.

    Each item is scored by the fit that saw neither it nor the rest of its group.
    """
    weights = np.ones(len(labels)) if sample_weight is None else sample_weight
    inverse, intercept_row = _inverse(kernel, 1 / (2 * C * np.where(weights > 0, weights, 1)))
    blocks = _members_by_size(np.arange(len(labels)) if groups is None else groups)
    targets = labels.T * (weights > 0).astype(np.float64)
    coefficients, scores = np.zeros((2, *targets.shape))
    for task, y in enumerate(targets):
        if y.any():
            coefficients[task], scores[task] = _fit_one(inverse, y, blocks)
    return FirstStage(coefficients, targets @ intercept_row, scores.T)


def _inverse(kernel: np.ndarray, penalties: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """G, and the vector whose product with y is the intercept."""
    matrix = kernel.astype(np.float64, order="C")
    matrix[np.diag_indices_from(matrix)] += penalties
    strips = [slice(first, first + _ROWS_AT_ONCE) for first in range(0, len(matrix), _ROWS_AT_ONCE)]
    if not _invert_in_place(matrix, strips):  # a user's kernel may be a little indefinite
        matrix = np.linalg.inv(kernel + np.diag(penalties))
    row_sums = matrix.sum(axis=1)
    intercept_row = row_sums / row_sums.sum()
    for rows in strips:
        matrix[rows] -= np.outer(row_sums[rows], intercept_row)
    return matrix, intercept_row


def _invert_in_place(matrix: np.ndarray, strips: list[slice]) -> bool:
    """By Cholesky, with no second (n, n) array. False if the matrix is not positive definite."""
    # The transpose is the same matrix in Fortran's order, which LAPACK overwrites without a copy.
    _, failed = lapack.dpotrf(matrix.T, overwrite_a=True, clean=False)
    if failed:
        return False
    lapack.dpotri(matrix.T, overwrite_c=True)
    for rows in strips:  # LAPACK fills only the lower triangle
        matrix[rows, rows] = np.tril(matrix[rows, rows]) + np.tril(matrix[rows, rows], -1).T
        matrix[rows, rows.stop :] = matrix[rows.stop :, rows].T
    return True


def _members_by_size(groups: np.ndarray) -> list[np.ndarray]:
    """For each size of group, the items of all such groups, as (groups, size)."""
    _, group_of, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    order = np.argsort(group_of, kind="stable")
    return [order[sizes[group_of[order]] == size].reshape(-1, size) for size in np.unique(sizes)]


def _fit_one(
    inverse: np.ndarray, y: np.ndarray, blocks: list[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """The coefficients and held-out scores of one class. Fills in the unknown labels of `y`."""
    is_known = y != 0
    unknown = np.flatnonzero(~is_known)
    # An item whose target is what the others predict for it has no say in the fit.
    to_unknown = inverse[unknown]
    follows = np.linalg.solve(to_unknown[:, unknown], to_unknown)
    y[unknown] = -follows @ y
    coefficients = (inverse @ y) * is_known

    scores = np.empty(len(y))
    for members in blocks:
        # (groups, size, size): G within each group, once the unknown items are gone.
        within = inverse[members[:, :, None], members[:, None, :]]
        within -= to_unknown.T[members] @ follows.T[members].mT
        within *= is_known[members][:, :, None] & is_known[members][:, None, :]
        residuals = np.linalg.pinv(within, 1e-10, hermitian=True) @ coefficients[members, None]
        scores[members] = y[members] - residuals[..., 0]
        # The predictions for a group's unknown items move when its known ones leave.
        for group, place in np.argwhere(~is_known[members]):
            item = members[group, place]
            shift = follows[np.searchsorted(unknown, item), members[group]] @ residuals[group, :, 0]
            scores[item] += shift
    return coefficients, scores
