"""LP-β (Gehler and Nowozin, 2009): SVMs on each kernel alone, mixed by a linear programme.

The programme sees out-of-fold outputs. On their own training samples, the kernels that overfit
most would look best.
"""

import numpy as np

from mtmkl.solvers.multiclass.kernel_lists import KernelList
from mtmkl.solvers.multiclass.model import MulticlassModel
from mtmkl.solvers.multiclass.one_vs_rest import OneVsRest
from mtmkl.solvers.multiclass.programmes import MarginProgramme


class Experts:
    """The one-vs-rest SVMs of each kernel, at its own C. ``folds`` has the fold of each sample."""

    def __init__(
        self, kernels: KernelList, signs: np.ndarray, Cs: list[float], folds: np.ndarray, tol: float
    ) -> None:
        self.labels = signs.argmax(axis=1)
        self.intercepts = np.empty((len(kernels), signs.shape[1]))
        self.coefficients = np.empty((len(kernels), *signs.shape))
        self.outputs = np.empty_like(self.coefficients)
        """(m, n, classes): from SVMs that never saw the sample's fold."""
        for at, (kernel, C) in enumerate(zip(kernels, Cs, strict=True)):
            expert = OneVsRest(signs).model(kernel, C, tol)
            self.coefficients[at], self.intercepts[at] = expert.coefficients, expert.intercepts
            for held_out in folds == np.unique(folds)[:, None]:
                (self.outputs[at, held_out],) = held_out_scores(
                    kernel, signs, held_out, [C], tol, start=expert.coefficients
                )

    def mix(self, nu: float) -> tuple[MulticlassModel, float]:
        """The mixture with the widest soft margin, and that margin."""
        weights, margin = MarginProgramme(self.outputs, self.labels).solve(nu)
        return MulticlassModel(weights, self.coefficients, weights @ self.intercepts), margin

    def scores_for_each_nu(self, held_out: np.ndarray, nus: list[float]) -> np.ndarray:
        """Of the samples in the mask ``held_out``, under mixtures learnt without them."""
        programme = MarginProgramme(self.outputs[:, ~held_out], self.labels[~held_out])
        weights = [programme.solve(nu)[0] for nu in nus]
        return np.tensordot(weights, self.outputs[:, held_out], axes=1)


def held_out_scores(
    kernel: np.ndarray,
    signs: np.ndarray,
    held_out: np.ndarray,
    Cs: list[float],
    tol: float,
    start: np.ndarray | None = None,
) -> np.ndarray:
    """For each C, the scores of the samples in the mask ``held_out`` from SVMs on the others."""
    svms = OneVsRest(signs[~held_out])
    if start is not None:
        svms.coefficients = start[~held_out]
    columns = kernel.compress(~held_out, axis=1)
    training, scored = columns[~held_out], columns[held_out]
    return np.array([svms.model(training, C, tol).scores([scored]) for C in Cs])
