"""OBSCURE's multiclass MKL objective as a scikit-learn classifier."""

import time
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.metaestimators import available_if

from mtmkl.errors import InputError
from mtmkl.estimators.inputs import Data, Seed
from mtmkl.estimators.kernel_input import KernelEstimator, checked_grid
from mtmkl.estimators.outputs import ViewClassifier
from mtmkl.estimators.targets import read_classes, single_labels
from mtmkl.methods.model import KernelModel
from mtmkl.solvers.mkl import check_settings
from mtmkl.solvers.multiclass.dual import DualSolver
from mtmkl.solvers.multiclass.kernel_lists import KernelList, ScaledKernels, as_array
from mtmkl.solvers.multiclass.losses import MulticlassLoss, make_loss, tree_costs
from mtmkl.solvers.multiclass.model import MulticlassModel
from mtmkl.solvers.multiclass.obscure import Obscure, checkpoints, timed
from mtmkl.solvers.weights import p_from_block_norm

DEFAULT_BLOCK_NORM = 1.1


class _Progress(NamedTuple):
    """A row of `history_`."""

    stage: str
    steps: int
    """Samples visited by OBSCURE, or rounds of the dual solver."""
    seconds: float
    objective: float


@dataclass(repr=False, eq=False)
class ObscureClassifier(ViewClassifier, KernelEstimator):
    """Multiclass MKL with one loss over all classes and one set of kernel weights.

    It minimises ½ ‖(‖w_1‖, …, ‖w_m‖)‖² + C Σ loss (Orabona, Luo and Caputo), with no bias.

    Parameters
    ----------
    C : float
        The cost of the loss; the paper's λ is 1 / (Cn).
    p : float, optional
        The norm on the kernel weights, from 1 (few kernels) to `inf` (their plain sum).
    block_norm : float, optional
        The same choice as the paper's p: the outer norm above, from 1 to 2, which equals
        2p / (p + 1). Give one of the two; with neither, it is 1.1.
    loss : "hinge" or "logistic"
    costs : array of shape (k, k), DataFrame or dict, optional
        The cost of predicting the column's class when the row's is true, in the order of
        `classes_` or by a DataFrame's labels. A dict is a tree, from each class or group to its
        parent; a mistake then costs its number of edges, scaled so that the largest is 1.
    solver : "auto", "dual" or "stochastic"
        "stochastic" is OBSCURE as published. "dual" is deterministic, faster and certifies its
        gap, but takes only the hinge loss. "auto" is "dual" where it can be.
    tol, max_iter : float, int
        The dual solver stops at this relative duality gap, or warns after so many rounds.
    online_epochs, epochs : int
        The stochastic solver's passes: at most so many online, then so many of descent.
    max_seconds : float, optional
        Stop after the first round or epoch that ends later than this.
    random_state : int, RandomState or None
        Orders the stochastic solver's samples.
    views, kernel, kernel_names, normalize
        As for `MKLClassifier`.

    Attributes
    ----------
    weights_ : ndarray of shape (m,)
        The weights of the normalised kernels, of p-norm 1.
    dual_coef_ : ndarray of shape (k, n)
        The coefficient of each training sample in each class's score.
    solver_ : str
        What made the model: "dual", "stochastic", or "online" after `partial_fit`.
    objective_, gap_, radius_ : float or None
        The objective; the dual solver's relative gap; the stochastic solver's bound on ‖w‖.
    history_ : DataFrame
        `stage, steps, seconds, objective` during `fit`, and `accuracy` if it had a `monitor`.
    n_iter_ : int
        The rounds or epochs that `fit` took.
    classes_, named_weights_, weight_shares_, kernel_names_, kernel_scales_
        As for `MKLClassifier`.
    """

    C: float = 1.0
    p: float | None = None
    _: KW_ONLY
    block_norm: float | None = None
    loss: str = "hinge"
    costs: ArrayLike | Mapping[str, str] | None = None
    solver: str = "auto"
    tol: float = 1e-2
    max_iter: int = 200
    online_epochs: int = 100
    epochs: int = 30
    max_seconds: float | None = None
    random_state: Seed = 0

    def fit(self, X: Data, y: ArrayLike, monitor: tuple[Data, ArrayLike] | None = None) -> Self:
        """Learn from labels y (n,) of any type. An interrupted fit keeps its last model.

        `monitor` is a pair (X, y) as for `score`. It is only recorded, in `history_`.
        """
        self._check_settings()
        stack = self._fit_kernels(X)
        kernels = ScaledKernels(stack.kernels, stack.scales)
        y = single_labels(self, self._in_order(X, y)[0], stack.n_samples)
        self._labels = self._training_targets(y, len(y)).argmax(axis=1)
        self._online: Obscure | None = None
        self.gap_: float | None = None
        self.radius_: float | None = None
        uses_dual = self.loss == "hinge" and self.solver != "stochastic"
        self.solver_ = "dual" if uses_dual else "stochastic"
        history = []
        for model, progress in (self._solve_dual if uses_dual else self._descend)(kernels):
            self._keep(KernelModel.of(self._kernels, model))
            self.objective_: float | None = progress.objective
            accuracy = {"accuracy": self.score(*monitor)} if monitor else {}
            history.append(progress._asdict() | accuracy)
            self.history_ = pd.DataFrame(history)
        return self

    def partial_fit(self, X: Data, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Take one step of the online stage for each row. That stage has no use for C.

        The first call sets the kernels' widths and scales, and needs all `classes` if y lacks
        some. Later precomputed kernels are (rows, seen + rows): the new rows against all so far,
        themselves last. The square kernels and labels of all rows so far give another pass.
        """
        (y,) = self._in_order(X, y)
        if not hasattr(self, "weights_"):
            check_settings(tol=self.tol)
            stack = self._fit_kernels(X)
            blocks = as_array(ScaledKernels(stack.kernels, stack.scales))
            y = single_labels(self, y, blocks.shape[1])
            self.classes_, _, _ = read_classes(self, y if classes is None else classes)
            self._labels = labels = self._known_labels(y)
            self._online = Obscure(self._loss(), self._p())
        else:
            if self._online is None:
                raise InputError("partial_fit cannot go on from a fit that had p = 1.")
            labels = self._known_labels(single_labels(self, y, len(np.atleast_1d(y))))
            blocks = self._admit_rows(X, len(labels), np.array_equal(labels, self._labels))
            if blocks.shape[2] > len(self._labels):
                self._labels = np.append(self._labels, labels)
        self._online.learn_online(blocks, labels)
        self._keep(KernelModel.of(self._kernels, self._online.model()))
        self.solver_, self.objective_, self.gap_, self.radius_ = "online", None, None, None
        return self

    @available_if(lambda self: self.loss == "logistic")
    def predict_proba(self, X: Data) -> np.ndarray:
        """The probability of each class, (rows, k); for the logistic loss only."""
        return softmax(self._scores(X), axis=1)

    def _solve_dual(self, kernels: KernelList) -> Iterator[tuple[MulticlassModel, _Progress]]:
        loss, p, C = self._loss(), self._p(), float(self.C)
        rounds = DualSolver(kernels, self._labels, loss, self.tol, self.max_iter).rounds(C, p)
        for solution, seconds in timed(rounds, self.max_seconds, time.perf_counter):
            self.gap_, self.n_iter_ = solution.gap, solution.rounds
            yield solution.model, _Progress("dual", solution.rounds, seconds, solution.objective)
        if solution.gap > self.tol and solution.rounds == self.max_iter:
            warnings.warn(
                f"The duality gap is still {solution.gap:.2g}, above tol={self.tol:g}. "
                "Lower C, or raise tol or max_iter.",
                ConvergenceWarning,
                stacklevel=3,
            )
        if p > 1:
            self._online = Obscure(loss, p)
            self._online.resume(solution.model, kernels)

    def _descend(self, kernels: KernelList) -> Iterator[tuple[MulticlassModel, _Progress]]:
        self._online = solver = Obscure(self._loss(), self._p())
        problem = (as_array(kernels), self._labels, float(self.C))
        shuffler = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        run = solver.run(*problem, self.online_epochs, self.epochs, shuffler)
        for stage, seconds in checkpoints(solver, timed(run, self.max_seconds, time.perf_counter)):
            self.radius_, self.n_iter_ = solver.radius, solver.steps // len(self._labels)
            objective = solver.objective(*problem)
            yield solver.model(), _Progress(stage, solver.steps, seconds, objective)
        self.radius_ = solver.radius

    def _known_labels(self, y: np.ndarray) -> np.ndarray:
        labels = pd.Index(self.classes_).get_indexer(y)
        if labels.min() < 0:
            raise InputError(
                f"y holds the class {y[labels.argmin()]}, which the model does not know. "
                "Give all classes as `classes` in the first call to partial_fit."
            )
        return labels

    def _p(self) -> float:
        if self.p is None:
            block_norm = DEFAULT_BLOCK_NORM if self.block_norm is None else self.block_norm
            return p_from_block_norm(block_norm)
        if self.block_norm is not None:
            raise InputError("p and block_norm are two names for one choice; give only one.")
        check_settings(p=self.p)
        return float(self.p)

    def _loss(self) -> MulticlassLoss:
        costs, classes = self.costs, self.classes_.tolist()
        if isinstance(costs, Mapping):
            costs = tree_costs(costs, classes)
        elif isinstance(costs, pd.DataFrame):
            labelled = costs.index.intersection(costs.columns)
            if missing := [name for name in classes if name not in labelled]:
                raise InputError(f"costs needs a row and a column for the classes {missing}.")
            costs = costs.loc[classes, classes]
        return make_loss(self.loss, len(classes), costs)

    def _check_settings(self) -> None:
        if np.ndim(self.C):
            raise InputError(f"C is {self.C!r}; give one number, or search with GridSearchCV.")
        checked_grid("C", self.C)
        check_settings(tol=self.tol, max_iter=self.max_iter)
        if self.solver not in ("auto", "dual", "stochastic"):
            raise InputError(f"solver is {self.solver!r}; choose auto, dual or stochastic.")
        if self.solver == "dual" and self.loss == "logistic":
            raise InputError("The dual solver takes only the hinge loss; use solver='stochastic'.")
        if self.online_epochs < 1 or self.epochs < 0:
            raise InputError("online_epochs must be at least 1, and epochs at least 0.")
        if self.max_seconds is not None and not self.max_seconds > 0:
            raise InputError(f"max_seconds is {self.max_seconds}; it must be positive, or None.")
