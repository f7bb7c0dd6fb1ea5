"""Ways to turn a table's rows into points, so that neither units nor gaps need a user's care."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

Matrix = Any
"""A dense array or a CSR one."""

_SPARSE_BELOW = 0.08  # the density up to which sparse arithmetic pays
_MOST_DENSE_ENTRIES = 2e7
_FARTHEST = 1e6  # in deviations; keeps squares within float32


@dataclass(frozen=True, eq=False)
class Embedding:
    """Fills gaps, shifts, bends and scales the columns, with constants from the training rows.

    - "standard": each column in its own deviations.
    - "robust": the asinh of that, which tames outliers and long tails.
    - "counts": square roots, weighted by rarity as in TF-IDF, in rows of unit length.
    - "cosine": centred rows of unit length, in the columns' own units.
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
            np.arcsinh(entries, out=entries)
        elif self.kind == "standard":
            entries.clip(-_FARTHEST, _FARTHEST, out=entries)
        else:
            lengths = np.sqrt(squared_lengths(points))
            lengths[lengths == 0] = 1
            entries /= (
                lengths.repeat(np.diff(points.indptr)) if self.is_sparse else lengths[:, None]
            )
        return points.astype(dtype, copy=False)


def learn_embeddings(values: Matrix) -> dict[str, Embedding]:
    """Those that suit these training rows, by kind."""
    values = values[has_values(values)].astype(np.float64)
    n, width = values.shape
    known = np.maximum(n - _where(values, np.isnan).sum(axis=0), 1)
    used = _where(values, lambda entries: abs(entries) > 0).sum(axis=0)
    means = _where(values, np.nan_to_num).sum(axis=0) / known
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

    def embedding(kind: str, centre: np.ndarray, factors: np.ndarray) -> tuple[str, Embedding]:
        return kind, Embedding(kind, means, centre, factors, is_sparse)

    if is_sparse or _are_counts(filled):
        natural = embedding("counts", 0 * means, varies * (np.log((1 + n) / (1 + used)) + 1))
    else:
        natural = embedding("cosine", means, 1.0 * varies)
    # In text and links, a distance that is not scaled to the row mostly measures its length.
    kinds = ["standard"] if is_sparse and not is_full.any() else ["standard", "robust"]
    scaled = [embedding(kind, means * is_full, factors) for kind in kinds]
    return dict([*scaled, natural])


def tamest(embeddings: dict[str, Embedding]) -> Embedding:
    """The one in which to judge single columns."""
    return embeddings.get("robust", embeddings["standard"])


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
