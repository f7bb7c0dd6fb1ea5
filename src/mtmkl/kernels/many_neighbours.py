"""Neighbours among too many items to compare all pairs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import eigh

from mtmkl.kernels.blocks import made_anew, some_rows
from mtmkl.kernels.distances import squared_distances
from mtmkl.kernels.landmarks import eligible
from mtmkl.kernels.neighbours import HORIZONS, SAME, Neighbours, mean_distance
from mtmkl.kernels.views import View

_ANCHORS, _DIMENSIONS = 300, 64
_TREES, _LEAF_ITEMS = 3, 600
_FAR_ITEMS = 2000


@dataclass(frozen=True)
class ManyNeighbours(Neighbours):
    """Items become points, from their distances to a few of them. Random planes cut the points
    into cells, several times over, and each is compared with the others of its cells."""

    @classmethod
    def of(cls, views: Sequence[View], with_kernels: bool = False) -> Self:
        rng, size = np.random.default_rng(0), len(views[0])
        anchors = np.sort(rng.permutation(np.flatnonzero(eligible(views)))[:_ANCHORS])
        units = cls.units_of([view[anchors] for view in views], with_kernels)
        points, count = _points(views, anchors, units), min(max(HORIZONS), size // 3)
        nearest = np.zeros((size, count), np.int32)
        distances = np.full((size, count), np.inf, np.float32)
        for leaf in (leaf for _ in range(_TREES) for leaf in _leaves(points, np.arange(size), rng)):
            own = points[leaf].astype(np.float64)
            block = squared_distances(own, own, distances.dtype)
            np.fill_diagonal(block, np.inf)
            known = np.where(np.isin(nearest[leaf], leaf, kind="table"), np.inf, distances[leaf])
            block = np.hstack([known, block])
            items = np.hstack([nearest[leaf], np.broadcast_to(leaf, (len(leaf),) * 2)])
            some = np.argpartition(block, count - 1, axis=1)[:, :count]
            some = np.take_along_axis(some, np.take_along_axis(block, some, 1).argsort(), 1)
            nearest[leaf], distances[leaf] = (
                np.take_along_axis(each, some, 1) for each in (items, block)
            )
        return cls(views, units, nearest, distances)

    def far_from(self, kept: np.ndarray, units: np.ndarray) -> float:
        """As `far`, for a model that keeps only some items to compare new ones with."""
        if not any(view.is_distance for view in self.views):
            return np.inf
        rows = some_rows(len(units), _FAR_ITEMS)
        new, old = ([view[each] for view in self.views] for each in (rows, kept))
        block = mean_distance(new, old, self.units)
        to_other = np.where(units[rows, None] != units[kept], block, block.max()).min(axis=1)
        return max(1.05 * float(np.quantile(to_other, 0.99)), SAME)


def _points(views: Sequence[View], anchors: np.ndarray, units: np.ndarray) -> np.ndarray:
    """Classical scaling of the anchors, which places every other item too."""
    used = [
        (view, view[anchors], unit)
        for view, unit in zip(views, units.tolist(), strict=True)
        if np.isfinite(unit)
    ]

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
    blocks = made_anew(products, range(len(views[0])))
    return np.vstack([((block - centre) @ axes).astype(np.float32) for _, block in blocks()])


def _leaves(
    points: np.ndarray, items: np.ndarray, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    if len(items) <= _LEAF_ITEMS:
        yield items
        return
    first, second = points[rng.choice(items, 2, replace=False)]
    order = np.argsort(points[items] @ (first - second), kind="stable")
    for half in np.array_split(items[order], 2):
        yield from _leaves(points, half, rng)
