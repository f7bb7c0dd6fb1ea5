"""Sequential minimal optimisation with LIBSVM's second-order choice of pairs.

It maximises  targetᵀa − ε‖a‖₁ − ½ aᵀKa  over lower ≤ a ≤ upper, keeping Σa.

`rise` and `fall` hold the slope of that objective just above and just below each coefficient,
or ∓∞ where a bound is in the way, so the inner loops have no branches. They are float32 and
measured from the intercept: the caller renews them from exact values, and they shrink with the
error, so float32 does not limit the accuracy.
"""

import numpy as np

from mtmkl.jit import compiled, compiled_fast
from mtmkl.kernels.rows import row_at
from mtmkl.solvers.passes import add_rows


@compiled
def _ordered(value: np.float32) -> np.int32:
    """An integer that sorts as the float does: integer maxima vectorise, float maxima do not."""
    bits = np.float32(value).view(np.int32)
    return np.int32(bits ^ ((bits >> 31) & 0x7FFFFFFF))


@compiled
def _unordered(key: np.int32) -> np.float32:
    return np.int32(key ^ ((key >> 31) & 0x7FFFFFFF)).view(np.float32)


@compiled_fast
def _move_slopes(
    rise: np.ndarray, fall: np.ndarray, raised: np.ndarray, lowered: np.ndarray, step: np.float32
) -> tuple[int, float]:
    """Apply a step along two kernel rows. Return the steepest riser and the worst violation."""
    highest, lowest = np.int32(-(2**31)), np.int32(2**31 - 1)
    for at in range(rise.size):
        change = step * np.float32(raised[at] - lowered[at])
        above, below = rise[at] - change, fall[at] - change
        rise[at], fall[at] = above, below
        highest = max(highest, _ordered(above))
        lowest = min(lowest, _ordered(below))
    steepest, riser = _unordered(highest), np.int32(0)
    for at in range(rise.size):
        riser = max(riser, np.int32(at if rise[at] == steepest else 0))
    return int(riser), steepest - _unordered(lowest)


@compiled_fast
def _best_partner(
    riser: int,
    slope: np.float32,
    fall: np.ndarray,
    row: np.ndarray,
    diagonal: np.ndarray,
    flat: float,
) -> int:
    """The coefficient to lower for the largest gain. Its index rides in the gain's last bits."""
    index_bits = 1
    while index_bits < fall.size:
        index_bits = 2 * index_bits + 1
    gain_bits, best = np.int32(~index_bits), np.int32(0)
    own, least = diagonal[riser], np.float32(flat)
    for at in range(fall.size):
        descent = slope - fall[at]
        descent = descent if descent > 0 else np.float32(0)
        curvature = np.float32(own + diagonal[at] - row[at] - row[at])
        gain = np.float32(descent * (descent / (curvature if curvature > least else least)))
        key = np.int32(gain.view(np.int32) & gain_bits)
        best = max(best, np.int32(key + at))  # unlike |, a sum stays in 32-bit lanes
    return int(best & index_bits)


@compiled
def _set_slopes(
    at: int, residual: float, coef: np.ndarray, box: np.ndarray, epsilon: float, slopes: np.ndarray
) -> None:
    above = residual - epsilon if coef[at] >= 0 else residual + epsilon
    below = residual - epsilon if coef[at] > 0 else residual + epsilon
    slopes[0, at] = above if coef[at] < box[1, at] else -np.inf
    slopes[1, at] = below if coef[at] > box[0, at] else np.inf


@compiled
def set_all_slopes(
    residuals: np.ndarray, coef: np.ndarray, box: np.ndarray, epsilon: float, slopes: np.ndarray
) -> None:
    """Fill `slopes`, float32 (2, n), with `rise` and `fall`, from target − output − intercept."""
    for at in range(coef.size):
        _set_slopes(at, residuals[at], coef, box, epsilon, slopes)


@compiled_fast
def _build_row(sample: int, rows: tuple, diagonal: np.ndarray) -> None:
    """Add up a row of the combined kernel. `rows` is `CombinedKernel.rows`."""
    built_at, next_free, addresses, strides, weights, factor = rows
    built_at[sample] = next_free[0]
    next_free[0] += diagonal.size * diagonal.itemsize
    row = row_at(built_at[sample], diagonal)
    for at in range(row.size):
        row[at] = 0
    sources, factors = addresses.copy(), weights.copy()
    for term in range(len(sources)):
        sources[term] += sample * strides[term]
    for axis in range(len(factor)):
        factors[len(factors) - len(factor) + axis] = factor[axis, sample]
    add_rows(row, sources, factors, row)


@compiled
def take_steps(
    coef: np.ndarray,
    slopes: np.ndarray,
    box: np.ndarray,
    epsilon: float,
    rows: tuple,
    diagonal: np.ndarray,
    scale: float,
    tolerance: float,
    relaxation: float,
    max_steps: int,
) -> int:
    """Improve `coef` and `slopes` in place until no pair violates optimality by `tolerance`.

    The kernel is `scale` times `rows`. Each step is `relaxation`, from 1 to below 2, times the one
    that is best for its pair. Returns the number of steps taken.
    """
    rise, fall, built_at = slopes[0], slopes[1], rows[0]
    flat = 1e-30
    for value in diagonal:
        flat = max(flat, 1e-12 * value)
    riser, violation = _move_slopes(rise, fall, diagonal, diagonal, np.float32(0))
    for steps in range(max_steps):
        if not violation > tolerance:
            return steps
        # Tested here, as passing `rows` on costs a reference count for each of its arrays.
        if not built_at[riser]:
            _build_row(riser, rows, diagonal)
        raised = row_at(built_at[riser], diagonal)
        faller = _best_partner(riser, rise[riser], fall, raised, diagonal, flat)
        if not rise[riser] > fall[faller]:
            return steps
        if not built_at[faller]:
            _build_row(faller, rows, diagonal)
        lowered = row_at(built_at[faller], diagonal)

        # The slope jumps at zero, so a step stops there as it does at a bound.
        below_zero, above_zero = coef[riser] < 0, coef[faller] > 0
        ceiling = 0.0 if below_zero else box[1, riser]
        floor = 0.0 if above_zero else box[0, faller]
        curvature = max(diagonal[riser] + diagonal[faller] - 2.0 * raised[faller], flat) * scale
        headroom, legroom = ceiling - coef[riser], coef[faller] - floor
        step = relaxation * (rise[riser] - fall[faller]) / curvature
        step = min(step, min(headroom, legroom))
        coef[riser] = ceiling if step >= headroom * (1 - 1e-12) else coef[riser] + step
        coef[faller] = floor if step >= legroom * (1 - 1e-12) else coef[faller] - step

        riser_residual = rise[riser] + (-epsilon if below_zero else epsilon)
        faller_residual = fall[faller] + (epsilon if above_zero else -epsilon)
        _set_slopes(riser, riser_residual, coef, box, epsilon, slopes)
        _set_slopes(faller, faller_residual, coef, box, epsilon, slopes)
        riser, violation = _move_slopes(rise, fall, raised, lowered, np.float32(step * scale))
    return max_steps
