"""The multiclass SVM of Crammer and Singer (2001) on one kernel, by dual coordinate ascent.

The dual has a row of coefficients for each item. A row sums to zero; its entry for the item's
own class is at most C and the others are at most zero. ``scores`` is (K · coefficients)ᵀ,
class by class, because a step changes few classes and all items.
"""

import numpy as np

from mtmkl.jit import compiled, compiled_fast

# Stands in for k(x, x) = 0, where the dual is linear in that item's row.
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
    """Raise the dual by changing each item's row in turn."""
    class_count = len(costs)
    pressure, change = np.empty(class_count), np.empty(class_count)
    for item in order:
        label, row, own = labels[item], kernel[item], coefficients[item]
        curvature = max(np.float64(row[item]), SMALLEST_CURVATURE) / OVERSHOOT
        for rival in range(class_count):
            pressure[rival] = (scores[rival, item] + costs[label, rival]) / curvature - own[rival]
        floor = pressure[label]
        pressure[label] += C
        level = _water_level(pressure, C, floor)
        for rival in range(class_count):
            change[rival] = min(level - pressure[rival], 0.0) - own[rival]
        change[label] = 0
        change[label] = -change.sum()
        for moved in range(class_count):
            if change[moved] != 0:
                own[moved] += change[moved]
                step, target = kernel.dtype.type(change[moved]), scores[moved]
                for other in range(len(row)):
                    target[other] += step * row[other]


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


@compiled_fast
def dual_terms(
    labels: np.ndarray, costs: np.ndarray, coefficients: np.ndarray, scores: np.ndarray
) -> tuple[float, float]:
    """The dual's linear term, and ‖w‖² on this kernel."""
    linear, squared_norm = 0.0, 0.0
    for item in range(len(labels)):
        for column in range(len(costs)):
            if coefficients[item, column] != 0:
                linear -= costs[labels[item], column] * coefficients[item, column]
                squared_norm += scores[column, item] * coefficients[item, column]
    return linear, max(squared_norm, 0.0)


def best_primal(
    labels: np.ndarray, costs: np.ndarray, C: float, scores: np.ndarray, squared_norm: float
) -> tuple[float, float]:
    """The primal objective at a good multiple of w, and that multiple.

    At large C, margins that fall short by 1e-4 outweigh the regulariser. Stretching w by as
    little removes them, so a small gap can be shown long before the margins are exact.
    """
    margins, needed = _worst_rivals(labels, costs, scores, 1.0)
    scale = _best_scale(margins, needed, squared_norm / C)
    unscaled = squared_norm / 2 + C * np.maximum(needed - margins, 0).sum()
    # With unequal costs another rival may be the worst at the new scale.
    margins, needed = _worst_rivals(labels, costs, scores, scale)
    scaled = scale**2 * squared_norm / 2 + C * np.maximum(needed - scale * margins, 0).sum()
    return (scaled, scale) if scaled < unscaled else (unscaled, 1.0)


@compiled_fast
def _best_scale(margins: np.ndarray, needed: np.ndarray, stiffness: float) -> float:
    """Bisect on the slope of stiffness · t² / 2 + Σ max(0, needed − t · margin)."""
    low, high = 0.0, 2.0
    for _ in range(40):
        middle, pull = (low + high) / 2, 0.0
        for item in range(len(margins)):
            pull += margins[item] if middle * margins[item] < needed[item] else 0.0
        low, high = (middle, high) if middle * stiffness < pull else (low, middle)
    return high


@compiled
def _worst_rivals(
    labels: np.ndarray, costs: np.ndarray, scores: np.ndarray, scale: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each item's unscaled margin over its worst rival, and the margin that rival calls for."""
    worst = np.full(len(labels), -np.inf)
    margins, needed = np.zeros(len(labels)), np.zeros(len(labels))
    for rival in range(len(costs)):
        for item, label in enumerate(labels):
            raised = scale * scores[rival, item] + costs[label, rival]
            if raised > worst[item] and rival != label:
                worst[item] = raised
                margins[item] = np.float64(scores[label, item]) - scores[rival, item]
                needed[item] = costs[label, rival]
    return margins, needed
