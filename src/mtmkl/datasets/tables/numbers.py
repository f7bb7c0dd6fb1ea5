"""Reading columns of text as numbers, with either decimal mark."""

import math
import re

import numpy as np

from mtmkl.datasets.tables import words
from mtmkl.datasets.tables.table import Table
from mtmkl.errors import InputError

GROUPED = r"[-+]?[1-9][0-9]{{0,2}}({separator}[0-9]{{3}})+"


def read_numbers(table: Table, columns: list[int], decimal: str | None) -> np.ndarray:
    """The columns as float64 (rows, columns). Every cell must be a finite number."""
    if decimal is None:
        decimal = _decimal_mark(table, columns)
    values = np.empty((len(table.lines), len(columns)))
    for place, column in enumerate(columns):
        cells = table.columns[column]
        try:
            is_plain = decimal == "point" and "_" not in "".join(cells)
            values[:, place] = list(map(float, cells)) if is_plain else math.nan
        except ValueError:
            values[:, place] = math.nan
        if not np.isfinite(values[:, place]).all():
            values[:, place] = [_number(cell, decimal) for cell in cells]
        if len(bad := np.flatnonzero(~np.isfinite(values[:, place]))):
            raise InputError(
                f"{table.where(bad[0])}: {cells[bad[0]]!r} in the column {table.title(column)!r} "
                "is not a finite number. Fill it in, or name the column with --ignore-columns."
            )
    return values


def _decimal_mark(table: Table, columns: list[int]) -> str:
    """'1,5' or '1.5' anywhere settles it; '1,234' alone does not."""
    with_comma = [
        (row, cell)
        for column in columns
        if "," in "".join(table.columns[column])
        for row, cell in enumerate(table.columns[column])
        if "," in cell and words.is_number(cell.replace(" ", ""))
    ]
    if not with_comma:
        return "point"
    grouped = re.compile(GROUPED.format(separator=",") + r"(\.[0-9]*)?")
    if not all(grouped.fullmatch(cell) for _, cell in with_comma):
        return "comma"
    point_groups = re.compile(GROUPED.format(separator=r"\."))
    cells = (cell for column in columns for cell in table.columns[column])
    if any("." in cell and not point_groups.fullmatch(cell) for cell in cells):
        return "point"
    row, cell = with_comma[0]
    raise InputError(
        f"{table.where(row)}: the comma in {cell!r} may mark decimals or thousands. "
        "Give --decimal comma or --decimal point."
    )


def _number(cell: str, decimal: str) -> float:
    text = cell.replace("−", "-")
    if not words.is_number(text) and words.mark(text) in ("true", "false", "yes", "no"):
        return float(words.mark(text) in words.YES)
    separator = "[,' \xa0\u202f]" if decimal == "point" else "[.' \xa0\u202f]"
    if whole := re.match(GROUPED.format(separator=separator) + "(?![0-9])", text):
        text = re.sub(separator, "", whole.group()) + text[whole.end() :]
    if "_" in text or (decimal == "comma" and "." in text):
        return math.nan
    try:
        return float(text.replace(",", ".") if decimal == "comma" else text)
    except ValueError:
        return math.nan
