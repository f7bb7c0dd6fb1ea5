"""One SVM a class on the mean of the kernels, or on their sparse mixture by SILP."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from mtmkl.methods.method import Choice, Method
from mtmkl.methods.model import KernelModel
from mtmkl.methods.training import TrainingSet
from mtmkl.solvers.multiclass.kernel_lists import combine
from mtmkl.solvers.multiclass.one_vs_rest import average_path, one_vs_rest
from mtmkl.solvers.multiclass.silp import silp_path


class _PathOfCs(Method):
    """Searches C alone, and starts each solve from the last."""

    def candidates(self, training: TrainingSet) -> list[Choice]:
        return [{"C": C} for C in training.settings.Cs]

    def fit_each(self, training: TrainingSet, learnt: Choice) -> Sequence[KernelModel]:
        return self.path(training, list(training.settings.Cs))

    def fit(self, training: TrainingSet, choice: Choice) -> KernelModel:
        return self.path(training, [choice["C"]])[0]

    @abstractmethod
    def path(self, training: TrainingSet, Cs: list[float]) -> list[KernelModel]: ...


class Average(_PathOfCs):
    def held_out_scores(
        self, training: TrainingSet, learnt: Choice, mask: np.ndarray
    ) -> np.ndarray:
        """The SVMs leave the samples out themselves, so no kernel is cut."""
        blocks, settings = training.kernels()[1], training.settings
        mean = combine(blocks, np.full(len(blocks), 1 / len(blocks)))
        return one_vs_rest(mean, training.y, settings.Cs, settings.tol, mask).scores[:, mask]

    def path(self, training: TrainingSet, Cs: list[float]) -> list[KernelModel]:
        kernels, blocks = training.kernels()
        path = average_path(blocks, training.y, Cs, training.settings.tol)
        return [KernelModel.of(kernels, model) for model in path]


class Silp(_PathOfCs):
    def path(self, training: TrainingSet, Cs: list[float]) -> list[KernelModel]:
        kernels, blocks = training.kernels()
        path = silp_path(blocks, training.y, Cs, training.settings.tol)
        return [KernelModel.of(kernels, solved.model, solved.gap) for solved in path]
