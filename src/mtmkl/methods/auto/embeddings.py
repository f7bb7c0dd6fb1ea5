"""Ways to turn a table's rows into points, whatever its units and missing values."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from mtmkl.kernels.views import SPARSE_BELOW

Values = Any
"""A dense array or a CSR one."""
Select = Callable[[Values], np.ndarray]
"""From a table's scaled training rows to a factor for each column, 0 for those left out."""

_RARE = 0.02  # a column that fewer rows use has no quantiles to speak of
_MOST_DENSE_ENTRIES = 2e7
_FARTHEST = 1e6  # in deviations; keeps squares within float32
_FARTHEST_ROBUST = 3.0  # the asinh of 10 deviations
_MOST_BINS, _BINS_A_COLUMN = 1024, 16
_QUANTILE_ROWS = 1000
_ONE_UNIT = 30  # a column that varies so much more than the median one has a unit of its own


@dataclass(frozen=True, eq=False)
class Scaled:
    """Imputes, shifts, transforms and scales the columns, with constants from the training rows.

    - "standard": each column in its own deviations.
    - "robust": the asinh of that, with constants that outliers do not move.
    - "counts": square roots, weighted by rarity as in TF-IDF, in rows of unit length.
    - "cosine": centred rows of unit length; in the columns' own unit, if they share one.
    """

    kind: str
    means: np.ndarray
    centre: np.ndarray
    factors: np.ndarray
    is_sparse: bool

    def __call__(self, values: Values, dtype: Any = np.float64) -> Values:
        points = _imputed(values, self.means, self.is_sparse)
        if not self.is_sparse:
            points -= self.centre
        elif self.centre.any():
            ones = sparse.csr_array(np.ones((points.shape[0], 1)))
            points = points - ones @ sparse.csr_array(self.centre[None])
        entries = points.data if self.is_sparse else points
        if self.kind == "counts":
            np.copysign(np.sqrt(abs(entries)), entries, out=entries)
        entries *= self.factors[points.indices] if self.is_sparse else self.factors
        if self.kind == "robust":
            np.arcsinh(entries, out=entries).clip(-_FARTHEST_ROBUST, _FARTHEST_ROBUST, out=entries)
        elif self.kind == "standard":
            entries.clip(-_FARTHEST, _FARTHEST, out=entries)
        else:
            lengths = np.sqrt(squared_lengths(points))
            lengths[lengths == 0] = 1
            entries /= (
                lengths.repeat(np.diff(points.indptr)) if self.is_sparse else lengths[:, None]
            )
        return points.astype(dtype, copy=False)


@dataclass(frozen=True, eq=False)
class Selected:
    """Some of the columns, scaled, and then each times its weight."""

    columns: np.ndarray
    scaled: Scaled
    weights: np.ndarray

    @classmethod
    def of(cls, scaled: Scaled, weights: np.ndarray) -> "Selected":
        at = np.flatnonzero(weights)
        cut = Scaled(scaled.kind, scaled.means[at], scaled.centre[at], scaled.factors[at], False)
        return cls(at, cut, weights[at])

    def __call__(self, values: Values, dtype: Any = np.float64) -> np.ndarray:
        points = self.scaled(_columns(values, self.columns)) * self.weights
        return points.astype(dtype, copy=False)


@dataclass(frozen=True, eq=False)
class Projected:
    """Scaled columns times a matrix, which makes Euclidean distances Mahalanobis ones."""

    scaled: Selected
    matrix: np.ndarray

    def __call__(self, values: Values, dtype: Any = np.float64) -> np.ndarray:
        return (self.scaled(values) @ self.matrix).astype(dtype, copy=False)


