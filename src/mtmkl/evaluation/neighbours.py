"""Which samples are near-duplicates of each other, and which are unlike all the training samples.

Both go by the mean over the views of the distance, each in units of its own mean.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from mtmkl.evaluation.groups import joined, linked
from mtmkl.kernels.blocks import some_rows
from mtmkl.kernels.distances import squared_distances
from mtmkl.kernels.views import Table, View

NEIGHBOURS = 200
NEIGHBOURHOODS = (4, 12, 40)
"""Numbers of neighbours. Each finds the bursts of up to three quarters as many samples."""
LONG_BURST, BURST_SPREAD = 20, 5
"""The fewest samples of a long burst, and its largest distance in units of its smallest."""
SAME = 1e-10
"""Below this distance, two samples differ by rounding."""
FALSE_DISCOVERY_RATE = 0.02
FARTHEST_DUPLICATE = 0.5  # of the distance to the samples that are no near-duplicates
FARTHEST_IN_A_FEATURE = 0.6  # of an image feature's mean distance
MOST_BY_CHANCE = 0.25  # of the near-duplicates in a table
_ENTRIES_PER_BLOCK = 2**23
_UNIT_SAMPLES, _FAR_SAMPLES = 128, 2000
_FEWEST_BLOCKS = 8


def mean_distance(views: Sequence[View], train: Sequence[View], units: np.ndarray) -> np.ndarray:
    """(samples, training samples), over the views whose unit is not NaN and where the two differ.

    To share a category, or to lack the same view, does not bring two samples nearer.
    """
    total = np.zeros((len(views[0]), len(train[0])), np.float32)
    differing = np.zeros(total.shape, np.uint16)
    dense_rows, dense_columns = [], []
    for view, old, unit in zip(views, train, units.tolist(), strict=True):
        if np.isnan(unit):
            continue
        if isinstance(view, Table) and isinstance(old, Table) and not sparse.issparse(old.values):
            # Side by side, all such tables take one matrix product.
            dense_rows.append(view.standardised_as(old) / unit**0.5)
            dense_columns.append(old.standardised_as(old) / unit**0.5)
            differing += _hashes(dense_rows[-1])[:, None] != _hashes(dense_columns[-1])
        else:
            total += (block := _distance(view, old) / unit)
            differing += block > SAME
    if dense_rows:
        total += squared_distances(np.hstack(dense_rows), np.hstack(dense_columns), total.dtype)
    return total / np.maximum(differing, 1)


def distance_units(views: Sequence[View]) -> np.ndarray:
    """Each view's mean distance."""
    subsample = some_rows(len(views[0]), _UNIT_SAMPLES)

    def mean(view: View) -> float:
        if not isinstance(view, Table):
            return _distance(view[subsample], view).mean()
        points = view.points(view)
        return 2 * ((points**2).mean(axis=0) - points.mean(axis=0) ** 2).sum()

    return np.array([mean(view) or 1 for view in views], float)


def far_distance(
    views: Sequence[View], kept: np.ndarray, groups: np.ndarray
) -> tuple[np.ndarray, float]:
    """A distance that hardly any sample has to its nearest ``kept`` one in another group.

    It comes after its units, which are NaN for a given kernel: new samples bring no diagonal of it.
    """
    units = distance_units([view[kept] for view in views])
    units[[not view.is_distance for view in views]] = np.nan
    if np.isnan(units).all():
        return units, np.inf
    rows = some_rows(len(groups), _FAR_SAMPLES)
    block = mean_distance([view[rows] for view in views], [view[kept] for view in views], units)
    to_other = np.where(groups[rows, None] != groups[kept], block, block.max()).min(axis=1)
    return units, max(1.05 * float(np.quantile(to_other, 0.99)), SAME)


