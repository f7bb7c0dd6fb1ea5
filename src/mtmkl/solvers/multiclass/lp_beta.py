"""LP-β (Gehler and Nowozin, 2009): SVMs on each kernel alone, mixed by a linear programme.

The programme sees out-of-fold outputs. On their own training samples, the kernels that overfit
most would look best.
"""

import numpy as np

from mtmkl.solvers.multiclass.kernel_lists import KernelList
from mtmkl.solvers.multiclass.model import MulticlassModel
from mtmkl.solvers.multiclass.one_vs_rest import one_vs_rest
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
        # The first problem holds nothing out, and each of the others one fold.
        names, problem_of = np.unique(folds, return_inverse=True)
        held_out = np.arange(-1, len(names))[:, None] == problem_of
        for at, (kernel, C) in enumerate(zip(kernels, Cs, strict=True)):
            svms = one_vs_rest(kernel, signs, [C] * len(held_out), tol, held_out)
            self.coefficients[at], self.intercepts[at] = svms.coefficients[0], svms.intercepts[0]
            self.outputs[at] = svms.scores[problem_of + 1, np.arange(len(folds))]

    def mix(self, nu: float) -> tuple[MulticlassModel, float]:
        """The mixture with the widest soft margin, and that margin."""
        weights, margin = MarginProgramme(self.outputs, self.labels).solve(nu)
        return MulticlassModel(weights, self.coefficients, weights @ self.intercepts), margin

    def scores_for_each_nu(self, held_out: np.ndarray, nus: list[float]) -> np.ndarray:
        """Of the samples in the mask ``held_out``, under mixtures learnt without them."""
        programme = MarginProgramme(self.outputs.compress(~held_out, 1), self.labels[~held_out])
        weights = [programme.solve(nu)[0] for nu in nus]
        return np.tensordot(weights, self.outputs[:, held_out], axes=1)
