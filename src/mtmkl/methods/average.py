"""One SVM a class on the mean of the kernels, for one class an item."""

from abc import abstractmethod
from collections.abc import Sequence

from mtmkl.methods.machine import Machine
from mtmkl.methods.method import Choice, Method
from mtmkl.methods.training import Training
from mtmkl.solvers.multiclass.one_vs_rest import average_path


class AlongC(Method):
    """Searches C alone, and starts each solve from the last."""

    @abstractmethod
    def path(self, training: Training, Cs: list[float]) -> Sequence[Machine]: ...

    def candidates(self, training: Training) -> list[Choice]:
        return [{"C": C} for C in training.settings.Cs]

    def fit_each(self, training: Training, learnt: Choice) -> Sequence[Machine]:
        return self.path(training, list(training.settings.Cs))

    def fit(self, training: Training, choice: Choice) -> Machine:
        return self.path(training, [choice["C"]])[0]


class Average(AlongC):
    def path(self, training: Training, Cs: list[float]) -> list[Machine]:
        (kernels, blocks), classes = training.kernels(), training.y.shape[1]
        path = average_path(blocks, training.class_numbers, classes, Cs, training.settings.tol)
        return [Machine.of(kernels, each) for each in path]
