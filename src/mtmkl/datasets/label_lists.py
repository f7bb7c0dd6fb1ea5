"""Splitting cells that hold several labels."""

import ast
import json
import re
from collections import Counter
from contextlib import suppress
from typing import Any

from mtmkl.datasets import words
from mtmkl.datasets.column_types import as_text
from mtmkl.datasets.table import Table

NAMED_SEPARATORS = {"space": " ", "none": None}
LABEL_KEYS = words.LABEL_NAMES - {"y", "labelid", "classid", "categoryid"} | {"choices", "name"}
NO_CLASSES = r"""["'](taxonomy|rating|number|text|datetime)["']"""
MEASURES = {"x", "y", "rating", "number"}


def split_labels(table: Table, column: int, chosen: str | None, whole: set[str]) -> list[list[str]]:
    """The labels in each cell of a column. Those in ``whole`` are no lists."""
    cells = table[column]
    separator = NAMED_SEPARATORS.get(chosen, chosen) if chosen else _separator(table, column)
    lists = {}
    for cell in set(cells) - whole:
        try:
            is_parsed = chosen != "none" and _is_bracketed(cell)
            pieces = parse_cell(cell) if is_parsed else cell.split(separator or "\0")
        except ValueError as error:
            cure = "Choose other --label-columns, or give --label-separator none."
            raise table.error(f"{error}. {cure}", cells.index(cell)) from error
        lists[cell] = [_whole_number(piece.strip()) for piece in pieces if piece.strip()]
    plain = {cell for cell in lists if words.is_filled(cell) and not _is_bracketed(cell)}
    rows = [row for row, cell in enumerate(cells) if cell in plain]
    if rows and 2 * len(rows) < sum(map(bool, cells)) and any(map(_is_bracketed, lists)):
        table.tell(f"{cells[rows[0]]!r} is no list in brackets, as most are.", rows[0], "warning")
    return [lists.get(cell, [cell]) for cell in cells]


def _whole_number(name: str) -> str:
    """The class 3 for 3.0."""
    return re.sub(r"^(-?[0-9]+)\.0+$", r"\1", name)


def labels_in(value: Any) -> list[str]:
    """The labels in parsed JSON: a list's members, or what an object has under a telling key."""
    if isinstance(value, list | tuple | set):
        return [label for member in value for label in labels_in(member)]
    if not isinstance(value, dict):
        return [] if value is None else [as_text(value)]
    if all(flag in (0, 1) for flag in value.values()) and MEASURES.isdisjoint(value):
        return [str(name) for name, flag in value.items() if flag]
    keys = [k for k in value if words.plain(str(k)) in LABEL_KEYS or str(k).endswith("labels")]
    paths = ["/".join(path) for path in value.get("taxonomy", ())]
    return labels_in([value[key] for key in keys] + paths)


def parse_cell(cell: str) -> list[str]:
    """A list or an object as JSON, Python or NumPy prints it. Any other cell is one label."""
    if not _is_bracketed(cell):
        return [cell]
    # NumPy prints ['cat' 'dog'], which Python would read as one string.
    literal = cell.replace("' '", "', '").replace("'\n '", "', '")
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, TypeError, LookupError, SyntaxError, RecursionError, MemoryError):
            value = parse(literal)
            if (labels := labels_in(value)) or not value or re.search(NO_CLASSES, cell):
                return sorted(labels)
    if re.search(r"""["'{}]|\]\s*,""", inside := cell[1:-1]) or cell[-1] not in ")]}":
        raise ValueError(f"{cell[:80]!r} looks like JSON, but no labels can be read from it")
    return inside.split() if inside.replace(" ", "").isdigit() else inside.split(",")


def _is_bracketed(cell: str) -> bool:
    is_closed = cell[:1] + cell[-1:] in ("[]", "()", "{}")
    return is_closed or cell == "set()" or bool(re.match(r"""[\[{]+["']""", cell))


def _separator(table: Table, column: int) -> str | None:
    cells = table[column]
    distinct = {cell for cell in set(cells) if not _is_bracketed(cell)} - {""}
    is_plural = bool(table.ending(words.LIST_NAMES, [column]))
    separator = next((mark for mark in "|;\n, " if any(mark in cell for cell in distinct)), None)
    if separator is None:
        return None
    pieces = [{piece.strip() for piece in cell.split(separator)} for cell in distinct]
    uses = Counter(piece for cell_pieces in pieces for piece in cell_pieces)
    row = next(row for row, cell in enumerate(cells) if separator in cell and cell in distinct)
    cure = f"--label-separator {'space' if separator == ' ' else repr(separator)}"
    # The pieces of a list recombine, and also occur alone; those of 'traffic light' do not.
    recombine = len(distinct) > len(uses) or any(len(p) > 1 and p <= distinct for p in pieces)
    if separator == " " and not recombine:
        if is_plural and max(uses.values()) > 1:
            table.tell(f"{cells[row]!r} was read as one class. If it is a list, give {cure}.", row)
        return None
    if not {" ": is_plural, ",": is_plural or recombine}.get(separator, True):
        choice = f"Give --label-separator none or {cure}."
        raise table.error(f"{cells[row]!r} may be one class or a list of several. {choice}", row)
    table.tell(f"{cells[row]!r} was read as a list. If not, give --label-separator none.", row)
    return separator
