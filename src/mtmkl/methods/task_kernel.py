"""Evgeniou, Micchelli and Pontil's multi-task SVM on the average kernel."""

from collections.abc import Sequence

import numpy as np

from mtmkl.methods.machine import Machine
from mtmkl.methods.method import Choice, Method
from mtmkl.methods.training import Training
from mtmkl.solvers.task_kernel import common_part, label_correlations, task_kernel_path

COUPLINGS = [
    *({"coupling": "common part", "share": share} for share in (0.03, 0.1, 0.3)),
    *({"coupling": "label correlations", "share": share} for share in (0.3, 0.6, 0.9)),
]


class TaskKernel(Method):
    def candidates(self, training: Training) -> list[Choice]:
        return [coupling | {"C": C} for coupling in COUPLINGS for C in training.settings.Cs]

    def fit_each(self, training: Training, learnt: Choice) -> list[Machine]:
        return [fit for each in COUPLINGS for fit in _path(training, each, training.settings.Cs)]

    def fit(self, training: Training, choice: Choice) -> Machine:
        return _path(training, choice, [choice["C"]])[0]

    def describe(self, choice: Choice) -> str:
        return "{coupling} {share}, C = {C:g}".format(**choice)


def _path(training: Training, choice: Choice, Cs: Sequence[float]) -> list[Machine]:
    (kernels, block), y = training.average_kernel(), training.y
    if choice["coupling"] == "common part":
        coupling = common_part(y.shape[1], choice["share"])
    else:
        coupling = label_correlations(y, choice["share"])
    path = task_kernel_path(block, y, coupling, np.array(Cs), training.settings.tol)
    weights = np.ones((y.shape[1], 1))
    return [Machine(kernels, weights, each.coefficients, each.intercepts) for each in path]
