"""Kernel ridge regression with exact held-out scores, and their gradient in the kernel.

With A = K + diag(penalties), and G = A⁻¹ less its part along A⁻¹1 (which frees the intercept),
the coefficients are α = GY. Leaving out a group F of samples makes their residuals (G_FF)⁻¹ α_F.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from mtmkl.solvers.devices import Array, device_of
from mtmkl.solvers.scoring import float32_units

RIDGE_C = 5.0
"""For a kernel of unit variance. The penalty is 1 / 2C."""
_PANEL = 256  # rows; enough for a matrix product to run at full speed


class RidgeFit(NamedTuple):
    """A model for each column, all on one kernel, with held-out scores."""

    coefficients: np.ndarray
    """(columns, n)"""
    intercepts: np.ndarray
    scores: np.ndarray
    """(n, columns), each from the fit that saw nothing of the sample's group."""

    def times(self, units: np.ndarray) -> "RidgeFit":
        """The fit to each column times its unit."""
        return RidgeFit(
            self.coefficients * units[:, None], self.intercepts * units, self.scores * units
        )


class Inverse(NamedTuple):
    """G, and the vector whose product with the targets is the intercept."""

    matrix: Array
    intercept_row: Array

    @classmethod
    def of(cls, system: Array, definite: bool = True) -> "Inverse":
        """From A in C order. Of a `definite` one, only the lower triangle is read."""
        device = device_of(system)
        matrix = device.invert(system) if definite else device.xp.linalg.inv(system)
        sums = matrix.sum(axis=1)
        intercept_row = sums / sums.sum()
        return cls(device.subtract_outer(matrix, intercept_row, sums), intercept_row)


class HeldOut:
    """One fit to complete targets (n, k). `members` are from `members_by_size`."""

    def __init__(self, inverse: Inverse, targets: np.ndarray, members: list[np.ndarray]) -> None:
        self.G, self.members = inverse.matrix, members
        self.coefficients = self.G @ targets.astype(self.G.dtype)
        within = (self.G[group[:, :, None], group[:, None, :]] for group in members)
        self.within = [1 / G if G.shape[1] == 1 else np.linalg.inv(G) for G in within]
        self.residuals = self._solve_within(self.coefficients)

    def _solve_within(self, values: np.ndarray) -> np.ndarray:
        solved = np.empty_like(values)
        for group, inverse in zip(self.members, self.within, strict=True):
            solved[group] = inverse @ values[group]
        return solved

    def gradient(self, slopes: np.ndarray) -> np.ndarray:
        """From a loss's slopes in the scores, M + Mᵀ, where M is its derivative in A.

        Only the lower triangle is right, which saves nearly half of the product.
        """
        G, pulls = self.G, self._solve_within(slopes.astype(self.G.dtype))
        moved, found = np.empty_like(G), np.zeros_like(G)
        for group in self.members:
            within = pulls[group] @ self.residuals[group].mT
            within = within + within.mT
            moved[group] = within * G[group] if group.shape[1] == 1 else within @ G[group]
        pair = G @ pulls, self.coefficients
        left, right = np.hstack(pair), np.hstack(pair[::-1])
        for first in range(0, len(G), _PANEL):
            rows, columns = slice(first, first + _PANEL), slice(first + _PANEL)
            found[rows, columns] = left[rows] @ right[columns].T - G[rows] @ moved[:, columns]
        return found


def members_by_size(groups: np.ndarray) -> list[np.ndarray]:
    """For each size of group, the samples of all such groups, as (groups, size)."""
    _, group_of, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    order = np.argsort(group_of, kind="stable")
    return [order[sizes[group_of[order]] == size].reshape(-1, size) for size in np.unique(sizes)]


