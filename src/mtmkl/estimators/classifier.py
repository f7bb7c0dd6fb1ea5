"""lp-norm MKL for binary, multiclass and multilabel targets."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.class_weight import compute_class_weight

from mtmkl.errors import InputError
from mtmkl.estimators.base import BaseMKL
from mtmkl.estimators.inputs import ClassWeight, Data, Scoring
from mtmkl.estimators.outputs import ViewClassifier
from mtmkl.estimators.targets import checked_targets, known_signs
from mtmkl.solvers.mkl import checked_sample_weight
from mtmkl.solvers.stack import KernelStack
from mtmkl.solvers.svm import Tasks


@dataclass(kw_only=True, repr=False, eq=False)
class OneVsRestMKL(ViewClassifier, BaseMKL):
    """Turns labels of any kind into ±1 tasks."""

    class_weight: ClassWeight = None
    _takes_multilabel = True

    def _binary_score(self, scores: np.ndarray) -> np.ndarray:
        return scores[:, -1]

    def _fit_input(
        self, X: Data, y: ArrayLike, sample_weight: ArrayLike | None
    ) -> tuple[KernelStack, Tasks, np.ndarray, np.ndarray]:
        """The kernels, one task for each class, y as an array, and the sample weights."""
        labels, counts = np.asarray(y), np.asarray(sample_weight) != 0
        has_weights = labels.ndim == 1 and labels.shape == counts.shape
        if has_weights and len(set(labels[counts].tolist())) == 1:
            raise InputError("Only one class has a sample_weight above 0; a classifier needs two.")
        stack = self._fit_kernels(X, sample_weight)
        signs = self._training_targets(y, stack.n_samples)
        weights = checked_sample_weight(sample_weight, len(signs))
        if self._label_codes is None:
            y = self.classes_[signs.argmax(axis=1)]
            costs = weights * self._class_costs(y, weights)
        else:
            y = checked_targets(self, y)
            costs = np.tile(weights, (len(self.classes_), 1))
            for own, labels, known in zip(costs, y.T, signs.T != 0, strict=True):
                if known.any():
                    own[known] *= self._class_costs(labels[known].astype(int), weights[known])
        return stack, Tasks.classification(signs.T, costs), y, weights

    def _class_costs(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray | float:
        if self.class_weight is None:
            return 1.0
        classes, codes = np.unique(y, return_inverse=True)
        if self.class_weight == "balanced":
            totals = np.bincount(codes, weights)
            # A class whose samples all weigh nothing does not count.
            mean_total = totals.sum() / max(np.count_nonzero(totals), 1)
            return (mean_total / np.where(totals > 0, totals, 1))[codes]
        costs = compute_class_weight(self.class_weight, classes=classes, y=y)
        if not np.isfinite(costs).all() or costs.min() < 0:
            raise InputError("class_weight must be finite and not negative.")
        return costs[codes]


@dataclass(kw_only=True, repr=False, eq=False)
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

    shared_weights: bool = False
    scoring: Scoring = None

    def fit(
        self,
        X: Data,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Learn the kernel weights and the classifiers.

        y is (n,) labels of any type, or multilabel (n, k): 0 and 1, or 1 and −1 with 0 for
        unknown. `sample_weight` (n,) multiplies C, and no fold cuts one of the `groups` (n,).
        """
        y, sample_weight, groups = self._in_order(X, y, sample_weight, groups)
        stack, tasks, y, weights = self._fit_input(X, y, sample_weight)
        problem = self._problem(stack, tasks[1:] if self._is_binary else tasks)
        self._solve(problem, y, weights, self._splits(stack, y, groups))
        return self

    def _cv_score(self, scores: np.ndarray, y: np.ndarray, weights: np.ndarray) -> float:
        if self._label_codes is None or not weights.any():
            return super()._cv_score(scores, y, weights)
        if self.scoring in (None, "accuracy"):
            return self._stand_in().score(scores, y, weights)
        signs = known_signs(y, self.classes_, self._label_codes)
        scoring = self.scoring if isinstance(self.scoring, str) else ""
        coding: dict[str, object]
        if signs.all() or scoring.endswith(("_micro", "_samples", "_weighted")):
            # Scorers take two classes for one binary target, so these are at least three.
            coding = {"_label_codes": np.arange(2), "classes_": np.arange(max(3, len(signs.T)))}
            problems = [(scores, signs, signs.all(axis=1))]
        else:
            # They know no unknown labels either, so each class is scored on its known rows.
            coding = {"_label_codes": None, "classes_": np.arange(2)}
            coding["scoring"] = scoring.removesuffix("_macro") or self.scoring
            by_class = zip(scores.T[..., None], signs.T, strict=True)
            problems = [(own, truth, truth != 0) for own, truth in by_class if np.ptp(truth) == 2]
        cv_scores = [
            self._call_scorer(own[rows], (truth[rows] > 0).astype(int), weights[rows], **coding)
            for own, truth, rows in problems
            if weights[rows].any()
        ]
        return float(np.mean(cv_scores)) if cv_scores else np.nan
