"""What the single-label estimators share: labels, folds, and scoring new rows."""

from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.model_selection import check_cv
from sklearn.utils import check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from mtmkl.errors import InputError
from mtmkl.estimators.base import checked_targets
from mtmkl.estimators.kernel_input import KernelEstimator
from mtmkl.solvers.multiclass.machine import KernelMachine
from mtmkl.solvers.multiclass.passes import Scaled


class MulticlassEstimator(ClassifierMixin, KernelEstimator):
    cv: Any
    random_state: Any
    tol: float

    def _training_kernels(self, X: Any) -> Scaled:
        if not 0 < self.tol < 1:
            raise InputError(f"tol is {self.tol}; a relative duality gap lies between 0 and 1.")
        stack = self._fit_kernels(X)
        return Scaled([np.asarray(kernel) for kernel in stack.kernels], stack.scales)

    def _single_labels(self, y: Any, row_count: int) -> np.ndarray:
        y = checked_targets(self, y, row_count)
        if y.ndim == 2 and y.shape[1] > 1:
            raise InputError(
                f"y has shape {y.shape}, but {type(self).__name__} takes one label a sample. "
                "For several, use MKLClassifier or MultiTaskMKL."
            )
        y = column_or_1d(y, warn=True)
        y = np.array(y.tolist()) if y.dtype == object and not isinstance(y[0], str) else y
        check_classification_targets(y)
        return y

    def _learn_classes(self, names: Any) -> None:
        self.classes_ = np.unique(names)
        if len(self.classes_) < 2:
            raise InputError(f"y holds one class, {names[0]}; a classifier needs at least two.")

    def _folds(self, labels: np.ndarray, groups: Any) -> np.ndarray:
        """The fold of each row. A number of folds also serves classes with fewer rows."""
        folds, times_held_out = np.zeros((2, len(labels)), dtype=int)
        if isinstance(self.cv, Integral) and groups is None:
            shuffle = check_random_state(self.random_state).permutation(len(labels))
            folds[np.lexsort([shuffle, labels])] = np.arange(len(labels)) % max(int(self.cv), 1)
            times_held_out += 1
        elif isinstance(self.cv, Integral):
            raise InputError("With groups, cv must be a splitter such as StratifiedGroupKFold.")
        else:
            for fold, (_, held_out) in enumerate(check_cv(self.cv).split(labels, labels, groups)):
                folds[held_out] = fold
                times_held_out[held_out] += 1
        if (times_held_out != 1).any() or not folds.any():
            raise InputError("cv must give at least 2 folds and hold out each row exactly once.")
        return folds

    def _keep(self, machine: KernelMachine) -> None:
        self.weights_ = machine.weights
        self.dual_coef_ = machine.coefficients.swapaxes(-1, -2)
        self.intercept_ = machine.intercepts

    def _class_scores(self, X: Any) -> np.ndarray:
        blocks = self._kernel_blocks(X)
        coefficients = self.dual_coef_.swapaxes(-1, -2)
        return KernelMachine(self.weights_, coefficients, self.intercept_).scores(blocks)

    def decision_function(self, X: Any) -> np.ndarray:
        """Score new rows: (rows, k), or (rows,) in favour of `classes_[1]` if there are two.

        X is features (rows, d), or the kernels between the new rows and the n training rows:
        m arrays (rows, n) or one array (rows, n, m).
        """
        scores = self._class_scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> np.ndarray:
        """The class with the highest score, for each row."""
        best = self._class_scores(X).argmax(axis=1)
        return self.classes_[best]


def positive_grid(name: str, value: Any) -> list[float]:
    """A setting that is one number or several, in rising order."""
    grid = np.atleast_1d(value)
    is_numbers = grid.ndim == 1 and grid.size and grid.dtype.kind in "iuf"
    if not is_numbers or not (np.isfinite(grid) & (grid > 0)).all():
        raise InputError(f"{name} is {value!r}; expected a positive number, or a list to search.")
    return np.unique(grid).astype(float).tolist()
