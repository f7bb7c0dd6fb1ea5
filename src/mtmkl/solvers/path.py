"""The lp-norm MKL solver: SVM solves and steps on the weights, until both have converged."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass
from threading import Event

import numpy as np

from mtmkl.solvers.coupling import Coupling
from mtmkl.solvers.stack import FACTOR_ERROR, KernelStack
from mtmkl.solvers.svm import Objective, SVMs, Tasks
from mtmkl.solvers.weight_bounds import WEIGHT_ERROR, linear_bound, quadratic_bound
from mtmkl.solvers.weights import NEWTON_BELOW_P, MultiplicativeSteps, NewtonSteps, conjugate, norm

# Rounds without a tenth off the gap or the weights' error, after which rounding has won.
_PATIENCE = 25
MAX_ITER = 200
# The tolerance of a first Newton step at a new C, which errs by about as much anyway.
_ROUGH = 3e-2


@dataclass(frozen=True)
class Options:
    p: float
    tol: float
    max_iter: int = MAX_ITER
    n_jobs: int | None = 1
    shared: bool = False
    """Whether all tasks have the same kernel weights, and so the same grid and kernels."""
    scores_only: bool = False
    """For callers that do not read the weights: it stops on the gap alone."""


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
        The rounds, of one SVM solve each, that led to it; 0 if the warm start was enough. A rough
        solve may come before the first.
    share_error : float
        How far `weights / weights.sum()` may be from its exact value; 1 if it is not known.
    """

    weights: np.ndarray
    dual_coef: np.ndarray
    intercept: float
    gap: float
    objective: float
    C: float
    n_iter: int
    share_error: float = 1.0


def relative_gap(objective: Objective, p: float) -> float:
    """(primal − dual) / primal, which bounds the relative distance from the optimum."""
    dual = objective.linear - norm(objective.norms, conjugate(p)) / 2
    if not np.isfinite(objective.primal - dual):
        return np.inf
    return max(0.0, 1 - dual / objective.primal) if objective.primal > 0 else 0.0


def _spread_of(targets: np.ndarray) -> float:
    """The unit in which SMO's errors are measured: 1 for labels, and deaf to outliers."""
    if not targets.size:
        return 1.0
    return float(np.median(abs(targets - np.median(targets))) or np.ptp(targets) / 2 or 1.0)