def patterns(targets: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """The columns that miss the same values, as (mask of known samples, columns), most first."""
    columns: dict[bytes, list[int]] = {}
    for at, known in enumerate(~np.isnan(targets.T)):
        columns.setdefault(known.tobytes(), []).append(at)
    # Ties go by the masks themselves, so that the order of the columns plays no part.
    masks = sorted(columns, key=lambda mask: (len(columns[mask]), mask.count(1), mask))
    ranked = [columns[mask] for mask in reversed(masks)]
    return [(~np.isnan(targets[:, alike[0]]), np.array(alike)) for alike in ranked]


def held_out_bytes(targets: np.ndarray, groups: np.ndarray) -> float:
    """The most that `fit_held_out` holds on a device, with a float32 kernel and a float64 inverse.

    Missing targets add a second inverse and its rows; each group has its own block of G.
    """
    n, sizes = len(targets), np.bincount(groups).astype(float)
    workspace = 1e9 + 1e5 * n + 32 * targets.size
    return (32 if np.isnan(targets).any() else 12) * n**2 + 64 * sizes @ sizes + workspace


def fit_held_out(
    kernel: Array,
    penalties: np.ndarray,
    targets: np.ndarray,
    groups: np.ndarray,
    dtype: Any = None,
    definite: bool = True,
) -> RidgeFit:
    """Fit each column of `targets` (n, k) to the samples where it is not NaN, and score them all.

    A column that only one group knows is fitted by its mean. `dtype` is that of the inverse, and
    by default the kernel's. The work is done on the kernel's device.
    """
    device = device_of(kernel)
    put, get = device.put, device.get

    def cut(rows: np.ndarray, columns: np.ndarray) -> Array:
        return device.columns(kernel[rows], np.flatnonzero(columns))

    def inverse_on(samples: np.ndarray) -> Inverse:
        block = kernel if samples.all() else cut(samples, samples)
        system = device.zeros(block.shape, dtype or kernel.dtype)
        system[:] = block
        system[np.diag_indices(len(system))] += put(penalties[samples])
        return Inverse.of(system, definite)

    (n, k), units = targets.shape, float32_units(targets)
    targets = targets / units
    fit = RidgeFit(np.zeros((k, n)), np.zeros(k), np.zeros((n, k)))
    found, whole = patterns(targets), None
    for known, columns in found:
        # A large mean would drown the rest in float32.
        mean = targets[np.ix_(known, columns)].sum(axis=0) / max(known.sum(), 1)
        if len(np.unique(groups[known])) < 2:
            fit.intercepts[columns] = fit.scores[:, columns] = mean
            continue
        # The inverse on all the samples pays the sooner, the more patterns share it.
        if known.mean() > (0.75 if len(found) < 10 else 0.65):
            rows = np.ones(n, bool)
            inverse = whole = whole or inverse_on(rows)
        else:
            rows, inverse = known, inverse_on(known)
        y = targets[np.ix_(rows, columns)] - mean
        coefficients, residuals = _impute_and_fit(inverse.matrix, y, groups[rows])
        fit.coefficients[np.ix_(columns, rows)] = get(coefficients).T
        fit.intercepts[columns] = get(inverse.intercept_row) @ y + mean
        fit.scores[np.ix_(rows, columns)] = y - get(residuals) + mean

        block = put(cut(~rows, rows), coefficients.dtype)
        scores = get(block @ coefficients) + fit.intercepts[columns]
        # The score of a sample without a target moves when the rest of its group leaves.
        mates = put(groups[~rows, None]) == put(groups[rows])
        if mates.any():
            scores -= get((mates * (block @ inverse.matrix + inverse.intercept_row)) @ residuals)
        fit.scores[np.ix_(~rows, columns)] = scores
    return fit.times(units)


def _impute_and_fit(G: Array, y: np.ndarray, groups: np.ndarray) -> tuple[Array, Array]:
    """The coefficients and held-out residuals. Fills in the rows of `y` that are NaN.

    A sample whose target is what the others predict for it has no say in the fit, so a few missing
    targets need no inverse of their own.
    """
    device = device_of(G)
    put, xp = device.put, device.xp
    missing = put(np.isnan(y[:, 0]))
    to_missing = G[missing]
    follows = xp.linalg.solve(to_missing[:, missing], to_missing)
    y[np.isnan(y[:, 0])] = -device.get(follows @ put(np.nan_to_num(y), G.dtype))
    coefficients = (G @ put(y, G.dtype)) * ~missing[:, None]
    residuals = xp.empty_like(coefficients)
    for members in map(put, members_by_size(groups)):
        # (groups, size, size): G within each group, once the samples without targets are gone.
        pairs = members[:, :, None], members[:, None, :]
        within = G[pairs] - to_missing.T[members] @ follows.T[members].mT
        within = xp.where(missing[pairs[0]] | missing[pairs[1]], pairs[0] == pairs[1], within)
        inverse = 1 / within if members.shape[1] == 1 else xp.linalg.inv(within)
        residuals[members] = inverse @ coefficients[members]
    # What is imputed moves when the rest of its group leaves.
    mates = put(groups)[missing][:, None] == put(groups)
    residuals[missing] = -((mates * follows) @ residuals)
    return coefficients, residuals


def fit_ridge(
    kernel: np.ndarray,
    labels: np.ndarray,
    C: float = RIDGE_C,
    groups: np.ndarray | None = None,
    sample_weight: np.ndarray | None = None,
) -> RidgeFit:
    """The least-squares SVM for each column of `labels` (n, k); 0 leaves a sample out of it."""
    weights = np.ones(len(labels)) if sample_weight is None else sample_weight
    penalties = 1 / (2 * C * np.where(weights > 0, weights, 1))
    targets = np.where(labels * weights[:, None] != 0, labels, np.nan)
    groups = np.arange(len(labels)) if groups is None else np.asarray(groups)
    fit = partial(fit_held_out, kernel, penalties, targets, groups, np.float64)
    try:
        return fit()
    except np.linalg.LinAlgError:  # a user's kernel may be a little indefinite
        return fit(definite=False)
