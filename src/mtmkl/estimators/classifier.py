"""lp-norm MKL for binary, multiclass and multilabel targets."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils import Tags
from sklearn.utils.class_weight import compute_class_weight

from mtmkl.errors import InputError
from mtmkl.estimators.arguments import ClassWeight, Data, Folds, Metrics, Scoring, Views
from mtmkl.estimators.base import BaseMKL
from mtmkl.estimators.targets import known_signs, read_classes
from mtmkl.solvers.mkl import MAX_ITER, checked_sample_weight
from mtmkl.solvers.stack import KernelStack
from mtmkl.solvers.svm import Tasks


class OneVsRestMKL(ClassifierMixin, BaseMKL):
    """Turns labels of any kind into ±1 tasks, and scores back into labels."""

    class_weight: ClassWeight
    _label_codes: np.ndarray | None
    """How a multilabel y wrote absent and present; None for one label a sample."""

    def _fit_input(
        self, X: Data, y: ArrayLike, sample_weight: ArrayLike | None
    ) -> tuple[KernelStack, np.ndarray, Tasks]:
        """The kernels, y as an array, and one task for each class."""
        if sample_weight is not None:
            _refuse_one_weighted_class(np.asarray(y), np.asarray(sample_weight))
        stack = self._fit_kernels(X, sample_weight)
        targets = read_classes(self, y, stack.n_samples)
        self.classes_, self._label_codes, y = targets.classes, targets.codes, targets.as_given
        weights = checked_sample_weight(sample_weight, len(y))
        if targets.codes is None:
            costs = weights * self._class_costs(y, weights)
        else:
            costs = np.tile(weights, (len(self.classes_), 1))
            for task, known in enumerate(targets.signs.T != 0):
                if known.any():
                    costs[task, known] *= self._class_costs(
                        y[known, task].astype(int), weights[known]
                    )
        return stack, y, Tasks.classification(targets.signs.T, costs)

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

    def decision_function(self, X: Data) -> np.ndarray:
        """Score new rows: (rows, k), or (rows,) in favour of `classes_[1]` if y was binary.

        X is features (rows, d), or the kernels between the new rows and the n training rows:
        m arrays (rows, n) or one array (rows, n, m).
        """
        scores = self._scores(X)
        return scores[:, -1] if self._is_binary else scores

    def predict(self, X: Data) -> np.ndarray:
        """The class of each row, (rows,); or (rows, k), coded as y was, if y was multilabel."""
        scores = self.decision_function(X)
        if self._label_codes is not None:
            return self._label_codes[(scores > 0).astype(int)]
        return self.classes_[(scores > 0).astype(int) if self._is_binary else scores.argmax(axis=1)]

    def score(self, X: Data, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The share of rows that are right; with several labels, in all those that are known."""
        y, sample_weight = self._in_order(X, y, sample_weight)
        if self._label_codes is None:
            return accuracy_score(y, self.predict(X), sample_weight=sample_weight)
        signs = known_signs(y, self.classes_, self._label_codes)
        is_wrong = signs == np.where(self.decision_function(X) > 0, -1, 1)
        weights = checked_sample_weight(sample_weight, len(signs)) * signs.any(axis=1)
        return float(np.average(~is_wrong.any(axis=1), weights=weights))

    def _rate(self, scores: np.ndarray, y: np.ndarray, weights: np.ndarray, **_: object) -> float:
        if self._label_codes is None:
            return super()._rate(scores, y, weights)
        if self.scoring in (None, "accuracy"):
            return self._stand_in().score(scores, y, weights)
        signs = known_signs(y, self.classes_, self._label_codes)
        scoring = self.scoring if isinstance(self.scoring, str) else ""
        if signs.all() or scoring.endswith(("_micro", "_samples", "_weighted")):
            # Scorers take two classes for one binary target, so these are at least three.
            coding: dict[str, object] = {
                "_label_codes": np.arange(2),
                "classes_": np.arange(max(3, len(signs.T))),
            }
            problems = [(scores, signs, signs.all(axis=1))]
        else:
            # They know no unknown labels either, so each class is rated on its known rows.
            coding = {"_label_codes": None, "classes_": np.arange(2)}
            coding["scoring"] = scoring.removesuffix("_macro") or self.scoring
            by_class = zip(scores.T[..., None], signs.T, signs.T != 0, strict=True)
            problems = [each for each in by_class if each[1].min() < 0 < each[1].max()]
        ratings = [
            BaseMKL._rate(self, own[rows], (truth[rows] > 0).astype(int), weights[rows], **coding)
            for own, truth, rows in problems
            if weights[rows].any()
        ]
        return float(np.mean(ratings)) if ratings else np.nan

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
        views: Views = None,
        kernel: Metrics = "rbf",
        kernel_names: Sequence[str] | None = None,
        normalize: bool = True,
        shared_weights: bool = False,
        class_weight: ClassWeight = None,
        cv: Folds = 5,
        scoring: Scoring = None,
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

    def fit(
        self,
        X: Data,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Learn the kernel weights and the classifiers.

        y is (n,) labels of any type, or multilabel (n, k): 0 and 1, or 1 and −1 with 0 for
        unknown. `sample_weight` (n,) multiplies C, and `groups` (n,) goes to the `cv` splitter.
        """
        y, sample_weight, groups = self._in_order(X, y, sample_weight, groups)
        stack, y, tasks = self._fit_input(X, y, sample_weight)
        self._fit_tasks(
            stack, tasks.only(1) if self._is_binary else tasks, y, sample_weight, groups
        )
        return self
