"""The lp-norm MKL solver: SVM solves and steps on the weights, until the duality gap is small."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mtmkl.solvers.stack import FACTOR_ERROR, KernelStack
from mtmkl.solvers.svm import Objective, SVMs, Tasks
from mtmkl.solvers.weights import conjugate, norm, weight_steps


@dataclass(frozen=True)
class MKLSolution:
    """The model f(x) = Σ_j weights[j] Σ_i dual_coef[i] k_j(x_i, x) + intercept.

    Attributes
    ----------
    weights : ndarray of shape (m,)
        The kernel weights β: non-negative, with p-norm 1.
    dual_coef : ndarray of shape (n,)
        α·y for each training sample.
    intercept : float
        The bias b.
    gap : float
        The relative duality gap (primal − dual) / primal of exactly this model.
    objective : float
        The primal objective.
    C : float
        The cost of the loss.
    n_iter : int
        How many SVMs were solved for this C.
    """

    weights: np.ndarray
    dual_coef: np.ndarray
    intercept: float
    gap: float
    objective: float
    C: float
    n_iter: int


def relative_gap(objective: Objective, p: float) -> float:
    """(primal − dual) / primal, which bounds the relative distance from the optimum."""
    dual = objective.linear - norm(objective.norms, conjugate(p)) / 2
    return max(0.0, 1 - dual / objective.primal) if objective.primal > 0 else 0.0


class PathSolver:
    """Solves tasks that share their kernel weights, for one C after another."""

    def __init__(
        self,
        stack: KernelStack,
        exact: KernelStack,
        tasks: Tasks,
        p: float,
        tol: float,
        max_iter: int,
    ) -> None:
        """`stack` is `exact`, or the same with factors in place of kernels of low rank."""
        self.exact, self.p, self.tol, self.max_iter = exact, p, tol, max_iter
        self.svms = SVMs(stack, tasks, C=1.0)
        self.steps = weight_steps(p)
        self.fixed_weights = p == np.inf or len(stack) == 1
        self.weights = np.full(len(stack), len(stack) ** (-1 / p))
        used = tasks.targets[tasks.box.any(axis=1)]
        self.target_scale = float(np.ptp(used)) / 2 if used.size else 0.0
        self.target_scale = self.target_scale or 1.0

    def path(self, Cs: np.ndarray) -> list[list[MKLSolution]]:
        """The solutions as [task][C]. The smallest C is solved first, whatever the order."""
        solved = {C: self.solve(float(C)) for C in np.unique(Cs)}
        return [[solved[C][task] for C in Cs] for task in range(len(self.svms.tasks))]

    def solve(self, C: float) -> list[MKLSolution]:
        """One solution a task: the first within the tolerance, or else the best one met."""
        best: list[MKLSolution] = []
        for rounds, objective in enumerate(self._rounds(C)):
            gap = relative_gap(objective, self.p)
            if not best or gap < best[0].gap:
                best = [
                    MKLSolution(
                        objective.weights.copy(),
                        coef.copy(),
                        float(b),
                        gap,
                        objective.primal,
                        C,
                        rounds,
                    )
                    for coef, b in zip(self.svms.dual_coef, objective.intercepts, strict=True)
                ]
            if gap <= self.tol or rounds >= self.max_iter:
                break
        return best

    def _rounds(self, C: float) -> Iterator[Objective]:
        svms = self.svms
        svms.set_C(C)
        # Once no coefficient is at its bound, a larger C has the same solution.
        yield svms.objective(self.weights)

        self.steps.restart()
        tolerance = min(self.tol, 1e-2) * 0.4 * self.target_scale
        while True:
            now = svms.solve(self.weights, tolerance)
            if self._factors_matter():
                svms.use(self.exact)
                now = svms.solve(self.weights, tolerance)
            yield now
            svm_gap = 1 - now.svm_dual / now.primal
            if svm_gap > 0.6 * relative_gap(now, self.p):
                tolerance = max(tolerance / 3, 1e-14 * self.target_scale)
            elif not self.fixed_weights:
                self.weights = self.steps.step(svms, now)

    def _factors_matter(self) -> bool:
        """Whether the error of factors that stand in for matrices could show in the gap."""
        stack = self.svms.stack
        if len(stack.dense) == len(self.exact.dense):
            return False
        replaced = np.setdiff1d(self.exact.dense, stack.dense)
        sizes = (self.weights * stack.scales * stack.diagonals.max(axis=1))[replaced]
        error = (
            FACTOR_ERROR * np.linalg.norm(sizes) * np.linalg.norm(self.svms.dual_coef, axis=1).max()
        )
        return bool(error > self.tol * self.target_scale / 20)
