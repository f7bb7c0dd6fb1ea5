"""From the setting `views` to the columns of each view."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from mtmkl.datasets.gene_sets import GeneSets, columns_of_sets
from mtmkl.datasets.prefixes import positions_by_name, views_by_prefix
from mtmkl.errors import InputError


def columns_of_views(views: Any, labels: pd.Index | None, n_columns: int) -> dict[Any, np.ndarray]:
    """The positions of each view's columns, by its name."""
    if isinstance(views, list | tuple):
        views = {f"view_{at}": columns for at, columns in enumerate(views)}
    if isinstance(views, GeneSets) and labels is not None:
        return columns_of_sets(views, list(labels.get_level_values(-1).map(str)))
    if isinstance(views, Mapping):
        return {view: _positions(view, views[view], labels, n_columns) for view in views}
    if not isinstance(views, str) or views not in ("columns", "groups"):
        raise InputError(
            f"views is {views!r}; expected None (precomputed kernels), 'columns', 'groups', or "
            "a dict from each view's name to its columns."
        )
    if views == "columns":
        names = [f"x{at}" for at in range(n_columns)] if labels is None else labels
        found = positions_by_name(names)
    elif labels is None:
        raise InputError("views='groups' reads the column names, so X must be a DataFrame.")
    elif isinstance(labels, pd.MultiIndex):
        found = positions_by_name(labels.get_level_values(0))
    else:
        found = views_by_prefix(list(map(str, labels)), must_divide=True)
    return {view: np.array(positions) for view, positions in found.items()}


def _positions(view: Any, columns: Any, labels: pd.Index | None, n_columns: int) -> np.ndarray:
    """Integers, masks and integer slices count positions; text names DataFrame columns."""
    everything = np.arange(n_columns)
    parts = (
        [columns] if isinstance(columns, str | slice) or np.ndim(columns) == 0 else list(columns)
    )
    try:
        if isinstance(columns, slice) and columns.stop is not None and columns.stop > n_columns:
            raise IndexError(columns.stop)
        if any(isinstance(part, str) for part in parts):
            if labels is None:
                raise InputError(f"View {view!r} names its columns, so X must be a DataFrame.")
            positions = np.hstack([everything[labels.get_loc(part)] for part in parts])
        else:
            positions = everything[columns if isinstance(columns, slice) else parts]
    except KeyError as missing:
        raise InputError(f"View {view!r} asks for the column {missing}, which X lacks.") from None
    except (IndexError, TypeError):
        raise InputError(
            f"View {view!r} asks for the columns {columns!r}; expected a list of names, or "
            f"positions among the {n_columns} feature(s) of X."
        ) from None
    if not len(positions):
        raise InputError(f"View {view!r} has no columns.")
    return positions
