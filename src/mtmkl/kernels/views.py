"""Views: the ways in which items are described. A kernel is made from one view.

A view holds some items, and can be cut (``view[rows]``) and measured against the training items.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from mtmkl.errors import InputError
from mtmkl.kernels.checks import as_float_matrix, check_finite
from mtmkl.kernels.chi2 import chi2_distances
from mtmkl.kernels.distances import distances, squared_distances
from mtmkl.kernels.landmark_store import LandmarkStore
from mtmkl.kernels.store import KernelStore

Rows = np.ndarray | slice
"""Positions, a mask or a slice."""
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
        """A new (items, training items) array. All that is learnt comes from ``train``."""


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

    @cached_property
    def scaling(self) -> np.ndarray:
        """The (2, columns) mean and spread. A constant column tells nothing, and is silenced."""
        values = self.dense
        known = ~np.isnan(values)
        counts = np.maximum(known.sum(axis=0), 1)
        mean = values.sum(axis=0, where=known, dtype=np.float64) / counts
        spread = np.sqrt(np.square(values - mean).sum(axis=0, where=known) / counts)
        varies = np.fmax.reduce(values, axis=0) > np.fmin.reduce(values, axis=0)
        return np.array([mean, np.where(varies, spread, np.inf)])

    def standardised_as(self, train: "Table") -> np.ndarray:
        """A gap gets the training items' mean."""
        mean, spread = train.scaling
        return np.nan_to_num((self.dense - mean) / spread, copy=False)

    def against(self, train: "Table") -> np.ndarray:
        return distances("euclidean", self.standardised_as(train), train.standardised_as(train))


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
    """Distances or a kernel that are already computed. The items are ``rows`` of the source."""

    source: KernelStore | LandmarkStore | np.ndarray | None = field(metadata={"saved": False})
    """A model forgets it: new items bring their own, whose columns are the training items."""
    rows: np.ndarray
    holds_distances: bool
    columns: np.ndarray | None = None
    """The rising numbers of the items that the source's columns stand for, if not all."""

    @classmethod
    def of(cls, name: str, array: np.ndarray, is_distance: bool = False) -> Self:
        return cls(name, array, np.arange(len(array)), is_distance)

    @classmethod
    def stored(cls, store: KernelStore, group: str = "") -> Self:
        return cls(store.name, store, np.arange(store.size), store.is_distance, group=group)

    @property
    def is_distance(self) -> bool:
        return self.holds_distances

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, rows: Rows) -> Self:
        return replace(self, rows=self.rows[rows])

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"source": None}

    def against(self, train: "Matrix") -> np.ndarray:
        assert self.source is not None
        if isinstance(self.source, np.ndarray):
            at = train.rows if self.columns is None else np.searchsorted(self.columns, train.rows)
            return self.source[np.ix_(self.rows, at)].astype(np.float32, copy=False)
        # A store is symmetric and is read by rows, so read those of which there are fewer.
        if self.columns is None and len(train) < len(self):
            return self.source.read(train.rows, self.rows).T
        return self.source.read(self.rows, train.rows)


class ViewKernel:
    """Only what estimators pickled by release d3f6eb6 hold; they convert it as they load."""

    kind: str
    name: str
    train: np.ndarray
    centre: np.ndarray
