"""Repeated rows become one with their summed weight, so that a weight of 2 is a row twice."""

from dataclasses import replace

import numpy as np

from mtmkl.kernels.views import Table
from mtmkl.methods.training import TrainingSet

_MOST_COPIES = 5  # on average; with more, the columns just have few values


def without_duplicates(training: TrainingSet) -> TrainingSet:
    """Each row once, in an order that only the rows decide.

    Nothing is merged if equal rows can be different samples, as they are when their targets differ.
    """
    tables = [view for view in training.views if isinstance(view, Table)]
    if len(tables) < len(training.views):
        return training
    keys = np.array([b"".join(row) for row in zip(*map(_row_bytes, tables), strict=True)], object)
    _, firsts, copy_of = np.unique(keys, return_index=True, return_inverse=True)
    if (
        (len(firsts) == len(keys) and training.weights is None)
        or len(firsts) * _MOST_COPIES < len(keys)
        or not np.array_equal(training.y, training.y[firsts[copy_of]], equal_nan=True)
    ):
        return training
    weights = np.bincount(copy_of, training.weights).astype(float)
    return replace(training.only(firsts), weights=weights)


def _row_bytes(table: Table) -> list[bytes]:
    values = table.values
    if isinstance(values, np.ndarray):
        return [row.tobytes() for row in values]
    rows = map(slice, values.indptr[:-1], values.indptr[1:])
    return [values.indices[row].tobytes() + values.data[row].tobytes() + b"|" for row in rows]
