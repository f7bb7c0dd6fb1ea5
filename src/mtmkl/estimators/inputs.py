"""What every estimator takes as X: feature columns that form views, or precomputed kernels."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from mtmkl.datasets.encoding import Dates, numeric_frame, training_frame
from mtmkl.datasets.join.frames import aligned, has_names, order_in, row_ids
from mtmkl.datasets.roles.structure import order_of_rows, time_order
from mtmkl.errors import InputError
from mtmkl.estimators import precomputed
from mtmkl.estimators.columns import columns_of_views
from mtmkl.estimators.saving import SaveableEstimator
from mtmkl.kernels.missing_rows import MissingRows
from mtmkl.kernels.ranges import Ranges, warn_of_outliers
from mtmkl.kernels.views import Matrix, Table, View
from mtmkl.solvers.stack import KernelStack

Data: TypeAlias = ArrayLike | Sequence[ArrayLike] | Mapping[str, ArrayLike]
"""X: feature columns, or precomputed kernels."""

_Columns: TypeAlias = slice | Hashable | Sequence[Hashable] | np.ndarray
Views: TypeAlias = str | Sequence[_Columns] | Mapping[str, _Columns] | None

_Kind: TypeAlias = str | Callable[[np.ndarray, np.ndarray], np.ndarray]
KernelChoice: TypeAlias = _Kind | Sequence[_Kind] | Mapping[str, _Kind | Sequence[_Kind]]

ClassWeight: TypeAlias = str | Mapping[Hashable, float] | None
Folds: TypeAlias = int | BaseCrossValidator | Iterable[tuple[np.ndarray, np.ndarray]]
Scoring: TypeAlias = str | Callable[..., float] | None
Seed: TypeAlias = int | np.random.RandomState | None


class ViewEstimator(SaveableEstimator):
    """Remembers which part of X is which view, and the names that X had."""

    views: Any
    kernel_names: Sequence[str] | None = None
    _view_columns: dict[str, np.ndarray] | None
    """None if X is precomputed kernels."""
    _column_names: pd.Index | None = None
    _training_ids: pd.Index | None = None
    _target_names: pd.Index | None = None
    _dates: Mapping[str, Dates] = {}
    _ranges: Mapping[str, Ranges] = {}
    _missing_rows: Sequence[MissingRows] = ()
    """For each kernel, if the estimator takes samples that lack one."""
    _takes_missing = False
    """Whether y may hold NaN."""

    def _training_views(self, X: Any, distances: bool = False) -> list[View]:
        """X as tables, which may have missing values and text; or as kernels or distances."""
        self._encoded: dict[str, list[str] | None] = {}
        self._holds_distances, parts = distances, self._training_parts(X)
        if self._view_columns is not None:
            return [*self._training_tables(parts, self._view_columns)]
        if distances:
            size = len(next(iter(parts.values())))
            matrices = precomputed.new_blocks(parts, list(parts), size, None, type(self).__name__)
        else:
            matrices = KernelStack.of(list(parts.values()), list(parts)).kernels  # type: ignore[assignment]
        return [Matrix.of(*named, distances) for named in zip(parts, matrices, strict=True)]

    def _training_tables(self, parts: dict[str, Any], columns: dict[str, Any]) -> list[Table]:
        tables, dates = [], {}
        for name, part in parts.items():
            if isinstance(part, pd.DataFrame):
                part, dates[name] = training_frame(name, part)
            if part is not None:
                tables.append(self._table(name, part))
        if parts and not tables:
            raise InputError("X has no values to learn from.")
        self._view_columns = {table.name: columns[table.name] for table in tables}
        self._dates = {name: own for name, own in dates.items() if own}
        self._ranges = {table.name: table.ranges for table in tables}
        return tables

    def _new_views(self, X: Any) -> list[View]:
        parts = self._new_parts(X).items()
        if self._view_columns is None:
            return [Matrix.of(name, block, self._holds_distances) for name, block in parts]
        tables = [self._table(name, part) for name, part in parts]
        for table in (table for table in tables if table.name in self._ranges):
            warn_of_outliers(self._ranges[table.name], table.name, table.values, table.columns)
        return [*tables]

    def _table(self, name: str, part: Any) -> Table:
        if isinstance(part, pd.DataFrame):
            like = self._encoded.get(name) or list(map(str, part.columns))
            part = numeric_frame(name, part, like, self._dates.get(name, {}))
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
        self._training_ids = ids = row_ids(X)
        self.n_features_in_ = len(kernels[0]) if kernels and np.ndim(kernels[0]) else 0
        self._part_names = distinct(names)
        return {
            name: aligned(kernel, f"kernel {name!r}", ids, ids)
            for name, kernel in zip(names, kernels, strict=True)
        }

    def _views_in(self, X: Any) -> Any:
        """The columns of each view, or None if X is kernels."""
        return self.views

    def _new_parts(self, X: Any) -> dict[str, Any]:
        if self._view_columns is not None:
            return self._cut(self._checked_features(self._by_column_names(X), reset=False))
        names, size, ids = self._part_names, self.n_features_in_, self._training_ids
        estimator = type(self).__name__
        blocks = precomputed.new_blocks(X, names, size, ids, estimator, self._missing_rows)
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
        used = self._column_names[np.hstack([*(self._view_columns or {}).values()])]
        if (
            X.columns.is_unique
            and self._column_names.is_unique
            and used.isin(X.columns).all()
            and has_names(X.columns)
        ):
            return X.reindex(columns=self._column_names)  # Those in no view need not be there.
        is_named = has_names(X.columns) and has_names(self._column_names)
        if is_named and not hasattr(self, "feature_names_in_"):  # or scikit-learn would refuse it
            odd = list(map(str, set(X.columns) ^ set(self._column_names)))[:3]
            raise InputError(f"X must have the columns that it had in training, but for {odd}.")
        return X

    def _time_order(self, views: list[View], y: np.ndarray, groups: Any) -> np.ndarray | None:
        """The order that a run would find in these samples, unless it is ambiguous."""
        dates = {
            title: view.values[:, view.columns.index(title)]
            for view in views
            if isinstance(view, Table) and view.columns
            for title in self._dates.get(view.name, ())
        }
        with suppress(InputError):
            if (order := time_order(dates)) is not None:
                return order.to_numpy()
        tables = (view.values for view in views if isinstance(view, Table))
        return order_of_rows(tables, y) if groups is None else None

    def _in_order(self, X: Any, *columns: Any) -> list[Any]:
        """y, weights and groups, with their rows in the order of X's where both have ids."""
        return [aligned(column, "X and y", row_ids(X)) for column in columns]

    def _training_targets(self, y: Any, n_samples: int) -> np.ndarray:
        """y as signs (n, classes) or as a regression's values. Remembers how y was written."""
        raise NotImplementedError

    def _scores(self, X: Any) -> np.ndarray:
        """(rows, classes or targets)"""
        raise NotImplementedError

    @property
    def _output_names(self) -> Any:
        """What the columns of the scores stand for; None for targets without names."""
        return getattr(self, "classes_", self._target_names)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.views is None
        return tags


def distinct(names: list[str]) -> list[str]:
    if len(set(names)) < len(names):
        raise InputError(f"Each kernel needs a name of its own; got {names}.")
    return names
