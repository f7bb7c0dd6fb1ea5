"""Values far outside a column's training range: codes such as −999, or errors in the data.

A model knows nothing of them, and any weight on their column, however small, would let one
decide a prediction. So they count as missing, and are named.
"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

# How far a value may lie outside the training range, in widths of that range.
REACH = 1
# Where large values are to be expected: in a column that is mostly zeros, such as a rare word's
# counts, and in one whose trend the model may extrapolate.
LONG_REACH = 10
_SAME_QUANTITY, _RANKED_ROWS = 0.9, 500  # a rank correlation, and the rows that show it
_SHOWN = 6


@dataclass(frozen=True, eq=False)
class Ranges:
    low: np.ndarray
    high: np.ndarray
    reach: np.ndarray
    """For each column, in its own unit."""
    widths: np.ndarray

    @classmethod
    def of(cls, values: Any) -> Self:
        """From the training rows, dense or sparse."""
        if sparse.issparse(values):
            low, high = (end(axis=0).toarray().ravel() for end in (values.nanmin, values.nanmax))
        else:
            low, high = np.fmin.reduce(values, axis=0), np.fmax.reduce(values, axis=0)
        low, high = low.astype(float), high.astype(float)
        varies = high > low
        widths = np.where(
            varies, high - low, np.median((high - low)[varies]) if varies.any() else np.inf
        )
        is_sparse = 2 * (values != 0).sum(axis=0) < values.shape[0]
        # A word that was seen once may come as often as any other did.
        bursts = np.clip(
            widths.max(initial=0, where=is_sparse), LONG_REACH * widths, LONG_REACH**2 * widths
        )
        return cls(low, high, np.where(is_sparse, bursts, REACH * widths), widths)

    def extrapolating(self, columns: np.ndarray) -> Self:
        reach = self.reach.copy()
        reach[columns] = np.maximum(reach[columns], LONG_REACH * self.widths[columns])
        return replace(self, reach=reach)

    def outliers(self, values: Any) -> tuple[np.ndarray, ...]:
        """The rows and columns of the values that are out of reach."""
        low, high = self.low - self.reach, self.high + self.reach
        if not sparse.issparse(values):
            return np.nonzero((values < low) | (values > high))
        cells = values.tocoo()
        is_far = (cells.data < low[cells.col]) | (cells.data > high[cells.col])
        return cells.row[is_far], cells.col[is_far]

    def masked(self, values: Any) -> Any:
        """With NaN in place of the outliers."""
        rows, columns = self.outliers(values)
        if not len(rows):
            return values
        values = values.astype(np.result_type(values.dtype, np.float32))
        values[rows, columns] = np.nan
        return values


def without_contradicted(ranges: Ranges, values: Any, train: Any) -> Any:
    """An outlier is an error, and no extreme sample, if a column that follows its own is usual."""
    rows, columns = ranges.outliers(values)
    if not len(rows) or sparse.issparse(values) or sparse.issparse(train):
        return values
    ranks = pd.DataFrame(train[:: 1 + len(train) // _RANKED_ROWS]).rank()
    ranks = np.nan_to_num((ranks - ranks.mean()) / ranks.std() / np.sqrt(len(ranks) - 1))
    distinct, at = np.unique(columns, return_inverse=True)
    go_together = (abs(ranks[:, distinct].T @ ranks) > _SAME_QUANTITY)[at]
    is_usual = (values[rows] >= ranges.low) & (values[rows] <= ranges.high)
    is_error = (go_together & is_usual).any(axis=1)
    values = values.astype(np.result_type(values.dtype, np.float32))
    values[rows[is_error], columns[is_error]] = np.nan
    return values


def warn_of_outliers(
    ranges: Ranges, view: str, values: Any, names: Sequence[object] | None
) -> None:
    """Name the columns that have outliers, each with their count and the first of them."""
    rows, columns = ranges.outliers(values)
    found, firsts, counts = np.unique(columns, return_index=True, return_counts=True)
    listed = [
        f"{count:,} in {f'column {at + 1}' if names is None else repr(names[at])}, such as "
        f"{values[row, at]:g} where training had {ranges.low[at]:g} to {ranges.high[at]:g}"
        for at, row, count in zip(found[:_SHOWN], rows[firsts], counts, strict=False)
    ]
    if listed:
        more = [f"more in {len(found) - _SHOWN:,} other columns"] * (len(found) > _SHOWN)
        where = "; ".join(listed + more)
        message = f"The view {view!r} has values far outside the training range: {where}."
        warnings.warn(message, stacklevel=2)
