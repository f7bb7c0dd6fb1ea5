"""One SVM a class on a single kernel, which all three baselines are made of.

With many classes, few samples support any one of them. SMO therefore runs on a working set, whose
block of the kernel stays in the cache and serves all of the class's Cs and folds. Samples that
violate their margin join it, until the duality gap over all the samples is small.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mtmkl.jit import compiled, compiled_fast
from mtmkl.solvers.multiclass.kernel_lists import (
    KernelList,
    add_products,
    add_weighted_rows,
    addresses_of,
    combine,
)
from mtmkl.solvers.multiclass.model import MulticlassModel
from mtmkl.solvers.smo import set_all_slopes, take_steps
from mtmkl.solvers.stack import KernelStack
from mtmkl.solvers.svm import SVMs, Tasks

MAX_ROUNDS = 40
STEPS_PER_MEMBER = 30
# Samples this near to their margin join the working set too, which saves a round later.
NEAR_MARGIN = 0.01
# The set at most doubles in a round. While it does, this tolerance is enough for SMO.
FIRST_SIZE, ROUGH = 64, 0.3
ROWS_IN_CACHE = 16
RELAXATION = 1.3


@dataclass(frozen=True)
class OneVsRest:
    """Solutions to k problems. Objectives are summed over the classes."""

    coefficients: np.ndarray
    """(k, n, classes): α·y."""
    intercepts: np.ndarray
    """(k, classes)"""
    scores: np.ndarray
    """(k, n, classes), of the held-out samples too."""
    primals: np.ndarray


def one_vs_rest(
    kernel: np.ndarray,
    signs: np.ndarray,
    Cs: Sequence[float],
    tol: float,
    held_out: np.ndarray | bool = False,
    start: np.ndarray | float = 0.0,
) -> OneVsRest:
    """SVMs for each of k Cs, to a relative duality gap of ``tol``.

    They do not learn from the samples in the mask ``held_out``, which is (n,) or (k, n). The first
    problem begins at the coefficients ``start``.
    """
    kernel, (sample_count, class_count) = np.ascontiguousarray(kernel), signs.shape
    bounds = np.array(Cs, float)[:, None] * ~np.broadcast_to(held_out, (len(Cs), sample_count))
    coefficients = np.zeros((class_count, *bounds.shape))
    scores = np.zeros(coefficients.shape, kernel.dtype)
    coefficients[:, 0] = np.transpose(start)
    intercepts, primals = np.zeros((2, class_count, len(Cs)))
    # A path of Cs goes on from the problem before, and a fold from the first one.
    is_path = ((bounds > 0) == (np.roll(bounds, 1, axis=0) > 0)).all(axis=1)
    parents = (np.arange(len(Cs)) * is_path - 1).clip(0)
    block = np.empty_like(kernel)
    for label, y in enumerate(np.where(signs.T > 0, 1.0, -1.0).copy()):
        found = coefficients[label], scores[label], intercepts[label], primals[label]
        for problem in np.flatnonzero(
            ~_solve_class(kernel, block, y, bounds, parents, tol, *found)
        ):
            _finish(kernel, y, bounds, tol, int(problem), *found)
    scores += intercepts[:, :, None]
    return OneVsRest(
        coefficients.transpose(1, 2, 0),
        intercepts.T,
        scores.transpose(1, 2, 0),
        primals.sum(axis=0),
    )


def average_path(
    kernels: KernelList, signs: np.ndarray, Cs: list[float], tol: float = 1e-2
) -> list[MulticlassModel]:
    """SVMs on the mean of the kernels, for each C."""
    weights = np.full(len(kernels), 1 / len(kernels))
    svms = one_vs_rest(combine(kernels, weights), signs, Cs, tol)
    return [
        MulticlassModel(weights, *own)
        for own in zip(svms.coefficients, svms.intercepts, strict=True)
    ]


def _finish(
    kernel: np.ndarray, y: np.ndarray, bounds: np.ndarray, tol: float, at: int, *found: np.ndarray
) -> None:
    """On an ill-conditioned kernel SMO stalls, and needs the Newton steps of `SVMs`."""
    coefficients, outputs, intercepts, primals = found
    svm = SVMs(KernelStack.of([kernel], check=False), Tasks.classification(y[None], bounds[at]), 1)
    svm.dual_coef[:], svm.outputs[:] = coefficients[at], outputs[at]
    for attempt in range(12):
        objective = svm.solve(np.ones(1), tolerance=tol / 3**attempt)
        if objective.primal - objective.svm_dual <= tol * objective.primal:
            break
    coefficients[at], outputs[at] = svm.dual_coef[0], svm.outputs[0, 0]
    intercepts[at], primals[at] = objective.intercepts[0], objective.primal


@compiled
def _solve_class(
    kernel: np.ndarray,
    block: np.ndarray,
    y: np.ndarray,
    bounds: np.ndarray,
    parents: np.ndarray,
    tol: float,
    coefficients: np.ndarray,
    outputs: np.ndarray,
    intercepts: np.ndarray,
    primals: np.ndarray,
) -> np.ndarray:
    """Fill the last four arrays, which have a row for each problem. Returns which are solved."""
    members, is_member = np.empty(len(y), np.uint32), np.zeros(len(y), np.bool_)
    size = _admit(kernel, block, members, is_member, 0, np.flatnonzero(coefficients[0]))
    solved, tolerances = np.zeros(len(bounds), np.bool_), np.full(len(bounds), 0.8 * tol)
    multiplied = np.zeros(bounds.shape)
    # The first problem finds most of the working set. The others then advance side by side.
    for problems in (np.arange(1), np.arange(1, len(bounds))):
        is_crowded = False
        for done in range(MAX_ROUNDS):
            stalled = np.zeros(len(bounds), np.bool_)
            for at in problems:
                if done == 0:
                    _set_feasible(coefficients[at], coefficients[parents[at]], bounds[at])
                tolerance = max(tolerances[at], ROUGH * is_crowded)
                intercepts[at], stalled[at] = _smo(
                    block, members[:size], y, bounds[at], tolerance, coefficients[at]
                )
            _update_outputs(kernel, members[:size], coefficients, multiplied, outputs)
            worst, left = np.full(len(y), -np.inf), 0
            for at in problems:
                own = coefficients[at], outputs[at], intercepts[at], bounds[at]
                primals[at], gap, outside = _gap(y, *own, is_member, worst)
                solved[at] = gap <= tol * primals[at]
                if not is_crowded and gap - outside > tol * primals[at]:
                    tolerances[at] /= 2
                problems[left] = at
                left += not (solved[at] or stalled[at])
            if left == 0:
                break
            room = max(size, FIRST_SIZE)
            problems, joining = problems[:left], np.flatnonzero(worst > -NEAR_MARGIN)
            is_crowded = len(joining) > room
            if is_crowded:
                joining = _highest(worst, -NEAR_MARGIN, room)
            size = _admit(kernel, block, members, is_member, size, joining)
    return solved


@compiled
def _update_outputs(
    kernel: np.ndarray,
    members: np.ndarray,
    coefficients: np.ndarray,
    multiplied: np.ndarray,
    outputs: np.ndarray,
) -> None:
    """From K · ``multiplied`` to K · ``coefficients``, with each row read once for all problems."""
    changes = np.empty((len(outputs), ROWS_IN_CACHE), kernel.dtype)
    for first in range(0, len(members), ROWS_IN_CACHE):
        samples = members[first : first + ROWS_IN_CACHE].astype(np.int64)
        for at in range(len(outputs)):
            for slot, sample in enumerate(samples):
                changes[at, slot] = coefficients[at, sample] - multiplied[at, sample]
                multiplied[at, sample] = coefficients[at, sample]
        add_products(outputs, changes, kernel, samples)


@compiled
def _highest(values: np.ndarray, low: float, most: int) -> np.ndarray:
    """The positions of about so many of the highest values, by bisection from ``low``."""
    high = values.max() - 1e-9
    for _ in range(10):
        middle, count = (low + high) / 2, 0
        for at in range(len(values)):
            count += values[at] > middle
        low, high = (middle, high) if count > most else (low, middle)
    return np.flatnonzero(values > high)[:most]


@compiled
def _admit(
    kernel: np.ndarray,
    block: np.ndarray,
    members: np.ndarray,
    is_member: np.ndarray,
    size: int,
    samples: np.ndarray,
) -> int:
    """Add samples to the working set, and to its kernel in the corner of ``block``."""
    grown = size + len(samples)
    for at, sample in enumerate(samples):
        members[size + at], is_member[sample] = sample, True
    for new in range(size, grown):
        row = kernel[members[new]].copy()  # memory streams faster than it gathers
        for other in range(grown):
            block[new, other] = row[members[other]]
    for first in range(size, grown, 16):  # by symmetry, in strips that stay in the cache
        for old in range(size):
            for new in range(first, min(first + 16, grown)):
                block[old, new] = block[new, old]
    return grown


@compiled
def _smo(
    block: np.ndarray,
    members: np.ndarray,
    y: np.ndarray,
    bound: np.ndarray,
    tolerance: float,
    coefficients: np.ndarray,
) -> tuple[float, bool]:
    """Improve the members' coefficients. Returns the intercept, and whether the steps ran out."""
    size = len(members)
    if size == 0:
        return -1.0, False
    coef, targets, box = np.empty(size), np.empty(size), np.empty((2, size))
    outputs, diagonal = np.zeros(size, block.dtype), np.empty(size, block.dtype)
    for at, sample in enumerate(members):
        coef[at], targets[at], diagonal[at] = coefficients[sample], y[sample], block[at, at]
        box[0, at], box[1, at] = (
            min(y[sample], 0) * bound[sample],
            max(y[sample], 0) * bound[sample],
        )
    add_weighted_rows(outputs, block, np.flatnonzero(coef), coef)
    # As in `SVMs.solve`, aim just past the margin.
    slopes, epsilon = np.empty((2, size), np.float32), -0.55 * tolerance
    set_all_slopes(targets - outputs, coef, box, epsilon, slopes)
    # Every row is built already, so SMO needs nothing to build them from.
    built, nothing = addresses_of(block, np.arange(size)), np.zeros(0, np.int64)
    rows = built, nothing, nothing, nothing, diagonal[:0], block[:0]
    limit = STEPS_PER_MEMBER * size
    steps = take_steps(
        coef, slopes, box, epsilon, rows, diagonal, 1.0, tolerance, RELAXATION, limit
    )
    for at, sample in enumerate(members):
        coefficients[sample] = coef[at]
    # Without members of both signs, one end is infinite.
    low, high = np.float64(slopes[0].max()), np.float64(slopes[1].min())
    if np.isinf(low) or np.isinf(high):
        return (-1.0 if np.isinf(low) else 1.0), False
    return (low + high) / 2, steps == limit


