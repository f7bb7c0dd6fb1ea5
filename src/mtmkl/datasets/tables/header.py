"""Finding the table in rows of text, among titles, notes and totals."""

import math
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, zip_longest
from pathlib import Path
from statistics import median_low

import numpy as np

from mtmkl.datasets import limits
from mtmkl.datasets.matching import names_an_image
from mtmkl.datasets.tables import words
from mtmkl.datasets.tables.table import TEXT, RawTable
from mtmkl.errors import InputError

NumberedRow = tuple[int, list[str]]
"""A row's line number, from 1, and its cells."""

TOP_ROWS = 200
MOST_TITLE_ROWS = 20
KNOWN_NAMES = words.FILE_NAMES | words.FEATURE_NAMES | words.LABEL_NAMES - {"y"}


def table_of_rows(path: Path, rows: Iterable[NumberedRow], header_line: int | None) -> RawTable:
    empty: dict[int, int] = {}
    rows = _without_empty(rows, empty)
    head = list(islice(rows, TOP_ROWS + (header_line or 0)))
    top = [[cell.strip() for cell in cells] for _, cells in head]
    if not head:
        raise InputError(f"{path} is empty.")
    if header_line not in (None, 0, *(lines := [line for line, _ in head])):
        raise InputError(f"{path} has nothing on line {header_line}, which --header-line names.")
    start, has_header = lines.index(header_line) if header_line else 0, bool(header_line)
    if header_line is None:
        start, has_header = _locate_header(top)
    header, below = top[start] if has_header else [], top[start + 1 :]
    if header[:1] == ["#"] and set(map(len, below)) == {len(header) - 1}:  # As NumPy writes.
        header = header[1:]
    is_key = len({cells[0] for cells in below}) == len(below)
    lacks_corner = header and is_key and set(map(len, below)) == {len(header) + 1}  # As R writes.
    names = [re.sub(r"^Unnamed: [0-9.]+$", "", name) for name in [""] * bool(lacks_corner) + header]
    # Files that were joined end to end repeat their header.
    again = head[start][1] if header[1:] or (header and not words.is_number(header[0])) else None
    body = (row for row in chain(head[start + has_header :], rows) if row[1] != again)
    table = _packed(path, names, body)
    table.names[:1] = [name.removeprefix("#").strip() for name in table.names[:1]]
    first = lines[start] + has_header if start or has_header else 1
    # A blank line is a row only where it cannot have a delimiter, and is not the file's end.
    last = table.lines[-1] if len(table.columns) == 1 else 0
    table.empty_lines = [
        line
        for line, width in empty.items()
        if line >= first and (width > (len(table.columns) > 1) or line < last)
    ]
    if lacks_corner:
        table.tell("its header is one cell short, so its rows start with their names, as in R.")
    if start:
        table.tell(f"what stands above line {lines[start]} is taken for a title (--header-line).")
    return table


def _without_empty(rows: Iterable[NumberedRow], empty: dict[int, int]) -> Iterator[NumberedRow]:
    """Notes in ``empty`` how many cells each empty row has, by its line."""
    for line, cells in rows:
        width = len(cells)
        while cells and not cells[-1].strip():
            cells.pop()
        if cells:
            yield line, cells
        else:
            empty[line] = width


def _packed(path: Path, names: list[str], rows: Iterator[NumberedRow]) -> RawTable:
    """A block of rows at a time, as Python's strings take four times the room."""
    lines, pieces = list[int](), list[list[np.ndarray]]()
    table = RawTable(path, names, [], lines)
    # Unquoted lists run on into further cells, and are read so.
    most = len(names) if names and words.plain(names[-1]) not in words.LIST_NAMES else math.inf
    block = list(islice(rows, TOP_ROWS))
    while block:
        if len(following := list(islice(rows, TOP_ROWS))) < TOP_ROWS:
            block, following = block + following, []
        while not following and block[1:] and _is_footer(block[-1][1]):
            table.tell(f"line {block.pop()[0]} is taken for a total or a note.")
        for line, cells in (row for row in block if len(row[1]) > most):
            raise InputError(
                f"{path}, line {line} has {len(cells)} cells, but the header has {most}. "
                "Quote a cell that holds the delimiter, or name the header with --header-line."
            )
        width = max(len(names), len(pieces), *(len(cells) for _, cells in block))
        limits.check_size(path, width * (len(lines) + len(block)), "cells")
        pieces += [[np.zeros(len(lines), TEXT)] for _ in range(width - len(pieces))]
        packed = np.array([cells + [""] * (width - len(cells)) for _, cells in block], dtype=TEXT)
        for own, column in zip(pieces, packed.T, strict=True):
            own.append(column.copy())
        lines += [line for line, _ in block]
        block = following
    table.columns = [np.concatenate(pieces.pop()) for _ in range(len(pieces))][::-1]
    table.names += [""] * (len(table.columns) - len(names))
    return table


