"""The second derivatives of J(β), the optimum of the SVMs on Σ β_j K_j."""

import numpy as np
from scipy.linalg import LinAlgError, cho_factor, solve_triangular

from mtmkl.solvers.svm import SVMs

_PANEL = 1536


class Curvature:
    """How J bends while some coefficients follow the weights and the others stay."""

    def __init__(self, svms: SVMs, weights: np.ndarray, moving: np.ndarray) -> None:
        self.moving = moving
        """(t, n), a mask."""
        self.hessian = np.zeros((len(weights),) * 2)
        """(m, m): G K⁻¹ Gᵀ on the moving coefficients, under Σa = 0, with G_j = K_j a."""
        responses = []
        for task, samples in enumerate(map(np.flatnonzero, moving)):
            responses.append(np.zeros((len(samples), len(weights))))
            if len(samples) < 2:
                continue
            # Σa = 0 is kept by moving each coefficient against the last one.
            kernel = svms.kernel_block(weights, samples)
            outputs = svms.outputs[task][:, samples]
            outputs = (outputs - outputs[:, -1:]).astype(kernel.dtype)
            size = kernel.diagonal().max()
            kernel -= kernel[-1].copy()
            kernel -= kernel[:, -1:].copy()
            ridge = 1e-5 * kernel.diagonal().mean() + 100 * np.finfo(kernel.dtype).eps * size
            kernel[np.diag_indices(len(samples))] += ridge
            try:
                whitened = _whiten(kernel.T, outputs.T)
            except LinAlgError:
                continue  # Rounding left the block indefinite; the damping then sets the step.
            self.hessian += whitened.T.astype(np.float64) @ whitened
            responses[-1][:] = solve_triangular(kernel.T, whitened, "T", True, check_finite=False)
            responses[-1][-1] -= responses[-1].sum(axis=0)
        self.responses = np.vstack(responses)
        """(moving coefficients, m): how fast each falls as a weight rises."""


def _whiten(kernel: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Overwrite `kernel` = L Lᵀ by L and `columns` by L⁻¹ columns, in panels to let Ctrl-C in."""
    for start in range(0, len(kernel), _PANEL):
        panel, below = slice(start, start + _PANEL), slice(start + _PANEL, None)
        if start:
            kernel[start:, panel] -= kernel[start:, :start] @ kernel[panel, :start].T
            columns[panel] -= kernel[panel, :start] @ columns[:start]
        corner, _ = cho_factor(kernel[panel, panel], True, overwrite_a=True, check_finite=False)
        kernel[panel, panel] = corner
        for part in (columns[panel], kernel[below, panel].T):
            part[:] = solve_triangular(corner, part, lower=True, check_finite=False)
    return columns
