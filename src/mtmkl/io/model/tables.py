"""Match a user's tables to a model: rows by id and columns by name, wherever both have them."""

import warnings
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mtmkl.datasets.encoding import numeric_frame, source_column
from mtmkl.datasets.join.frames import has_names, joined, rows_of_images
from mtmkl.datasets.wording import some
from mtmkl.errors import InputError
from mtmkl.io.model.model import Model
from mtmkl.kernels.ranges import warn_of_outliers
from mtmkl.kernels.views import Table

Tables = Mapping[str, ArrayLike | pd.DataFrame]


def views_in(model: Model, frame: pd.DataFrame) -> Tables:
    """The views of which a DataFrame has a column; or, under two levels of columns, the name."""
    if frame.columns.nlevels > 1:
        return {name: frame[name] for name in frame.columns.unique(0)}
    if len(model.tables) == 1:
        return dict.fromkeys(model.tables, frame)
    present, wanted = frame.columns.map(str), {name: model.columns(name) for name in model.tables}
    named = {name: own for name, own in wanted.items() if isinstance(own, list)}
    every = [column for own in named.values() for column in own]
    if len(named) < len(wanted) or len(set(every)) < len(every):
        raise InputError(
            f"Names cannot tell the model's views apart. Give a table for each of {list(wanted)}."
        )
    return {name: frame for name in named if any(source_column(c, present) for c in named[name])}


def table_vectors(
    model: Model, tables: Tables, images: list[Path]
) -> tuple[pd.Index, dict[str, np.ndarray]]:
    """The samples' names, and a matrix for each of the model's tables. A missing view is NaN."""
    absent = [name for name in model.tables if name not in tables]
    is_whole = all(map(model.allows_missing, absent)) and (tables or images)
    if set(tables) - set(model.tables) or (absent and not is_whole):
        raise InputError(
            f"The model was trained with the feature tables or kernels {list(model.tables)}, "
            f"and was given {list(tables)}."
        )
    if absent:
        warnings.warn(
            f"The views {some(absent)} are missing, so the scores rest on the others.", stacklevel=3
        )
    frames = {name: _with_model_columns(model, name, table) for name, table in tables.items()}
    if images:
        names = pd.Index(map(str, images), name="image")
        frames = {name: rows_of_images(frame, images, name) for name, frame in frames.items()}
    else:
        arrays = {name for name, table in tables.items() if not isinstance(table, pd.DataFrame)}
        names, frames = joined(frames, arrays)
    vectors = {}
    for name, key in model.tables.items():
        shape = (len(names), model.description["views"][key]["columns"])
        values = frames[name].to_numpy(float) if name in frames else np.full(shape, np.nan)
        if values.shape != shape:
            raise InputError(f"{name!r} must have shape {shape}, not {values.shape}.")
        missing = np.isnan(values)
        if model.description["views"][key]["distance"] is None:
            # A sample that lacks a kernel has NaN all along its row, or its training column.
            missing &= ~missing.all(axis=1, keepdims=True) & ~missing.all(axis=0)
        elif model.allows_missing(name):
            missing[:] = False
        if np.isinf(values).any() or missing.any():
            raise InputError(f"{name!r} holds NaN or infinity.")
        for train in model.trained.views:
            if isinstance(train, Table) and train.name == name:
                warn_of_outliers(train.ranges, name, values, train.columns)
        vectors[key] = values
    return names, vectors


def _with_model_columns(model: Model, name: str, table: ArrayLike | pd.DataFrame) -> pd.DataFrame:
    if np.ndim(table) != 2:
        raise InputError(f"{name!r} must be a matrix with a row a sample, not {np.shape(table)}.")
    frame = pd.DataFrame(table.toarray() if hasattr(table, "toarray") else table)
    wanted = model.columns(name)
    if isinstance(wanted, list) and has_names(frame.columns):
        return numeric_frame(name, frame, wanted, model.dates[name])
    return frame