@dataclass(frozen=True, eq=False)
class PiecewiseLinear:
    """Piecewise-linear encoding: a feature for each bin between two quantiles of a column.

    Squared distances are then about the summed differences of ranks. So a linear kernel learns a
    curve for each column, and a Gaussian one is like a forest of random trees.
    """

    columns: np.ndarray
    """For each bin, as are the rest."""
    starts: np.ndarray
    widths: np.ndarray
    means: np.ndarray
    factors: np.ndarray

    @classmethod
    def learn(cls, values: Values, factors: np.ndarray) -> "PiecewiseLinear":
        """For the columns whose factor is not 0."""
        columns = np.flatnonzero(factors)
        count = np.clip(_MOST_BINS // len(columns), 2, _BINS_A_COLUMN)
        subsample = _subsample(values, columns)
        knots = _quantiles(subsample, np.linspace(0, 1, count + 1))
        step, at = np.nonzero(knots[1:] > knots[:-1])
        starts, widths = knots[step, at], np.diff(knots, axis=0)[step, at]
        # Where values repeat, a bin stands for all the ranks that it passes.
        ranks = np.array(
            [(subsample < knot).sum(axis=0) - (subsample > knot).sum(axis=0) for knot in knots]
        )
        heights = factors[columns[at]] * np.sqrt(np.diff(ranks, axis=0)[step, at] / len(subsample))
        means = np.nanmean(((subsample[:, at] - starts) / widths).clip(0, 1), axis=0)
        return cls(columns[at], starts, widths, means, heights)

    def __call__(self, values: Values, dtype: Any = np.float64) -> np.ndarray:
        return self.points(self.filled(values, dtype))

    def filled(self, values: Values, dtype: Any) -> np.ndarray:
        """How much of each bin lies below the value, from 0 to 1; the mean if it is missing."""
        filled = _columns(values, self.columns) - self.starts
        filled /= self.widths
        filled = filled.clip(0, 1, out=filled).astype(dtype, copy=False)
        np.copyto(filled, self.means, where=np.isnan(filled))
        return filled

    def points(self, filled: np.ndarray) -> np.ndarray:
        points = filled - self.means.astype(filled.dtype)
        return np.multiply(points, self.factors.astype(filled.dtype), out=points)


Embedding = Scaled | Selected | Projected | PiecewiseLinear


def learn_scalings(values: Values) -> dict[str, Scaled]:
    """Those that suit these training rows, by kind."""
    values = values[has_values(values)].astype(np.float64)
    n, width = values.shape
    known = np.maximum(n - _where(values, np.isnan).sum(axis=0), 1)
    used = _where(values, lambda entries: abs(entries) > 0).sum(axis=0)
    means = _where(values, lambda entries: np.where(np.isnan(entries), 0, entries)).sum(axis=0)
    means /= known
    is_sparse = bool(used.sum() < SPARSE_BELOW * n * width)

    # A column that is mostly zero is measured by its other entries: dividing by its deviation
    # would blow up a rare word or category, and set each training sample apart from any new one.
    is_full = used > known / 2
    filled = _imputed(values, means, is_sparse)
    if is_sparse:
        spread = np.bincount(filled.indices, (filled.data - means[filled.indices]) ** 2, width)
        spread = spread + (n - np.bincount(filled.indices, minlength=width)) * means**2
    else:
        spread = ((filled - means) ** 2).sum(axis=0)
    deviations = np.sqrt(spread / np.maximum(used, 1))
    varies = deviations > 1e-12 * abs(means)
    factors = varies / np.where(varies, deviations, 1)
    found = {"standard": Scaled("standard", means, means * is_full, factors, is_sparse)}

    # In text and links, a distance that is not scaled to the row mostly measures its length.
    if not is_sparse or used[is_full].sum() > used.sum() / 4:
        found["robust"] = _despite_outliers(found["standard"], values, is_full & varies)
    if is_sparse or _are_counts(filled):
        # A new word adds to its row's length, just as it does for a held-out training row.
        counted = varies | ((used == 0) & (known > 1))
        rarity = np.log((1 + n) / (1 + used.clip(1))) + 1
        found["counts"] = Scaled("counts", means, 0 * means, counted * rarity, is_sparse)
    else:
        sizes = np.sort(deviations[varies])
        share_a_unit = not sizes.size or sizes[-1] < _ONE_UNIT * sizes[(len(sizes) - 1) // 2]
        own = varies / sizes.max(initial=1e-300) if share_a_unit else found["robust"].factors
        found["cosine"] = replace(found["robust"], kind="cosine", factors=own)
    return found


def learn_embeddings(values: Values, select: Select | None) -> dict[str, Embedding]:
    """The scalings and the piecewise-linear encoding, of all columns and of the selected ones."""
    scalings = learn_scalings(values)
    found: dict[str, Embedding] = {**scalings}
    if "robust" in scalings:
        varies = scalings["standard"].factors > 0
        common = _where(values, lambda entries: entries != 0).mean(axis=0) > _RARE
        if 0 < (varies & common).sum() <= _MOST_BINS:
            found["piecewise"] = PiecewiseLinear.learn(values, 1.0 * (varies & common))
    if select and (factors := select(most_robust(scalings)(values))).any():
        found["selected standard"] = Selected.of(scalings["standard"], factors)
        if "robust" in scalings and values.shape[1] > 1:  # a lone column has these already
            found["selected robust"] = Selected.of(scalings["robust"], factors)
            if np.count_nonzero(factors) <= _MOST_BINS:
                found["selected piecewise"] = PiecewiseLinear.learn(values, factors)
    return found


def most_robust(scalings: dict[str, Scaled]) -> Scaled:
    """The one in which to judge single columns."""
    return scalings.get("robust", scalings["standard"])


def has_values(values: Values) -> np.ndarray:
    """The mask of the rows that have any value."""
    if sparse.issparse(values) and not np.isnan(values.data).any():
        return np.ones(values.shape[0], bool)
    return _where(values, np.isnan).sum(axis=1) < values.shape[1]


def squared_lengths(points: Values) -> np.ndarray:
    if sparse.issparse(points):
        return _where(points, np.square) @ np.ones(points.shape[1], points.dtype)
    return np.einsum("ij,ij->i", points, points)


def inner_products(rows: Values, columns: Values) -> np.ndarray:
    if sparse.issparse(columns):
        entries = columns.shape[0] * columns.shape[1]
        if entries < min(100 * columns.nnz, _MOST_DENSE_ENTRIES):  # then this is faster
            return rows @ columns.T.toarray(order="C")
    return dense(rows @ columns.T)


def dense(matrix: Values) -> np.ndarray:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def _despite_outliers(standard: Scaled, values: Values, full: np.ndarray) -> Scaled:
    """For the `full` columns, the mean and deviation of the values within wide fences."""
    means, centre, factors = standard.means.copy(), standard.centre.copy(), standard.factors.copy()
    subsample = _subsample(values, at := np.flatnonzero(full))
    if subsample.size:
        low, high = _quantiles(subsample, np.array([0.05, 0.95]))
        inside = (subsample >= 2 * low - high) & (subsample <= 2 * high - low)
        has_outliers = (low < high) & (inside != ~np.isnan(subsample)).any(axis=0)
        at = at[has_outliers]
        subsample, inside = subsample[:, has_outliers], inside[:, has_outliers]
        means[at] = centre[at] = subsample.mean(axis=0, where=inside)
        factors[at] = 1 / subsample.std(axis=0, where=inside)
    return replace(standard, kind="robust", means=means, centre=centre, factors=factors)


def _columns(values: Values, at: np.ndarray) -> np.ndarray:
    return values[:, at].toarray() if sparse.issparse(values) else values.take(at, axis=1)


def _subsample(values: Values, columns: np.ndarray) -> np.ndarray:
    """These columns, dense, for enough of the rows that have the view."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(has_values(values)))
    return _columns(values[rows[:_QUANTILE_ROWS]], columns).astype(np.float64)


def _quantiles(subsample: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """(levels, columns), among the known values. NumPy's nanquantile loops over the columns."""
    last = np.maximum((~np.isnan(subsample)).sum(axis=0) - 1, 0)
    places = np.outer(levels, last).round().astype(int)
    return np.take_along_axis(np.sort(subsample, axis=0), places, axis=0)


def _are_counts(values: np.ndarray) -> bool:
    """Whether zero means "none": there are many zeros, or whole numbers, or proportions."""
    if not values.size or values.min() < 0:
        return False
    totals = values.sum(axis=1)
    are_proportions = totals.std() < 0.01 * totals.mean() and np.isclose(
        totals.mean(), [1, 100], 0.01
    )
    return bool((values == 0).mean() > 0.1 or (values % 1 == 0).all() or np.any(are_proportions))


def _where(values: Values, function: Any) -> Values:
    """A function of each entry, which must keep a zero."""
    if sparse.issparse(values):
        return sparse.csr_array(
            (function(values.data), values.indices, values.indptr), values.shape
        )
    return function(values)


def _imputed(values: Values, means: np.ndarray, as_sparse: bool) -> Values:
    """A float64 copy, with the column's mean for each missing value."""
    if not as_sparse:
        values = dense(values)
        return np.where(np.isnan(values), means, values)
    values = sparse.csr_array(values, dtype=np.float64, copy=True)
    missing = np.isnan(values.data)
    values.data[missing] = means[values.indices[missing]]
    return values
