"""How far the normalised kernel weights β / Σβ may be from those of the exact solution.

A small duality gap does not tell: at a small C the loss is nearly all of the objective, and any
weights are within the tolerance. So we take a model that lies below J(β), the optimum of the SVMs.
The exact weights are where that model is below our primal objective, which is in an ellipsoid.
"""

from dataclasses import dataclass

import numpy as np

from mtmkl.solvers.curvature import Curvature
from mtmkl.solvers.svm import Objective, SVMs
from mtmkl.solvers.weights import conjugate, minimise_model, norm

WEIGHT_ERROR = 0.02
# Weights are equally good if they change the objective by less than this part of ‖w‖². Without
# it, kernels that repeat each other would be searched for a best split that does not exist.
_TIE = 1e-8
_LEAST_CURVATURE = 1e-6


@dataclass(frozen=True)
class WeightBound:
    error: float
    """The most that a normalised weight may be off."""
    gap_needed: float
    """About the relative gap at which that is below `WEIGHT_ERROR`."""


def linear_bound(now: Objective, p: float) -> WeightBound:
    """With the coefficients held fixed. Only the constraint bends, and too little near p = 1."""
    return _Ellipsoid(now, p).bound()


def quadratic_bound(svms: SVMs, now: Objective, p: float, curvature: Curvature) -> WeightBound:
    """With the free coefficients following the weights.

    That model is below J only while they keep to their bounds. So those that could meet one inside
    the ellipsoid are held fixed, and the bound is worked out again.
    """
    for _ in range(4):
        ellipsoid = _Ellipsoid(now, p, curvature.hessian)
        bound = ellipsoid.bound()
        reach, room = ellipsoid.reach(curvature.responses), svms.room()[curvature.moving]
        if bound.error > WEIGHT_ERROR or ellipsoid.is_tie or (reach <= room).all():
            return bound
        moving = curvature.moving.copy()
        moving[curvature.moving] = 1.5 * reach < room
        curvature = Curvature(svms, now.weights, moving)
    return linear_bound(now, p)


class _Ellipsoid:
    """Where the exact weights lie. Objectives are in units of ‖w‖², whatever C and the kernels."""

    def __init__(self, now: Objective, p: float, hessian: np.ndarray | None = None) -> None:
        unit = norm(now.norms, conjugate(p))
        self.weights, self.unit_as_gap, norms = now.weights, unit / now.primal, now.norms / unit
        if hessian is None:
            centre = (norms / norms.max()) ** (conjugate(p) - 1)
            centre, response = centre / norm(centre, p), np.zeros(len(norms))
            inverse = np.diag(1 / _constraint_curvature(centre, norms, p))
        else:
            hessian = hessian / unit + _LEAST_CURVATURE * np.eye(len(norms))
            centre = minimise_model(hessian, -norms / 2 - hessian @ now.weights, p)
            response = hessian @ (centre - now.weights)
            bend = _constraint_curvature(centre, norms - 2 * response, p)
            inverse = np.linalg.inv(hessian + np.diag(bend))
        self.centre = centre
        self.excess = (now.primal * (1 + 1e-15) - now.svm_dual) / unit
        self.excess += (centre - now.weights) @ (norms - response) / 2
        self.is_tie = hessian is not None and self.excess < _TIE
        normal = centre ** (p - 1)
        across = inverse @ normal
        self.shape = inverse - np.outer(across, across) / (across @ normal)

    def reach(self, gradients: np.ndarray) -> np.ndarray:
        """How much linear functions of the weights can change, from ours to any inside."""
        squares = self.excess * np.sum((gradients @ self.shape) * gradients, axis=1)
        return abs(gradients @ (self.centre - self.weights)) + np.sqrt(squares.clip(0))

    def bound(self) -> WeightBound:
        normalised, sums = self.centre / self.centre.sum(), self.shape.sum(axis=1)
        spreads = self.shape.diagonal() - 2 * normalised * sums + normalised**2 * sums.sum()
        spreads = spreads.clip(1e-4) / self.centre.sum() ** 2
        step = abs(normalised - self.weights / self.weights.sum())
        error = (step + np.sqrt(max(self.excess - _TIE, 0) * spreads)).max()
        allowed = (0.8 * WEIGHT_ERROR) ** 2 / spreads.max() + _TIE
        if error > WEIGHT_ERROR:
            allowed = min(allowed, self.excess / 2)
        return WeightBound(0.0 if self.is_tie else min(float(error), 1), allowed * self.unit_as_gap)


def _constraint_curvature(centre: np.ndarray, norms: np.ndarray, p: float) -> np.ndarray:
    """For each weight, the parabola that costs as much as moving β / Σβ by `WEIGHT_ERROR`."""
    move, multiplier = WEIGHT_ERROR * centre.sum(), centre @ norms
    rising = multiplier * np.minimum(centre + move / 2, 1) ** (p - 1) - norms
    falling = norms - multiplier * np.maximum(centre - move / 2, 0) ** (p - 1)
    slopes = np.where(centre > move, np.minimum(rising, falling), rising)
    return np.maximum(slopes / move, _LEAST_CURVATURE)
