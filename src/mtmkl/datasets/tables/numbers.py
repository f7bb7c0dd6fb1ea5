"""Reading columns of text as numbers, with either decimal mark."""

import math
import re
from contextlib import suppress
from functools import lru_cache

import numpy as np

from mtmkl.datasets.tables import words
from mtmkl.datasets.tables.table import TEXT, RawTable

GROUPED = r"[-+]?[1-9][0-9]{{0,2}}([{}][0-9]{{3}})+"


def to_numbers(table: RawTable, columns: list[int], decimal: str | None) -> None:
    """Replace columns of text by floats. A missing value is NaN, and any other text is refused."""
    columns = [column for column in columns if table.columns[column].dtype == TEXT]
    has_comma = (decimal or _decimal_mark(table, columns)) == "comma"
    for column in columns:
        values = _numbers(cells := table.columns[column], has_comma)
        for row in np.flatnonzero(np.isinf(values)).tolist():
            cause = f"{cells[row]!r} in the column {table.title(column)!r} is not a finite number."
            raise table.error(f"{cause} Correct it, or name the column with --ignore-columns.", row)
        table.columns[column] = values


def _decimal_mark(table: RawTable, columns: list[int]) -> str:
    """'1,5' or '1.5' anywhere settles it; '1,234' alone does not."""
    texts = (table[c] for c in columns if np.strings.find(table.columns[c], ",").max() >= 0)
    commas = ((row, cell) for own in texts for row, cell in enumerate(own) if "," in cell)
    row, example = next((pair for pair in commas if words.is_number(pair[1])), (0, ""))
    if not example:
        return "point"
    marks = []
    for name, mark, other in (("point", ".", ","), ("comma", ",", ".")):
        thousands = re.compile(GROUPED.format(mark) + f"([{other}][0-9]*)?")
        if any(mark in c and not thousands.fullmatch(c) for at in columns for c in table[at]):
            marks.append(name)
    if len(marks) != 1:
        cause = f"the comma in {example!r} may mark decimals or thousands."
        raise table.error(f"{cause} Give --decimal.", row)
    return marks[0]


def _numbers(cells: np.ndarray, has_comma: bool) -> np.ndarray:
    with suppress(ValueError):
        if not has_comma and np.strings.find(cells, "_").max() < 0:  # NumPy would read '1_2'.
            plain = cells.copy()
            plain[(cells == "") | (cells == "NA") | (cells == "?")] = "nan"
            return plain.astype(float)
    return np.array([_number(cell, has_comma) for cell in cells.tolist()])


@lru_cache
def _number(cell: str, has_comma: bool) -> float:
    """Infinity stands for what is no number."""
    text = cell.strip().casefold().replace("−", "-")
    if text in words.UNKNOWN | words.TRUTHS:
        return math.nan if text in words.UNKNOWN else float(text in words.YES)
    mark, separators = (",", ".' \xa0\u202f") if has_comma else (".", ",' \xa0\u202f")
    if whole := re.match(GROUPED.format(separators) + "(?![0-9])", text):
        text = re.sub(f"[{separators}]", "", whole[0]) + text[whole.end() :]
    is_sound = re.fullmatch(rf"[-+]?(\d+[{mark}]?\d*|[{mark}]\d+)(e[-+]?\d+)?", text)
    return float(text.replace(mark, ".")) if is_sound else math.inf
