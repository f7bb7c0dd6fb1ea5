"""Views: the ways in which samples are described. A kernel is made from one view.

A view holds some samples, and can be cut (``view[rows]``) and compared with the training ones.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from mtmkl.errors import InputError
from mtmkl.kernels.checks import as_float_matrix, check_finite
from mtmkl.kernels.chi2 import chi2_distances
from mtmkl.kernels.distances import distances, squared_distances
from mtmkl.kernels.ranges import Ranges
from mtmkl.kernels.store import KernelStore

Rows = np.ndarray | slice
"""Positions, a mask or a slice."""
SPARSE_BELOW = 0.08  # the density up to which sparse arithmetic pays
METRICS = ("rbf", "laplacian", "chi2", "linear")


@dataclass(frozen=True, eq=False)
class View(ABC):
    name: str
    group: str = field(default="", kw_only=True)
    """What it counts as when views are ranked: an image feature has a view for each tiling."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "group", self.group or self.name)

    @property
    def is_distance(self) -> bool:
        """Whether `against` gives distances, or else a kernel."""
        return True

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def __getitem__(self, rows: Rows) -> Self: ...

    @abstractmethod
    def against(self, train: Self) -> np.ndarray:
        """A new (samples, training samples) array. All that is learnt comes from ``train``."""

    def compacted(self) -> Self:
        """A table that is mostly zeros as a sparse one."""
        return self

    @cached_property
    def diagonal(self) -> np.ndarray:
        parts = (self[first : first + 128] for first in range(0, len(self), 128))
        return np.concatenate([part.against(part).diagonal() for part in parts])

    def __getstate__(self) -> dict[str, object]:
        """Without what is cached."""
        return {own.name: getattr(self, own.name) for own in fields(self)}

    def without_outliers(self, train: Self) -> Self:
        """As a kernel on its distances is to see it: see `mtmkl.kernels.ranges`."""
        return self


@dataclass(frozen=True, eq=False)
class Table(View):
    """Columns in any units. NaN is a missing value, and a row of NaN a missing view."""

    values: np.ndarray | sparse.csr_array
    columns: list[str] | None = None

    def __len__(self) -> int:
        return self.values.shape[0]

    def __getitem__(self, rows: Rows) -> Self:
        return replace(self, values=self.values[rows])

    @property
    def dense(self) -> np.ndarray:
        return self.values if isinstance(self.values, np.ndarray) else self.values.toarray()

    def compacted(self) -> Self:
        values = self.values
        if not isinstance(values, np.ndarray) or (used := values != 0).mean() >= SPARSE_BELOW:
            return self
        at, starts = np.flatnonzero(used), np.r_[0, used.sum(axis=1).cumsum()]
        entries = values.ravel()[at], at % values.shape[1], starts
        return replace(self, values=sparse.csr_array(entries, values.shape))

    @cached_property
    def scaling(self) -> np.ndarray:
        """The (2, columns) mean and spread. A constant column tells nothing, and is silenced."""
        if isinstance(self.values, np.ndarray):
            known = ~np.isnan(self.values)
            counts = np.maximum(known.sum(axis=0), 1)
            mean = self.values.sum(axis=0, where=known, dtype=np.float64) / counts
            squares = np.square(self.values - mean).sum(axis=0, where=known)
        else:
            known, width = ~np.isnan(self.values.data), self.values.shape[1]
            at, entries = self.values.indices[known], self.values.data[known]
            counts = (len(self) - np.bincount(self.values.indices[~known], None, width)).clip(1)
            mean = np.bincount(at, entries, width) / counts
            squares = np.bincount(at, (entries - mean[at]) ** 2, width)
            squares = squares + (counts - np.bincount(at, None, width)) * mean**2
        varies = self.ranges.high > self.ranges.low
        return np.array([mean, np.where(varies, np.sqrt(squares / counts), np.inf)])

    @cached_property
    def ranges(self) -> Ranges:
        return Ranges.of(self.values)

    def without_outliers(self, train: "Table") -> Self:
        return replace(self, values=train.ranges.masked(self.values))

    def standardised_as(self, train: "Table") -> np.ndarray:
        """A missing value gets the training samples' mean."""
        mean, spread = train.scaling
        return np.nan_to_num((self.dense - mean) / spread, copy=False)

    def points(self, train: "Table") -> np.ndarray | sparse.csr_array:
        """As `standardised_as`, but a sparse table is not centred, which changes no distance."""
        if isinstance(train.values, np.ndarray):
            return self.standardised_as(train)
        points = sparse.csr_array(self.values, dtype=float, copy=True)
        mean, spread = train.scaling
        filled = np.where(np.isnan(points.data), mean[points.indices], points.data)
        points.data = filled / spread[points.indices]
        return points

    def against(self, train: "Table") -> np.ndarray:
        return squared_distances(self.points(train), train.points(train), np.dtype(np.float32))