def _filled(cells: list[str]) -> int:
    return sum(map(bool, cells))


def _has_known_name(cells: list[str]) -> bool:
    return any(words.plain(cell) in KNOWN_NAMES for cell in cells)


def _is_footer(cells: list[str]) -> bool:
    first = next(filter(None, map(str.strip, cells)))
    is_note = first.startswith(("# ", "!series")) and not names_an_image(first)
    return is_note or first.casefold().rstrip(":") in ("total", "totals", "sum", "grand total")


def _locate_header(top: list[list[str]]) -> tuple[int, bool]:
    """The table's first row, and whether that row holds the names of the columns."""
    usual, start = median_low(map(_filled, top)), None
    for place, cells in enumerate(top[:MOST_TITLE_ROWS]):
        after = top[place + 1] if top[place + 1 :] else []
        if any(map(names_an_image, cells)):
            start = place if start is None else start
            break
        is_outdone = _filled(after) > _filled(cells) + 1 or _has_known_name(after)
        if is_outdone and _names_its_columns(after, top[place + 2 :]):
            continue  # A title, though it has a comma or a word such as 'labels'.
        if _has_known_name(cells) and _filled(cells) >= min(2, usual):
            if start is not None and _names_its_columns(top[start], top[start + 1 :]):
                break  # The name is a value, such as the state 'ID'.
            is_widest = start is None or _filled(cells) >= _filled(top[start])
            if is_widest or _names_its_columns(cells, top[place + 1 :]):
                return place, True
        elif start is None and (len(cells) == usual or _filled(cells) >= max(2, usual // 2)):
            start = place
    return start or 0, _is_header(top[start or 0], top[(start or 0) + 1 :])


def _under(first: list[str], below: list[list[str]]) -> Iterator[tuple[str, list[str]]]:
    """Each filled cell of a row, with the filled cells below it."""
    for cell, *column in zip_longest(first, *below, fillvalue=""):
        if words.is_filled(cell) and (values := list(filter(words.is_filled, column))):
            yield cell, values


def _names_its_columns(first: list[str], below: list[list[str]]) -> bool:
    return any(
        not has_type(cell) and all(map(has_type, values))
        for cell, values in _under(first, below)
        for has_type in (words.is_number, names_an_image)
    )


def _is_header(first: list[str], below: list[list[str]]) -> bool:
    if images := sum(map(names_an_image, first)):
        # A kernel's columns are named after the images.
        return images > 2 and bool(below) and sum(map(names_an_image, below[0])) <= 1
    if first[1:] and not any(map(words.is_filled, first)):
        return False  # A sample without values.
    numbered, are_distinct = first[1:] if not first[0] else first, len(set(first)) == len(first)
    if len(first) > 2 and numbered == [str(number) for number in range(len(numbered))]:
        return True  # The names that pandas gives when there are none.
    if not first[0] and below and all(cells[0] for cells in below):
        numbers = filter(words.is_number, first)
        return are_distinct and all(words.is_whole(c) or "." not in c for c in numbers)
    are_ids = are_distinct and len(first) > 4 and all(map(str.isdigit, first[1:]))
    if are_ids and all("." in "".join(values) for _, values in _under(["", *first[1:]], below)):
        return bool(below)
    return _names_its_columns(first, below) or not any(
        cell in values or (words.is_number(cell) and words.is_number(values[0]))
        for cell, values in _under(first, below)
    )
