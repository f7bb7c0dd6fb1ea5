"""Splitting cells that hold several labels."""

import ast
import json
from collections import Counter

from mtmkl.datasets.tables import words
from mtmkl.datasets.tables.table import Table
from mtmkl.errors import InputError

NAMED_SEPARATORS = {"space": " ", "none": None}
LONGEST_LITERAL = 100_000


def split_labels(table: Table, column: int, chosen: str | None) -> list[list[str]]:
    """The labels in each cell of a column."""
    cells = table.columns[column]
    distinct = set(cells) - {""}
    if chosen != "none" and distinct and all(map(_is_bracketed, distinct)):
        lists = {cell: _parse_brackets(cell) for cell in distinct}
    else:
        separator = (
            _separator(table, column) if chosen is None else NAMED_SEPARATORS.get(chosen, chosen)
        )
        lists = {
            cell: cell.split(separator) if separator else _parse_brackets(cell, chosen is None)
            for cell in distinct
        }
    return [[label.strip() for label in lists.get(cell, ()) if label.strip()] for cell in cells]


def _is_bracketed(cell: str) -> bool:
    return cell == "set()" or cell[0] + cell[-1] in ("[]", "()", "{}")


def _parse_brackets(cell: str, allowed: bool = True) -> list[str]:
    """A list as JSON, Python or NumPy prints it. Any other cell is one label."""
    if not allowed or not _is_bracketed(cell):
        return [cell]
    if cell == "set()":
        return []
    # NumPy prints ['cat' 'dog'], which Python would read as one string.
    literal = cell[:LONGEST_LITERAL].replace("' '", "', '").replace("'\n '", "', '")
    for parse in (json.loads, ast.literal_eval):
        try:
            values = parse(literal)
        except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            continue
        if isinstance(values, list | tuple | set):
            return sorted(map(str, values))
    inside = cell[1:-1]
    return inside.split() if inside.replace(" ", "").isdigit() else inside.split(",")


def _separator(table: Table, column: int) -> str | None:
    cells = table.columns[column]
    distinct = {cell for cell in cells if cell and not _is_bracketed(cell)}
    is_plural = words.plain(table.names[column]) in words.LIST_NAMES
    separator = next((mark for mark in "|;\n, " if any(mark in cell for cell in distinct)), None)
    if separator is None:
        return None
    pieces = {cell: {piece.strip() for piece in cell.split(separator)} for cell in distinct}
    uses = Counter(piece for cell_pieces in pieces.values() for piece in cell_pieces)
    row = next(row for row, cell in enumerate(cells) if separator in cell and cell in distinct)
    example = f"{table.where(row)}: {cells[row]!r}"
    spelling = "space" if separator == " " else repr(separator)
    # The pieces of a list recombine, and also occur alone; those of 'traffic light' do not.
    recombine = len(distinct) > len(uses) or any(
        len(cell_pieces) > 1 and cell_pieces <= distinct for cell_pieces in pieces.values()
    )
    if separator == " " and not recombine:
        if is_plural and max(uses.values()) > 1:
            table.notices.append(
                f"{example} was read as one class. If it is a list, give --label-separator space."
            )
        return None
    is_plain = {" ": is_plural, ",": is_plural or recombine}.get(separator, True)
    if not is_plain:
        raise InputError(
            f"{example} may be one class or a list of several. "
            f"Give --label-separator none or --label-separator {spelling}."
        )
    table.notices.append(
        f"{example} was read as a list of classes. If it is one, give --label-separator none."
    )
    return separator
