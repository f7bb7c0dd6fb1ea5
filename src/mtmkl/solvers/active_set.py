"""Newton steps on the free support vectors, for kernels on which SMO crawls.

SMO needs millions of steps when a kernel is nearly singular and C is large, as linear and wide
Gaussian kernels often are. A Newton step does not mind the conditioning.
"""

import numpy as np
from scipy.linalg import blas

MOST_FREE = 2000
"""Past this many free coefficients, one inverse would delay Ctrl-C by more than a second."""


def newton_steps(
    kernel: np.ndarray, slopes: np.ndarray, coef: np.ndarray, lower: np.ndarray, upper: np.ndarray
) -> np.ndarray:
    """Maximise slopesᵀd − ½ dᵀKd over Σd = 0, pinning each coefficient that meets its bound.

    Returns coef + d. Every step is an exact line search, so a rough inverse does no harm.
    """
    size = kernel.diagonal().max() or 1.0
    ridge = max(1e-8, 10 * np.finfo(kernel.dtype).eps)
    kernel, slopes, coef = kernel.astype(np.float64) / size, slopes / size, coef.copy()
    inverse = np.linalg.inv(kernel + 1 + ridge * np.eye(len(coef))).T
    _eliminate(inverse, inverse.sum(axis=1), inverse.sum())
    moving = np.ones(len(coef), dtype=bool)
    refinements = 10
    while moving.sum() > 1 and refinements:
        slopes -= slopes[moving].mean()
        direction = (inverse @ (slopes * moving)) * moving
        direction[moving] -= direction[moving].mean()
        response = kernel @ direction
        gain, curvature = slopes @ direction, direction @ response
        if not gain > 0:
            break
        bounds = np.where(direction > 0, upper, lower)
        room = np.divide(bounds - coef, direction, np.full(len(coef), np.inf), where=direction != 0)
        first = int(room.argmin())
        step = gain / curvature if gain < curvature * room[first] else room[first]
        coef = np.clip(coef + step * direction, lower, upper)
        slopes -= step * response
        if step < room[first] or not inverse[first, first] > 0:
            refinements -= 1
            continue
        coef[first], moving[first] = bounds[first], False
        _eliminate(inverse, inverse[:, first].copy(), inverse[first, first])
    return coef


def _eliminate(inverse: np.ndarray, column: np.ndarray, pivot: float) -> None:
    """Add one linear constraint to the Fortran-ordered inverse, in place."""
    blas.dger(-1 / pivot, column, column, a=inverse, overwrite_a=True)
