"""Groupings of samples, each given as one number a sample."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components


def linked(starts: np.ndarray, ends: np.ndarray, size: int) -> np.ndarray:
    """The groups that links between samples form, numbered from 0 in order of appearance."""
    links = sparse.coo_array((np.ones(len(starts)), (starts, ends)), (size, size))
    return connected_components(links, directed=False)[1]


def joined(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The finest grouping that cuts no group of either."""
    left, right = (np.unique(groups, return_inverse=True)[1] for groups in (first, second))
    return linked(left, len(left) + right, 2 * len(left))[left]
