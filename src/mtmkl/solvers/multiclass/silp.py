"""Sparse MKL as a semi-infinite linear programme (Sonnenburg et al., 2006).

One-vs-rest SVMs share weights β in the simplex. Their summed optimum is

    J(β) = max over α of  Σα − ½ Σ_j β_j s_j(α),

so each solved SVM gives a plane below J, and an LP finds the lowest point of all planes so far.
That point jumps between vertices. The next SVM is therefore solved part of the way from the best
weights towards it (Ben-Ameur and Neto's in-out rule), which takes fewer rounds.
"""

from collections.abc import Iterator

import numpy as np

from mtmkl.solvers.multiclass.kernel_lists import KernelList, combine, squared_norms
from mtmkl.solvers.multiclass.model import MulticlassModel, Solution
from mtmkl.solvers.multiclass.one_vs_rest import one_vs_rest
from mtmkl.solvers.multiclass.programmes import SimplexProgramme

MAX_ROUNDS = 500
_SVM_PART_OF_GAP = 0.3


def silp_path(
    kernels: KernelList, signs: np.ndarray, Cs: list[float], tol: float = 1e-2, stride: float = 0.5
) -> Iterator[Solution]:
    """A solution for each C, in rising order: planes stay valid as C grows, so all are kept.

    ``stride=1`` is the published method.
    """
    if sorted(Cs) != list(Cs):
        raise ValueError(f"Cs must rise, but they are {Cs}.")
    count = len(kernels)
    coefficients, planes = np.zeros(signs.shape), SimplexProgramme(count)
    centre, unit = np.full(count, 1 / count), 0.0
    for C in Cs:
        weights, upper, gap = centre, np.inf, 1.0
        for rounds in range(1, MAX_ROUNDS + 1):  # noqa: B007
            svm_tol = _SVM_PART_OF_GAP * min(gap, 0.3)
            svms = one_vs_rest(combine(kernels, weights), signs, [C], svm_tol, start=coefficients)
            coefficients, primal = svms.coefficients[0], float(svms.primals[0])
            if primal < upper:
                upper, centre = primal, weights
                best = MulticlassModel(weights, coefficients, svms.intercepts[0])
            # HiGHS's tolerances are absolute, so the planes are scaled to heights near 1.
            unit = unit or primal
            heights = (abs(coefficients).sum() - squared_norms(kernels, coefficients) / 2) / unit
            planes.highs.addRow(-np.inf, 0, count + 1, np.arange(count + 1), np.append(heights, 1))
            lowest, level, _ = planes.optimum()
            gap = max(1 + level * unit / upper, 0.0)
            if gap <= tol:
                break
            weights = centre + stride * (lowest - centre)
        yield Solution(best, upper, gap, rounds)
