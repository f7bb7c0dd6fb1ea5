"""Which columns of a table agree with the targets, each taken alone."""

import numpy as np
from scipy import sparse
from scipy.special import ndtri

from mtmkl.kernels.embeddings import Matrix, dense

_FALSE_ALARMS = 0.05  # the chance that any column of noise, in any view, is chosen
_MOST_TARGETS = 128
_ROUNDS, _MOST_EXPLAINING = 6, 200


def association(points: Matrix, targets: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """For each column, the strongest trend or bend with any target, in deviations of chance.

    `targets` are centred and weighted, with 0 in a gap.
    """
    targets = targets[:, :_MOST_TARGETS]
    trends = _deviations(points, targets, groups)
    if sparse.issparse(points):
        return trends
    return np.maximum(trends, _deviations(abs(points - points.mean(axis=0)), targets, groups))


def relevance(points: Matrix, targets: np.ndarray, groups: np.ndarray, columns: int) -> np.ndarray:
    """A factor for each column: 0 unless its `association` is beyond chance among all `columns`.

    The items that choose columns then score them as held out. So high a bar keeps that honest.
    Strong columns hide weaker ones, so what they leave unexplained is searched again.
    """
    targets = remaining = targets[:, :_MOST_TARGETS]
    bar = -ndtri(_FALSE_ALARMS / (4 * columns * targets.shape[1]))
    factors = np.zeros(points.shape[1])
    for _ in range(_ROUNDS):
        strengths = association(points, remaining, groups)
        new = (strengths > bar) & (factors == 0)
        # In deviations of the targets, for the later rounds have less left to explain.
        factors[new] = np.sqrt(strengths[new] * np.linalg.norm(remaining) / np.linalg.norm(targets))
        if not new.any() or np.count_nonzero(factors) > min(len(targets) / 4, _MOST_EXPLAINING):
            break
        design = np.c_[dense(points[:, factors > 0]), np.ones(len(targets))]
        remaining = (targets - design @ np.linalg.lstsq(design, targets)[0]) * (targets != 0)
        remaining -= remaining.mean(axis=0)
    return factors


def _deviations(points: Matrix, targets: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Each sum of products over the root of its summed squares, which no outlier can inflate."""
    n, means, squares = len(targets), points.mean(axis=0), targets**2
    variances = (points**2).T @ squares + means[:, None] * (
        means[:, None] * squares.sum(axis=0) - 2 * points.T @ squares
    )
    sizes = np.bincount(groups)
    if sizes.max() > 1:
        # Moulton's factor: items of a group that are alike in both are less evidence.
        members = sparse.csr_array((np.ones(n), (groups, np.arange(n))))
        of_points = ((dense(members @ points) - np.outer(sizes, means)) ** 2).sum(axis=0)
        of_points /= np.maximum((points**2).sum(axis=0) - n * means**2, 1e-12)
        of_targets = ((members @ targets) ** 2).sum(axis=0) / np.maximum(squares.sum(axis=0), 1e-12)
        variances *= 1 + np.outer(of_points - 1, of_targets - 1).clip(0) / (sizes @ sizes / n - 1)
    return (abs(points.T @ targets) / np.sqrt(np.maximum(variances, 1e-12))).max(axis=1)
