"""LP-β as a scikit-learn classifier."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from mtmkl.errors import InputError
from mtmkl.estimators.arguments import Data, Folds, Metrics, Seed, Views
from mtmkl.estimators.multiclass import MulticlassEstimator, positive_grid
from mtmkl.estimators.targets import folds_of, read_classes, single_labels
from mtmkl.methods.lp_beta import LPBeta
from mtmkl.methods.method import search_held_out
from mtmkl.methods.training import Settings, Training
from mtmkl.tasks import Multiclass


class LPBetaClassifier(MulticlassEstimator):
    """One-vs-rest SVMs on each kernel alone, mixed by a linear programme (Gehler and Nowozin).

    Parameters
    ----------
    C : float or sequence of float
        The SVMs' cost. From a sequence, each kernel takes the one at which it does best alone.
    nu : float or sequence of float
        The programme maximises the mean of this share of the margins, the worst ones. A sequence
        is searched. Searches maximise the mean per-class accuracy across the folds.
    cv : int or splitter
        The folds of the out-of-fold outputs and of the searches. Each row must be held out once.
    random_state : int, RandomState or None
        Shuffles the folds when `cv` is a number.
    tol : float
        The SVMs' relative duality gap.
    views, kernel, kernel_names, normalize
        As for `MKLClassifier`.

    Attributes
    ----------
    weights_ : ndarray of shape (m,)
        The share of each kernel's SVMs in the scores. They add up to 1.
    dual_coef_ : ndarray of shape (m, k, n)
        α·y of each kernel's SVM for each class.
    intercept_ : ndarray of shape (k,)
        The mixed biases.
    C_ : ndarray of shape (m,)
        Each kernel's C.
    nu_, margin_ : float
        The ν of the model, and the soft margin that it reached.
    classes_, named_weights_, weight_shares_, kernel_names_, kernel_scales_
        As for `MKLClassifier`.
    """

    def __init__(
        self,
        C: float | Sequence[float] = 10.0,
        nu: float | Sequence[float] = (0.1, 0.3, 0.5, 0.7, 0.9),
        *,
        views: Views = None,
        kernel: Metrics = "rbf",
        kernel_names: Sequence[str] | None = None,
        normalize: bool = True,
        cv: Folds = 5,
        random_state: Seed = 0,
        tol: float = 1e-2,
    ) -> None:
        self.C = C
        self.nu = nu
        self.views = views
        self.kernel = kernel
        self.kernel_names = kernel_names
        self.normalize = normalize
        self.cv = cv
        self.random_state = random_state
        self.tol = tol

    def fit(self, X: Data, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Learn from labels y (n,) of any type. No fold cuts one of the `groups` (n,)."""
        Cs, nus = positive_grid("C", self.C), positive_grid("nu", self.nu)
        if nus[-1] > 1:
            raise InputError(f"nu is {self.nu!r}; it is a share of the samples, at most 1.")
        y, groups = self._in_order(X, y, groups)
        kernels = self._training_kernels(X)
        targets = read_classes(self, single_labels(self, y, len(kernels.unscaled[0])))
        self.classes_, signs = targets.classes, targets.signs
        folds = folds_of(self.cv, signs.argmax(axis=1), targets.as_given, groups, self.random_state)
        training = Training(
            [],
            signs,
            Multiclass(),
            folds=folds,
            settings=Settings(Cs, self.tol, nus=nus),
            held_outs=[folds == fold for fold in np.unique(folds)],
        ).with_kernels(self._kernels, kernels)
        method = LPBeta("lp_beta")
        choice = method.choice(search_held_out(method, training))
        machine, self.margin_ = method.fit_with_margin(training, choice)
        self.C_, self.nu_ = np.array(choice["expert_Cs"]), choice["nu"]
        self._keep(machine)
        return self
