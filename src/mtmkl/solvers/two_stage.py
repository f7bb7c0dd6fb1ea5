"""The parts of multi-task MKL: held-out scores, the second stage, and scoring new rows."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from mtmkl.errors import InputError
from mtmkl.kernels.output import OutputKernels
from mtmkl.solvers.mkl import checked_labels, checked_sample_weight, solve_paths
from mtmkl.solvers.path import MKLSolution
from mtmkl.solvers.scoring import combine_blocks
from mtmkl.solvers.stack import KernelStack
from mtmkl.solvers.svm import Tasks


def out_of_fold_scores(
    kernel: Any,
    labels: np.ndarray,
    Cs: Any,
    folds: np.ndarray,
    tol: float = 1e-3,
    *,
    sample_weight: Any = None,
    n_jobs: int | None = 1,
) -> np.ndarray:
    """Score each training row (n, k) with SVMs that never saw its fold.

    `kernel` is (n, n), `labels` (n, k) in {1, −1, 0}, `Cs` one C or one a class, and `folds` (n,)
    the fold of each row. Rows with label 0 are scored too.
    """
    stack = KernelStack.of([kernel])
    labels = checked_labels(labels, stack.n_samples)
    tasks = Tasks.classification(labels.T, checked_sample_weight(sample_weight, len(labels)))
    return held_out_svm_scores(stack, tasks, Cs, np.asarray(folds), tol, n_jobs)


def held_out_svm_scores(
    kernel: KernelStack, tasks: Tasks, Cs: Any, folds: np.ndarray, tol: float, n_jobs: int | None
) -> np.ndarray:
    """`out_of_fold_scores` for checked input."""
    if folds.shape != (kernel.n_samples,) or len(np.unique(folds)) < 2:
        raise InputError(f"folds must have shape ({kernel.n_samples},) and name two folds or more.")
    scores = np.empty((kernel.n_samples, len(tasks)))
    for fold in np.unique(folds):
        held_out = folds == fold
        paths = solve_paths(
            kernel, tasks.without(held_out), np.reshape(Cs, (-1, 1)), np.inf, tol, n_jobs=n_jobs
        )
        scores[held_out] = decision_values([path[0] for path in paths], kernel.rows(held_out))
    return scores


def with_output_kernels(features: KernelStack, outputs: OutputKernels) -> KernelStack:
    """The feature kernels, then the output kernels."""
    return KernelStack(
        [*features.kernels, *outputs.unscaled(features.dtype)],
        [*features.names, *(f"Output kernel {at}" for at in range(len(outputs)))],
        np.append(features.scales, outputs.scales),
    )


def other_classes_only(n_feature_kernels: int, outputs: OutputKernels) -> np.ndarray:
    """The mask (classes, all kernels) that bars each class from the kernel on its own score."""
    shape = (outputs.train_scores.shape[1], n_feature_kernels + len(outputs))
    return ~np.eye(*shape, k=n_feature_kernels, dtype=bool)


def decision_values(solutions: Sequence[MKLSolution], blocks: Iterable[np.ndarray]) -> np.ndarray:
    """The scores (rows, len(solutions)) of new rows.

    `blocks` yields one (rows, n) block for each kernel, in the order of the weights. Each is used
    in one matrix product and then dropped, so a generator needs memory for only one.
    """
    return combine_blocks(
        np.array([each.weights for each in solutions]),
        np.array([each.dual_coef for each in solutions]),
        np.array([each.intercept for each in solutions]),
        blocks,
    )
