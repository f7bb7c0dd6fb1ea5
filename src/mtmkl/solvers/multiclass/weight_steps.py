"""Moving the kernel weights towards the fixed point β_j ∝ s_j^(1/(p−1)), where s_j = ‖θ_j‖².

The analytic update of Kloft et al. (2011) is a step of 1/(p+1) in log β. It never goes uphill,
but near p = 1 it needs hundreds of rounds, each a pass over all the kernels. The length of the
same step is chosen here from the last two, as by Barzilai and Borwein.
"""

import numpy as np

from mtmkl.solvers.weights import norm

# A weight of exactly zero could never grow again.
SMALLEST_WEIGHT = 1e-10
LARGEST_LOG_CHANGE = 3.0


class WeightSteps:
    def __init__(self, weights: np.ndarray, p: float) -> None:
        self._p = p
        self._last: tuple[np.ndarray, np.ndarray] | None = None
        self._length = 1 / (p + 1)
        self.weights = np.ones(len(weights)) if np.isinf(p) else self._on_sphere(weights)

    def advance(self, squared_norms: np.ndarray) -> None:
        if np.isinf(self._p) or not squared_norms.any():
            return
        logs, shares = np.log(self.weights), self.weights**self._p
        slope = np.log(squared_norms.clip(1e-30 * squared_norms.max())) - (self._p - 1) * logs
        slope -= shares @ slope
        if self._last is not None:
            moved, eased = logs - self._last[0], self._last[1] - slope
            moved -= shares @ moved
            eased -= shares @ eased
            agreement, bend = shares @ (moved * eased), shares @ eased**2
            secant = agreement / bend if agreement > 0 else 2 * self._length
            longest = 1 / max(self._p - 1, 1e-3)
            self._length = np.clip(secant, 1 / (self._p + 1), min(4 * self._length, longest))
        self._last = logs, slope
        change = np.clip(self._length * slope, -LARGEST_LOG_CHANGE, LARGEST_LOG_CHANGE)
        self.weights = self._on_sphere(self.weights * np.exp(change))

    def _on_sphere(self, weights: np.ndarray) -> np.ndarray:
        weights = weights.clip(SMALLEST_WEIGHT * weights.max())
        return weights / norm(weights, self._p)
