"""One SVM a class on the mean of the kernels, or on their sparse mixture by SILP."""

from collections.abc import Sequence

from mtmkl.methods.method import Choice, Method
from mtmkl.methods.model import KernelModel
from mtmkl.methods.training import TrainingSet
from mtmkl.solvers.multiclass.one_vs_rest import average_path
from mtmkl.solvers.multiclass.silp import silp_path


class Average(Method):
    """Searches C alone, and starts each solve from the last."""

    def candidates(self, training: TrainingSet) -> list[Choice]:
        return [{"C": C} for C in training.settings.Cs]

    def fit_each(self, training: TrainingSet, learnt: Choice) -> Sequence[KernelModel]:
        return self.path(training, list(training.settings.Cs))

    def fit(self, training: TrainingSet, choice: Choice) -> KernelModel:
        return self.path(training, [choice["C"]])[0]

    def path(self, training: TrainingSet, Cs: list[float]) -> list[KernelModel]:
        kernels, blocks = training.kernels()
        path = average_path(blocks, training.y, Cs, training.settings.tol)
        return [KernelModel.of(kernels, model) for model in path]


class Silp(Average):
    def path(self, training: TrainingSet, Cs: list[float]) -> list[KernelModel]:
        kernels, blocks = training.kernels()
        path = silp_path(blocks, training.y, Cs, training.settings.tol)
        return [KernelModel.of(kernels, solved.model, solved.gap) for solved in path]
