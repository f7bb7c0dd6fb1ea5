"""A mixture of Gaussians with diagonal covariances, and the points' moments under each.

A point's log-density under every Gaussian is linear in its powers (x, x², 1), so one matrix
product gives them all. Few posteriors of a point are large, and only those add up its powers.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from mtmkl import simd
from mtmkl.jit import compiled

LANES = 16
POINTS_PER_PRODUCT = 512  # their densities stay in the cache
LEAST_POSTERIOR = 1e-4  # relative to the same point's largest
ROUNDS = 25
# Relative to the data's own. Flat regions give equal points, on which a Gaussian would collapse.
LEAST_VARIANCE = 0.01


@dataclass(frozen=True, eq=False)
class GaussianMixture:
    weights: np.ndarray
    means: np.ndarray
    """(Gaussians, d)"""
    variances: np.ndarray

    @classmethod
    def learn(cls, points: np.ndarray, size: int, rng: np.random.Generator) -> Self:
        """By expectation–maximisation. There are fewer Gaussians if there are few points."""
        spread = points.var(axis=0, dtype=np.float64) + 1e-8
        distinct = np.unique(points[rng.permutation(len(points))[: 10 * size]], axis=0)
        means = rng.permutation(distinct)[:size].astype(np.float64)
        # Round and equal at first, so that the first round is one of k-means.
        mixture = cls(np.ones(len(means)), means, np.full_like(means, spread.mean() / 10))
        for _ in range(ROUNDS):
            counts, sums, squares = mixture.split(mixture.moments(points)[0].astype(np.float64))
            used = counts[:, 0] > 1e-3
            counts, means = counts[used], sums[used] / counts[used]
            variances = np.maximum(squares[used] / counts - means**2, LEAST_VARIANCE * spread)
            mixture = cls(counts[:, 0] / counts.sum(), means, variances)
        return mixture

    def moments(self, points: np.ndarray, regions: np.ndarray | None = None) -> np.ndarray:
        """(regions, Gaussians, powers): the points' powers, summed with their posteriors."""
        regions = np.zeros(len(points), np.intp) if regions is None else regions
        width, gaussians = self._coefficients.shape
        sums = simd.aligned_zeros((regions.max(initial=0) + 1, gaussians, width), np.float32)
        powers = simd.aligned_zeros((POINTS_PER_PRODUCT, width), np.float32)
        densities = simd.aligned_zeros((POINTS_PER_PRODUCT, gaussians), np.float32)
        for first in range(0, len(points), POINTS_PER_PRODUCT):
            some = slice(first, first + POINTS_PER_PRODUCT)
            count = _raise_to_powers(points[some], powers)
            np.matmul(powers[:count], self._coefficients, out=densities[:count])
            _add_moments(densities, powers, regions[some], sums)
        return sums[:, : len(self.weights)]

    def split(self, moments: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The sums of 1, of x and of x²."""
        d = self.means.shape[1]
        return moments[..., 2 * d, None], moments[..., :d], moments[..., d : 2 * d]

    @cached_property
    def _coefficients(self) -> np.ndarray:
        """(powers, Gaussians), both padded to whole vectors."""
        means, variances = self.means.astype(np.float64), self.variances.astype(np.float64)
        constants = np.log(self.weights) - (np.log(variances) + means**2 / variances).sum(1) / 2
        exact = np.column_stack([means / variances, -0.5 / variances, constants]).T
        padded = np.pad(exact, [(0, -length % LANES) for length in exact.shape])
        padded[len(exact) - 1, len(means) :] = -1e30
        return np.ascontiguousarray(padded, np.float32)


@compiled
def _raise_to_powers(points: np.ndarray, powers: np.ndarray) -> int:
    count, d = points.shape
    for row in range(count):
        point, plain, squared = points[row], powers[row], powers[row, d:]
        for axis in range(d):
            plain[axis] = point[axis]
        for axis in range(d):
            squared[axis] = point[axis] * point[axis]
        squared[d] = 1
    return count


@compiled
def _add_moments(
    densities: np.ndarray, powers: np.ndarray, regions: np.ndarray, sums: np.ndarray
) -> None:
    _, gaussians, width = sums.shape
    likely, odds = np.empty(gaussians + 1, np.intp), np.empty(gaussians, np.float32)
    for row, region in enumerate(regions):
        start = row * gaussians
        highest = simd.load(densities, start, LANES)
        for first in range(LANES, gaussians, LANES):
            highest = simd.maximum(highest, simd.load(densities, start + first, LANES))
        strongest = simd.max_lane(highest)
        least = strongest + np.float32(np.log(LEAST_POSTERIOR))
        count = 0
        for first in range(0, gaussians, LANES):
            if simd.max_lane(simd.load(densities, start + first, LANES)) >= least:
                for gaussian in range(first, first + LANES):
                    likely[np.uintp(count)] = gaussian
                    count += densities[row, np.uintp(gaussian)] >= least
        total = np.float32(0)
        for slot in range(count):
            odds[slot] = np.exp(densities[row, likely[slot]] - strongest)
            total += odds[slot]
        for slot in range(count):
            posterior = odds[slot] / total
            target = (region * gaussians + likely[slot]) * width
            for at in range(0, width, LANES):
                weighted = simd.load(powers, row * width + at, LANES) * posterior
                simd.store(sums, target + at, simd.load(sums, target + at, LANES) + weighted)
