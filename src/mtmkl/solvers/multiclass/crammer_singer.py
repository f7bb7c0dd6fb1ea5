"""The multiclass SVM of Crammer and Singer (2001) on one kernel, by dual coordinate ascent.

The dual has a row of coefficients for each sample. A row sums to zero; its entry for the sample's
own class is at most C and the others are at most zero. ``scores`` is (K · coefficients)ᵀ,
class by class, because a step changes few classes and all samples.
"""

import numpy as np

from mtmkl import simd
from mtmkl.jit import compiled, compiled_fast
from mtmkl.solvers.multiclass.kernel_lists import add_products

# Stands in for k(x, x) = 0, where the dual is linear in that sample's row.
SMALLEST_CURVATURE = 1e-12
# Any factor below 2 still ascends. This one saved a quarter of the sweeps on χ² kernels.
OVERSHOOT = 1.4
# So many samples step on their own scores alone, and then move all the others' in one pass.
BLOCK = 32


def scores_of(kernel: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    scores = np.zeros(coefficients.T.shape, kernel.dtype)
    for first in range(0, len(kernel), BLOCK):
        block = np.arange(first, min(first + BLOCK, len(kernel)))
        add_products(scores, coefficients[block].T.astype(kernel.dtype, "C"), kernel, block)
    return scores


@compiled_fast
def sweep(
    kernel: np.ndarray,
    labels: np.ndarray,
    costs: np.ndarray,
    C: float,
    order: np.ndarray,
    coefficients: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Raise the dual by changing each sample's row in turn."""
    class_count = len(costs)
    pressure, rivals = np.empty(class_count), np.empty(class_count, np.int64)
    near, row = np.zeros((class_count, BLOCK), kernel.dtype), np.zeros(BLOCK, kernel.dtype)
    for first in range(0, len(order), BLOCK):
        block, changes = order[first : first + BLOCK], np.zeros_like(near)
        for other in range(class_count):
            for lane, sample in enumerate(block):
                near[other, lane] = scores[other, sample]
        for lane, sample in enumerate(block):
            label, own = labels[sample], coefficients[sample]
            for at in range(len(block)):
                row[at] = kernel[sample, block[at]]
            stride = OVERSHOOT / max(np.float64(row[lane]), SMALLEST_CURVATURE)
            floor, count = near[label, lane] * stride - own[label], 0
            # Only the classes that have a coefficient or press above the floor can change.
            for other in range(class_count):
                height = (near[other, lane] + costs[label, other]) * stride - own[other]
                pressure[count], rivals[count] = height, other
                count += (other != label) & ((height > floor) | (own[other] != 0))
            pressure[count], rivals[count] = floor + C, label
            level, total = _water_level(pressure[: count + 1], C, floor), 0.0
            for at in range(count + 1):
                moved = rivals[at]
                change = min(level - pressure[at], 0.0) - own[moved] if at < count else -total
                if change != 0:
                    total += change
                    own[moved] += change
                    changes[moved, lane] = change
                    step = simd.load(row, 0, BLOCK) * changes[moved, lane]
                    simd.store(near, moved * BLOCK, simd.load(near, moved * BLOCK, BLOCK) + step)
        add_products(scores, changes, kernel, block)


@compiled_fast
def _water_level(heights: np.ndarray, volume: float, level: float) -> float:
    """The level above which ``heights`` hold ``volume``, raised from a lower bound (Michelot)."""
    for height in heights:
        level = max(level, height - volume)
    while True:
        excess, count = 0.0, 0
        for at in range(len(heights)):
            excess += heights[at] - level if heights[at] > level else 0.0
            count += heights[at] > level
        raised = level + (excess - volume) / max(count, 1)
        if not raised > level:
            return level
        level = raised


def best_primal(
    labels: np.ndarray, costs: np.ndarray, C: float, scores: np.ndarray, squared_norm: float
) -> tuple[float, float]:
    """The primal objective at a good multiple of w, and that multiple.

    At large C, margins that fall short by 1e-4 outweigh the regulariser. Stretching w by as
    little removes them, so a small gap can be shown long before the margins are exact.
    """
    margins, needed = _margins(labels, costs, scores, 1.0)
    scale = _best_scale(margins, needed, squared_norm / C)
    unscaled = squared_norm / 2 + C * np.maximum(needed - margins, 0).sum()
    # With unequal costs another wrong class may be the worst at the new scale.
    margins, needed = _margins(labels, costs, scores, scale)
    scaled = scale**2 * squared_norm / 2 + C * np.maximum(needed - scale * margins, 0).sum()
    return (scaled, scale) if scaled < unscaled else (unscaled, 1.0)


@compiled_fast
def _best_scale(margins: np.ndarray, needed: np.ndarray, stiffness: float) -> float:
    """Bisect on the slope of stiffness · t² / 2 + Σ max(0, needed − t · margin)."""
    low, high = 0.0, 2.0
    for _ in range(40):
        middle, pull = (low + high) / 2, 0.0
        for sample in range(len(margins)):
            pull += margins[sample] if middle * margins[sample] < needed[sample] else 0.0
        low, high = (middle, high) if middle * stiffness < pull else (low, middle)
    return high


@compiled
def _margins(
    labels: np.ndarray, costs: np.ndarray, scores: np.ndarray, scale: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's unscaled margin over its worst wrong class, and the margin that one needs."""
    worst = np.full(len(labels), -np.inf)
    margins, needed = np.zeros(len(labels)), np.zeros(len(labels))
    for other in range(len(costs)):
        for sample, label in enumerate(labels):
            raised = scale * scores[other, sample] + costs[label, other]
            if raised > worst[sample] and other != label:
                worst[sample] = raised
                margins[sample] = np.float64(scores[label, sample]) - scores[other, sample]
                needed[sample] = costs[label, other]
    return margins, needed
