"""Match a user's tables to a model: rows by id and columns by name, wherever both have them."""

import warnings
from collections.abc import Mapping
from functools import reduce
from pathlib import Path, PurePath

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mtmkl.datasets.frames import numeric_frame
from mtmkl.datasets.wording import some
from mtmkl.errors import InputError
from mtmkl.model.model import Model

Tables = Mapping[str, ArrayLike | pd.DataFrame]


def table_vectors(
    model: Model, tables: Tables, images: list[Path]
) -> tuple[pd.Index, dict[str, np.ndarray]]:
    """The items' names, and a matrix for each of the model's tables. A missing view is NaN."""
    absent = [name for name in model.tables if name not in tables]
    is_whole = all(map(model.allows_gaps, absent)) and (tables or images)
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
    names, frames = _with_common_rows(frames, images)
    vectors = {}
    for name, key in model.tables.items():
        shape = (len(names), model.description["views"][key]["columns"])
        values = frames[name].to_numpy(float) if name in frames else np.full(shape, np.nan)
        if values.shape != shape:
            raise InputError(f"{name!r} must have shape {shape}, not {values.shape}.")
        if np.isinf(values).any() or (np.isnan(values).any() and not model.allows_gaps(name)):
            raise InputError(f"{name!r} holds NaN or infinity.")
        vectors[key] = values
    return names, vectors


def _has_names(labels: pd.Index) -> bool:
    return not labels.equals(pd.RangeIndex(len(labels)))


def _with_model_columns(model: Model, name: str, table: ArrayLike | pd.DataFrame) -> pd.DataFrame:
    if np.ndim(table) != 2:
        raise InputError(f"{name!r} must be a matrix with a row an item, not {np.shape(table)}.")
    frame = pd.DataFrame(table.toarray() if hasattr(table, "toarray") else table)
    wanted = model.columns(name)
    if isinstance(wanted, list) and _has_names(frame.columns):
        try:
            return numeric_frame(frame, wanted)
        except InputError as error:
            raise InputError(f"{name!r}: {error}") from error
    return frame


def _with_common_rows(
    frames: dict[str, pd.DataFrame], images: list[Path]
) -> tuple[pd.Index, dict[str, pd.DataFrame]]:
    indexes = [frame.index for frame in frames.values() if _has_names(frame.index)]
    if images:
        names = pd.Index(map(str, images), name="image")
        return names, {name: _for_images(frame, images, name) for name, frame in frames.items()}
    if not indexes:
        return next(iter(frames.values())).index, frames
    if all(index.equals(indexes[0]) for index in indexes) and len(indexes) == len(frames):
        return indexes[0], frames
    if repeated := [each for index in indexes for each in index[index.duplicated()]]:
        raise InputError(f"The ids {some(repeated)} occur twice, so the tables cannot be joined.")
    ids = reduce(lambda left, right: left.union(right, sort=False), indexes)
    # Rows numbered 0, 1, 2, … are ids too, if the other tables have those very ids.
    has_ids = [_has_names(frame.index) or set(frame.index) == set(ids) for frame in frames.values()]
    if not all(has_ids) and not all(index.equals(ids) for index in indexes):
        raise InputError("Some tables have no ids, and the others differ in theirs. Give all ids.")
    if len(indexes) > 1 and len(ids) == sum(map(len, indexes)):
        raise InputError(
            f"The tables share no id: one has {some(indexes[0])}, one {some(indexes[1])}."
        )
    pairs = zip(frames.items(), has_ids, strict=True)
    return ids, {name: frame.reindex(ids) if by_id else frame for (name, frame), by_id in pairs}


def _for_images(frame: pd.DataFrame, images: list[Path], name: str) -> pd.DataFrame:
    """The row of each image: by its path, file name or stem or, without such ids, by order."""
    row_of = (
        {str(label): row for row, label in enumerate(frame.index)}
        if _has_names(frame.index)
        else {}
    )
    endings = [[PurePath(*path.parts[at:]) for at in range(len(path.parts))] for path in images]
    spellings = [
        [str(each) for end in own for each in (end, end.with_suffix(""))] for own in endings
    ]
    rows = [next((row_of[each] for each in own if each in row_of), None) for own in spellings]
    if all(row is None for row in rows) and not any(isinstance(each, str) for each in frame.index):
        return frame
    if lacking := [str(path) for path, row in zip(images, rows, strict=True) if row is None]:
        raise InputError(f"{name!r} has no row for the images {some(lacking)}.")
    return frame.iloc[rows]