class PathSolver:
    """Solves tasks that share their kernel weights, for one C after another."""

    def __init__(
        self, stack: KernelStack, exact: KernelStack, tasks: Tasks, options: Options, stop: Event
    ) -> None:
        """`stack` is `exact`, or the same with factors in place of kernels of low rank."""
        self.exact, self.options = exact, options
        self.p = p = options.p
        self._goal = self.tol = options.tol
        """The gap to aim for: `tol`, or less where the weights need it."""
        self.svms = SVMs(stack, tasks, C=1.0, stop=stop)
        self.steps = NewtonSteps(p) if p < NEWTON_BELOW_P else MultiplicativeSteps(p)
        self.fixed_weights = p == np.inf or len(stack) == 1
        self.weights = np.full(len(stack), len(stack) ** (-1 / p))
        self.may_couple = p >= NEWTON_BELOW_P and len(tasks) == 1 and not self.fixed_weights
        """Whether weights and coefficients may move together, by Newton's method on the dual."""
        self._earlier_weights: np.ndarray | None = None
        self._last: Objective | None = None
        self.target_scale = _spread_of(tasks.targets[tasks.box.any(axis=1)])

    def path(self, Cs: np.ndarray) -> list[list[MKLSolution]]:
        """The solutions as [task][C]. The smallest C is solved first, whatever the order."""
        solved = {C: self.solve(float(C)) for C in np.unique(Cs)}
        return [[solved[C][task] for C in Cs] for task in range(len(self.svms.tasks))]

    def solve(self, C: float) -> list[MKLSolution]:
        """One solution a task: the first within the tolerance, or else the best one met."""
        best: list[MKLSolution] = []
        milestones, give_up_at, best_rank = np.full(2, np.inf), 0, (np.inf,) * 3
        for rounds, objective in enumerate(self._rounds(C)):
            gap = relative_gap(objective, self.p)
            error = self._weight_error(objective, gap)
            if (np.array([gap, error]) < 0.9 * milestones).any():
                milestones, give_up_at = np.minimum(milestones, [gap, error]), rounds + _PATIENCE
            if (rank := (max(gap, self.tol), error, gap)) < best_rank or not best:
                best_rank, weights, primal = rank, objective.weights, objective.primal
                models = zip(self.svms.dual_coef, objective.intercepts.tolist(), strict=True)
                best = [
                    MKLSolution(weights.copy(), coef.copy(), b, gap, primal, C, rounds, error)
                    for coef, b in models
                ]
            converged = gap <= self.tol and (self.options.scores_only or error <= WEIGHT_ERROR)
            if converged or rounds >= min(self.options.max_iter, give_up_at):
                break
        return best

    def _weight_error(self, now: Objective, gap: float) -> float:
        """Bound the error of the weights, and aim from here on for the gap that they need."""
        if self.fixed_weights:
            return 0.0
        if self.options.scores_only or gap > 10 * self.tol:
            return 1.0
        if self._is_constant(now):
            return 0.0
        bound = linear_bound(now, self.p)
        if bound.error > WEIGHT_ERROR and isinstance(self.steps, NewtonSteps):
            bound = quadratic_bound(self.svms, now, self.p, self.steps.curvature(self.svms, now))
        self._goal = min(self.tol, bound.gap_needed)
        return bound.error

    def _is_constant(self, now: Objective) -> bool:
        """Whether w = 0 to within rounding, so that any weights are as good as any others."""
        rounding = 10 * np.finfo(self.exact.dtype).eps * self.svms.diagonal_norms()
        return not now.norms.any() or bool(
            (now.norms <= rounding).all()
            and np.ptp(now.weights @ self.svms.outputs, axis=1).max() < 1e-3 * self.target_scale
        )

    def _rounds(self, C: float) -> Iterator[Objective]:
        """The warm start, and then the state after each round."""
        svms, cold = self.svms, self._last is None
        svms.set_C(C, self._growth())
        # Often enough: for small C the solution only grows, and for large C it stays the same.
        yield (now := self._evaluate())

        if cold and not self.fixed_weights:
            # Uniform weights will not be the last, so their SVM need only be rough.
            now = svms.solve(self.weights, self.steps.first_tolerance * self.target_scale)
        if self.may_couple:
            # Coupling takes two passes over the kernels. Where the weights rest, one may do.
            earlier, self._earlier_weights = self._earlier_weights, None if cold else self.weights
            if earlier is not None and self._weight_gap(earlier, now) > 0.25 * self._goal:
                self._coupled_step(now.norms, self._coupled_tolerance(now), _ROUGH)
            else:
                rounds = self._alternating_rounds(now)
                for now in rounds:
                    yield now
                    if self._weight_gap(now.weights, now) > 3 * self._goal:
                        break
            now = yield from self._coupled_rounds(now)
        yield from self._alternating_rounds(now)

    def _coupled_rounds(self, now: Objective) -> Generator[Objective, None, Objective]:
        """Newton's steps on the dual, while each halves the gap. Returns the last state."""
        gap, strictness = np.inf, 1.0
        while (norms := self.svms.norms()).any():
            self._coupled_step(norms, strictness * self._coupled_tolerance(now))
            yield (now := self._evaluate())
            before, gap = gap, relative_gap(now, self.p)
            if not gap < before / 2:
                break
            strictness /= 3
        return now

    def _coupled_step(self, norms: np.ndarray, tolerance: float, rough: float = 0.0) -> None:
        svms, scale = self.svms, self.target_scale
        coupling = Coupling(svms.dual_coef[0], svms.outputs[0], norms, self.p)
        svms.solve_coupled(coupling, max(tolerance, 1e-14) * scale, rough * scale)
        self.weights = coupling.weights_at(svms.dual_coef[0])

    def _coupled_tolerance(self, now: Objective) -> float:
        """SMO's error costs the objective about that error times the free coefficients, or less."""
        free = abs(self.svms.dual_coef[0, self.svms.free(0)]).sum() * self.target_scale
        return min(self._goal * now.primal / free if free else np.inf, self.tol, 1e-2)

    def _alternating_rounds(self, now: Objective) -> Iterator[Objective]:
        """A step on the weights and an SVM solve, in turn."""
        svms = self.svms
        if self._weight_gap(now.weights, now) > 0.5 * self._goal:
            self.steps.restart()
            self.weights = self.steps.step(svms, now)
        self.steps.restart()

        strictness = 0.4
        while True:
            tolerance = max(strictness * min(self._goal, 1e-2), 1e-14) * self.target_scale
            steps_before = svms.steps
            yield (now := self._solve(tolerance))
            of_weights = self._weight_gap(now.weights, now)
            of_svm = 1 - now.svm_dual / now.primal if now.primal else 0.0
            # An SVM that ignores a change of weights leaves the next change without a guide.
            if of_svm > 0.5 * max(self._goal, of_weights) or svms.steps == steps_before:
                strictness /= 3
            if of_weights > 0.3 * max(self._goal, of_svm):
                self.weights = self.steps.step(svms, now)

    def _evaluate(self) -> Objective:
        """The present coefficients under the present weights."""
        self._last = self.svms.objective(self.weights)
        if self._factors_matter(self._last):
            self.svms.use(self.exact)
            self._last = self.svms.objective(self.weights)
        return self._last

    def _solve(self, tolerance: float) -> Objective:
        """The SVMs under the present weights."""
        self._last = self.svms.solve(self.weights, tolerance)
        if self._factors_matter(self._last):
            self.svms.use(self.exact)
            self._last = self.svms.solve(self.weights, tolerance)
        return self._last

    def _growth(self) -> float:
        """The factor on the last coefficients: that which maximises the dual, or that of C."""
        # Coefficients that stay at their bound need neither a step nor a row of the kernels.
        free = np.count_nonzero(self.svms.room())
        if self.may_couple and np.count_nonzero(self.svms.dual_coef) > 1.5 * free:
            return np.inf
        quadratic = norm(self._last.norms, conjugate(self.p)) if self._last else 0.0
        return max(1.0, self._last.linear / quadratic) if self._last and quadratic else 1.0

    def _weight_gap(self, weights: np.ndarray, now: Objective) -> float:
        """What these weights add to the relative gap, over the best for the coefficients."""
        if self.fixed_weights or not now.primal:
            return 0.0
        return (norm(now.norms, conjugate(self.p)) - float(weights @ now.norms)) / 2 / now.primal

    def _factors_matter(self, now: Objective) -> bool:
        """Whether the error of factors that stand in for matrices could show in gap or weights."""
        stack = self.svms.stack
        if len(stack.dense) == len(self.exact.dense):
            return False
        replaced = [at for at in self.exact.dense.tolist() if at in stack.low_rank]
        in_norms = FACTOR_ERROR * self.svms.diagonal_norms()[replaced].max()
        if not self.options.scores_only and in_norms > 1e-3 * now.norms.max():
            return True
        sizes = (self.weights * stack.scales * stack.diagonals.max(axis=1))[replaced]
        longest = np.linalg.norm(self.svms.dual_coef, axis=1).max()
        error = FACTOR_ERROR * np.linalg.norm(sizes) * longest
        return bool(error > self.tol * self.target_scale / 20)
