"""OBSCURE's hinge objective, solved in the dual to a certified gap.

    minimise  ½ ‖(‖w_1‖, …, ‖w_m‖)‖²_r + C Σ_i loss_i,        r = 2p / (p + 1)

A round solves the Crammer-Singer SVM on the weighted sum of the kernels, only as exactly as the
weights deserve, then moves the weights. The same input always gives the same result.
"""

from collections.abc import Iterator

import numpy as np

from mtmkl.solvers.multiclass import crammer_singer
from mtmkl.solvers.multiclass.losses import Loss
from mtmkl.solvers.multiclass.machine import KernelMachine, Solution
from mtmkl.solvers.multiclass.norms import block_norm_from_p
from mtmkl.solvers.multiclass.passes import Blocks, combine, squared_norms
from mtmkl.solvers.multiclass.weight_steps import WeightSteps
from mtmkl.solvers.weights import conjugate, norm

# Early weights are not worth an exact SVM; each round may take this many more sweeps.
SWEEPS_PER_ROUND = 8
MAX_ROUNDS = 200
FIRST_SVM_GAP = 0.2
SVM_SHARE_OF_GAP = 0.2


def solve_dual(
    kernels: Blocks,
    labels: np.ndarray,
    loss: Loss,
    C: float,
    p: float,
    tol: float = 1e-2,
    max_rounds: int = MAX_ROUNDS,
    start: KernelMachine | None = None,
) -> Solution:
    """The first round with a gap within ``tol``, or the last one allowed: check ``gap``."""
    rounds = dual_rounds(kernels, labels, loss, C, p, tol, start)
    return next(found for found in rounds if found.gap <= tol or found.rounds >= max_rounds)


def dual_path(
    kernels: Blocks, labels: np.ndarray, loss: Loss, Cs: list[float], ps: list[float], tol: float
) -> Iterator[Solution]:
    """A solution for each p and, within it, each C. Falling p and rising C start best."""
    first_of_row = None
    for p in ps:
        start = first_of_row
        for position, C in enumerate(Cs):
            solution = solve_dual(kernels, labels, loss, C, p, tol, start=start)
            start = solution.machine
            first_of_row = first_of_row if position else start
            yield solution


def dual_rounds(
    kernels: Blocks,
    labels: np.ndarray,
    loss: Loss,
    C: float,
    p: float,
    tol: float = 1e-2,
    start: KernelMachine | None = None,
) -> Iterator[Solution]:
    """The best solution after each round, without end.

    ``start`` is this solver's result on the same items, at any C and p.
    """
    if loss.logistic:
        raise ValueError("The dual solver is for the hinge loss only.")
    if start is None:
        steps = WeightSteps(np.ones(len(kernels)), p)
        coefficients = np.zeros((len(labels), len(loss.costs)))
    else:
        steps = WeightSteps(start.weights, p)
        coefficients = start.coefficients * np.linalg.norm(start.weights, 1) / steps.weights.sum()
        coefficients *= C / np.maximum(coefficients.max(axis=1, keepdims=True), C)
    shuffler = np.random.default_rng(0)
    svm_gap, best_dual, best_primal, rounds = FIRST_SVM_GAP, 0.0, np.inf, 0
    while True:
        rounds += 1
        weights = steps.weights
        orders = (shuffler.permutation(len(labels)) for _ in range(SWEEPS_PER_ROUND * rounds))
        scores, linear = _ascend(
            combine(kernels, weights), labels, loss.costs, C, coefficients, svm_gap, orders
        )
        norms = squared_norms(kernels, coefficients)
        squared_length = norm(weights * np.sqrt(norms), block_norm_from_p(p)) ** 2
        primal, scale = crammer_singer.best_primal(labels, loss.costs, C, scores, squared_length)
        dual_norm = norm(norms, conjugate(p))
        best_dual = max(best_dual, _best_dual(linear, dual_norm, coefficients.max() / C))
        if primal < best_primal:
            best_primal = primal
            machine = KernelMachine(weights, scale * coefficients, np.zeros(len(loss.costs)))
        yield Solution(machine, best_primal, max(1 - best_dual / best_primal, 0), rounds)
        weights_gap = (dual_norm - weights @ norms) / 2 / primal
        svm_gap = min(svm_gap, max(SVM_SHARE_OF_GAP * weights_gap, tol / 2))
        steps.advance(norms)


def _best_dual(linear: float, dual_norm: float, share_of_bound: float) -> float:
    """The dual objective at the best multiple of the coefficients that stays feasible."""
    scale = 1 / share_of_bound if share_of_bound > 0 else 1.0
    if linear < scale * dual_norm:
        scale = linear / dual_norm
    return scale * linear - scale**2 * dual_norm / 2


def _ascend(
    kernel: np.ndarray,
    labels: np.ndarray,
    costs: np.ndarray,
    C: float,
    coefficients: np.ndarray,
    gap: float,
    orders: Iterator[np.ndarray],
) -> tuple[np.ndarray, float]:
    """Improve ``coefficients`` in place until the SVM's own gap is within ``gap``.

    Returns the scores and the dual's linear term. A fresh order for each sweep matters: on χ²
    kernels a fixed order is many times slower.
    """
    scores = coefficients.T.astype(kernel.dtype) @ kernel
    for order in orders:
        crammer_singer.sweep(kernel, labels, costs, C, order, coefficients, scores)
        linear, squared_norm = crammer_singer.dual_terms(labels, costs, coefficients, scores)
        primal, _ = crammer_singer.best_primal(labels, costs, C, scores, squared_norm)
        if primal - (linear - squared_norm / 2) <= gap * primal:
            break
    return scores, linear
