"""The parts of multi-task MKL: held-out scores, and the kernels of the second stage."""

import numpy as np
from numpy.typing import ArrayLike

from mtmkl.kernels.output import OutputKernels
from mtmkl.solvers.mkl import solve_paths
from mtmkl.solvers.scoring import combine_blocks
from mtmkl.solvers.stack import KernelStack
from mtmkl.solvers.svm import Tasks


def held_out_svm_scores(
    kernel: KernelStack,
    tasks: Tasks,
    Cs: ArrayLike,
    folds: np.ndarray,
    tol: float,
    n_jobs: int | None,
) -> np.ndarray:
    """Score each training row (n, k) with SVMs that never saw its fold; unknown labels too."""
    scores = np.empty((kernel.n_samples, len(tasks)))
    for fold in np.unique(folds):
        held_out = folds == fold
        paths = solve_paths(
            kernel, tasks.without(held_out), np.reshape(Cs, (-1, 1)), np.inf, tol, n_jobs=n_jobs
        )
        coefficients = np.array([path[0].dual_coef for path in paths])
        intercepts = np.array([path[0].intercept for path in paths])
        scores[held_out] = combine_blocks(
            np.ones(1), coefficients, intercepts, kernel.rows(held_out)
        )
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
