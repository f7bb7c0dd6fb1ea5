"""Reading columns of text as numbers, with either decimal mark."""

import math
import re
from contextlib import suppress

import numpy as np

from mtmkl.datasets.tables import words
from mtmkl.datasets.tables.table import TEXT, Table

GROUPED = r"[-+]?[1-9][0-9]{{0,2}}({}[0-9]{{3}})+"


def to_numbers(table: Table, columns: list[int], decimal: str | None) -> None:
    """Replace columns of text by floats, with NaN for a gap. Any other cell is refused."""
    others = []
    for column in (column for column in columns if table.columns[column].dtype == TEXT):
        cells = table.columns[column]
        with suppress(ValueError):
            if decimal != "comma" and np.strings.find(cells, "_").max() < 0:
                table.columns[column] = cells.astype(float)
                continue
        others.append(column)
    if others and not decimal:
        decimal = _decimal_mark(table, columns, others)
    for column in others:
        values = {cell: _number(cell, decimal) for cell in set(table[column])}
        table.columns[column], texts = np.array([values[c] for c in table[column]]), table[column]
        if np.isinf(table.columns[column]).any():
            row = int(np.isinf(table.columns[column]).argmax())
            raise table.error(
                row,
                f"{texts[row]!r} in the column {table.title(column)!r} is not a finite number. "
                "Correct it, or name the column with --ignore-columns.",
            )


def _decimal_mark(table: Table, columns: list[int], unread: list[int]) -> str:
    """'1,5' or '1.5' anywhere settles it; '1,234' alone does not."""
    with_comma = {c: row for each in unread for row, c in enumerate(table[each]) if "," in c}
    with_comma = {c: row for c, row in with_comma.items() if words.is_number(c.replace(" ", ""))}
    if not with_comma:
        return "point"
    has_points = any("." in cell for c in set(columns) - set(unread) for cell in table[c])
    if not all(re.fullmatch(GROUPED.format(",") + r"(\.[0-9]*)?", cell) for cell in with_comma):
        if not has_points:
            return "comma"
    elif any(
        "." in c and not re.fullmatch(GROUPED.format(r"\."), c)
        for each in columns
        for c in table[each]
    ):
        return "point"
    cell, row = next(iter(with_comma.items()))
    raise table.error(row, f"the comma in {cell!r} may mark decimals or thousands. Give --decimal.")


def _number(cell: str, decimal: str | None) -> float:
    """Infinity stands for what is no number."""
    text = cell.replace("−", "-")
    if text.casefold() in words.UNKNOWN:
        return math.nan
    if text.casefold() in words.TRUTHS:
        return float(text.casefold() in words.YES)
    separator = "[,' \xa0\u202f]" if decimal == "point" else "[.' \xa0\u202f]"
    if whole := re.match(GROUPED.format(separator) + "(?![0-9])", text):
        text = re.sub(separator, "", whole.group()) + text[whole.end() :]
    with suppress(ValueError):
        if "_" not in text and not (decimal == "comma" and "." in text):
            return float(text.replace(",", ".") if decimal == "comma" else text)
    return math.inf
