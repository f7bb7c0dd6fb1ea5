"""CSV files in which ``NA`` and ``007`` are not parsed, and ``=1+1`` is not run."""

import re
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mtmkl.errors import InputError
from mtmkl.io.storage import REBUILD, atomic

NAME_COLUMNS = (
    *("baseline", "class", "column", "given", "image", "item", "kernel", "method"),
    *("note", "predicted", "set", "source", "target", "view"),
)
ROWS_AT_ONCE = 100_000

# Spreadsheets run a cell that starts with one of these signs, unless an apostrophe comes first.
# Text that already has such apostrophes gets one more, so that reading can undo it exactly.
_FORMULA = re.compile(r"'*\s*[=+\-@\t\r]")
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')
# Newer pandas reads floats exactly by default, and warns about the option.
_IS_OLD_PANDAS = [int(part) for part in pd.__version__.split(".")[:2]] < [3, 1]
_EXACT_FLOATS = {"float_precision": "round_trip"} if _IS_OLD_PANDAS else {}


def csv_line(cells: Iterable[Any]) -> str:
    """Return one row with its line end. Missing values are empty; numbers lose no digits."""
    return ",".join(map(_format_cell, cells)) + "\n"


def write_csv(path: Path, table: pd.DataFrame) -> None:
    """Write the columns of a table (not its index) as UTF-8, whole or not at all."""
    with atomic(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        file.write(csv_line(table.columns))
        for first in range(0, len(table), ROWS_AT_ONCE):
            columns = (column for _, column in table[first : first + ROWS_AT_ONCE].items())
            rows = zip(*map(_format_column, columns), strict=True)
            file.write("\n".join(map(",".join, rows)) + "\n")


def read_csv(path: Path, text: Collection[str] = NAME_COLUMNS) -> pd.DataFrame:
    """Read a file from `write_csv`. Columns not named in ``text`` become numbers if they can."""
    try:
        table = pd.read_csv(
            path,
            dtype=dict.fromkeys(text, str),
            keep_default_na=False,
            na_values=[""],
            **_EXACT_FLOATS,
        )
    except ValueError as error:
        raise InputError(f"{path} is damaged ({error}). {REBUILD}") from error
    for column in table.columns:
        if not pd.api.types.is_numeric_dtype(table[column]):
            table[column] = table[column].map(_unprotect, na_action="ignore")
    return table.rename(columns=_unprotect)


def _format_column(column: pd.Series) -> list[str]:
    """Each value that occurs is formatted once: names repeat."""
    codes, values = pd.factorize(column)
    format_value = str if pd.api.types.is_numeric_dtype(column) else _format_cell
    texts = [*map(format_value, values.tolist()), ""]  # a missing value has the code -1
    return np.array(texts, dtype=object)[codes].tolist()


def _format_cell(value: Any) -> str:
    if not isinstance(value, str):
        return "" if pd.isna(value) else str(value)
    if _FORMULA.match(value):
        value = "'" + value
    return '"' + value.replace('"', '""') + '"' if _NEEDS_QUOTES.search(value) else value


def _unprotect(cell: Any) -> Any:
    is_protected = isinstance(cell, str) and cell.startswith("'") and _FORMULA.match(cell)
    return cell[1:] if is_protected else cell
