"""Ways to turn a table's rows into points, so that neither units nor gaps need a user's care."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

Matrix = Any
"""A dense array or a CSR one."""
Choose = Callable[[Matrix], np.ndarray]
"""From a table's scaled training rows to a factor for each column, 0 for those left out."""

_RARE = 0.02  # a column that fewer rows use has no quantiles to speak of
_SPARSE_BELOW = 0.08  # the density up to which sparse arithmetic pays
_MOST_DENSE_ENTRIES = 2e7
_FARTHEST = 1e6  # in deviations; keeps squares within float32
_FARTHEST_TAMED = 3.0  # the asinh of 10 deviations
_MOST_STEPS, _STEPS_A_COLUMN = 1024, 16
_QUANTILE_ROWS = 1000
_ONE_UNIT = 30  # a column that varies so much more than the median one has a unit of its own


@dataclass(frozen=True, eq=False)
class Scaled:
    """Fills gaps, shifts, bends and scales the columns, with constants from the training rows.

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

    def __call__(self, values: Matrix, dtype: Any = np.float64) -> Matrix:
        points = _without_gaps(values, self.means, self.is_sparse)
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
            np.arcsinh(entries, out=entries).clip(-_FARTHEST_TAMED, _FARTHEST_TAMED, out=entries)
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
class Chosen:
    """Some of the columns, scaled, and then each times its weight."""

    columns: np.ndarray
    scaled: Scaled
    weights: np.ndarray

    @classmethod
    def of(cls, scaled: Scaled, weights: np.ndarray) -> "Chosen":
        at = np.flatnonzero(weights)
        cut = Scaled(scaled.kind, scaled.means[at], scaled.centre[at], scaled.factors[at], False)
        return cls(at, cut, weights[at])

    def __call__(self, values: Matrix, dtype: Any = np.float64) -> np.ndarray:
        return (self.scaled(_columns(values, self.columns)) * self.weights).astype(
            dtype, copy=False
        )


@dataclass(frozen=True, eq=False)
class Steps:
    """Each column as a staircase: one ramp from each of its quantiles to the next.

    Squared distances are then about the summed differences of ranks. So a linear kernel learns a
    curve for each column, and a Gaussian one is like a forest of random trees.
    """

    columns: np.ndarray
    """For each ramp, as are the rest."""
    starts: np.ndarray
    widths: np.ndarray
    means: np.ndarray
    factors: np.ndarray

    @classmethod
    def learn(cls, values: Matrix, factors: np.ndarray) -> "Steps":
        """For the columns whose factor is not 0."""
        columns = np.flatnonzero(factors)
        count = np.clip(_MOST_STEPS // len(columns), 2, _STEPS_A_COLUMN)
        sample = _sample(values, columns)
        knots = _quantiles(sample, np.linspace(0, 1, count + 1))
        step, at = np.nonzero(knots[1:] > knots[:-1])
        starts, widths = knots[step, at], np.diff(knots, axis=0)[step, at]
        # Where values repeat, a ramp stands for all the ranks that it passes.
        ranks = np.array(
            [(sample < knot).sum(axis=0) - (sample > knot).sum(axis=0) for knot in knots]
        )
        heights = factors[columns[at]] * np.sqrt(np.diff(ranks, axis=0)[step, at] / len(sample))
        means = np.nanmean(((sample[:, at] - starts) / widths).clip(0, 1), axis=0)
        return cls(columns[at], starts, widths, means, heights)

    def __call__(self, values: Matrix, dtype: Any = np.float64) -> np.ndarray:
        return self.points(self.ramps(values, dtype))

    def ramps(self, values: Matrix, dtype: Any) -> np.ndarray:
        """How far each is climbed, from 0 to 1; in a gap, as far as on average."""
        ramps = _columns(values, self.columns) - self.starts
        ramps /= self.widths
        ramps = ramps.clip(0, 1, out=ramps).astype(dtype, copy=False)
        np.copyto(ramps, self.means, where=np.isnan(ramps))
        return ramps

    def points(self, ramps: np.ndarray) -> np.ndarray:
        points = ramps - self.means.astype(ramps.dtype)
        return np.multiply(points, self.factors.astype(ramps.dtype), out=points)


Embedding = Scaled | Chosen | Steps


def learn_scalings(values: Matrix) -> dict[str, Scaled]:
    """Those that suit these training rows, by kind."""
    values = values[has_values(values)].astype(np.float64)
    n, width = values.shape
    known = np.maximum(n - _where(values, np.isnan).sum(axis=0), 1)
    used = _where(values, lambda entries: abs(entries) > 0).sum(axis=0)
    means = _where(values, lambda entries: np.where(np.isnan(entries), 0, entries)).sum(axis=0)
    means /= known
    is_sparse = bool(used.sum() < _SPARSE_BELOW * n * width)

    # A column that is mostly zero is measured by its other entries: dividing by its deviation
    # would blow up a rare word or category, and set each training item apart from any new one.
    is_full = used > known / 2
    filled = _without_gaps(values, means, is_sparse)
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


def learn_embeddings(values: Matrix, choose: Choose | None) -> dict[str, Embedding]:
    """The scalings and the steps; and the same on the chosen columns, if there are any."""
    scalings = learn_scalings(values)
    found: dict[str, Embedding] = {**scalings}
    if "robust" in scalings:
        varies = scalings["standard"].factors > 0
        common = _where(values, lambda entries: entries != 0).mean(axis=0) > _RARE
        if 0 < (varies & common).sum() <= _MOST_STEPS:
            found["steps"] = Steps.learn(values, 1.0 * (varies & common))
    if choose and values.shape[1] > 1 and (factors := choose(tamest(scalings)(values))).any():
        for kind in [kind for kind in ("standard", "robust") if kind in scalings]:
            found[f"chosen {kind}"] = Chosen.of(scalings[kind], factors)
        if "robust" in scalings and np.count_nonzero(factors) <= _MOST_STEPS:
            found["chosen steps"] = Steps.learn(values, factors)
    return found


def tamest(scalings: dict[str, Scaled]) -> Scaled:
    """The one in which to judge single columns."""
    return scalings.get("robust", scalings["standard"])


def has_values(values: Matrix) -> np.ndarray:
    """The mask of the rows that are not all gaps."""
    if sparse.issparse(values) and not np.isnan(values.data).any():
        return np.ones(values.shape[0], bool)
    return _where(values, np.isnan).sum(axis=1) < values.shape[1]


def squared_lengths(points: Matrix) -> np.ndarray:
    if sparse.issparse(points):
        return _where(points, np.square) @ np.ones(points.shape[1], points.dtype)
    return np.einsum("ij,ij->i", points, points)


def inner_products(rows: Matrix, columns: Matrix) -> np.ndarray:
    if sparse.issparse(columns):
        entries = columns.shape[0] * columns.shape[1]
        if entries < min(100 * columns.nnz, _MOST_DENSE_ENTRIES):  # then this is faster
            return rows @ columns.T.toarray(order="C")
    return dense(rows @ columns.T)


def compact(values: Matrix) -> Matrix:
    """As CSR, if it is mostly zeros."""
    if sparse.issparse(values) or (used := values != 0).mean() >= _SPARSE_BELOW:
        return values
    at = np.flatnonzero(used)
    starts = np.r_[0, used.sum(axis=1).cumsum()]
    return sparse.csr_array((values.ravel()[at], at % values.shape[1], starts), values.shape)


def dense(matrix: Matrix) -> np.ndarray:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def _despite_outliers(standard: Scaled, values: Matrix, full: np.ndarray) -> Scaled:
    """For the `full` columns, the mean and deviation of the values within wide fences."""
    means, centre, factors = standard.means.copy(), standard.centre.copy(), standard.factors.copy()
    sample = _sample(values, at := np.flatnonzero(full))
    if sample.size:
        low, high = _quantiles(sample, np.array([0.05, 0.95]))
        inside = (sample >= 2 * low - high) & (sample <= 2 * high - low)
        has_outliers = (low < high) & (inside != ~np.isnan(sample)).any(axis=0)
        at, sample, inside = at[has_outliers], sample[:, has_outliers], inside[:, has_outliers]
        means[at] = centre[at] = sample.mean(axis=0, where=inside)
        factors[at] = 1 / sample.std(axis=0, where=inside)
    return replace(standard, kind="robust", means=means, centre=centre, factors=factors)


def _columns(values: Matrix, at: np.ndarray) -> np.ndarray:
    return values[:, at].toarray() if sparse.issparse(values) else values.take(at, axis=1)


def _sample(values: Matrix, columns: np.ndarray) -> np.ndarray:
    """These columns, dense, for enough of the rows that have the view."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(has_values(values)))
    return _columns(values[rows[:_QUANTILE_ROWS]], columns).astype(np.float64)


