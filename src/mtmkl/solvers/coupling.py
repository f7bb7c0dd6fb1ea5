"""Newton's method on the dual of MKL, in which the kernel weights follow the coefficients.

The dual's quadratic term is ½‖s‖_q, with s_j = aᵀK_j a. Its gradient is Σ β_j K_j a, where β are
the best weights for a. Its Hessian is Σ β_j K_j + FᵀF, where F has a row for each kernel. So a
Newton step within the bounds is an SVM on that matrix, and SMO can take it.
"""

import numpy as np


class Coupling:
    """How the best weights respond to one task's coefficients, to first order."""

    def __init__(self, coef: np.ndarray, outputs: np.ndarray, norms: np.ndarray, p: float) -> None:
        """At `coef` (n,), with its `outputs` K_j a (m, n) and `norms` s (m,), not all zero."""
        self._start, self._p = coef.copy(), p
        self.weights = weights = self._normalised((norms / norms.max()) ** (1 / (p - 1)))
        """(m,): the best for `coef`."""
        self._gains = np.sqrt(2 / (p - 1) * weights / np.where(norms > 0, norms, 1))
        # Growth that all the norms share leaves the weights as they are.
        relative = np.eye(len(norms)) - np.outer(norms / (weights @ norms), weights)
        self.factor = (self._gains[:, None] * relative) @ outputs
        """(m, n): F."""

    def scores(self, coef: np.ndarray) -> np.ndarray:
        """(n,): what the change of the weights adds to the scores."""
        return self.factor @ (coef - self._start) @ self.factor

    def weights_at(self, coef: np.ndarray) -> np.ndarray:
        """(m,), of p-norm 1. None falls below a tenth, where a linear model no longer holds."""
        change = self._gains * (self.factor @ (coef - self._start))
        return self._normalised(np.maximum(self.weights + change, self.weights / 10))

    def _normalised(self, weights: np.ndarray) -> np.ndarray:
        weights = weights / weights.max()  # a large p would overflow
        return weights / (weights**self._p).sum() ** (1 / self._p)