def nearest_first(block: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The columns of each row's ``count`` smallest distances, and those distances, rising."""
    columns = np.argpartition(block, count - 1, axis=1)[:, :count]
    columns = np.take_along_axis(columns, np.take_along_axis(block, columns, 1).argsort(), 1)
    return columns, np.take_along_axis(block, columns, 1)


def _hashes(points: np.ndarray) -> np.ndarray:
    """Equal for equal rows, and for no others."""
    weights = np.random.default_rng(0).random(points.shape[1])
    return np.multiply(points, weights, order="C").sum(axis=1)


def _shuffled(table: Table, rng: np.random.Generator) -> Table:
    """Each column in an order of its own, but a category's columns 'name=level' in the same."""
    size, width = table.values.shape
    sources: Any = (
        [name.partition("=")[0] for name in table.columns] if table.columns else range(width)
    )
    shifts = np.take(rng.integers(size, size=[width]), np.unique(sources, return_inverse=True)[1])
    order = rng.permutation(size)
    if isinstance(table.values, np.ndarray):
        rows = (np.arange(size)[:, None] + shifts) % size
        return replace(table, values=np.take_along_axis(table.values, order[rows], axis=0))
    cells = table.values.tocoo()
    rows = (order[cells.row] + shifts[cells.col]) % size
    return replace(table, values=sparse.csr_array((cells.data, (rows, cells.col)), cells.shape))


def _distance(view: View, train: View) -> np.ndarray:
    block = view.against(train)
    return block if view.is_distance else view.diagonal[:, None] + train.diagonal - 2 * block


@dataclass(frozen=True)
class Neighbours:
    views: Sequence[View]
    units: np.ndarray
    nearest: np.ndarray
    """(samples, k), the nearest first."""
    distances: np.ndarray

    @classmethod
    def of(cls, views: Sequence[View]) -> Self:
        size, units = len(views[0]), distance_units(views)
        count = min(NEIGHBOURS, size // 3)
        nearest, distances = np.empty((size, count), int), np.empty((size, count))
        block_count = max(size**2 // _ENTRIES_PER_BLOCK + 1, min(_FEWEST_BLOCKS, size // 50))
        for rows in np.array_split(np.arange(size), block_count):
            block = mean_distance([view[rows] for view in views], views, units)
            block[np.arange(len(rows)), rows] = np.inf
            nearest[rows], distances[rows] = nearest_first(block, count)
        return cls(views, units, nearest, distances.clip(0))

    def clusters(self, members: np.ndarray | None = None) -> np.ndarray:
        """A number for each sample, which its near-duplicates share.

        ``members`` is true where a sample (row) has a class (column).
        """
        found, size = self._clusters(members), len(self.nearest)
        duplicates = size - 1 - found.max()
        tables = [view for view in self.views if isinstance(view, Table)]
        if duplicates and len(tables) == len(self.views):
            # Rows of a few coarse columns coincide by chance. Shuffled columns show how often.
            rng = np.random.default_rng(0)
            shuffled = [_shuffled(table, rng) for table in tables]
            if size - 1 - self.of(shuffled)._clusters(None).max() > MOST_BY_CHANCE * duplicates:
                return np.arange(size)
        return found

    def _clusters(self, members: np.ndarray | None) -> np.ndarray:
        size, most = self.distances.shape
        found, counts = np.arange(size), sorted({min(count, most) for count in NEIGHBOURHOODS})
        for is_duplicate in [*map(self._too_near, counts), self._before_a_gap()]:
            samples, places = np.nonzero(is_duplicate)
            pairs = self._near_in_every_feature(np.array([samples, self.nearest[samples, places]]))
            wider = joined(found, linked(pairs[0], pairs[1], size))
            if members is not None:
                # Samples that make up most of a class are alike because of it.
                held = sparse.coo_array((np.ones(size), (wider, np.arange(size)))) @ members
                is_class = (2 * held > members.sum(axis=0).clip(2)).any(axis=1)
                wider = np.where(is_class[wider], size + found, wider)
            found = wider
        return joined(found, found)

    def _near_in_every_feature(self, pairs: np.ndarray) -> np.ndarray:
        """Of pairs (2, p). In colour features, all black-and-white photographs are alike."""
        for feature in dict.fromkeys(view.group for view in self.views if view.group != view.name):
            own = [at for at, view in enumerate(self.views) if view.group == feature]
            if pairs.size:
                pairs = pairs[:, self._between(own, pairs) < FARTHEST_IN_A_FEATURE]
        return pairs

    def _between(self, positions: list[int], pairs: np.ndarray) -> np.ndarray:
        """The mean distance of each pair in the views at these positions."""
        views, found = [self.views[at] for at in positions], []
        for some in np.array_split(pairs, -(-pairs.shape[1] // _FAR_SAMPLES), axis=1):
            rows, row_of = np.unique(some[0], return_inverse=True)
            columns, column_of = np.unique(some[1], return_inverse=True)
            left, right = [view[rows] for view in views], [view[columns] for view in views]
            found.append(mean_distance(left, right, self.units[positions])[row_of, column_of])
        return np.concatenate(found)

    def _too_near(self, count: int) -> np.ndarray:
        """(samples, count). Around a sample, the number of others grows as a power of the distance.

        A near-duplicate is nearer than that power allows, by Benjamini and Hochberg's rule for the
        false discovery rate.
        """
        nearest, distances = self.nearest[:, :count], self.distances[:, :count]
        inner_count = max(3 * count // 4, 1)
        inner, outer = distances[:, [inner_count - 1, -1]].clip(SAME).T
        growth = np.log(outer / inner)
        usual = max(growth.clip(max=np.quantile(growth, 0.9)).mean(), 1e-3)
        # Where the samples crowd, the power is lower than usual.
        power = np.log(count / inner_count) / np.median(growth[nearest], axis=1).clip(usual)
        nearness = (distances.clip(SAME) / np.minimum(outer[:, None], outer[nearest])).clip(max=1)
        is_near = nearness < FARTHEST_DUPLICATE
        by_chance = np.where(is_near, count * nearness ** power[:, None], np.inf)
        ranked = np.sort(by_chance[:, 0])
        limits = FALSE_DISCOVERY_RATE * np.arange(1, len(ranked) + 1) / len(ranked)
        return by_chance <= limits[ranked <= limits].max(initial=0)

    def _before_a_gap(self) -> np.ndarray:
        """(samples, k − 1). A long burst fills a neighbourhood, but distances jump where it ends.

        Its samples are about equally far apart. Those of a category in a table are not.
        """
        inside, outside = self.distances[:, :-1].clip(SAME), self.distances[:, 1:]
        is_gap = (inside < FARTHEST_DUPLICATE * outside) & (inside < BURST_SPREAD * inside[:, :1])
        is_gap[:, :LONG_BURST] = False
        return is_gap[:, ::-1].cumsum(axis=1)[:, ::-1] > 0
