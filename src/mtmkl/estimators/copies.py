"""Repeated rows. A copy that stays in the fit would give away the row that is held out."""

from dataclasses import replace

import numpy as np

from mtmkl.kernels.views import Table
from mtmkl.methods.training import Training

_MOST_COPIES = 5  # on average; with more, the columns just have few values


def without_copies(training: Training) -> Training:
    """Each row once, with the weight of all its copies, in an order that only the rows decide.

    Nothing is merged if equal rows can be different items, as they are when their targets differ.
    """
    tables = [view for view in training.views if isinstance(view, Table)]
    if not tables:
        return training
    keys = np.array([b"".join(row) for row in zip(*map(_row_bytes, tables), strict=True)], object)
    _, firsts, copy_of = np.unique(keys, return_index=True, return_inverse=True)
    originals, groups = firsts[copy_of], training.groups
    if (
        (len(firsts) == len(keys) and training.weights is None)
        or len(firsts) * _MOST_COPIES < len(keys)
        or not np.array_equal(training.y, training.y[originals], equal_nan=True)
        or (groups is not None and (groups != groups[originals]).any())
    ):
        return training
    return replace(training.only(firsts), weights=np.bincount(copy_of, training.weights) * 1.0)


def _row_bytes(table: Table) -> list[bytes]:
    values = table.values
    if isinstance(values, np.ndarray):
        return [row.tobytes() for row in values]
    rows = map(slice, values.indptr[:-1], values.indptr[1:])
    return [values.indices[row].tobytes() + values.data[row].tobytes() + b"|" for row in rows]
