"""Kernels on feature columns, with their constants learnt on the training rows."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from mtmkl.errors import InputError
from mtmkl.kernels.checks import as_float_matrix, check_finite
from mtmkl.kernels.chi2 import chi2_distances

KERNELS = ("rbf", "laplacian", "chi2", "linear")


class ViewKernel:
    """One kernel on one view: linear, a function k(X, Y), or exp(−d / mean training d).

    d is the squared Euclidean distance for "rbf", the L1 distance for "laplacian", and
    Σ (x−y)²/(x+y) for "chi2". The kernel has the float type of the training features.
    """

    def __init__(self, kind: str | Callable[..., Any], name: str) -> None:
        if not callable(kind) and kind not in KERNELS:
            raise InputError(
                f"View {name!r} asks for the kernel {kind!r}; choose from {', '.join(KERNELS)}, "
                "or give a function k(X, Y)."
            )
        self.kind, self.name = kind, name

    def fit(self, features: np.ndarray, sample_weight: np.ndarray) -> np.ndarray:
        """Learn the constants, and return the (n, n) training block."""
        shares = sample_weight / sample_weight.sum()
        self.train = features.copy()
        self.centre = (shares @ features).astype(features.dtype)
        if callable(self.kind) or self.kind == "linear":
            return self.block(self.train)
        distances = self._distances(self.train)
        self.mean_distance = float(np.einsum("ij,j->i", distances, shares) @ shares) or 1.0
        return self._decay(distances)

    def block(self, features: np.ndarray) -> np.ndarray:
        """The (rows, n) block between these rows and the training rows."""
        if callable(self.kind):
            name = f"The kernel of view {self.name!r}"
            block = as_float_matrix(self.kind(features, self.train), name)
            expected = (len(features), len(self.train))
            if block.shape != expected:
                raise InputError(f"{name} has shape {block.shape}; expected {expected}.")
            check_finite(block, name)
            return block
        if self.kind == "linear":
            # With an intercept, centring changes no model; it keeps large offsets out of the sums.
            return (features - self.centre) @ (self.train - self.centre).T
        return self._decay(self._distances(features))

    def _distances(self, features: np.ndarray) -> np.ndarray:
        if self.kind == "laplacian":
            return cdist(features, self.train, "cityblock").astype(self.train.dtype, copy=False)
        if self.kind == "chi2":
            if features.min() < 0:
                raise InputError(
                    f"Negative values in data: view {self.name!r} has some, and the chi2 kernel "
                    "is for histograms. Give it the 'rbf' kernel instead."
                )
            distances = chi2_distances(features, None if features is self.train else self.train)
            return distances.astype(self.train.dtype, copy=False)
        rows, columns = features - self.centre, self.train - self.centre
        distances = (-2 * rows) @ columns.T
        distances += np.einsum("ij,ij->i", rows, rows)[:, None]
        distances += np.einsum("ij,ij->i", columns, columns)
        return np.maximum(distances, 0, out=distances)

    def _decay(self, distances: np.ndarray) -> np.ndarray:
        distances /= -self.mean_distance
        return np.exp(distances, out=distances)