def _quantiles(sample: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """(levels, columns), among the known values. NumPy's nanquantile loops over the columns."""
    last = np.maximum((~np.isnan(sample)).sum(axis=0) - 1, 0)
    places = np.outer(levels, last).round().astype(int)
    return np.take_along_axis(np.sort(sample, axis=0), places, axis=0)


def _are_counts(values: np.ndarray) -> bool:
    """Whether zero means "none": there are many zeros, or whole numbers, or shares of a total."""
    if not values.size or values.min() < 0:
        return False
    totals = values.sum(axis=1)
    are_shares = totals.std() < 0.01 * totals.mean() and np.isclose(totals.mean(), [1, 100], 0.01)
    return bool((values == 0).mean() > 0.1 or (values % 1 == 0).all() or np.any(are_shares))


def _where(values: Matrix, function: Any) -> Matrix:
    """A function of each entry, which must keep a zero."""
    if sparse.issparse(values):
        return sparse.csr_array(
            (function(values.data), values.indices, values.indptr), values.shape
        )
    return function(values)


def _without_gaps(values: Matrix, means: np.ndarray, as_sparse: bool) -> Matrix:
    """A float64 copy, with the column's mean in each gap."""
    if not as_sparse:
        values = dense(values)
        return np.where(np.isnan(values), means, values)
    values = sparse.csr_array(values, dtype=np.float64, copy=True)
    gaps = np.isnan(values.data)
    values.data[gaps] = means[values.indices[gaps]]
    return values
