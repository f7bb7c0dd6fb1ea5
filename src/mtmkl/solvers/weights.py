"""Steps on the kernel weights β.

They lower J(β), the optimum of the SVMs on Σ β_j K_j, over ‖β‖_p ≤ 1. J is convex, and its
gradient is −½ s, where s_j = aᵀK_j a.
"""

import numpy as np
from scipy.linalg import lapack

from mtmkl.errors import InputError
from mtmkl.solvers.curvature import Curvature
from mtmkl.solvers.svm import Objective, SVMs

# From this p on, the constraint's own curvature makes cheap steps converge in a round or two.
NEWTON_BELOW_P = 1.5


def norm(values: np.ndarray, p: float) -> float:
    """The p-norm of non-negative values, without overflow at large p."""
    largest = float(values.max())
    if largest == 0 or p == np.inf:
        return largest
    return largest * float(((values / largest) ** p).sum()) ** (1 / p)


def conjugate(p: float) -> float:
    """The exponent of the dual norm."""
    return np.inf if p == 1 else 1.0 if p == np.inf else p / (p - 1)


def p_from_block_norm(block_norm: float) -> float:
    """From OBSCURE's p, the norm on the lengths of the blocks of w, to ours, on the weights."""
    if not 1 <= block_norm <= 2:
        raise InputError(
            f"block_norm must lie between 1 and 2, not {block_norm}. "
            "For the norm on the kernel weights, give p instead."
        )
    return np.inf if block_norm == 2 else block_norm / (2 - block_norm)


def block_norm_from_p(p: float) -> float:
    return 2.0 if np.isinf(p) else 2 * p / (p + 1)


def _no_worse(trial: Objective, best: Objective) -> bool:
    """Whether J has not risen by more than inexact SVMs can explain."""
    return trial.svm_dual <= best.svm_dual + 0.05 * (best.primal - best.svm_dual)


class MultiplicativeSteps:
    """β_j ← β_j (s_j / β_j^(p−1))^(1 / (p − 1 + damping)).

    A damping of 2 is the analytic update of Kloft et al., which never raises J. It assumes that
    s_j falls as 1/β_j²; kernels that overlap respond much less, so we start bolder.
    """

    first_tolerance = 3e-2

    def __init__(self, p: float) -> None:
        self.p = p
        self.restart()

    def restart(self) -> None:
        """Forget what was learnt at another C."""
        self._damping = 0.25
        self._last: Objective | None = None

    def step(self, svms: SVMs, now: Objective) -> np.ndarray:
        """The weights to try next."""
        if not now.norms.any():
            return now.weights
        if self._last and self._excess(now) > 0.5 * self._excess(self._last):
            self._damping = min(2.0, 2 * self._damping)
        self._last = now
        exponent = 1 / (self.p - 1 + self._damping)
        weights = np.maximum(now.weights, 1e-12) ** (self._damping * exponent)
        weights *= (now.norms / now.norms.max()) ** exponent
        return weights / norm(weights, self.p)

    def _excess(self, objective: Objective) -> float:
        return norm(objective.norms, conjugate(self.p)) - float(objective.weights @ objective.norms)


class NewtonSteps:
    """Minimise a quadratic model of J, and back off when J rises."""

    first_tolerance = 5e-3

    def __init__(self, p: float) -> None:
        self.p = p
        self._known: tuple[Objective, Curvature] | None = None
        self.restart()

    def curvature(self, svms: SVMs, now: Objective) -> Curvature:
        """With all free coefficients moving; worked out once for each state."""
        if self._known is None or self._known[0] is not now:
            self._known = now, Curvature(svms, now.weights, svms.room() > 0)
        return self._known[1]

    def restart(self) -> None:
        """Forget what was learnt at another C."""
        self._best: Objective | None = None
        self._damping = 1e-3
        self._retreats = 0

    def step(self, svms: SVMs, now: Objective) -> np.ndarray:
        """The weights to try next."""
        if not now.norms.any():
            return now.weights
        best = self._best
        if best and not _no_worse(now, best) and self._retreats < 8:
            self._retreats += 1
            self._damping *= 4
            direction = now.weights - best.weights
            descent, ascent = direction @ best.norms, -(direction @ now.norms)
            fraction = descent / (descent + ascent) if min(descent, ascent) > 0 else 0.5
            weights = best.weights + np.clip(fraction, 0.1, 0.7) * direction
            return weights / norm(weights, self.p)
        if not self._retreats:
            self._damping = max(self._damping / 3, 1e-7)
        self._best, self._retreats = now, 0
        scale = now.norms.max()
        hessian = self.curvature(svms, now).hessian / scale
        hessian += self._damping * np.eye(len(now.weights))
        return minimise_model(hessian, -now.norms / scale / 2 - hessian @ now.weights, self.p)


def minimise_model(hessian: np.ndarray, linear: np.ndarray, p: float) -> np.ndarray:
    """Minimise ½ βᵀHβ + linearᵀβ over β ≥ 0, ‖β‖_p = 1, by a primal-dual interior-point method."""
    count = len(linear)
    weights = np.full(count, count ** (-1 / p))
    slacks = np.full(count, max(1.0, abs(hessian @ weights + linear).max()))
    multiplier, reach = 0.5, 0.5
    for _ in range(60):
        complementarity = weights @ slacks / count
        if complementarity < 1e-13:
            break
        barrier = complementarity * max(0.02, (1 - reach) ** 2)
        normal = weights ** (p - 1)
        bend = (slacks + max(multiplier, 0) * (p - 1) * normal) / weights
        downhill = barrier / weights - hessian @ weights - linear
        _, solved, failed = lapack.dposv(hessian + np.diag(bend), np.array([downhill, normal]).T)
        if failed:
            break
        multiplier = (normal @ solved[:, 0]) / (normal @ solved[:, 1])
        move = solved[:, 0] - multiplier * solved[:, 1]
        slack_move = (barrier - slacks * move) / weights - slacks
        reach = 0.99 / max(0.99, -(move / weights).min(), -(slack_move / slacks).min())
        weights = weights + reach * move
        weights /= np.sum(weights**p) ** (1 / p)
        slacks += reach * slack_move
    weights[(weights < 1e-3 * slacks) & (weights < 1e-8)] = 0
    return weights / norm(weights, p)
