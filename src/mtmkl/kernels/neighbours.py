"""Which items are near-copies of each other, and which are unlike all the training items.

Both go by the mean over the views of the distance, each in units of its own mean.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from mtmkl.kernels.views import View

NEIGHBOURS = 60
SAME = 1e-10
"""Below this distance, two items differ by rounding."""
FALSE_FINDS = 0.02
FARTHEST_COPY = 0.5  # in distances to the outermost neighbour
_ENTRIES_PER_BLOCK = 2**23
_SAMPLE = 500


def mean_distance(views: Sequence[View], train: Sequence[View], units: np.ndarray) -> np.ndarray:
    """(items, training items), over the views whose unit is not NaN."""
    used = np.flatnonzero(np.isfinite(units)).tolist()
    return np.divide(
        sum(_distance(views[at], train[at]) / float(units[at]) for at in used), len(used)
    )


def _distance(view: View, train: View) -> np.ndarray:
    block = view.against(train)
    return block if view.is_distance else _diagonal(view)[:, None] + _diagonal(train) - 2 * block


def _diagonal(kernel: View) -> np.ndarray:
    parts = (kernel[first : first + _SAMPLE] for first in range(0, len(kernel), _SAMPLE))
    return np.concatenate([part.against(part).diagonal() for part in parts])


@dataclass(frozen=True)
class Neighbours:
    units: np.ndarray
    """(views,); NaN for a given kernel, unless all are: new items bring no diagonal of it."""
    nearest: np.ndarray
    """(items, k), the nearest first."""
    distances: np.ndarray

    @classmethod
    def of(cls, views: Sequence[View]) -> Self:
        size, only_kernels = len(views[0]), not any(view.is_distance for view in views)
        sample, count = slice(None, None, max(1, size // _SAMPLE)), min(NEIGHBOURS, size // 3)
        units = np.array(
            [
                _distance(view[sample], view).mean() or 1
                if view.is_distance or only_kernels
                else np.nan
                for view in views
            ]
        )
        nearest, distances = np.empty((size, count), int), np.empty((size, count))
        for rows in np.array_split(np.arange(size), -(-(size**2) // _ENTRIES_PER_BLOCK)):
            block = mean_distance([view[rows] for view in views], views, units)
            block[np.arange(len(rows)), rows] = np.inf
            some = np.argpartition(block, count - 1, axis=1)[:, :count]
            nearest[rows] = np.take_along_axis(
                some, np.take_along_axis(block, some, 1).argsort(), 1
            )
            distances[rows] = np.take_along_axis(block, nearest[rows], 1).clip(0)
        return cls(units, nearest, distances)

    def clusters(self) -> np.ndarray:
        """A number for each item, which its near-copies share.

        Around an item, the count of others grows as a power of the distance. A near-copy is nearer
        than that power allows, by Benjamini and Hochberg's rule for the share of false finds.
        """
        (size, count), outer = self.distances.shape, self.distances[:, -1].clip(SAME)
        halfway = self.distances[:, count // 2 - 1].clip(SAME)
        power = np.log(2) / max(np.median(np.log(outer / halfway)), 1e-3)
        nearness = self.distances / np.minimum(outer[:, None], outer[self.nearest])
        # An item with very many equals is a common value in a coarse table, and no copy.
        could_be = (nearness < FARTHEST_COPY) & (outer[:, None] > SAME)
        by_chance = np.where(could_be, count * nearness.clip(max=1) ** power, np.inf)
        ranked = np.sort(by_chance[:, 0])
        limits = FALSE_FINDS * np.arange(1, size + 1) / size
        items, places = np.nonzero(by_chance <= limits[ranked <= limits].max(initial=0))
        links = sparse.coo_array(
            (np.ones(len(items)), (items, self.nearest[items, places])), (size, size)
        )
        return connected_components(links, directed=False)[1]

    def far(self, units: np.ndarray) -> float:
        """A distance that hardly any item has to its nearest in another of these ``units``."""
        is_other = units[self.nearest] != units[:, None]
        to_other = np.where(is_other, self.distances, self.distances[:, -1:]).min(axis=1)
        return max(1.05 * float(np.quantile(to_other, 0.99)), SAME)


def joined(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The finest grouping of the items that cuts no group of either."""
    left, right = (np.unique(each, return_inverse=True)[1] for each in (first, second))
    size = 2 * len(left)
    links = sparse.coo_array((np.ones(len(left)), (left, len(left) + right)), (size, size))
    return connected_components(links, directed=False)[1][left]
