"""Kernel ridge regression on a bank of kernels for each view, weighed by exact held-out loss."""

from mtmkl.methods import weighing
from mtmkl.methods.correction import learn_correction, with_second_stage
from mtmkl.methods.landmarks import Recipe, correct_on_landmarks, fit_weighed
from mtmkl.methods.machine import Machine
from mtmkl.methods.method import Choice, Method
from mtmkl.methods.ridge import Fitted
from mtmkl.methods.training import Training
from mtmkl.methods.unmasking import unmasked
from mtmkl.registry import MULTICLASS, REGRESSION


class Auto(Method):
    recipe = Recipe(weighing.bank_of, weighing.prior_of)

    def __init__(self, name: str, second_stage: bool = False) -> None:
        super().__init__(name)
        self.second_stage = second_stage

    def fit(self, training: Training, choice: Choice) -> Machine:
        return fit_auto(training, self.second_stage or training.task.name == REGRESSION).machine


def fit_auto(training: Training, second_stage: bool = False) -> Fitted:
    first = fit_weighed(training, Auto.recipe)
    landmarks = training.settings.landmarks
    if training.task.name == MULTICLASS and landmarks and landmarks < len(training.y):
        first = unmasked(first, training)
    learn = correct_on_landmarks if landmarks else learn_correction
    return with_second_stage(first, learn(first.held_out, training)) if second_stage else first
