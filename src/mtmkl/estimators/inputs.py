"""What every estimator takes as X: feature columns that form views, or precomputed kernels."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from mtmkl.datasets.frames import numeric_frame
from mtmkl.errors import InputError
from mtmkl.estimators import precomputed
from mtmkl.estimators.columns import columns_of_views
from mtmkl.estimators.kernel_gaps import KernelGaps
from mtmkl.estimators.names import ids_of, order_in, reordered
from mtmkl.kernels.views import Matrix, Table, View
from mtmkl.solvers.stack import KernelStack


class ViewEstimator(BaseEstimator):
    """Remembers which part of X is which view, and the names that X had."""

    views: Any
    kernel_names: Sequence[str] | None = None
    _view_columns: dict[str, np.ndarray] | None
    """None if X is precomputed kernels."""
    _column_names: pd.Index | None = None
    _training_ids: pd.Index | None = None
    _gaps: Sequence[KernelGaps] = ()
    """For each kernel, if the estimator takes samples that lack one."""

    def _training_views(self, X: Any, distances: bool = False) -> list[View]:
        """X as tables, which may have gaps and categories; or as kernels, or else distances."""
        self._encoded: dict[str, list[str] | None] = {}
        self._holds_distances, parts = distances, self._training_parts(X)
        if self._view_columns is not None:
            return [self._table(name, part) for name, part in parts.items()]
        if distances:
            size = len(next(iter(parts.values())))
            matrices = precomputed.new_blocks(parts, list(parts), size, None, type(self).__name__)
        else:
            matrices = KernelStack.of(list(parts.values()), list(parts)).kernels  # type: ignore[assignment]
        return [Matrix.of(*each, distances) for each in zip(parts, matrices, strict=True)]

    def _new_views(self, X: Any) -> list[View]:
        parts = self._new_parts(X).items()
        if self._view_columns is None:
            return [Matrix.of(name, block, self._holds_distances) for name, block in parts]
        return [self._table(name, part) for name, part in parts]

    def _table(self, name: str, part: Any) -> Table:
        if isinstance(part, pd.DataFrame):
            part = numeric_frame(part, self._encoded.get(name))
        names = self._encoded.setdefault(name, list(part) if hasattr(part, "columns") else None)
        values = sparse.csr_array(part) if sparse.issparse(part) else np.asarray(part)
        if values.shape[1] != len(names or ()) and names is not None:
            raise InputError(f"View {name!r} has categorical columns, so X must be a DataFrame.")
        if np.isinf(values.data if sparse.issparse(values) else values).any():
            raise InputError(f"View {name!r} holds infinity. Write NaN for a missing value.")
        return Table(name, values, names)

    def _training_parts(self, X: Any) -> dict[str, Any]:
        """By name, each view's columns or each kernel."""
        self._view_columns = self._column_names = self._training_ids = None
        if (views := self._views_in(X)) is not None:
            features = self._checked_features(X, reset=True)
            names = getattr(X, "columns", None)
            self._column_names = pd.Index(names) if isinstance(names, list) else names
            found = columns_of_views(views, self._column_names, features.shape[1])
            self._view_columns = self._name_views(found)
            return self._cut(features)
        kernels, names = precomputed.training_kernels(X, self.kernel_names)
        self._training_ids = ids = precomputed.row_ids(X)
        self.n_features_in_ = len(kernels[0]) if kernels and np.ndim(kernels[0]) else 0
        self._part_names = distinct(names)
        return {
            name: precomputed.by_ids(kernel, ids, ids, f"kernel {name!r}")
            for name, kernel in zip(names, kernels, strict=True)
        }

    def _views_in(self, X: Any) -> Any:
        """The columns of each view, or None if X is kernels."""
        return self.views

    def _new_parts(self, X: Any) -> dict[str, Any]:
        if self._view_columns is not None:
            return self._cut(self._checked_features(self._by_column_names(X), reset=False))
        names, size, own_name = self._part_names, self.n_features_in_, type(self).__name__
        blocks = precomputed.new_blocks(X, names, size, self._training_ids, own_name, self._gaps)
        return dict(zip(names, blocks, strict=True))

    def _name_views(self, columns: dict[Any, np.ndarray]) -> dict[str, np.ndarray]:
        return dict(zip(distinct(list(map(str, columns))), columns.values(), strict=True))

    def _cut(self, features: Any) -> dict[str, Any]:
        cells = getattr(features, "iloc", features)
        return {name: cells[:, at] for name, at in (self._view_columns or {}).items()}

    def _checked_features(self, X: Any, reset: bool) -> Any:
        """An array; or the DataFrame itself, whose columns outside the views may hold anything."""
        if isinstance(X, pd.DataFrame) and not X.empty:
            return validate_data(self, X, skip_check_array=True, reset=reset)
        accept_sparse = "csr" if self.__sklearn_tags__().input_tags.sparse else False
        checks = {"accept_sparse": accept_sparse, "ensure_all_finite": False}
        return validate_data(self, X, dtype=precomputed.FLOATS, reset=reset, **checks)

    def _by_column_names(self, X: Any) -> Any:
        if self._column_names is None or not isinstance(X, pd.DataFrame):
            return X
        if (order := order_in(X.columns, self._column_names)) is not None:
            return X.take(order, axis=1)
        is_named = all(ids_of(each) is not None for each in (X.columns, self._column_names))
        if is_named and not hasattr(self, "feature_names_in_"):  # or scikit-learn would refuse it
            odd = list(map(str, set(X.columns) ^ set(self._column_names)))[:3]
            raise InputError(f"X must have the columns that it had in training, but for {odd}.")
        return X

    def _in_order(self, X: Any, *columns: Any) -> list[Any]:
        """y, weights and groups, with their rows in the order of X's where both have ids."""
        ids = precomputed.row_ids(X)
        return [
            reordered(each, ids, "The rows of X and y")
            if isinstance(each, pd.Series | pd.DataFrame)
            else each
            for each in columns
        ]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.views is None
        return tags


class ScoreInOrder:
    """Goes before scikit-learn's mixin, whose `score` matches y to X by position."""

    def score(self: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy of a classifier, or the R² of a regressor."""
        return super().score(X, *self._in_order(X, y, sample_weight))  # type: ignore[misc]


def distinct(names: list[str]) -> list[str]:
    if len(set(names)) < len(names):
        raise InputError(f"Each kernel needs a name of its own; got {names}.")
    return names
