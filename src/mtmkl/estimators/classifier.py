"""lp-norm MKL for binary, multiclass and multilabel targets."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags, column_or_1d
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets

from mtmkl.errors import InputError
from mtmkl.estimators.base import BaseMKL, checked_targets
from mtmkl.solvers.mkl import MAX_ITER, checked_sample_weight
from mtmkl.solvers.stack import KernelStack
from mtmkl.solvers.svm import Tasks


class OneVsRestMKL(ClassifierMixin, BaseMKL):
    """Turns labels of any kind into ±1 tasks, and scores back into labels."""

    class_weight: Any
    _label_codes: np.ndarray | None
    """How a multilabel y wrote absent and present; None for one label a sample."""

    def _fit_input(
        self, X: Any, y: Any, sample_weight: Any
    ) -> tuple[KernelStack, np.ndarray, Tasks]:
        """The kernels, y as an array, and one task for each class."""
        if sample_weight is not None:
            _refuse_one_weighted_class(np.asarray(y), np.asarray(sample_weight))
        stack = self._fit_kernels(X, sample_weight)
        return stack, *self._encode(y, stack.n_samples, sample_weight)

    def _encode(self, y: Any, n_samples: int, sample_weight: Any) -> tuple[np.ndarray, Tasks]:
        column_names = getattr(y, "columns", None)
        y = checked_targets(self, y, n_samples)
        weights = checked_sample_weight(sample_weight, n_samples)
        self._label_codes = None
        if y.ndim == 2 and y.shape[1] > 1:
            self.classes_ = (
                np.arange(y.shape[1]) if column_names is None else np.array(column_names)
            )
            return y, self._multilabel_tasks(y, weights)

        y = column_or_1d(y, warn=True)
        if y.dtype == object and not isinstance(y[0], str):
            y = np.array(y.tolist())
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError(f"y holds one class, {y[0]}; a classifier needs at least two.")
        labels = np.where(codes == np.arange(len(self.classes_))[:, None], 1, -1)
        return y, Tasks.classification(labels, weights * self._class_costs(y, weights))

    def _multilabel_tasks(self, y: np.ndarray, weights: np.ndarray) -> Tasks:
        if not np.isin(y, (1, 0, -1)).all():
            raise InputError(
                "A 2-D y must hold 0 and 1, or 1 and -1 with 0 for unknown: one column a class."
            )
        absent = -1 if (y == -1).any() else 0
        self._label_codes = np.array([absent, 1]).astype(y.dtype)
        labels = np.select([y.T == 1, absent == y.T], [1, -1], 0)
        costs = np.tile(weights, (len(labels), 1))
        for task, known in enumerate(labels != 0):
            if known.any():
                costs[task, known] *= self._class_costs(y[known, task].astype(int), weights[known])
        return Tasks.classification(labels, costs)

    def _class_costs(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray | float:
        if self.class_weight is None:
            return 1.0
        classes, codes = np.unique(y, return_inverse=True)
        if self.class_weight == "balanced":
            totals = np.bincount(codes, weights)
            # A class whose samples all weigh nothing does not count.
            fair_share = totals.sum() / max(np.count_nonzero(totals), 1)
            return (fair_share / np.where(totals > 0, totals, 1))[codes]
        costs = compute_class_weight(self.class_weight, classes=classes, y=y)
        if not np.isfinite(costs).all() or costs.min() < 0:
            raise InputError("class_weight must be finite and not negative.")
        return costs[codes]

    @property
    def _is_binary(self) -> bool:
        return self._label_codes is None and len(self.classes_) == 2

    def decision_function(self, X: Any) -> np.ndarray:
        """Score new rows: (rows, k), or (rows,) in favour of `classes_[1]` if y was binary.

        X is features (rows, d), or the kernels between the new rows and the n training rows:
        m arrays (rows, n) or one array (rows, n, m).
        """
        scores = self._scores(X)
        return scores[:, -1] if self._is_binary else scores

    def predict(self, X: Any) -> np.ndarray:
        """The class of each row, (rows,); or (rows, k), coded as y was, if y was multilabel."""
        scores = self.decision_function(X)
        if self._label_codes is not None:
            return self._label_codes[(scores > 0).astype(int)]
        return self.classes_[(scores > 0).astype(int) if self._is_binary else scores.argmax(axis=1)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags


def _refuse_one_weighted_class(y: np.ndarray, weights: np.ndarray) -> None:
    if y.ndim == 1 and y.shape == weights.shape and len(set(y[weights != 0].tolist())) == 1:
        raise InputError("Only one class has a sample_weight above 0; a classifier needs two.")


class MKLClassifier(OneVsRestMKL):
    """A support vector classifier that learns a weight for each of m kernels.

    With more than two classes, or several labels a sample, each class is fitted against the rest.

    Parameters
    ----------
    C : float or sequence of float
        The cost of the hinge loss. A sequence is searched by cross-validation, with warm starts.
    p : float
        The norm on the kernel weights, from 1 (few kernels) to `inf` (their plain sum).
    views : None, dict, list, "groups" or "columns"
        None: X is precomputed kernels, as a list or dict of m arrays (n, n) or one array
        (n, n, m). Otherwise X is features (n, d). A dict maps each view's name to its columns
        (positions, a slice, or DataFrame names), and a list gives only the columns. "groups" takes
        the views from a DataFrame: the first level of its columns, or their names up to the last
        `_` or `.`. "columns" makes each column a view.
    kernel : str, callable, list or dict
        The kernel on each view: "rbf", "laplacian" or "chi2", each exp(−d / mean training d);
        "linear"; or a function k(X, Y). A list gives each view several; a dict chooses by view.
    kernel_names : sequence of str, optional
        Names for precomputed kernels.
    normalize : bool
        Scale each kernel to unit variance in feature space, on the training rows.
    shared_weights : bool
        Learn one set of kernel weights for all classes instead of one for each.
    class_weight : dict or "balanced", optional
        Factors on C by label. For multilabel y they apply to the values within each column.
    cv : int or splitter
        The folds, when C is a sequence.
    scoring : str or callable, optional
        What the search maximises; accuracy by default.
    tol : float
        The relative duality gap to stop at.
    max_iter : int
        The most SVM solves for one class and C. A `ConvergenceWarning` says if they were too few.
    n_jobs : int, optional
        Threads over classes. They share the kernels and do not change the result.

    Attributes
    ----------
    weights_ : ndarray of shape (m,) or (k, m)
        The weights of the normalised kernels; (m,) if y was binary or they are shared.
    named_weights_, weight_shares_ : Series or DataFrame
        The same by kernel name and class; and as shares that add up to 1.
    kernel_names_, kernel_scales_ : ndarray of shape (m,)
        Each kernel's name, and the factor that normalised it.
    dual_coef_ : ndarray of shape (k, n), or (1, n) if y was binary
        α·y for each training sample.
    intercept_ : ndarray of shape (k,), or (1,) if y was binary
        The biases.
    classes_ : ndarray of shape (k,)
        The labels; for multilabel y, its column names or positions.
    gap_ : float
        The relative duality gap, the largest over the classes.
    n_iter_ : int
        The number of SVM solves, the largest over the classes.
    C_ : float
        The C of the model.
    cv_scores_ : ndarray of shape (folds, len(C))
        The scores of the search, if there was one.
    """

    def __init__(
        self,
        C: float | Sequence[float] = 1.0,
        p: float = 2.0,
        *,
        views: Any = None,
        kernel: Any = "rbf",
        kernel_names: Sequence[str] | None = None,
        normalize: bool = True,
        shared_weights: bool = False,
        class_weight: Any = None,
        cv: Any = 5,
        scoring: Any = None,
        tol: float = 1e-3,
        max_iter: int = MAX_ITER,
        n_jobs: int | None = None,
    ) -> None:
        self.C = C
        self.p = p
        self.views = views
        self.kernel = kernel
        self.kernel_names = kernel_names
        self.normalize = normalize
        self.shared_weights = shared_weights
        self.class_weight = class_weight
        self.cv = cv
        self.scoring = scoring
        self.tol = tol
        self.max_iter = max_iter
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Learn the kernel weights and the classifiers.

        y is (n,) labels of any type, or multilabel (n, k): 0 and 1, or 1 and −1 with 0 for
        unknown. `sample_weight` (n,) multiplies C, and `groups` (n,) goes to the `cv` splitter.
        """
        stack, y, tasks = self._fit_input(X, y, sample_weight)
        self._fit_tasks(stack, tasks.only(1) if self._is_binary else tasks, y, groups)
        return self
