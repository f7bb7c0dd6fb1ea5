"""What estimators take as X: precomputed kernels, or feature columns with a kernel a view."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from mtmkl.errors import InputError
from mtmkl.estimators.views import view_kernels
from mtmkl.kernels.checks import as_float_matrix, check_finite
from mtmkl.kernels.normalisation import unit_variance_scale
from mtmkl.kernels.view_kernel import ViewKernel
from mtmkl.memory import memory_bytes
from mtmkl.solvers.mkl import checked_sample_weight
from mtmkl.solvers.stack import KernelStack

_FLOATS = [np.float64, np.float32]


class KernelEstimator(BaseEstimator):
    """Turns X into kernels. Subclasses take the four settings below in their `__init__`."""

    views: Any
    kernel: Any
    kernel_names: Sequence[str] | None
    normalize: bool
    weights_: np.ndarray

    def _fit_kernels(self, X: Any, sample_weight: Any = None) -> KernelStack:
        """The checked training kernels. Kernel j is `stack.scales[j] * stack.kernels[j]`."""
        if self.views is None:
            self._view_kernels = None
            kernels, names = _split_precomputed(X, self.kernel_names)
        else:
            features = self._checked_features(X, reset=True)
            self._view_kernels = view_kernels(X, features.shape[1], self.views, self.kernel)
            weights = checked_sample_weight(sample_weight, len(features))
            views = list(self._features_by_view(features))
            itemsize = max((rows.itemsize for _, rows in views), default=0)
            # The solver needs room for two more matrices: the weighted sum and a block of it.
            _refuse_if_too_large(
                (len(views) + 2) * len(features) ** 2 * itemsize,
                f"{len(views)} kernels on {len(features):,} samples",
                "Use fewer samples or views, or float32 features, which need half as much.",
            )
            kernels = [view.fit(rows, weights) for view, rows in views]
            names = [view.name for view, _ in self._view_kernels]
        if len(set(names)) < len(names):
            raise InputError(f"Each kernel needs a name of its own; got {names}.")
        stack = KernelStack.of(kernels, names)
        if self.views is None:
            self.n_features_in_ = stack.n_samples
        if sample_weight is not None:
            sample_weight = checked_sample_weight(sample_weight, stack.n_samples)
        self.kernel_names_ = np.array(names, dtype=object)
        self.kernel_scales_ = np.ones(len(stack))
        if self.normalize:
            self.kernel_scales_[:] = [
                unit_variance_scale(np.asarray(kernel), sample_weight) for kernel in stack.kernels
            ]
        return stack.scaled(self.kernel_scales_)

    def _kernel_blocks(self, X: Any) -> Iterator[np.ndarray]:
        """The normalised (rows, n) block of each kernel in turn: X against the training rows."""
        check_is_fitted(self, "weights_")
        if self._view_kernels is None:
            blocks = iter(self._precomputed_blocks(X))
        else:
            features = self._checked_features(X, reset=False)
            blocks = (view.block(rows) for view, rows in self._features_by_view(features))
        scales = self.kernel_scales_.tolist()
        return (block * scale for block, scale in zip(blocks, scales, strict=True))

    def _checked_features(self, X: Any, reset: bool) -> Any:
        """An array; or the DataFrame itself, whose columns outside the views may hold anything."""
        if isinstance(X, pd.DataFrame) and not X.empty:
            return validate_data(self, X, skip_check_array=True, reset=reset)
        return validate_data(self, X, dtype=_FLOATS, ensure_all_finite=False, reset=reset)

    def _features_by_view(self, features: Any) -> Iterator[tuple[ViewKernel, np.ndarray]]:
        for view, columns in self._view_kernels or ():
            rows = as_float_matrix(
                getattr(features, "iloc", features)[:, columns], f"View {view.name!r}"
            )
            check_finite(rows, f"View {view.name!r}")
            yield view, rows

    def _precomputed_blocks(self, X: Any) -> list[np.ndarray]:
        names = list(self.kernel_names_)
        expected = (
            f"expected {len(names)} kernels of shape (rows, {self.n_features_in_}), or one array "
            f"(rows, {self.n_features_in_}, {len(names)}): new rows against the training rows"
        )
        if isinstance(X, Mapping):
            by_name = {str(name): block for name, block in X.items()}
            if set(by_name) != set(names):
                raise InputError(f"X has the kernels {list(by_name)}; expected {names}.")
            X = [by_name[name] for name in names]
        blocks = _as_list(X)
        if isinstance(blocks, np.ndarray):
            if blocks.shape[1:] != (self.n_features_in_, len(names)):
                raise InputError(f"X has shape {blocks.shape}; {expected}.")
            blocks = list(_kernels_first(blocks))
        if len(blocks) != len(names):
            raise InputError(f"X holds {len(blocks)} kernels; {expected}.")
        for at, name in enumerate(names):
            blocks[at] = block = as_float_matrix(blocks[at], f"Kernel {name!r}")
            check_finite(block, f"Kernel {name!r}")
            if block.shape[1] != self.n_features_in_:
                raise InputError(
                    f"X has {block.shape[1]} features, but {type(self).__name__} is expecting "
                    f"{self.n_features_in_} features as input. Kernel {name!r} has shape "
                    f"{block.shape}; {expected}."
                )
            if len(block) != len(blocks[0]):
                raise InputError(
                    f"Kernel {name!r} has shape {block.shape}; expected {blocks[0].shape}."
                )
        return blocks

    def _weight_labels(self) -> Any:
        """What the rows of a 2-D `weights_` stand for."""
        return getattr(self, "classes_", None)

    @property
    def named_weights_(self) -> pd.Series | pd.DataFrame:
        """`weights_` by kernel name: a Series, or a DataFrame with a row for each class."""
        check_is_fitted(self, "weights_")
        kernels = pd.Index(self._weight_names(), name="kernel")
        if self.weights_.ndim == 1:
            return pd.Series(self.weights_, index=kernels, name="weight")
        return pd.DataFrame(self.weights_, index=self._weight_labels(), columns=kernels)

    def _weight_names(self) -> Sequence[str]:
        return list(self.kernel_names_)

    @property
    def weight_shares_(self) -> pd.Series | pd.DataFrame:
        """`named_weights_` as shares that add up to 1 (for each class)."""
        return self.named_weights_ / self.weights_.sum(axis=-1, keepdims=True)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.views is None
        return tags


def _refuse_if_too_large(n_bytes: int, what: str, cure: str) -> None:
    if n_bytes > memory_bytes():
        raise InputError(
            f"{what} need about {n_bytes / 1e9:,.1f} GB of memory, and there are "
            f"{memory_bytes() / 1e9:,.1f} GB. {cure}"
        )


def _as_list(X: Any) -> list[Any] | np.ndarray:
    """X as a list of matrices, or else as one array (rows, n, m)."""
    if isinstance(X, list | tuple) and (not X or _is_matrix(X[0])):
        return list(X)
    if getattr(X, "ndim", None) == 3:
        return np.asarray(X)
    return [check_array(X, dtype=_FLOATS, ensure_all_finite=False)]


def _is_matrix(item: Any) -> bool:
    if isinstance(item, list | tuple):
        return bool(item) and np.ndim(item[0]) == 1
    return getattr(item, "ndim", None) == 2


def _kernels_first(array: np.ndarray) -> np.ndarray:
    """(rows, n, m) as (m, rows, n) with contiguous rows; a copy only if they are not."""
    moved = np.moveaxis(array, 2, 0)
    if array.itemsize in array.strides[:2]:
        return moved
    _refuse_if_too_large(
        2 * array.nbytes,
        f"X of shape {array.shape} and its copy with the kernels first",
        "Pass the kernels as a list, which is not copied.",
    )
    copy = np.empty(moved.shape, array.dtype)
    # A row at a time stays in the cache, which is several times faster than one strided copy.
    for row in range(len(array)):
        copy[:, row] = moved[:, row]
    return copy


def _split_precomputed(X: Any, names: Sequence[str] | None) -> tuple[list[Any], list[str]]:
    if isinstance(X, Mapping):
        return list(X.values()), [str(name) for name in X]
    kernels = _as_list(X)
    if isinstance(kernels, np.ndarray):
        if kernels.shape[0] != kernels.shape[1]:
            raise InputError(
                f"X has shape {kernels.shape}; expected (n, n, m), with the kernels last. "
                "Pass an (m, n, n) array as list(X), or as np.moveaxis(X, 0, -1). "
                "CalibratedClassifierCV cuts kernels correctly only with ensemble=False."
            )
        kernels = list(_kernels_first(kernels))
    if len(kernels) == 1 and len(set(np.shape(kernels[0]))) > 1:
        check_finite(as_float_matrix(kernels[0], "X"), "X")
        raise InputError(
            f"X has shape {np.shape(kernels[0])}; expected square kernels (n, n), as a list or as "
            "one array (n, n, m). If X holds features, name their columns with `views`."
        )
    if names is None:
        return kernels, [f"kernel_{at}" for at in range(len(kernels))]
    if len(names) != len(kernels):
        raise InputError(f"kernel_names has {len(names)} names; X holds {len(kernels)} kernels.")
    return kernels, [str(name) for name in names]
