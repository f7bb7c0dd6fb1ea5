"""OBSCURE's hinge objective, solved in the dual to a certified gap.

    minimise  ½ ‖(‖w_1‖, …, ‖w_m‖)‖²_r + C Σ_i loss_i,        r = 2p / (p + 1)

A round solves the Crammer-Singer SVM on the weighted sum of the kernels, only as exactly as the
weights deserve, then moves the weights. The same input always gives the same result.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mtmkl.solvers.multiclass import crammer_singer
from mtmkl.solvers.multiclass.kernel_lists import KernelList, combine, squared_norms
from mtmkl.solvers.multiclass.losses import MulticlassLoss
from mtmkl.solvers.multiclass.model import MulticlassModel, Solution
from mtmkl.solvers.weights import block_norm_from_p, conjugate, norm

# Early weights are not worth an exact SVM; each round may take this many more sweeps.
SWEEPS_PER_ROUND = 8
FIRST_SVM_GAP = 0.2
_SVM_PART_OF_GAP = 0.2
# A weight of exactly zero could never grow again.
SMALLEST_WEIGHT = 1e-10
LARGEST_LOG_CHANGE = 3.0
# The analytic update has 2. Kernels that overlap bear a bolder first step, which saves rounds.
FIRST_DAMPING = 0.3


@dataclass(frozen=True, eq=False)
class DualSolver:
    kernels: KernelList
    labels: np.ndarray
    loss: MulticlassLoss
    tol: float = 1e-2
    max_rounds: int = 200

    def solve(self, C: float, p: float, start: MulticlassModel | None = None) -> Solution:
        """The last of the `rounds`. Check its ``gap``."""
        return deque(self.rounds(C, p, start), maxlen=1).pop()

    def path(self, Cs: list[float], ps: list[float]) -> Iterator[Solution]:
        """A solution for each p and, within it, each C. Falling p and rising C start best."""
        row: list[Solution] = []
        for p in ps:
            row = [self.solve(Cs[0], p, row[0].model if row else None)]
            for C in Cs[1:]:
                row.append(self.solve(C, p, row[-1].model))
            yield from row

    def rounds(
        self, C: float, p: float, start: MulticlassModel | None = None
    ) -> Iterator[Solution]:
        """The best solution after each round, until its gap is within ``tol``.

        ``start`` is this solver's result on the same samples, at any C and p.
        """
        if self.loss.logistic:
            raise ValueError("The dual solver is for the hinge loss only.")
        kernels, labels, costs = self.kernels, self.labels, self.loss.costs
        steps = WeightSteps(np.ones(len(kernels)) if start is None else start.weights, p)
        coefficients = np.zeros((len(labels), len(costs)))
        if start is not None:
            coefficients = start.coefficients * start.weights.sum() / steps.weights.sum()
            coefficients *= C / np.maximum(coefficients.max(axis=1, keepdims=True), C)
        shuffler = np.random.default_rng(0)
        svm_gap, best_dual, best_primal = FIRST_SVM_GAP, 0.0, np.inf
        for rounds in range(1, self.max_rounds + 1):
            # The steps only approach the zeros of p = 1, so negligible weights are dropped.
            weights = _sparse(steps.weights, self.tol / 10) if p == 1 else steps.weights
            # A fresh order for each sweep matters: on χ² kernels a fixed one is many times slower.
            orders = (shuffler.permutation(len(labels)) for _ in range(SWEEPS_PER_ROUND * rounds))
            scores, linear = self._ascend(weights, C, coefficients, svm_gap, orders)
            norms = squared_norms(kernels, coefficients)
            squared_length = norm(weights * np.sqrt(norms), block_norm_from_p(p)) ** 2
            primal, scale = crammer_singer.best_primal(labels, costs, C, scores, squared_length)
            dual_norm = norm(norms, conjugate(p))
            best_dual = max(best_dual, _best_dual(linear, dual_norm, coefficients.max() / C))
            if primal < best_primal:
                best_primal = primal
                model = MulticlassModel(weights, scale * coefficients, np.zeros(len(costs)))
            gap = max(1 - best_dual / best_primal, 0)
            yield Solution(model, best_primal, gap, rounds)
            if gap <= self.tol:
                return
            weights_gap = (dual_norm - weights @ norms) / 2 / primal
            svm_gap = min(svm_gap, max(_SVM_PART_OF_GAP * weights_gap, self.tol / 2))
            steps.advance(norms)

    def _ascend(
        self, weights: np.ndarray, C: float, coefficients: np.ndarray, gap: float, orders: Iterator
    ) -> tuple[np.ndarray, float]:
        """Improve ``coefficients`` in place until the SVM's own gap is within ``gap``.

        Returns the scores and the dual's linear term.
        """
        kernel, labels, costs = combine(self.kernels, weights), self.labels, self.loss.costs
        scores, sample_costs = crammer_singer.scores_of(kernel, coefficients), costs[labels]
        for order in orders:
            crammer_singer.sweep(kernel, labels, costs, C, order, coefficients, scores)
            linear = -np.vdot(sample_costs, coefficients)
            squared_norm = max(np.einsum("ci,ic->", scores, coefficients), 0.0)
            primal, _ = crammer_singer.best_primal(labels, costs, C, scores, squared_norm)
            if primal - (linear - squared_norm / 2) <= gap * primal:
                break
        return scores, linear


def _sparse(weights: np.ndarray, smallest: float) -> np.ndarray:
    kept = weights * (weights >= smallest * weights.max())
    return kept / kept.sum()


def _best_dual(linear: float, dual_norm: float, part_of_bound: float) -> float:
    """The dual objective at the best multiple of the coefficients that stays feasible."""
    scale = 1 / part_of_bound if part_of_bound > 0 else 1.0
    if linear < scale * dual_norm:
        scale = linear / dual_norm
    return scale * linear - scale**2 * dual_norm / 2


class WeightSteps:
    """Moves the weights towards the fixed point β_j ∝ s_j^(1/(p−1)), where s_j = ‖θ_j‖².

    The analytic update of Kloft et al. (2011) is a step of 1/(p+1) in log β. It never goes uphill,
    but near p = 1 it needs hundreds of rounds, each a pass over all the kernels. The length of the
    same step is chosen here from the last two, as by Barzilai and Borwein.
    """

    def __init__(self, weights: np.ndarray, p: float) -> None:
        self._p = p
        self._last: tuple[np.ndarray, np.ndarray] | None = None
        self._length = 1 / (p - 1 + FIRST_DAMPING)
        self.weights = np.ones(len(weights)) if np.isinf(p) else self._on_sphere(weights)

    def advance(self, squared_norms: np.ndarray) -> None:
        if np.isinf(self._p) or not squared_norms.any():
            return
        logs, masses = np.log(self.weights), self.weights**self._p
        slope = np.log(squared_norms.clip(1e-30 * squared_norms.max())) - (self._p - 1) * logs
        slope -= masses @ slope
        if self._last is not None:
            moved, eased = logs - self._last[0], self._last[1] - slope
            moved -= masses @ moved
            eased -= masses @ eased
            product, bend = masses @ (moved * eased), masses @ eased**2
            secant = product / bend if product > 0 else 2 * self._length
            longest = 1 / max(self._p - 1, 1e-3)
            self._length = np.clip(secant, 1 / (self._p + 1), min(4 * self._length, longest))
        self._last = logs, slope
        change = np.clip(self._length * slope, -LARGEST_LOG_CHANGE, LARGEST_LOG_CHANGE)
        self.weights = self._on_sphere(self.weights * np.exp(change))

    def _on_sphere(self, weights: np.ndarray) -> np.ndarray:
        weights = weights.clip(SMALLEST_WEIGHT * weights.max())
        return weights / norm(weights, self._p)
