"""Support vector machines on a weighted sum of kernels, warm-started as weights and C change."""

from dataclasses import dataclass
from threading import Event

import numpy as np

from mtmkl.jit import compiled_fast
from mtmkl.kernels.checks import check_eigenvalue
from mtmkl.solvers.active_set import MOST_FREE, newton_steps
from mtmkl.solvers.combined import CombinedKernel
from mtmkl.solvers.coupling import Coupling
from mtmkl.solvers.smo import set_all_slopes, take_steps
from mtmkl.solvers.stack import KernelStack

# Compiled code cannot be interrupted, so it returns after about this many kernel entries.
_ENTRIES_PER_CALL = 2e8
# A solve is at most this many bursts of SMO, with Newton steps between them.
_BURSTS = 20
_STEPS_PER_SAMPLE = 5
# Longer steps save a sixth of them where kernels overlap enough to need a coupling. On nearly
# diagonal kernels they cost as much.
_OVER_RELAXATION = 1.3
# Up to this rank, a row is best built when SMO first needs it, as it is then in the cache.
_MOST_AXES_BY_ROW = 64


@dataclass(frozen=True)
class Tasks:
    """t problems on the same n samples. Classification and regression share one dual:

    maximise  targetᵀa − ε‖a‖₁ − ½ aᵀKa  over  C·lower ≤ a ≤ C·upper,  Σa = 0.
    """

    targets: np.ndarray
    """(t, n)."""
    box: np.ndarray
    """(t, 2, n): the lower and upper bounds at C = 1. Both are 0 for a sample left out."""
    epsilon: float = 0.0

    @classmethod
    def classification(cls, labels: np.ndarray, costs: np.ndarray | float = 1.0) -> "Tasks":
        """From labels (t, n) in {1, −1, 0}, and factors on C that broadcast to that shape."""
        labels = np.ascontiguousarray(labels, dtype=np.float64)
        bounds = labels * costs
        return cls(labels, np.stack([np.minimum(bounds, 0), np.maximum(bounds, 0)], axis=1))

    @classmethod
    def regression(
        cls, targets: np.ndarray, epsilon: float, costs: np.ndarray | float = 1.0
    ) -> "Tasks":
        """From targets (t, n), and factors on C that broadcast to that shape."""
        targets = np.ascontiguousarray(targets, dtype=np.float64)
        bounds = np.ones_like(targets) * costs
        return cls(targets, np.stack([-bounds, bounds], axis=1), float(epsilon))

    def __len__(self) -> int:
        return len(self.targets)

    def __getitem__(self, tasks: slice | list[int]) -> "Tasks":
        return Tasks(self.targets[tasks], self.box[tasks], self.epsilon)

    @property
    def signs(self) -> np.ndarray:
        """(n, t): a classification's labels, with 0 for the samples that have no say."""
        return np.sign(self.box.sum(axis=1)).T

    def without(self, left_out: np.ndarray) -> "Tasks":
        """The same problems without the samples where the mask `left_out` (n,) is true."""
        return Tasks(self.targets, self.box * ~left_out, self.epsilon)


@dataclass(frozen=True)
class Objective:
    """The exact state of the SVMs under some kernel weights, summed over the tasks."""

    weights: np.ndarray
    norms: np.ndarray
    """(m,): s_j = aᵀK_j a."""
    linear: float
    """targetᵀa − ε‖a‖₁, which is Σα for a classifier."""
    loss: float
    """C times the hinge or ε-insensitive loss, at the best intercepts."""
    intercepts: np.ndarray

    @property
    def primal(self) -> float:
        return float(self.weights @ self.norms) / 2 + self.loss

    @property
    def svm_dual(self) -> float:
        """The dual objective with the weights held fixed."""
        return self.linear - float(self.weights @ self.norms) / 2


