"""The multiclass SVM of Crammer and Singer (2001) on one kernel, by dual coordinate ascent.

The dual has a row of coefficients for each sample. A row sums to zero; its entry for the sample's
own class is at most C and the others are at most zero. ``scores`` is (K · coefficients)ᵀ,
class by class, because a step changes few classes and all samples.
"""

import numpy as np

from mtmkl.jit import compiled, compiled_fast

# Stands in for k(x, x) = 0, where the dual is linear in that sample's row.
SMALLEST_CURVATURE = 1e-12
# Any factor below 2 still ascends. This one saved a quarter of the sweeps on χ² kernels.
OVERSHOOT = 1.4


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
    pressure, change = np.empty(class_count), np.empty(class_count)
    for sample in order:
        label, row, own = labels[sample], kernel[sample], coefficients[sample]
        curvature = max(np.float64(row[sample]), SMALLEST_CURVATURE) / OVERSHOOT
        for other in range(class_count):
            pressure[other] = (scores[other, sample] + costs[label, other]) / curvature - own[other]
        floor = pressure[label]
        pressure[label] += C
        level = _water_level(pressure, C, floor)
        for other in range(class_count):
            change[other] = min(level - pressure[other], 0.0) - own[other]
        change[label] = 0
        change[label] = -change.sum()
        for moved in range(class_count):
            if change[moved] != 0:
                own[moved] += change[moved]
                step, target = kernel.dtype.type(change[moved]), scores[moved]
                for at in range(len(row)):
                    target[at] += step * row[at]


@compiled
def _water_level(heights: np.ndarray, volume: float, level: float) -> float:
    """The level above which ``heights`` hold ``volume``, raised from a lower bound (Michelot)."""
    level = max(level, heights.max() - volume)
    while True:
        excess, count = 0.0, 0
        for height in heights:
            if height > level:
                excess += height - level
                count += 1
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
