"""A DataFrame's cells, be it a user's or one that a format's library made."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mtmkl.datasets.column_types import CATEGORY, DATE, TEXT, as_text
from mtmkl.datasets.table import Table


def as_cells(values: Any) -> np.ndarray:
    """Numbers stay, and a duration is days. Whatever else is kept as its text."""
    column = values if isinstance(values, pd.Series) else pd.Series(values)
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "fiu":
        return column.to_numpy()
    if column.dtype.kind == "m":
        return (column / pd.Timedelta(days=1)).to_numpy()
    cells = column.astype(object).where(column.notna(), None).tolist()
    return np.array([_cell_text(cell) for cell in cells], object)


def _cell_text(cell: Any) -> str:
    if isinstance(cell, list | dict | np.ndarray):
        return json.dumps(cell, ensure_ascii=False, default=lambda own: np.asarray(own).tolist())
    return as_text(cell)


def table_of_frame(path: Path, frame: pd.DataFrame) -> Table:
    """pandas has its own mark for a missing value, and so has every format that it loads for us."""
    declared = {
        column: DATE if kind.kind == "M" else CATEGORY if kind == "category" else TEXT
        for column, kind in enumerate(frame.dtypes)
        if kind.kind in "MOSU"
    }
    columns = [as_cells(column) for _, column in frame.items()]
    return Table(path, list(map(str, frame.columns)), columns, declared=declared)