class SVMs:
    """One SVM a task, all on the same weighted sum of kernels. Each solve starts from the last.

    >>> svms = SVMs(KernelStack.of(kernels), Tasks.classification(labels.T), C=1.0)
    >>> objective = svms.solve(weights, tolerance=1e-3)  # then read svms.dual_coef
    """

    def __init__(
        self, stack: KernelStack, tasks: Tasks, C: float, stop: Event | None = None
    ) -> None:
        """Setting `stop` ends a solve that runs in another thread, where Ctrl-C does not reach."""
        self._stop = stop or Event()
        self.tasks, self.C, self.box = tasks, C, C * tasks.box
        self.dual_coef = np.zeros(tasks.targets.shape)
        """(t, n): a = α·y."""
        self.steps = 0
        self._intercepts = np.zeros(len(tasks))
        self._two_sided = bool((tasks.box[:, 0] * tasks.box[:, 1]).any())
        self._negligible = 0.0
        self.use(stack)

    def use(self, stack: KernelStack) -> None:
        """Go on from the present coefficients with other kernels."""
        self.stack, self.combined = stack, CombinedKernel(stack)
        self.outputs = np.zeros((len(self.tasks), len(stack), stack.n_samples))
        """(t, m, n): K_j a."""
        if self.dual_coef.any():
            stack.add_products(self.outputs, self.dual_coef)

    def set_C(self, C: float, growth: float = 1.0) -> None:
        """Change C, and multiply the coefficients by `growth`, or by as much as the box allows."""
        growth = min(growth, C / self.C)
        self.C, self.box = C, C * self.tasks.box
        self.dual_coef *= growth
        self.outputs *= growth
        for bound in (self.box[:, 0], self.box[:, 1]):
            np.copyto(self.dual_coef, bound, where=abs(self.dual_coef - bound) < 1e-14 * abs(bound))

    def free(self, task: int) -> np.ndarray:
        """The samples whose coefficient is neither zero nor at a bound."""
        coef, (lower, upper) = self.dual_coef[task], self.box[task]
        return ((coef != 0) & (coef > lower) & (coef < upper)).nonzero()[0]

    def room(self) -> np.ndarray:
        """(t, n): how far each coefficient is from zero and from its bounds."""
        coef = self.dual_coef
        return np.minimum(abs(coef), np.minimum(coef - self.box[:, 0], self.box[:, 1] - coef))

    def kernel_block(self, weights: np.ndarray, samples: np.ndarray) -> np.ndarray:
        """A copy of the weighted sum of the kernels, among these samples."""
        self.combined.set_weights(weights, self._negligible)
        return self.combined.block(samples)

    def solve(self, weights: np.ndarray, tolerance: float) -> Objective:
        """Run SMO until no pair violates optimality by `tolerance`, or its steps run out."""
        self._set_kernel(weights, tolerance)
        self._maximise(tolerance, tolerance)
        return self.objective(weights)

    def solve_coupled(self, coupling: Coupling, tolerance: float, rough: float = 0.0) -> None:
        """Take Newton's step on the dual of MKL, for one task.

        It may stop at a `rough` tolerance, if a step to `tolerance` follows. The rows of the last
        step's Hessian then serve again, which saves a pass over the kernels.
        """
        if not (rough and self.combined.coupling):
            self._set_kernel(coupling.weights, tolerance, coupling)
        self._maximise(max(tolerance, rough), tolerance, coupling)

    def _set_kernel(
        self, weights: np.ndarray, tolerance: float, coupling: Coupling | None = None
    ) -> None:
        coef = self.dual_coef
        typical_coef = np.sqrt(np.vdot(coef, coef) / coef.size) or self.box.max() or 1.0
        # An axis with a smaller eigenvalue moves no score by more than about the tolerance.
        self._negligible = 4 * tolerance / typical_coef
        self.combined.set_weights(weights, self._negligible, coupling)

    def _maximise(self, tolerance: float, final: float, coupling: Coupling | None = None) -> None:
        """Improve the coefficients to `tolerance`, on the way to the tolerance `final`."""
        before = self.dual_coef.copy()
        # Aim just past the margin. A support vector that falls short of it costs the gap C times
        # the error, and one that overshoots only α times, which is far less when C is large.
        epsilon = self.tasks.epsilon - 0.55 * final
        if self._two_sided:
            epsilon = max(epsilon, 0.0)
        unfinished = list(range(len(self.tasks)))
        for _ in range(_BURSTS):
            unfinished = [
                task for task in unfinished if not self._smo(task, epsilon, tolerance, coupling)
            ]
            self._update_outputs(before)
            if not unfinished:
                break
            for task in unfinished:
                self._newton(task, epsilon, coupling)
            self._update_outputs(before)

    def _update_outputs(self, before: np.ndarray) -> None:
        self.stack.add_products(self.outputs, self.dual_coef - before)
        before[:] = self.dual_coef

    def _residuals(self, task: int, coupling: Coupling | None) -> np.ndarray:
        if coupling:
            scores = coupling.weights @ self.outputs[task] + coupling.scores(self.dual_coef[task])
        else:
            scores = self.combined.weights @ self.outputs[task]
        return self.tasks.targets[task] - self._intercepts[task] - scores

    def _smo(self, task: int, epsilon: float, tolerance: float, coupling: Coupling | None) -> bool:
        """One burst of steps. Returns whether it reached the tolerance."""
        coef, box, kernel = self.dual_coef[task], self.box[task], self.combined
        slopes = np.empty(box.shape, np.float32)
        set_all_slopes(self._residuals(task, coupling), coef, box, epsilon, slopes)
        if slopes[0].max() - slopes[1].min() <= tolerance:
            return True
        if len(kernel.factor) > _MOST_AXES_BY_ROW:
            kernel.build(self.free(task))
        problem = (box, epsilon, kernel.rows, kernel.diagonal, kernel.scale, tolerance)
        burst = _STEPS_PER_SAMPLE * max(len(coef), 200)
        batch = int(np.clip(_ENTRIES_PER_CALL / len(coef) / len(self.stack), 16, burst))
        for _ in range(burst // batch):
            if self._stop.is_set():
                raise KeyboardInterrupt
            steps = take_steps(coef, slopes, *problem, _OVER_RELAXATION if coupling else 1.0, batch)
            self.steps += steps
            if steps < batch:
                return True
        return False

    def _newton(self, task: int, epsilon: float, coupling: Coupling | None) -> None:
        free = self.free(task)
        if 2 <= len(free) <= MOST_FREE:
            coef = self.dual_coef[task, free]
            lower, upper = self.box[task][:, free]
            self.dual_coef[task, free] = newton_steps(
                self.combined.block(free),
                self._residuals(task, coupling)[free] - epsilon * np.sign(coef),
                coef,
                np.where(coef > 0, 0.0, lower),
                np.where(coef < 0, 0.0, upper),
            )

    def norms(self) -> np.ndarray:
        """(m,): s_j = aᵀK_j a, summed over the tasks."""
        coef = self.dual_coef
        norms = np.matmul(self.outputs, coef[:, :, None]).sum(axis=(0, 2))
        for at in self.stack.dense[norms[self.stack.dense] < 0]:
            at_most = norms[at] / np.sum(coef**2) / self.stack.scales[at]
            check_eigenvalue(self.stack.kernels[at], at_most, self.stack.names[at])
        # At a large p, the rounding error of a constant kernel would earn it a weight.
        norms[norms < 1e-13 * self.diagonal_norms()] = 0
        return norms

    def objective(self, weights: np.ndarray) -> Objective:
        """Evaluate the present coefficients in float64."""
        tasks, coef = self.tasks, self.dual_coef
        residuals = tasks.targets - weights @ self.outputs
        self._intercepts = np.array(
            [best_intercept(*task, tasks.epsilon) for task in zip(residuals, self.box, strict=True)]
        )
        residuals -= self._intercepts[:, None]
        loss = np.vdot(self.box[:, 1], np.maximum(residuals - tasks.epsilon, 0))
        loss += np.vdot(self.box[:, 0], np.minimum(residuals + tasks.epsilon, 0))
        linear = np.vdot(tasks.targets, coef) - tasks.epsilon * abs(coef).sum()
        return Objective(weights, self.norms(), float(linear), float(loss), self._intercepts)

    def diagonal_norms(self) -> np.ndarray:
        """(m,): aᵀ diag(K_j) a. An error of ε in each entry of K_j moves s_j by ε times this."""
        return self.stack.scales * (self.stack.diagonals @ np.square(self.dual_coef).sum(axis=0))


@compiled_fast
def best_intercept(residuals: np.ndarray, box: np.ndarray, epsilon: float) -> float:
    """The intercept of least loss: a weighted quantile of the points where the loss bends."""
    bends, slope_changes = np.empty(box.size), np.empty(box.size)
    count, level = 0, 0.0
    for at in range(residuals.size):
        for side, shift in enumerate((epsilon, -epsilon)):
            bends[count], slope_changes[count] = residuals[at] + shift, abs(box[side, at])
            count += box[side, at] != 0
        level += box[1, at]
    if not count:
        return 0.0
    # Where the loss is flat between two bends, take the middle, as LIBSVM does.
    low = _weighted_quantile(bends[:count], slope_changes[:count], level * (1 - 1e-12))
    return (low + _weighted_quantile(bends[:count], slope_changes[:count], level * (1 + 1e-12))) / 2


@compiled_fast
def _weighted_quantile(values: np.ndarray, weights: np.ndarray, level: float) -> float:
    """The least value at which the weights add up to `level`, or the largest. By quickselect."""
    values, weights, count = values.copy(), weights.copy(), values.size
    while True:
        pivot, below, equal = values[count // 2], 0.0, 0.0
        for at in range(count):
            below += weights[at] * (values[at] < pivot)
            equal += weights[at] * (values[at] == pivot)
        if below < level <= below + equal:
            return pivot
        side = -1.0 if level <= below else 1.0
        level -= below + equal if side > 0 else 0.0
        kept = 0
        for at in range(count):
            values[kept], weights[kept] = values[at], weights[at]
            kept += side * values[at] > side * pivot
        if not kept:
            return pivot
        count = kept
