"""lp-norm MKL in the primal, on features that come in blocks of rows.

For each class, with r = 2p / (p + 1) and w_j the weights on kernel j's features:

    minimise  ½ (Σ_j ‖w_j‖^r)^(2/r) + C Σ_i hinge(y_i (w·x_i + b))

The hinge's corner is rounded over a given width. Each class has its own L-BFGS, and all share the
passes over the rows. The features should be centred, and uncorrelated within each kernel.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from mtmkl.kernels.blocks import Blocks

_MEMORY = 10
_MOST_PASSES = 2000
_TINY = 1e-30


class PrimalSolution(NamedTuple):
    weights: np.ndarray
    """(features + 1, classes); the last row holds the intercepts."""
    kernel_weights: np.ndarray
    """(kernels, classes)"""
    gaps: np.ndarray
    passes: int


class _Point(NamedTuple):
    """The last axis of each is the classes'."""

    weights: np.ndarray
    value: np.ndarray
    gradient: np.ndarray
    curvature: np.ndarray
    """About the Hessian's diagonal."""
    gap: np.ndarray


@dataclass(frozen=True, eq=False)
class Primal:
    blocks: Blocks
    kernel_of: np.ndarray
    """(features,)"""
    variances: np.ndarray
    """(features,); a rough figure will do."""
    signs: np.ndarray
    """(n, classes) in {1, −1, 0}"""
    allowed: np.ndarray
    """(kernels, classes)"""
    p: float
    rounding: float

    def solve(self, Cs: np.ndarray, tol: float, start: np.ndarray | None = None) -> PrimalSolution:
        """Until the duality gap is at most ``tol`` of the objective. That is the gap at the present
        intercept, plus what a Newton step on the intercept would gain."""
        count = self.signs.shape[1]
        point = self._at(self._intercepts_alone() if start is None else start.copy(), Cs)
        moves, changes = np.zeros((2, _MEMORY, *point.weights.shape))
        steps, passes = np.ones(count), 1
        while (
            len(at := np.flatnonzero((point.gap > tol) & (steps > 1e-9))) and passes < _MOST_PASSES
        ):
            old = _Point(*(field[..., at] for field in point))
            move = -steps[at] * _times_inverse(old, moves[..., at], changes[..., at])
            some = replace(self, signs=self.signs[:, at], allowed=self.allowed[:, at])
            new, passes = some._at(old.weights + move, Cs[at]), passes + 1
            before, after = ((end.gradient * move).sum(axis=0) for end in (old, new))
            # Near the end float32 blurs the values, and then the slopes tell if the step gained.
            gained = (new.value < old.value + 1e-4 * before) | (after < -0.5 * before)
            steps[at] = np.where(
                gained, 1, steps[at] * np.clip(before / (before - after - _TINY), 0.05, 0.5)
            )
            for history, latest in ((moves, move), (changes, new.gradient - old.gradient)):
                history[..., at[gained]] = np.concatenate(
                    [history[1:][..., at[gained]], latest[None][..., gained]]
                )
            for whole, part in zip(point, new, strict=True):
                whole[..., at[gained]] = part[..., gained]
        return PrimalSolution(point.weights, self._norm(point.weights[:-1])[1], point.gap, passes)

    def _intercepts_alone(self) -> np.ndarray:
        start = np.zeros((len(self.kernel_of) + 1, self.signs.shape[1]))
        start[-1] = self.signs.sum(axis=0) / np.count_nonzero(self.signs, axis=0).clip(1)
        return start

    def _lengths(self, weights: np.ndarray) -> np.ndarray:
        members = self.kernel_of == np.arange(len(self.allowed))[:, None]
        return np.sqrt(members @ weights**2 + _TINY) * self.allowed

    def _norm(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Half the squared norm, and the kernel weights that go with it."""
        lengths, r = self._lengths(weights), 2 / (1 + 1 / self.p)
        norm = (lengths**r).sum(axis=0) ** (1 / r)
        return norm**2 / 2, (lengths / norm) ** (2 - r) * self.allowed

    def _at(self, weights: np.ndarray, Cs: np.ndarray) -> _Point:
        w, loss, curved = weights[:-1], *np.zeros((2, len(Cs)))
        slopes, single = np.zeros(weights.shape), weights.astype(np.float32)
        for rows, block in self.blocks():
            signs = self.signs[rows].astype(np.float32)
            short = signs * (signs - (block @ single[:-1] + single[-1]))
            # Each sample's dual coefficient over C: the slope of its rounded hinge.
            duals = (short / np.float32(self.rounding)).clip(0, 1)
            loss += (duals * (short - self.rounding / 2 * duals)).sum(axis=0, dtype=np.float64)
            curved += ((duals > 0) & (duals < 1)).sum(axis=0)
            duals *= signs
            slopes[:-1] -= block.T @ duals
            slopes[-1] -= duals.sum(axis=0, dtype=np.float64)
        slopes *= Cs
        slopes[:-1] *= self.allowed[self.kernel_of]
        penalty, kernel_weights = self._norm(w)
        stiffness = 1 / kernel_weights[self.kernel_of].clip(1e-12)
        bend = Cs * (curved + 1) / self.rounding
        curvature = np.vstack([stiffness + self.variances[:, None] * bend, bend])

        pulls, dual_r = self._lengths(slopes[:-1]), 2 / (1 - 1 / self.p)
        largest = pulls.max(axis=0)
        conjugate = largest**2 * ((pulls / largest) ** dual_r).sum(axis=0) ** (2 / dual_r) / 2
        gap = penalty + conjugate + (w * slopes[:-1]).sum(axis=0) + slopes[-1] ** 2 / (2 * bend)
        slopes[:-1] += stiffness * w
        value = penalty + Cs * loss
        return _Point(weights, value, slopes, curvature, gap / (value + 1e-9))


def _times_inverse(point: _Point, moves: np.ndarray, changes: np.ndarray) -> np.ndarray:
    """L-BFGS's two loops, for each class."""
    products = (moves * changes).sum(axis=1)
    inverses = (products > _TINY) / products.clip(_TINY)
    found, factors = point.gradient.copy(), np.zeros(products.shape)
    for at in reversed(range(_MEMORY)):
        factors[at] = inverses[at] * (moves[at] * found).sum(axis=0)
        found -= factors[at] * changes[at]
    expected = (changes[-1] ** 2 / point.curvature).sum(axis=0).clip(_TINY)
    found *= np.where(inverses[-1] > 0, products[-1] / expected, 0.5) / point.curvature
    for at in range(_MEMORY):
        found += (factors[at] - inverses[at] * (changes[at] * found).sum(axis=0)) * moves[at]
    return found
