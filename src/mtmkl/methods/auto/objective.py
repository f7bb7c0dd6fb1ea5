"""Kernel weights that minimise the exact held-out loss of kernel ridge regression.

The kernel is K + c K∘K, where K = Σ β_j K_j. The square holds the products of all pairs of kernels,
through which views interact. The logs of β, of c and of the ridge's penalty have a Gaussian prior.
One inverse and one matrix product give the gradient in all of them.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import get_lapack_funcs
from scipy.optimize import minimize
from scipy.special import softmax

from mtmkl.solvers.held_out import HeldOut, Inverse, members_by_size, patterns
from mtmkl.solvers.losses import Loss
from mtmkl.threads import one_blas_thread

LEAST_PENALTY = 3e-4
"""Beside a kernel of unit variance. Below it float32 cannot invert."""
_ENOUGH_NATS = 0.1  # the search ends when two steps gain less
_MOST_STEPS = 30
_LARGEST_LOGS = (14, 7)  # of the penalty and of c; a trial step must not overflow
_TINY = 1e-12  # smaller weights would give subnormal numbers, which slow every product


class Weights(NamedTuple):
    kernels: np.ndarray
    """β, which sums to 1."""
    penalty: float
    products: float = 0.0
    """c"""

    @classmethod
    def from_logs(cls, logs: np.ndarray) -> "Weights":
        penalty, products = np.exp(np.minimum(logs[-2:], _LARGEST_LOGS)).tolist()
        return cls(softmax(logs[:-2]) + _TINY, penalty, products * (products > _TINY))

    @property
    def logs(self) -> np.ndarray:
        return np.log(np.r_[self.kernels, self.penalty, self.products] + _TINY**2)

    def floored(self, floor: float) -> "Weights":
        return self._replace(penalty=self.penalty + floor * (1 + self.products))


class Prior(NamedTuple):
    """The logs lie about those of `centre`. Those of β move by `spread @ z`, z standard normal."""

    centre: Weights
    spread: Any
    of_penalty: float
    of_products: float = 0.0
    optimism: np.ndarray | float = 0.0
    """The nats that each kernel is charged at the full weight."""


def with_products(mixed: np.ndarray, products: float) -> np.ndarray:
    """K + c K∘K"""
    if not products:
        return mixed
    kernel = mixed * products
    kernel += 1
    kernel *= mixed
    return kernel


@dataclass(frozen=True)
class HeldOutProblem:
    targets: np.ndarray
    """(n, k), NaN for a missing value. At least two groups know each column."""
    costs: np.ndarray
    """(n, k), in the loss."""
    loss: Loss
    groups: np.ndarray
    sample_weight: np.ndarray
    offsets: np.ndarray | float = 0.0
    """Scores that are there already; the ridge regression adds to them."""

    @cached_property
    def parts(self) -> list[tuple[np.ndarray, np.ndarray, list[np.ndarray]]]:
        """For each pattern of missing targets: its samples, its columns, and its groups."""
        return [
            (np.flatnonzero(known), columns, members_by_size(self.groups[known]))
            for known, columns in patterns(self.targets)
        ]

    def loss_and_gradient(self, system: np.ndarray) -> tuple[float, np.ndarray]:
        """From the lower triangle of kernel + penalties, and in the entries of that triangle."""
        scores, remaining, fits = np.zeros(self.targets.shape), self.targets - self.offsets, []
        for samples, columns, members in self.parts:
            whole = len(samples) == len(system)
            inverse = Inverse.of(system.copy() if whole else system[samples][:, samples].copy())
            cells = np.ix_(samples, columns)
            fits.append(HeldOut(inverse, remaining[cells], members))
            scores[cells] = self.targets[cells] - fits[-1].residuals
        loss, slopes = self.loss(scores, np.nan_to_num(self.targets), self.costs)
        gradient = np.zeros_like(system)
        for (samples, columns, _), fit in zip(self.parts, fits, strict=True):
            place: Any = ... if len(samples) == len(system) else np.ix_(samples, samples)
            gradient[place] += fit.gradient(slopes[np.ix_(samples, columns)])
        gradient[np.diag_indices(len(system))] /= 2
        return loss, gradient


def pack(kernels: Iterable[np.ndarray], count: int) -> np.ndarray:
    """The lower triangles of `count` kernels, one a row: half the memory, and half the time."""
    triangles = (get_lapack_funcs("trttp", (kernel,))(kernel.T)[0] for kernel in kernels)
    first = next(triangles)
    packed = np.empty((count, len(first)), first.dtype)
    packed[0] = first
    for row, triangle in zip(packed[1:], triangles, strict=True):
        row[:] = triangle
    return packed


def unpack(triangle: np.ndarray) -> np.ndarray:
    """The whole kernel, from a row of `pack`."""
    lower = _lower(triangle)
    return lower + np.tril(lower, -1).T


def _lower(triangle: np.ndarray) -> np.ndarray:
    return get_lapack_funcs("tpttr", (triangle,))(math.isqrt(2 * len(triangle)), triangle)[0].T


def objective(
    weights: Weights, packed: np.ndarray, problem: HeldOutProblem, floor: float = LEAST_PENALTY
) -> tuple[float, np.ndarray]:
    """The held-out loss, and its gradient in `weights.logs`."""
    (beta, penalty, products), diagonal = weights, np.diag_indices(len(problem.targets))
    mixed = beta.astype(packed.dtype) @ packed
    system = _lower(with_products(mixed, products))
    system[diagonal] += weights.floored(floor).penalty / problem.sample_weight
    loss, gradient = problem.loss_and_gradient(system)

    by_penalty = gradient.diagonal() @ (1 / problem.sample_weight)
    by_entry = pack([gradient], 1)[0]
    scaled = by_entry * mixed
    by_beta = packed @ (by_entry + 2 * products * scaled)
    by_logs = beta * (by_beta - beta @ by_beta)
    by_products = scaled @ mixed + floor * by_penalty
    return loss, np.r_[by_logs, penalty * by_penalty, products * by_products]


@one_blas_thread()
def learn_weights(
    packed: np.ndarray, problem: HeldOutProblem, prior: Prior, floor: float = LEAST_PENALTY
) -> Weights:
    """The most probable weights of these kernels, from `pack`."""
    parts = [sparse.coo_array(prior.spread), np.diag([prior.of_penalty, prior.of_products])]
    centre, spread, reached = prior.centre.logs, sparse.block_diag(parts, "csr"), []

    def posterior(z: np.ndarray) -> tuple[float, np.ndarray]:
        weights = Weights.from_logs(centre + spread @ z)
        loss, gradient = objective(weights, packed, problem, floor)
        charges = weights.kernels * prior.optimism
        gradient[:-2] += charges - weights.kernels * charges.sum()
        return loss + charges.sum() + z @ z / 2, gradient @ spread + z

    def stop_when_flat(intermediate_result: Any) -> None:
        reached.append(intermediate_result.fun)
        if len(reached) > 2 and reached[-3] - reached[-1] < _ENOUGH_NATS:
            raise StopIteration

    try:
        found = minimize(
            posterior,
            np.zeros(spread.shape[1]),
            jac=True,
            method="L-BFGS-B",
            callback=stop_when_flat,
            options={"maxiter": _MOST_STEPS, "maxls": 6},
        )
    except np.linalg.LinAlgError:  # a user's kernel may be indefinite
        return learn_weights(packed, problem, prior, 4 * floor)
    return Weights.from_logs(centre + spread @ found.x).floored(floor)


def alignment_z_scores(packed: np.ndarray, problem: HeldOutProblem) -> np.ndarray:
    """Each centred kernel's alignment with the targets, in deviations of chance.

    It is unbiased, for it counts only the pairs of samples from different groups.
    """
    centred = weighted_deviations(problem.targets - problem.offsets, problem.costs)
    pairs = (centred @ centred.T) * (problem.groups[:, None] != problem.groups)
    pairs = pack([(pairs / (abs(pairs).max() or 1)).astype(packed.dtype)], 1)[0]
    products = (kernel * pairs for kernel in packed)
    return np.array([terms.sum() / (np.linalg.norm(terms) or 1) for terms in products])


def weighted_deviations(targets: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """Each target less its column's mean, times its cost; 0 where it is missing."""
    targets = np.nan_to_num(targets)
    return costs * (targets - (costs * targets).sum(axis=0) / np.maximum(costs.sum(axis=0), 1e-300))


def independent_share(columns: np.ndarray) -> float:
    """Columns that repeat each other are no more evidence than one: 1/k for k copies."""
    units = columns / np.linalg.norm(columns, axis=0)
    products = units.T @ units if len(units) > units.shape[1] else units @ units.T
    return float(units.shape[1] / (products**2).sum())
