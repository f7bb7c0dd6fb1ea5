"""The inner loops of OBSCURE (Orabona, Luo and Caputo, 2010).

The method moves a mirror variable θ, with θ_{j,c} = scale · Σ_i coefficients[c, i] φ_j(x_i) for
kernel j and class c, and the classifier is w_j = link_j · θ_j. Scores are computed afresh from a
sample's kernel rows, with no table of them: a step then costs O(n·(m + classes)) for any loss,
and samples can arrive as a stream. Loops are spelt out because array expressions compile slowly.
"""

from typing import NamedTuple

import numpy as np

from mtmkl.jit import compiled, compiled_fast
from mtmkl.solvers.multiclass.kernel_lists import add_weighted_rows, addresses_of, row_dots
from mtmkl.solvers.multiclass.losses import descent_direction

SMALLEST_SCALE = 1e-4
NEGLIGIBLE = 1e-12


class Mirror(NamedTuple):
    coefficients: np.ndarray
    """(classes, n), in the kernels' precision."""
    squared_norms: np.ndarray
    """(m,): each ‖θ_j‖²."""
    scale: np.ndarray
    """(1,): absorbs the shrinking steps, which would otherwise touch every coefficient."""


@compiled
def q_norm(squares: np.ndarray, q: float) -> float:
    """The q-norm of the square roots, with no overflow."""
    largest, total = 1e-300, 0.0
    for square in squares:
        largest = max(largest, square)
    for square in squares:
        total += (square / largest) ** (q / 2)
    return largest**0.5 * total ** (1 / q)


@compiled
def kernel_weights(squared_norms: np.ndarray, q: float) -> np.ndarray:
    """Weights of unit p-norm. Divided by q, they are the link from θ to w."""
    squared_length = q_norm(squared_norms, q) ** 2
    weights = np.empty(len(squared_norms))
    for kernel, square in enumerate(squared_norms):
        ratio = square / squared_length if squared_length > 0 else len(weights) ** (-2 / q)
        weights[kernel] = ratio ** (q / 2 - 1)
    return weights


@compiled
def online_steps(
    mirror: Mirror,
    kernels: np.ndarray,
    labels: np.ndarray,
    costs: np.ndarray,
    logistic: bool,
    q: float,
    step: float,
    order: np.ndarray,
) -> int:
    """Stage 1: constant steps with no regulariser. Returns the number of updates.

    ``kernels`` (m, rows, n) and ``labels`` (rows,) are those of the last ``rows`` of the n samples.
    """
    first_sample = kernels.shape[2] - kernels.shape[1]
    weights = kernel_weights(mirror.squared_norms, q)
    updates = 0
    for turn, row in enumerate(order):
        scores = _scores(mirror, kernels, row, weights, q, turn)
        direction = descent_direction(scores, labels[row], costs, logistic)
        if direction[labels[row]] > 0:
            _add(mirror, kernels, row, first_sample + row, direction, step)
            weights = kernel_weights(mirror.squared_norms, q)
            updates += 1
    return updates


@compiled
def descent_steps(
    mirror: Mirror,
    kernels: np.ndarray,
    labels: np.ndarray,
    costs: np.ndarray,
    logistic: bool,
    q: float,
    sample_lengths: np.ndarray,
    regularisation: float,
    radius: float,
    curvature: float,
    order: np.ndarray,
) -> float:
    """Stage 2: proximal mirror descent inside the ball.

    ``curvature`` is the paper's λt + s, which sets the step. Returns its new value.
    """
    weights = kernel_weights(mirror.squared_norms, q)
    length = q_norm(mirror.squared_norms, q) / q
    for turn, sample in enumerate(order):
        scores = _scores(mirror, kernels, sample, weights, q, turn)
        direction = descent_direction(scores, labels[sample], costs, logistic)
        slope = regularisation * length
        slope += sample_lengths[sample] * _dot(direction, direction) ** 0.5
        curvature += regularisation
        curvature = (curvature + (curvature**2 + q * (slope / radius) ** 2) ** 0.5) / 2
        _shrink(mirror, 1 - regularisation / curvature)
        length *= 1 - regularisation / curvature
        if direction[labels[sample]] > 0:
            _add(mirror, kernels, sample, sample, direction, q / curvature)
            weights = kernel_weights(mirror.squared_norms, q)
            length = q_norm(mirror.squared_norms, q) / q
        if length > radius:
            _shrink(mirror, radius / length)
            length = radius
    return curvature


@compiled
def _scores(
    mirror: Mirror, kernels: np.ndarray, row: int, weights: np.ndarray, q: float, turn: int
) -> np.ndarray:
    # Near p = 1 many kernels weigh less than the rounding error, and need not be read.
    read = np.flatnonzero(weights > np.finfo(kernels.dtype).eps)
    combined = np.zeros(kernels.shape[2], kernels.dtype)
    add_weighted_rows(combined, kernels[:, row], read, weights)
    # Forwards and backwards in turn, so that the classes read last are still in the cache.
    way = 1 if turn % 2 else -1
    rows = addresses_of(mirror.coefficients, np.arange(len(mirror.coefficients))[::way].copy())
    return row_dots(rows, combined)[::way] * (mirror.scale[0] / q)


@compiled
def _add(
    mirror: Mirror, kernels: np.ndarray, row: int, sample: int, direction: np.ndarray, step: float
) -> None:
    """θ_{j,c} += step · direction[c] · φ_j(x_sample), for every kernel and class."""
    scale, moved = mirror.scale[0], np.flatnonzero(np.abs(direction) > NEGLIGIBLE)
    along = np.zeros(kernels.shape[2], kernels.dtype)
    add_weighted_rows(along, mirror.coefficients, moved, direction)
    for label in moved:
        mirror.coefficients[label, sample] += step * direction[label] / scale
    squared_step = step**2 * _dot(direction, direction)
    dots = row_dots(addresses_of(kernels[:, row], np.arange(len(kernels))), along)
    for kernel, dot in enumerate(dots):
        growth = 2 * step * scale * dot + squared_step * kernels[kernel, row, sample]
        mirror.squared_norms[kernel] = max(mirror.squared_norms[kernel] + growth, 0.0)


@compiled
def _shrink(mirror: Mirror, factor: float) -> None:
    mirror.scale[0] *= factor
    for kernel in range(len(mirror.squared_norms)):
        mirror.squared_norms[kernel] *= factor**2
    if mirror.scale[0] < SMALLEST_SCALE:
        for values in mirror.coefficients:
            for sample in range(len(values)):
                values[sample] *= mirror.scale[0]
        mirror.scale[0] = 1.0


@compiled_fast
def _dot(first: np.ndarray, second: np.ndarray) -> float:
    total = first.dtype.type(0)
    for index in range(len(first)):
        total += first[index] * second[index]
    return total
