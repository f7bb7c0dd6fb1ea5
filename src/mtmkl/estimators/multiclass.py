"""What the single-label estimators share: their kernels and their predictions."""

from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin

from mtmkl.errors import InputError
from mtmkl.estimators.arguments import Data
from mtmkl.estimators.inputs import ScoreInOrder
from mtmkl.estimators.kernel_input import KernelEstimator
from mtmkl.methods.machine import Machine
from mtmkl.solvers.multiclass.passes import Scaled


class MulticlassEstimator(ScoreInOrder, ClassifierMixin, KernelEstimator):
    classes_: np.ndarray
    tol: float

    def _training_kernels(self, X: Data) -> Scaled:
        if not 0 < self.tol < 1:
            raise InputError(f"tol is {self.tol}; a relative duality gap lies between 0 and 1.")
        stack = self._fit_kernels(X)
        return Scaled([np.asarray(kernel) for kernel in stack.kernels], stack.scales)

    def _keep(self, machine: Machine) -> None:
        self.weights_ = machine.weights
        self.dual_coef_, self.intercept_ = machine.coefficients, machine.intercepts

    def decision_function(self, X: Data) -> np.ndarray:
        """Score new rows: (rows, k), or (rows,) in favour of `classes_[1]` if there are two.

        X is features (rows, d), or the kernels between the new rows and the n training rows:
        m arrays (rows, n) or one array (rows, n, m).
        """
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Data) -> np.ndarray:
        """The class with the highest score, for each row."""
        best = self._scores(X).argmax(axis=1)
        return self.classes_[best]


def positive_grid(name: str, value: Any) -> list[float]:
    """A setting that is one number or several, in rising order."""
    grid = np.atleast_1d(value)
    is_numbers = grid.ndim == 1 and grid.size and grid.dtype.kind in "iuf"
    if not is_numbers or not (np.isfinite(grid) & (grid > 0)).all():
        raise InputError(f"{name} is {value!r}; expected a positive number, or a list to search.")
    return np.unique(grid).astype(float).tolist()