@compiled_fast
def _gap(
    y: np.ndarray,
    coef: np.ndarray,
    outputs: np.ndarray,
    intercept: float,
    bound: np.ndarray,
    is_member: np.ndarray,
    worst: np.ndarray,
) -> tuple[float, float, float]:
    """The primal objective, its excess over the dual, and the loss outside the working set.

    Out there, ``worst`` is raised to each sample's shortfall from its margin.
    """
    squared_norm = linear = loss = outside = 0.0
    for sample in range(len(coef)):
        shortfall = 1 - y[sample] * (outputs[sample] + intercept)
        squared_norm += coef[sample] * outputs[sample]
        linear += abs(coef[sample])
        loss += bound[sample] * max(shortfall, 0.0)
        if bound[sample] > 0 and not is_member[sample]:
            outside += bound[sample] * max(shortfall, 0.0)
            worst[sample] = max(worst[sample], shortfall)
    return squared_norm / 2 + loss, squared_norm + loss - linear, outside


@compiled_fast
def _set_feasible(coef: np.ndarray, start: np.ndarray, bound: np.ndarray) -> None:
    """``start`` within ±``bound``, with the heavier sign shrunk so that it sums to zero."""
    positive = negative = 0.0
    for sample in range(len(coef)):
        coef[sample] = min(max(start[sample], -bound[sample]), bound[sample])
        positive += max(coef[sample], 0.0)
        negative -= min(coef[sample], 0.0)
    if abs(positive - negative) > 1e-12 * positive:
        for sample in range(len(coef)):
            if coef[sample] * (positive - negative) > 0:
                coef[sample] *= min(positive, negative) / max(positive, negative)
