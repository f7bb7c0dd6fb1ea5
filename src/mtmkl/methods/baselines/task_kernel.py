"""Evgeniou, Micchelli and Pontil's multi-task SVM on the average kernel, with no (n·k)² matrix.

Each (sample, class) pair is one example, and the kernel is Ω[t, u] · k(x, z). The scores are K A Ω
for coefficients A (n, k). With the other classes held fixed, class t's part of the dual is an
ordinary SVM whose targets are less what the others contribute. So the classes take turns.
"""

import warnings
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mtmkl.methods.method import Choice, Method
from mtmkl.methods.model import KernelModel
from mtmkl.methods.training import TrainingSet
from mtmkl.solvers.stack import KernelStack
from mtmkl.solvers.svm import SVMs, Tasks, best_intercept

MOST_ROUNDS = 300
COUPLINGS = [
    *({"coupling": "common part", "share": share} for share in (0.03, 0.1, 0.3)),
    *({"coupling": "label correlations", "share": share} for share in (0.3, 0.6, 0.9)),
]


class TaskKernel(Method):
    def candidates(self, training: TrainingSet) -> list[Choice]:
        return [coupling | {"C": C} for coupling in COUPLINGS for C in training.settings.Cs]

    def fit_each(self, training: TrainingSet, learnt: Choice) -> list[KernelModel]:
        Cs = training.settings.Cs
        return [fit for coupling in COUPLINGS for fit in _path(training, coupling, Cs)]

    def fit(self, training: TrainingSet, choice: Choice) -> KernelModel:
        return _path(training, choice, [choice["C"]])[0]

    def describe(self, choice: Choice) -> str:
        return "{coupling} {share}, C = {C:g}".format(**choice)


def _path(training: TrainingSet, choice: Choice, Cs: Sequence[float]) -> list[KernelModel]:
    (kernels, block), y = training.average_kernel(), training.y
    coupling = class_coupling(y, choice["coupling"], choice["share"])
    weights = np.ones((y.shape[1], 1))
    return [
        KernelModel(kernels, weights, solved.coefficients, solved.intercepts)
        for solved in task_kernel_path(block, y, coupling, np.array(Cs), training.settings.tol)
    ]


def class_coupling(labels: np.ndarray, kind: str, strength: float) -> np.ndarray:
    """Ω, at unit diagonal."""
    if kind == "common part":  # the authors': each class's function is a common one plus its own
        coupling = np.full((labels.shape[1],) * 2, strength)
    else:  # classes are tied as their labels correlate, so exclusive ones push each other away
        centred = (labels == 1) - (labels == 1).mean(axis=0)
        unit = centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-12)
        coupling = strength * (unit.T @ unit)
    np.fill_diagonal(coupling, 1)
    return coupling


class TaskKernelSolution(NamedTuple):
    coefficients: np.ndarray
    """(classes, n), with Ω applied."""
    intercepts: np.ndarray
    objective: float
    gap: float


def task_kernel_path(
    kernel: np.ndarray, labels: np.ndarray, task_kernel: np.ndarray, Cs: np.ndarray, tol: float
) -> Iterator[TaskKernelSolution]:
    """The solution for each of the rising `Cs`. `task_kernel` (k, k) is PSD, with unit diagonal."""
    stack = KernelStack.of([kernel])
    svms = [SVMs(stack, Tasks.classification(np.array([y])), Cs[0]) for y in labels.T]
    from_others = task_kernel - np.eye(len(svms))
    outputs = np.zeros(labels.T.shape)  # K a for each class
    for C in Cs:
        for svm in svms:
            svm.set_C(C)
        gap = 1.0
        for _ in range(MOST_ROUNDS):
            for task, svm in enumerate(svms):
                svm.tasks.targets[0] = labels[:, task] - from_others[task] @ outputs
                # While the other classes still move, an exact solve would be wasted.
                svm.solve(np.ones(1), tolerance=min(0.1, gap / 4))
                outputs[task] = svm.outputs[0, 0]
            solution = _evaluate(svms, labels.T, task_kernel, outputs)
            if (gap := solution.gap) <= tol:
                break
        else:
            warnings.warn(f"The task kernel's gap at C={C:g} is still {gap:.2g}.", stacklevel=2)
        yield solution


def _evaluate(
    svms: list[SVMs], labels: np.ndarray, task_kernel: np.ndarray, outputs: np.ndarray
) -> TaskKernelSolution:
    coefficients = np.array([svm.dual_coef[0] for svm in svms])
    scores = task_kernel @ outputs
    problems = zip(labels - scores, (svm.box[0] for svm in svms), strict=True)
    intercepts = np.array([best_intercept(residuals, box, 0) for residuals, box in problems])
    hinge = np.maximum(1 - labels * (scores + intercepts[:, None]), 0)[labels != 0].sum()
    half_norm = np.vdot(coefficients, scores) / 2
    primal, dual = half_norm + svms[0].C * hinge, abs(coefficients).sum() - half_norm
    gap = 1 - dual / primal if primal > 0 else 0.0
    return TaskKernelSolution(task_kernel @ coefficients, intercepts, primal, gap)
