"""Names win over position: what pandas has labelled is matched by its labels."""

from typing import TypeVar

import numpy as np
import pandas as pd

from mtmkl.errors import InputError

Labelled = TypeVar("Labelled", pd.Series, pd.DataFrame)


def ids_of(index: pd.Index) -> pd.Index | None:
    """None for the 0, 1, 2, … that pandas gives to what has no labels."""
    return None if index.equals(pd.RangeIndex(len(index))) else index


def order_in(given: pd.Index, wanted: pd.Index) -> np.ndarray | None:
    """Where each of ``wanted`` is in ``given``; None unless they hold the same labels."""
    if given.equals(wanted):
        return np.arange(len(given))
    # A CSV file gives numbers in the index and text in the header.
    given, wanted = (pd.Index([str(label) for label in each]) for each in (given, wanted))
    if given.is_unique and len(given) == len(wanted) and set(given) == set(wanted):
        return given.get_indexer(wanted)
    return None


def reordered(table: Labelled, ids: pd.Index | None, what: str, axis: int = 0) -> Labelled:
    """The table with its rows, or columns, in the order of ``ids``, if it has ids too.

    Labels that share nothing with ``ids`` are of another kind, and leave only the order to go by.
    """
    given = table.axes[axis]
    if ids is None or ids_of(given) is None or given.equals(ids):
        return table
    if (order := order_in(given, ids)) is not None:
        return table.take(order, axis=axis)
    own, wanted = ({str(label) for label in each} for each in (given, ids))
    if not own & wanted:
        return table
    odd = sorted(own ^ wanted)
    cause = f"only one side has {', '.join(odd[:3])}" if odd else "some occur twice"
    raise InputError(f"{what} cannot be matched by name: {cause}. Pass arrays to match by order.")
