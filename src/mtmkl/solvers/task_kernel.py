"""Evgeniou, Micchelli and Pontil's multi-task SVM, without its (n·k)² matrix.

Each (item, class) pair is one example, and the kernel is Ω[t, u] · k(x, z). The scores are K A Ω
for coefficients A (n, k). With the other classes held fixed, class t's part of the dual is an
ordinary SVM whose targets are less what the others contribute. So the classes take turns.
"""

import warnings
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mtmkl.solvers.stack import KernelStack
from mtmkl.solvers.svm import SVMs, Tasks, best_intercept

MOST_ROUNDS = 300
_ONE_KERNEL = np.ones(1)


class TaskKernelSolution(NamedTuple):
    coefficients: np.ndarray
    """(classes, n), with Ω applied."""
    intercepts: np.ndarray
    objective: float
    gap: float


def common_part(n_classes: int, share: float) -> np.ndarray:
    """The authors' Ω, at unit diagonal: each class's function is a common one plus its own."""
    return _with_identity(np.ones((n_classes, n_classes)), share)


def label_correlations(labels: np.ndarray, share: float) -> np.ndarray:
    """An Ω that ties classes as their labels correlate, so exclusive ones push each other away."""
    centred = (labels == 1) - (labels == 1).mean(axis=0)
    unit = centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-12)
    return _with_identity(unit.T @ unit, share)


def _with_identity(similarity: np.ndarray, share: float) -> np.ndarray:
    mixed = share * similarity
    np.fill_diagonal(mixed, 1)
    return mixed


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
                svm.solve(_ONE_KERNEL, tolerance=min(0.1, gap / 4))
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
