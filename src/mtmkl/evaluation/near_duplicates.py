"""Near-duplicates give each other's targets away, so they are held out together, as groups are."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from mtmkl.datasets.inspection import MIN_POSITIVES
from mtmkl.evaluation.approximate_neighbours import ManyNeighbours
from mtmkl.evaluation.groups import joined, linked
from mtmkl.evaluation.neighbours import Neighbours
from mtmkl.evaluation.tasks import Task, task_named
from mtmkl.io.records import Labels
from mtmkl.kernels.views import View, eligible

_FEWEST_SAMPLES = 12  # with fewer, no sample has enough neighbours to show their usual spacing
_EXACT_SEARCH = 10_000  # samples; of more, the neighbours are found approximately
_LARGEST_GROUP = 1 / 3  # of the samples; a longer chain of near-duplicates cannot be held out
_LEAST_OVERLAP = 0.1  # of a group's samples


def find_clusters(views: Sequence[View], y: np.ndarray, task: Task) -> np.ndarray | None:
    """A number for each sample, which its near-duplicates share; None if there are none."""
    if len(y) < _FEWEST_SAMPLES:
        return None
    search = Neighbours if len(y) <= _EXACT_SEARCH and eligible(views).all() else ManyNeighbours
    clusters = search.of([view.compacted() for view in views]).clusters(
        y == 1 if task.has_classes else None
    )
    return clusters if clusters.max() + 1 < len(y) else None


def held_out_groups(
    clusters: np.ndarray | None, groups: np.ndarray | None, signs: np.ndarray
) -> np.ndarray | None:
    """The groups, joined by the clusters that they share, as far as the data can still be split."""
    if clusters is None:
        return groups
    units = np.arange(len(signs)) if groups is None else np.unique(groups, return_inverse=True)[1]
    together = clusters if groups is None else _overlapping(units, clusters)[units]
    is_huge = np.bincount(together)[together] > _LARGEST_GROUP * len(units)
    together = np.where(is_huge, len(units) + units, together)
    for members in (column == sign for column in signs.T for sign in (1, -1)):
        left = np.unique(together[members])
        if len(left) < min(MIN_POSITIVES, len(np.unique(units[members]))):
            together = np.where(np.isin(together, left), len(units) + units, together)
    return joined(together, together)


def _overlapping(groups: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """A number for each group. One stray likeness does not join two people's thousands of rows."""
    counts = sparse.csr_array((np.ones(len(groups)), (groups, clusters)))
    shared, sizes = (counts @ counts.sign().T).tocoo(), np.bincount(groups)
    is_much = shared.data >= _LEAST_OVERLAP * sizes[shared.row]
    return linked(shared.row[is_much], shared.col[is_much], len(sizes))


def groups_with_near_duplicates(
    views: Sequence[View], y: np.ndarray, task: Task, groups: np.ndarray | None
) -> np.ndarray | None:
    return held_out_groups(find_clusters(views, y, task), groups, task.signs(y))


def grouped_labels(data: Labels, views: Sequence[View]) -> Labels:
    task = task_named(data.task)
    clusters = find_clusters(views, data.labels, task)
    together = held_out_groups(clusters, data.groups, task.signs(data.labels))
    return replace(data, clusters=clusters, together=together)
