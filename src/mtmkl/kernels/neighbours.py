"""Which items are near-copies of each other, and which are unlike all the training items.

Both go by the mean over the views of the distance, each in units of its own mean.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from mtmkl.kernels.groups import joined, linked
from mtmkl.kernels.views import Table, View

NEIGHBOURS = 200
HORIZONS = (4, 12, 40)
"""Numbers of neighbours. Each finds the bursts of up to three quarters as many items."""
LONG_BURST, BURST_SPREAD = 20, 5
"""The fewest items of a long burst, and its largest distance in units of its smallest."""
SAME = 1e-10
"""Below this distance, two items differ by rounding."""
FALSE_FINDS = 0.02
FARTHEST_COPY = 0.5  # of the distance to the items that are no copies
MOST_BY_CHANCE = 0.25  # of the copies in a table
_ENTRIES_PER_BLOCK = 2**23
_SAMPLE = 500


def mean_distance(views: Sequence[View], train: Sequence[View], units: np.ndarray) -> np.ndarray:
    """(items, training items), over the views whose unit is not NaN and in which the two differ.

    To share a category, or to lack the same view, does not bring two items nearer.
    """
    total = np.zeros((len(views[0]), len(train[0])), np.float32)
    differing = np.zeros(total.shape, np.uint16)
    for at in np.flatnonzero(np.isfinite(units)).tolist():
        block = _distance(views[at], train[at]) / float(units[at])
        total += block
        differing += block > SAME
    return total / np.maximum(differing, 1)


def _distance(view: View, train: View) -> np.ndarray:
    block = view.against(train)
    return block if view.is_distance else _diagonal(view)[:, None] + _diagonal(train) - 2 * block


def _diagonal(kernel: View) -> np.ndarray:
    parts = (kernel[first : first + _SAMPLE] for first in range(0, len(kernel), _SAMPLE))
    return np.concatenate([part.against(part).diagonal() for part in parts])


@dataclass(frozen=True)
class Neighbours:
    views: Sequence[View]
    units: np.ndarray
    """(views,); NaN for a given kernel, unless all are: new items bring no diagonal of it."""
    nearest: np.ndarray
    """(items, k), the nearest first."""
    distances: np.ndarray

    @classmethod
    def of(cls, views: Sequence[View], with_kernels: bool = False) -> Self:
        size, units = len(views[0]), cls.units_of(views, with_kernels)
        count = min(NEIGHBOURS, size // 3)
        nearest, distances = np.empty((size, count), int), np.empty((size, count))
        for rows in np.array_split(np.arange(size), -(-(size**2) // _ENTRIES_PER_BLOCK)):
            block = mean_distance([view[rows] for view in views], views, units)
            block[np.arange(len(rows)), rows] = np.inf
            some = np.argpartition(block, count - 1, axis=1)[:, :count]
            nearest[rows] = np.take_along_axis(
                some, np.take_along_axis(block, some, 1).argsort(), 1
            )
            distances[rows] = np.take_along_axis(block, nearest[rows], 1).clip(0)
        return cls(views, units, nearest, distances)

    @staticmethod
    def units_of(views: Sequence[View], with_kernels: bool = False) -> np.ndarray:
        with_kernels = with_kernels or not any(view.is_distance for view in views)
        sample = slice(None, None, max(1, len(views[0]) // _SAMPLE))
        return np.array(
            [
                _distance(view[sample], view).mean() or 1
                if view.is_distance or with_kernels
                else np.nan
                for view in views
            ]
        )

    def clusters(self, members: np.ndarray | None = None) -> np.ndarray:
        """A number for each item, which its near-copies share.

        ``members`` is true where an item (row) has a class (column).
        """
        if np.isnan(self.units).any():  # in colour features alone, all grey images are alike
            return self.of(self.views, with_kernels=True).clusters(members)
        found, size = self._clusters(members), len(self.nearest)
        copies, tables = size - 1 - found.max(), [v for v in self.views if isinstance(v, Table)]
        if copies and len(tables) == len(self.views):
            # Rows of a few coarse columns coincide by chance. Shuffled columns show how often.
            rng = np.random.default_rng(0)
            shuffled = [replace(each, values=rng.permuted(each.dense, axis=0)) for each in tables]
            if size - 1 - self.of(shuffled)._clusters(None).max() > MOST_BY_CHANCE * copies:
                return np.arange(size)
        return found

    def _clusters(self, members: np.ndarray | None) -> np.ndarray:
        size, most = self.distances.shape
        found, counts = np.arange(size), sorted({min(each, most) for each in HORIZONS})
        for is_copy in [*map(self._too_near, counts), self._before_a_gap()]:
            items, places = np.nonzero(is_copy)
            wider = joined(found, linked(items, self.nearest[items, places], size))
            if members is not None:
                # Items that make up most of a class are alike because of it.
                held = sparse.coo_array((np.ones(size), (wider, np.arange(size)))) @ members
                is_class = (2 * held > members.sum(axis=0).clip(2)).any(axis=1)
                wider = np.where(is_class[wider], size + found, wider)
            found = wider
        return joined(found, found)

    def _too_near(self, count: int) -> np.ndarray:
        """(items, count). Around an item, the number of others grows as a power of the distance.

        A near-copy is nearer than that power allows, by Benjamini and Hochberg's rule for the
        share of false finds.
        """
        nearest, distances = self.nearest[:, :count], self.distances[:, :count]
        inner_count = max(3 * count // 4, 1)
        inner, outer = distances[:, [inner_count - 1, -1]].clip(SAME).T
        growth = np.log(outer / inner)
        usual = max(growth.clip(max=np.quantile(growth, 0.9)).mean(), 1e-3)
        # Where the items crowd, the power is lower than usual.
        power = np.log(count / inner_count) / np.median(growth[nearest], axis=1).clip(usual)
        nearness = (distances.clip(SAME) / np.minimum(outer[:, None], outer[nearest])).clip(max=1)
        by_chance = np.where(nearness < FARTHEST_COPY, count * nearness ** power[:, None], np.inf)
        ranked = np.sort(by_chance[:, 0])
        limits = FALSE_FINDS * np.arange(1, len(ranked) + 1) / len(ranked)
        return by_chance <= limits[ranked <= limits].max(initial=0)

    def _before_a_gap(self) -> np.ndarray:
        """(items, k − 1). A long burst fills each horizon, but the distances jump where it ends.

        Its items are about equally far apart. Those of a category in a table are not.
        """
        inside, outside = self.distances[:, :-1].clip(SAME), self.distances[:, 1:]
        is_gap = (inside < FARTHEST_COPY * outside) & (inside < BURST_SPREAD * inside[:, :1])
        is_gap[:, :LONG_BURST] = False
        return is_gap[:, ::-1].cumsum(axis=1)[:, ::-1] > 0

    def far(self, units: np.ndarray) -> float:
        """A distance that hardly any item has to its nearest in another of these ``units``."""
        is_other = units[self.nearest] != units[:, None]
        to_other = np.where(is_other, self.distances, self.distances[:, -1:]).min(axis=1)
        return max(1.05 * float(np.quantile(to_other, 0.99)), SAME)
