"""Turning a DataFrame with text columns into numbers, the same way in training and prediction."""

from collections.abc import Container

import numpy as np
import pandas as pd

from mtmkl.datasets.wording import some
from mtmkl.errors import InputError


def numeric_frame(frame: pd.DataFrame, like: list[str] | None = None) -> pd.DataFrame:
    """Numbers stay; a column of text becomes 0/1 columns 'column=level', NaN where it is empty.

    With ``like``, the result has just those columns, matched by name. A new level is all zeros.
    Dates become days since 1970.
    """
    frame = frame.set_axis([str(name) for name in frame.columns], axis=1)
    if like in (None, list(frame.columns)) and all(each.kind in "biuf" for each in frame.dtypes):
        return frame if set(frame.dtypes) == {np.dtype("float32")} else frame.astype(float)
    if len(repeated := frame.columns[frame.columns.duplicated()]):
        raise InputError(f"The columns {some(repeated)} occur twice. Give each its own name.")
    if like is None:
        like = [name for column in frame for name in _encoded_names(frame[column])]
    sources = {name: source_column(name, frame.columns) for name in like}
    if absent := [name for name, source in sources.items() if source is None]:
        raise InputError(f"The table lacks the columns {some(absent)}.")
    levels = {each: _levels(frame[each]) for each in set(sources.values()).difference(like)}
    columns = {}
    for name, source in sources.items():
        if source and source in levels:
            is_level = levels[source] == name[len(source) + 1 :]
            columns[name] = np.where(levels[source] == "", np.nan, is_level)
        else:
            columns[name] = _numbers(frame[name]).to_numpy()
    return pd.DataFrame(columns, frame.index)


def source_column(name: str, columns: Container[str]) -> str | None:
    """The column that an encoded one comes from: itself, or 'colour' for 'colour=red'."""
    starts = [name, *(name[:place] for place, letter in enumerate(name) if letter == "=")]
    return next((start for start in starts if start in columns), None)


def _encoded_names(column: pd.Series) -> list[str]:
    has_no_text = column.dtype == object and not any(isinstance(cell, str) for cell in column)
    if has_no_text or column.dtype.kind in "biufmM":
        return [column.name]
    return [f"{column.name}={level}" for level in sorted(set(_levels(column)) - {""})]


def _levels(column: pd.Series) -> pd.Series:
    """Each cell as text, and '' for a gap. One gap turns a column's 2 into 2.0."""
    cells = column.astype(object).where(column.notna(), "")
    return cells.map(lambda cell: f"{cell:.15g}" if isinstance(cell, float) else str(cell).strip())


def _numbers(column: pd.Series) -> pd.Series:
    if column.dtype.kind in "mM":
        zero = pd.Timestamp(0, tz=column.dt.tz) if column.dtype.kind == "M" else pd.Timedelta(0)
        return (column - zero) / pd.Timedelta(days=1)
    try:
        return pd.to_numeric(column).astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"The column {column.name!r} must hold numbers: {error}.") from error
