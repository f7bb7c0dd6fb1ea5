"""Neighbours among too many samples to compare all pairs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import eigh

from mtmkl.evaluation.neighbours import NEIGHBOURHOODS, Neighbours, distance_units, nearest_first
from mtmkl.kernels.blocks import recomputed, some_rows
from mtmkl.kernels.distances import squared_distances
from mtmkl.kernels.views import View, eligible

_ANCHORS, _DIMENSIONS = 300, 64
_TREES, _LEAF_SAMPLES = 3, 600


@dataclass(frozen=True)
class ManyNeighbours(Neighbours):
    """Samples become points, by classical scaling on a few anchors. Each is then compared with
    the others of its leaves in a forest of random projection trees."""

    @classmethod
    def of(cls, views: Sequence[View]) -> Self:
        rng, size = np.random.default_rng(0), len(views[0])
        anchors = _anchors(views)
        units = distance_units([view[anchors] for view in views])
        points, count = _points(views, anchors, units), min(max(NEIGHBOURHOODS), size // 3)
        nearest = np.zeros((size, count), np.int32)
        distances = np.full((size, count), np.inf, np.float32)
        for leaf in (leaf for _ in range(_TREES) for leaf in _leaves(points, np.arange(size), rng)):
            own = points[leaf].astype(np.float64)
            block = squared_distances(own, own, distances.dtype)
            np.fill_diagonal(block, np.inf)
            known = np.where(np.isin(nearest[leaf], leaf, kind="table"), np.inf, distances[leaf])
            block = np.hstack([known, block])
            samples = np.hstack([nearest[leaf], np.broadcast_to(leaf, (len(leaf),) * 2)])
            columns, distances[leaf] = nearest_first(block, count)
            nearest[leaf] = np.take_along_axis(samples, columns, 1)
        return cls(views, units, nearest, distances)

    def _between(self, positions: list[int], pairs: np.ndarray) -> np.ndarray:
        views = [self.views[at] for at in positions]
        anchors = _anchors(views)
        rows = np.r_[anchors, pairs.ravel()]
        points = _points(
            [view[rows] for view in views], np.arange(len(anchors)), self.units[positions]
        )
        among, left, right = np.split(points, [len(anchors), len(anchors) + pairs.shape[1]])
        return ((left - right) ** 2).sum(axis=1) / (2 * among.var(axis=0).sum() or 1)


def _anchors(views: Sequence[View]) -> np.ndarray:
    return some_rows(np.flatnonzero(eligible(views)), _ANCHORS)


def _points(views: Sequence[View], anchors: np.ndarray, units: np.ndarray) -> np.ndarray:
    """Classical scaling of the anchors, which places every other sample too."""
    used = [(view, view[anchors], unit) for view, unit in zip(views, units.tolist(), strict=True)]

    def products(rows: np.ndarray | slice) -> np.ndarray:
        terms = (
            view[rows].against(own) * ((-0.5 if view.is_distance else 1) / unit)
            for view, own, unit in used
        )
        total = sum(terms, np.zeros(1)) / len(used)
        return total - total.mean(axis=1, keepdims=True)

    among = products(anchors)
    values, axes = eigh(among - among.mean(axis=0))
    kept = np.flatnonzero(values > 1e-5 * abs(values).max())[-_DIMENSIONS:]
    axes, centre = axes[:, kept] / np.sqrt(values[kept]), among.mean(axis=0)
    blocks = recomputed(products, range(len(views[0])))
    return np.vstack([((block - centre) @ axes).astype(np.float32) for _, block in blocks()])


def _leaves(
    points: np.ndarray, samples: np.ndarray, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    if len(samples) <= _LEAF_SAMPLES:
        yield samples
        return
    first, second = points[rng.choice(samples, 2, replace=False)]
    order = np.argsort(points[samples] @ (first - second), kind="stable")
    for half in np.array_split(samples[order], 2):
        yield from _leaves(points, half, rng)
