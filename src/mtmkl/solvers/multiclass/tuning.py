"""Rating candidate settings on held-out training items.

``held_outs`` are masks (n,), such as some of the folds. Their predictions are pooled and rated
by mean per-class accuracy.
"""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from mtmkl.evaluation.accuracy import mean_class_accuracy
from mtmkl.solvers.multiclass.lp_beta import held_out_scores, scores_for_each_nu
from mtmkl.solvers.multiclass.machine import KernelMachine
from mtmkl.solvers.multiclass.passes import Blocks

FitPath = Callable[[np.ndarray, np.ndarray], Iterable[KernelMachine]]
"""From training kernels and labels to one machine for each candidate."""


def rate_machines(
    fit_path: FitPath, kernels: Blocks, labels: np.ndarray, held_outs: Sequence[np.ndarray]
) -> np.ndarray:
    def scores(held_out: np.ndarray) -> list[np.ndarray]:
        training, scored = _cut(kernels, held_out)
        return [machine.scores(scored) for machine in fit_path(training, labels[~held_out])]

    return _rate(scores, labels, held_outs)


def choose_expert_Cs(
    kernels: Blocks,
    labels: np.ndarray,
    class_count: int,
    Cs: list[float],
    held_outs: Sequence[np.ndarray],
    tol: float,
) -> np.ndarray:
    """For each kernel, the C at which its SVMs do best alone; the smallest among equals."""
    rising = sorted(Cs)

    def best(kernel: np.ndarray) -> float:
        def scores(held_out: np.ndarray) -> list[np.ndarray]:
            return held_out_scores(kernel, labels, class_count, held_out, rising, tol)

        return rising[_rate(scores, labels, held_outs).argmax()]

    return np.array([best(each) for each in kernels] if len(Cs) > 1 else Cs * len(kernels), float)


def rate_nus(
    outputs: np.ndarray, labels: np.ndarray, nus: list[float], held_outs: Sequence[np.ndarray]
) -> np.ndarray:
    """Only the programme is solved again: the out-of-fold outputs serve for every ν."""
    return _rate(lambda mask: scores_for_each_nu(outputs, labels, mask, nus), labels, held_outs)


def _rate(
    scores: Callable[[np.ndarray], list[np.ndarray]],
    labels: np.ndarray,
    held_outs: Sequence[np.ndarray],
) -> np.ndarray:
    predictions = np.hstack([np.argmax(scores(held_out), axis=2) for held_out in held_outs])
    truth = np.concatenate([labels[held_out] for held_out in held_outs])
    return np.array([mean_class_accuracy(truth, candidate) for candidate in predictions])


def _cut(kernels: Blocks, held_out: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The blocks (m, kept, kept) and (m, held out, kept)."""
    kept, scored = np.flatnonzero(~held_out), np.flatnonzero(held_out)
    training = np.empty((len(kernels), len(kept), len(kept)), kernels[0].dtype)
    against = np.empty((len(kernels), len(scored), len(kept)), training.dtype)
    for index, kernel in enumerate(kernels):
        columns = kernel.take(kept, axis=1)
        training[index], against[index] = columns[kept], columns[scored]
    return training, against
