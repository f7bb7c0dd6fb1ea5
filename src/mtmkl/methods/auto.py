"""Kernel ridge regression on a bank of kernels for each view, weighed by exact held-out loss."""

from mtmkl.methods import weighing
from mtmkl.methods.correction import with_second_stage
from mtmkl.methods.machine import Machine
from mtmkl.methods.method import Choice, Method
from mtmkl.methods.ridge import Fitted, fit_bank
from mtmkl.methods.training import Training
from mtmkl.registry import REGRESSION


class Auto(Method):
    def __init__(self, name: str, second_stage: bool = False) -> None:
        super().__init__(name)
        self.second_stage = second_stage

    def fit(self, training: Training, choice: Choice) -> Machine:
        return fit_auto(training, self.second_stage or training.task.name == REGRESSION).machine


def fit_auto(training: Training, second_stage: bool = False) -> Fitted:
    def fit_first() -> Fitted:
        bank = weighing.bank_of(training)
        return fit_bank(bank, weighing.weigh(bank, training), training)

    first = training.memo.get("auto", fit_first)
    return with_second_stage(first, training) if second_stage else first
