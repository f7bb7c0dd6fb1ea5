"""LP-β as a scikit-learn classifier."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from mtmkl.errors import InputError
from mtmkl.estimators.inputs import Data, Folds, Seed
from mtmkl.estimators.kernel_input import KernelEstimator, checked_grid
from mtmkl.estimators.outputs import ViewClassifier
from mtmkl.estimators.targets import folds_of, single_labels, with_near_duplicates
from mtmkl.evaluation.tasks import Multiclass
from mtmkl.methods.method import search_held_out
from mtmkl.methods.obscure.lp_beta import LPBeta
from mtmkl.methods.training import Settings, TrainingSet
from mtmkl.solvers.mkl import check_settings
from mtmkl.solvers.multiclass.kernel_lists import ScaledKernels


@dataclass(repr=False, eq=False)
class LPBetaClassifier(ViewClassifier, KernelEstimator):
    """One-vs-rest SVMs on each kernel alone, mixed by a linear programme (Gehler and Nowozin).

    Parameters
    ----------
    C : float or sequence of float
        The SVMs' cost. From a sequence, each kernel takes the one at which it does best alone.
    nu : float or sequence of float
        The programme maximises the mean of this fraction of the margins, the worst ones. A sequence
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

    C: float | Sequence[float] = 10.0
    nu: float | Sequence[float] = (0.1, 0.3, 0.5, 0.7, 0.9)
    _: KW_ONLY
    cv: Folds = 5
    random_state: Seed = 0
    tol: float = 1e-2

    def fit(self, X: Data, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Learn from labels y (n,) of any type. No fold cuts one of the `groups` (n,)."""
        check_settings(tol=self.tol)
        Cs = np.unique(checked_grid("C", self.C)).tolist()
        nus = np.unique(checked_grid("nu", self.nu)).tolist()
        if nus[-1] > 1:
            raise InputError(f"nu is {self.nu!r}; it is a fraction of the samples, at most 1.")
        y, groups = self._in_order(X, y, groups)
        stack = self._fit_kernels(X)
        y = single_labels(self, y, stack.n_samples)
        signs = self._training_targets(y, len(y))
        groups = with_near_duplicates(self.cv, stack.kernels, signs, Multiclass(), groups)
        folds = folds_of(self.cv, signs.argmax(axis=1), y, groups, self.random_state)
        training = TrainingSet(
            [],
            signs,
            Multiclass(),
            folds=folds,
            settings=Settings(Cs, self.tol, nus=nus),
            held_outs=[folds == fold for fold in np.unique(folds)],
        ).with_kernels(self._kernels, ScaledKernels(stack.kernels, stack.scales))
        method = LPBeta("lp_beta")
        choice = method.choice(search_held_out(method, training))
        model, self.margin_ = method.fit_with_margin(training, choice)
        self.C_, self.nu_ = np.array(choice["expert_Cs"]), choice["nu"]
        self._keep(model)
        return self