@dataclass(frozen=True, eq=False)
class Vectors(View):
    """Vectors that are compared as they are, in their own float type.

    The metric is one of `METRICS`, a function k(X, Y), or "chi2_shares": χ² on rows that are
    first made to add up to 1.
    """

    values: np.ndarray
    metric: str | Callable[[np.ndarray, np.ndarray], np.ndarray]
    centre: np.ndarray | float = 0.0
    """Taken off first. It changes no model, and keeps large offsets out of the sums."""

    @property
    def is_distance(self) -> bool:
        return isinstance(self.metric, str) and self.metric != "linear"

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Rows) -> Self:
        return replace(self, values=self.values[rows])

    @cached_property
    def ranges(self) -> Ranges:
        return Ranges.of(self.values)

    def without_outliers(self, train: "Vectors") -> Self:
        if not train.is_distance or (masked := train.ranges.masked(self.values)) is self.values:
            return self
        return replace(self, values=np.where(np.isnan(masked), train.values.mean(axis=0), masked))

    def against(self, train: "Vectors") -> np.ndarray:
        rows, columns = self.values, train.values
        dtype = np.result_type(columns, np.float32)
        if callable(train.metric):
            return self._checked(train.metric(rows, columns), len(columns))
        if train.metric == "laplacian":
            from scipy.spatial.distance import cdist  # slow to import

            return cdist(rows, columns, "cityblock").astype(dtype, copy=False)
        if train.metric.startswith("chi2"):
            return self._chi2(train).astype(dtype, copy=False)
        rows, columns = rows - train.centre, columns - train.centre
        if train.metric == "linear":
            return rows @ columns.T
        return squared_distances(rows, columns, np.result_type(rows, dtype))

    def _chi2(self, train: "Vectors") -> np.ndarray:
        if self.values.min() < 0:
            raise InputError(
                f"Negative values in data: view {self.name!r} has some, and the chi2 kernel "
                "is for histograms. Give it the 'rbf' kernel instead."
            )
        pair = self.values, None if self is train else train.values
        return chi2_distances(*pair) if train.metric == "chi2" else distances("chi2", *pair)

    def _checked(self, given: np.ndarray, columns: int) -> np.ndarray:
        name = f"The kernel of view {self.name!r}"
        block = as_float_matrix(given, name)
        if block.shape != (len(self), columns):
            raise InputError(f"{name} has shape {block.shape}; expected {(len(self), columns)}.")
        check_finite(block, name)
        return block.copy()


@dataclass(frozen=True, eq=False)
class Matrix(View):
    """Distances or a kernel that are already computed. The samples are ``rows`` of the source."""

    source: KernelStore | np.ndarray | None
    """A model forgets it: new samples bring their own, whose columns are the training samples."""
    rows: np.ndarray
    holds_distances: bool
    columns: np.ndarray | None = None
    """The rising numbers of the samples that the source's columns stand for, if not all."""

    @classmethod
    def of(cls, name: str, array: np.ndarray, is_distance: bool = False) -> Self:
        return cls(name, array, np.arange(len(array)), is_distance)

    @classmethod
    def stored(cls, store: KernelStore, group: str = "", name: str = "") -> Self:
        rows = np.arange(store.size)
        return cls(store.name or name, store, rows, store.is_distance, store.landmarks, group=group)

    @property
    def is_distance(self) -> bool:
        return self.holds_distances

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, rows: Rows) -> Self:
        return replace(self, rows=self.rows[rows])

    def __getstate__(self) -> dict[str, object]:
        return super().__getstate__() | {"source": None}

    def against(self, train: "Matrix") -> np.ndarray:
        assert self.source is not None
        if isinstance(self.source, np.ndarray):
            at = train.rows if self.columns is None else np.searchsorted(self.columns, train.rows)
            return self.source[np.ix_(self.rows, at)].astype(np.float32, copy=False)
        # A store is symmetric and is read by rows, so read those of which there are fewer.
        if self.columns is None and len(train) < len(self):
            return self.source.read(train.rows, self.rows).T
        return self.source.read(self.rows, train.rows)


def eligible(views: Sequence[View]) -> np.ndarray:
    """The mask of the samples that others can be measured against, and so can be landmarks."""
    mask = np.ones(len(views[0]), bool)
    for view in views:
        if isinstance(view, Matrix) and view.columns is not None:
            mask &= np.isin(view.rows, view.columns)
    return mask
