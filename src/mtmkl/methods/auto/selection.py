"""Which columns of a table agree with the targets beyond chance: alone, in pairs, or jointly.

Marginal screening with a Bonferroni threshold, repeated on the residuals, and stepwise selection.
"""

import numpy as np
from scipy import sparse
from scipy.special import chdtri, gammaln, ndtri

from mtmkl.methods.auto.embeddings import Values, dense

_FALSE_ALARMS = 0.05  # the chance that any column of noise, in any view, is chosen
_TARGETS_AT_ONCE = 128
_ROUNDS, _MOST_EXPLAINING = 5, 200
_DIRECTIONS = 5
_MOST_PRODUCTS = 5e6
_FEWEST_TRIED, _MOST_TRIED, _MOST_FORWARD = 30, 3000, 60
_STEPWISE_UP_TO = 1000  # samples; with more, each column can prove itself
_MOST_KURTOSIS = 10
_LEAST_LEFT = 1e-3  # of the targets' variance; a perfect fit is no infinite evidence


def association(points: Values, targets: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """For each column, the strongest trend or bend with any target, in deviations of chance.

    `targets` are centred and weighted, with 0 where it is missing.
    """
    trends = _deviations(points, targets, groups)
    if sparse.issparse(points):
        return trends
    return np.maximum(trends, _deviations(abs(points - points.mean(axis=0)), targets, groups))


def relevance(points: Values, targets: np.ndarray, groups: np.ndarray, columns: int) -> np.ndarray:
    """A factor for each column: 0 unless its `association` is beyond chance among all `columns`.

    The samples that select columns then score them as held out. Hence so high a threshold.
    Strong columns hide weaker ones, so what they leave unexplained is searched again.
    """
    remaining = targets
    threshold = -ndtri(_FALSE_ALARMS / (4 * columns * targets.shape[1]))
    factors = np.zeros(points.shape[1])

    def take(strengths: np.ndarray, threshold: float) -> bool:
        new = (strengths > threshold) & (factors == 0)
        # In deviations of the targets, for the later rounds have less left to explain.
        factors[new] = np.sqrt(strengths[new] * np.linalg.norm(remaining) / np.linalg.norm(targets))
        return bool(new.any())

    strengths = association(points, targets, groups)
    take(strengths, threshold)
    if not sparse.issparse(points) and len(targets) <= _STEPWISE_UP_TO:
        kept = _stepwise(points, strengths, _main_directions(targets), groups, columns)
        take(strengths * kept, 0)
    for _ in range(_ROUNDS):
        if not 0 < np.count_nonzero(factors) <= min(len(targets) / 4, _MOST_EXPLAINING):
            break
        design = np.c_[dense(points[:, factors > 0]), np.ones(len(targets))]
        remaining = (targets - design @ np.linalg.lstsq(design, targets)[0]) * (targets != 0)
        remaining -= remaining.mean(axis=0)
        if not take(association(points, remaining, groups), threshold):
            break
    n, width = points.shape
    if not sparse.issparse(points) and not factors.all() and n * width**2 < _MOST_PRODUCTS:
        main = _main_directions(remaining)
        threshold = -ndtri(_FALSE_ALARMS / (columns * width * max(main.shape[1], 1)))
        take(_best_partner(points, main, groups), threshold)
    return factors


def _main_directions(targets: np.ndarray) -> np.ndarray:
    """A few orthonormal columns that span most of the targets."""
    directions, sizes, _ = np.linalg.svd(targets, full_matrices=False)
    return directions[:, sizes > 1e-6 * sizes[0]][:, : min(_DIRECTIONS, 1 + len(targets) // 20)]


def _best_partner(points: np.ndarray, targets: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """For each column, the strongest trend of its product with another."""
    centred, strengths = points - points.mean(axis=0), np.zeros((points.shape[1],) * 2)
    first, second = np.triu_indices_from(strengths, 1)
    strengths[first, second] = _deviations(centred[:, first] * centred[:, second], targets, groups)
    return np.maximum(strengths.max(axis=0), strengths.max(axis=1))


def _stepwise(
    points: np.ndarray, strengths: np.ndarray, targets: np.ndarray, groups: np.ndarray, columns: int
) -> np.ndarray:
    """The mask of the columns that explain so much together that each pays a penalty for chance.

    Ten columns with a tenth of the signal each are noise to one another, and none stands out
    alone. So forward selection goes well past the threshold, and backward elimination follows.
    """
    (n, k), kept = targets.shape, np.zeros(points.shape[1], bool)
    units = points - points.mean(axis=0)
    units /= np.maximum(np.linalg.norm(units, axis=0), 1e-12)
    # The penalty assumes no long tails: a rare word may meet a rare class by chance.
    fit = ((units**2) ** 2).sum(axis=0) * n < _MOST_KURTOSIS
    tried = np.flatnonzero(fit)[np.argsort(-strengths[fit], kind="stable")[:_MOST_TRIED]]
    if not k or len(tried) < _FEWEST_TRIED:
        return kept
    members = tried[_forward(units[:, tried], targets, min((n - k) // 3, _MOST_FORWARD))]

    design, best = units[:, members], 0.0
    inverse = np.linalg.inv(design.T @ design)
    slopes = inverse @ design.T @ targets
    unexplained = np.eye(k) * (1 + _LEAST_LEFT) - targets.T @ design @ slopes
    penalty, independent = chdtri(k, _FALSE_ALARMS / columns), (groups.max() + 1) / n
    while len(members):
        # Wilks' statistic, with Bartlett's correction.
        evidence = -np.linalg.slogdet(unexplained)[1] * (n - 1 - (len(members) + k + 1) / 2)
        # Of m members, any may have been the first to be found.
        worth = independent * evidence - penalty * len(members) + 2 * gammaln(len(members) + 1)
        if worth > best:
            best, kept = worth, np.isin(np.arange(len(kept)), members)
        missed = (slopes @ np.linalg.inv(unexplained) * slopes).sum(axis=1) / inverse.diagonal()
        out = missed.argmin()
        stay, follows = np.arange(len(members)) != out, inverse[out] / inverse[out, out]
        unexplained += np.outer(slopes[out], slopes[out]) / inverse[out, out]
        slopes = (slopes - np.outer(follows, slopes[out]))[stay]
        inverse = (inverse - np.outer(follows, inverse[out]))[stay][:, stay]
        members = members[stay]
    # A few columns may also stand in for a cause that many share, and overrate it.
    return kept & (best > 0 and best > independent * _evidence_for_all(units, targets))


def _evidence_for_all(units: np.ndarray, targets: np.ndarray) -> float:
    """Twice the log of the Bayes factor of ridge regression on all columns, over chance."""
    n, width = units.shape
    sizes, axes = np.linalg.eigh(units @ units.T * (n / width))
    variances = 1 + np.outer(np.logspace(-2, 3, 16), sizes.clip(0))
    errors = (1 / variances) @ (axes.T @ targets) ** 2
    evidence = -(n - 1) * np.log(errors) - np.log(variances).sum(axis=1, keepdims=True)
    return evidence.max(axis=0).sum()


def _forward(units: np.ndarray, targets: np.ndarray, count: int) -> list[int]:
    """Up to `count` columns, each of which explains most of what those before it left."""
    products, lengths = units.T @ targets, (units**2).sum(axis=0)
    basis, members = np.zeros((count, len(units))), []
    for direction in basis:
        gains = (products**2).sum(axis=1) * (lengths > 1e-3) / np.maximum(lengths, 1e-3)
        if gains.max() < 1e-9:
            break
        members.append(at := int(gains.argmax()))
        direction[:] = (units[:, at] - basis @ units[:, at] @ basis) / np.sqrt(lengths[at])
        along = direction @ units
        products -= np.outer(along, direction @ targets)
        lengths -= along**2
    return members


def _deviations(points: Values, targets: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Each sum of products over the root of its summed squares, which no outlier can inflate."""
    if targets.shape[1] > _TARGETS_AT_ONCE:
        halves = np.array_split(targets, 2, axis=1)
        return np.maximum(*(_deviations(points, half, groups) for half in halves))
    n, means, squares = len(targets), points.mean(axis=0), targets**2
    variances = (points**2).T @ squares + means[:, None] * (
        means[:, None] * squares.sum(axis=0) - 2 * points.T @ squares
    )
    sizes = np.bincount(groups)
    if sizes.max() > 1:
        # Moulton's factor: samples of a group that are alike in both are less evidence.
        members = sparse.csr_array((np.ones(n), (groups, np.arange(n))))
        totals = members @ points  # as sparse as the points
        of_points = (totals**2).sum(axis=0) + means * (means * (sizes @ sizes) - 2 * sizes @ totals)
        of_points /= np.maximum((points**2).sum(axis=0) - n * means**2, 1e-12)
        of_targets = ((members @ targets) ** 2).sum(axis=0) / np.maximum(squares.sum(axis=0), 1e-12)
        variances *= 1 + np.outer(of_points - 1, of_targets - 1).clip(0) / (sizes @ sizes / n - 1)
    return (abs(points.T @ targets) / np.sqrt(np.maximum(variances, 1e-12))).max(axis=1, initial=0)
