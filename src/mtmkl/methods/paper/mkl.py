"""lp-norm MKL for each class, with or without a first stage whose scores give more kernels.

The paper's methods, the tuned ones and the estimators differ only in what they pass here. A back
end, `exact` or `landmarks`, owns the solver.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence, Sized
from dataclasses import KW_ONLY, dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from mtmkl.kernels.kernels import Kernels
from mtmkl.kernels.output import OutputKernels, tuned_units
from mtmkl.methods.method import Choice, Method
from mtmkl.methods.model import KernelModel
from mtmkl.methods.training import TrainingSet
from mtmkl.solvers.held_out import RidgeFit
from mtmkl.solvers.path import Options

Stage = tuple[RidgeFit, OutputKernels]
"""Classifiers on the mean of the kernels, and the kernels on their held-out scores."""
Subset = slice | list[int]
"""Of the classes."""


@dataclass(frozen=True, eq=False)
class MKL(ABC):
    kernels: Kernels
    features: Sized
    """The training samples under each of ``kernels``, in the back end's form."""
    tasks: Sized
    """The targets of each class, likewise."""
    options: Options
    _: KW_ONLY
    first: KernelModel | None = None
    outputs: OutputKernels | None = None
    averages: bool = False
    """Whether p = ∞ is the mean of the kernels, or else their sum."""

    @abstractmethod
    def _path(self, Cs: np.ndarray, classes: Subset, factors: np.ndarray) -> Iterable[KernelModel]:
        """For each C, the model on the kernels times these factors; p = ∞ is their sum."""

    @abstractmethod
    def svms_on_mean(self, Cs: ArrayLike, folds: np.ndarray) -> RidgeFit:
        """The paper's first stage: an SVM a class on the mean kernel, with out-of-fold scores.

        There is one C, or one for each class.
        """

    def after(self, stage: Stage) -> Self:
        """As the second stage: each class may also use the kernels on the others' scores."""
        first = on_mean_kernel(self.kernels, len(self.features), stage[0])
        return replace(self, first=first, outputs=stage[1])

    def with_scores(self, train_scores: np.ndarray) -> Self:
        """With output kernels of the same kind on other first-stage scores."""
        assert self.outputs is not None
        make = OutputKernels.tuned if self.outputs.joint_width else OutputKernels.literal
        return replace(self, outputs=make(train_scores))

    @property
    def allowed(self) -> np.ndarray:
        """The mask (classes, all kernels) that bars each class from the kernel on its own score."""
        count = len(self.features)
        return ~np.eye(len(self.tasks), count + len(self.outputs or ()), count, bool)

    def solve(
        self, Cs: ArrayLike, output_scales: Sequence[float] = (1,), classes: Subset = slice(None)
    ) -> list[KernelModel]:
        """A model for each C, (c,) or (classes, c), at each factor on the output kernels in turn.

        Its weights include that factor.
        """
        # The mean of m kernels at C is their sum at C / m.
        divisor = int(self.allowed[0].sum()) if self.averages and self.options.p == np.inf else 1
        is_feature = np.arange(self.allowed.shape[1]) < len(self.features)
        models = []
        for scale in output_scales:
            factors = np.where(is_feature, 1.0, scale)
            for model in self._path(np.divide(Cs, divisor), classes, factors):
                weights, coefficients = model.weights * factors, model.coefficients * divisor
                models.append(replace(model, weights=weights / divisor, coefficients=coefficients))
        return models


def svm_stage(svms: RidgeFit, width: float = 1, standardise: bool = False) -> Stage:
    """The paper's kernels on the first stage's scores: exp(−(s − s′)² / width)."""
    spread = svms.scores.std(axis=0) if standardise else np.ones(len(svms.intercepts))
    first = svms.times(1 / (np.sqrt(width) * np.where(spread > 0, spread, 1)))
    return first, OutputKernels.literal(first.scores)


def ridge_stage(ridge: RidgeFit) -> Stage:
    """The tuned first stage: kernels of set widths and variances on ridge regression's scores."""
    first = ridge.times(1 / tuned_units(ridge.scores))
    return first, OutputKernels.tuned(first.scores)


def on_mean_kernel(kernels: Kernels, count: int, fit: RidgeFit) -> KernelModel:
    weights = np.full((len(fit.intercepts), count), 1 / count)
    return KernelModel(kernels, weights, fit.coefficients, fit.intercepts)


class MKLMethod(Method):
    """Searches C, and perhaps a factor on the output kernels."""

    output_scales: Sequence[float] = (1,)
    stage1_keys: tuple[str, str]
    """In the memo: of what `learn` gives, and of the fit of `first_stage`."""

    @abstractmethod
    def problem(self, training: TrainingSet, learnt: Choice) -> MKL: ...

    @abstractmethod
    def first_stage(self, training: TrainingSet, learnt: Choice) -> tuple[KernelModel, RidgeFit]:
        """Stage 1's model, and its fit, which holds the out-of-fold scores."""

    def candidates(self, training: TrainingSet) -> list[Choice]:
        Cs = training.settings.Cs
        if len(self.output_scales) == 1:
            return [{"C": C} for C in Cs]
        return [{"output_scale": scale, "C": C} for scale in self.output_scales for C in Cs]

    def fit_each(self, training: TrainingSet, learnt: Choice) -> Sequence[KernelModel]:
        return self.problem(training, learnt).solve(training.settings.Cs, self.output_scales)

    def fit(self, training: TrainingSet, choice: Choice) -> KernelModel:
        Cs, scale = np.reshape(choice["C"], (-1, 1)), choice.get("output_scale", 1)
        return self.problem(training, choice).solve(Cs, [scale])[0]
