"""The estimators whose user chooses the kernel on each view."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from mtmkl.datasets.join.frames import row_ids
from mtmkl.errors import InputError
from mtmkl.estimators.inputs import Data, KernelChoice, ViewEstimator, Views, distinct
from mtmkl.estimators.precomputed import refuse_if_too_large
from mtmkl.kernels.checks import as_float_matrix, check_finite
from mtmkl.kernels.kernels import Kernel, ViewKernels
from mtmkl.kernels.normalisation import unit_variance_scale
from mtmkl.kernels.ranges import warn_of_outliers
from mtmkl.kernels.views import METRICS, Vectors
from mtmkl.methods.model import KernelModel
from mtmkl.solvers.mkl import checked_sample_weight
from mtmkl.solvers.stack import KernelStack

_ENTRIES_PER_BLOCK = 2**24


@dataclass(kw_only=True, repr=False, eq=False)
class KernelEstimator(ViewEstimator):
    """Turns X into kernels. Its fields, and those of its subclasses, are the parameters."""

    views: Views = None
    kernel: KernelChoice = "rbf"
    kernel_names: Sequence[str] | None = None
    normalize: bool = True

    def _fit_kernels(self, X: Data, sample_weight: ArrayLike | None = None) -> KernelStack:
        """The checked training kernels. Kernel j is `stack.scales[j] * stack.kernels[j]`."""
        parts = self._training_parts(X)
        self._kernels, blocks = ViewKernels(()), list(parts.values())
        if self._view_columns is not None:
            self._kernels, blocks = self._on_features(parts, sample_weight)
        stack = KernelStack.of(blocks, list(parts))
        if sample_weight is not None:
            sample_weight = checked_sample_weight(sample_weight, stack.n_samples)
        self.kernel_names_ = np.array(list(parts), dtype=object)
        self.kernel_scales_ = np.ones(len(stack))
        if self.normalize:
            self.kernel_scales_[:] = [
                unit_variance_scale(np.asarray(kernel), sample_weight) for kernel in stack.kernels
            ]
        return stack.scaled(self.kernel_scales_)

    def _name_views(self, columns: dict[Any, np.ndarray]) -> dict[str, np.ndarray]:
        """A view with several kernels comes once for each."""
        if isinstance(self.kernel, Mapping) and set(self.kernel) != set(columns):
            given = list(self.kernel)
            raise InputError(f"`kernel` names the views {given}; expected {list(columns)}.")
        found = []
        for view, positions in columns.items():
            kinds = self.kernel[view] if isinstance(self.kernel, Mapping) else self.kernel
            for kind in kinds if isinstance(kinds, list | tuple) else [kinds]:
                name = str(view) if kind is kinds else f"{view}:{getattr(kind, '__name__', kind)}"
                if not callable(kind) and kind not in METRICS:
                    raise InputError(
                        f"View {name!r} asks for the kernel {kind!r}; choose from "
                        f"{', '.join(METRICS)}, or give a function k(X, Y)."
                    )
                found.append((name, kind, positions))
        distinct([name for name, _, _ in found])
        self._metrics = {name: kind for name, kind, _ in found}
        return {name: positions for name, _, positions in found}

    def _on_features(
        self, parts: dict[str, Any], sample_weight: ArrayLike | None
    ) -> tuple[ViewKernels, list[np.ndarray]]:
        tables = {name: _finite(name, part).copy() for name, part in parts.items()}
        size = max(map(len, tables.values()), default=1)
        # The solver needs room for two more matrices: the weighted sum and a block of it.
        entry_bytes = max((values.itemsize for values in tables.values()), default=0)
        refuse_if_too_large(
            (len(tables) + 2) * size**2 * entry_bytes,
            f"{len(tables)} kernels on {size:,} samples",
            "Use fewer samples or views, or float32 features, which need half as much.",
        )
        weights = checked_sample_weight(sample_weight, size)
        weights, fitted = weights / weights.sum(), []
        for name, values in tables.items():
            centre = (weights @ values).astype(values.dtype)
            view = Vectors(name, values, self._metrics[name], centre)
            fitted.append(Kernel.fit(view, unit_variance=False, sample_weights=weights))
        return ViewKernels(tuple(kernel for kernel, _ in fitted)), [block for _, block in fitted]

    def _kernel_blocks(self, X: Data) -> Iterator[np.ndarray]:
        """The normalised (rows, n) block of each kernel in turn: X against the training rows."""
        parts = self._new_parts(X)
        blocks = iter(parts.values())
        if self._view_columns is not None:
            views = [Vectors(name, _finite(name, part), "") for name, part in parts.items()]
            for view, kernel in zip(views, self._kernels.kernels, strict=True):
                assert isinstance(kernel.train, Vectors)
                names = getattr(parts[view.name], "columns", None)
                warn_of_outliers(kernel.train.ranges, view.name, view.values, names)
            blocks = self._kernels.blocks(views)
        scales = self.kernel_scales_.tolist()
        return (block * scale for block, scale in zip(blocks, scales, strict=True))

    def _keep(self, model: KernelModel) -> None:
        self.weights_ = model.weights
        self.dual_coef_, self.intercept_ = model.coefficients, model.intercepts

    def _model(self) -> KernelModel:
        return KernelModel(self._kernels, self.weights_, self.dual_coef_, self.intercept_)

    def _scores(self, X: Data) -> np.ndarray:
        """(rows, tasks). Many rows of features go in batches, to keep their kernel blocks small."""
        check_is_fitted(self, "weights_")
        batch = max(1, _ENTRIES_PER_BLOCK // self.dual_coef_.shape[-1])
        count = 0 if self._view_columns is None else (*getattr(X, "shape", ()), 0)[0]
        rows = cast(np.ndarray, X)
        batches = [rows[at : at + batch] for at in range(0, count, batch)] if count > batch else [X]
        model = self._model()
        return np.vstack([model.score_blocks(self._kernel_blocks(part)) for part in batches])

    def _admit_rows(self, X: Data, row_count: int, may_repeat: bool) -> np.ndarray:
        """The kernels (m, rows, seen + rows) of the rows of X, which become training rows.

        With `may_repeat`, an X that is all the rows so far adds none, and gives (m, seen, seen).
        An error leaves the estimator as it was.
        """
        grown = copy.copy(self)
        if self._view_columns is None:
            given = cast(np.ndarray, list(X.values()) if isinstance(X, Mapping) else X)
            width = np.shape(given[0])[-1] if isinstance(given, list | tuple) else given.shape[1]
            if not (may_repeat and width == self.n_features_in_):
                grown.n_features_in_ += row_count
                seen, new = self._training_ids, row_ids(X)
                ids = None if seen is None or new is None else seen.append(new)
                grown._training_ids = ids if ids is not None and ids.is_unique else None
        else:
            tables = [_finite(name, part) for name, part in self._new_parts(X).items()]
            kernels = self._kernels.kernels
            if not (may_repeat and all(map(np.array_equal, map(_values, kernels), tables))):
                grown._kernels = ViewKernels(tuple(map(_with_rows, kernels, tables)))
        blocks = np.array(list(grown._kernel_blocks(X)), order="C")
        if blocks.shape[1] != row_count:
            raise InputError(f"X has {blocks.shape[1]} rows, but y has {row_count}.")
        self.__dict__.update(vars(grown))
        return blocks

    @property
    def named_weights_(self) -> pd.Series | pd.DataFrame:
        """`weights_` by kernel name: a Series, or a DataFrame with a row for each class."""
        check_is_fitted(self, "weights_")
        kernels = pd.Index(self._weight_names(), name="kernel")
        if self.weights_.ndim == 1:
            return pd.Series(self.weights_, index=kernels, name="weight")
        return pd.DataFrame(self.weights_, index=self._output_names, columns=kernels)

    def _weight_names(self) -> Sequence[str]:
        return list(self.kernel_names_)

    @property
    def weight_shares_(self) -> pd.Series | pd.DataFrame:
        """`named_weights_` as shares that add up to 1 (for each class)."""
        return self.named_weights_ / self.weights_.sum(axis=-1, keepdims=True)


def checked_grid(name: str, value: Any) -> np.ndarray:
    """A setting that is one number, or several to search."""
    grid = np.atleast_1d(value)
    is_numbers = grid.ndim == 1 and grid.size and grid.dtype.kind in "iuf"
    if not is_numbers or not (np.isfinite(grid) & (grid > 0)).all():
        raise InputError(
            f"{name} is {value!r}; expected a number, positive and finite, or a list to search."
        )
    return grid.astype(np.float64)


def _finite(name: str, part: Any) -> np.ndarray:
    values = as_float_matrix(part, f"View {name!r}")
    check_finite(values, f"View {name!r}")
    return values


def _values(kernel: Kernel) -> np.ndarray:
    assert isinstance(kernel.train, Vectors)
    return kernel.train.values


def _with_rows(kernel: Kernel, rows: np.ndarray) -> Kernel:
    values = np.vstack([_values(kernel), rows], dtype=_values(kernel).dtype)
    return replace(kernel, train=replace(kernel.train, values=values))  # type: ignore[call-arg]
