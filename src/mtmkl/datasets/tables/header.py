"""Finding the table in rows of text, among titles, notes and totals."""

import re
from collections.abc import Iterable
from itertools import chain, islice
from pathlib import Path
from statistics import median_low

import numpy as np

from mtmkl.datasets import limits
from mtmkl.datasets.matching import names_an_image
from mtmkl.datasets.tables import words
from mtmkl.datasets.tables.table import TEXT, Table
from mtmkl.errors import InputError

Row = tuple[int, list[str]]
"""A row's line number, from 1, and its cells."""

SAMPLE_ROWS = 200
MOST_TITLE_ROWS = 20
KNOWN_NAMES = words.FILE_NAMES | words.FEATURE_NAMES | words.LABEL_NAMES - {"y"}


def table_of_rows(path: Path, rows: Iterable[Row], header_line: int | None) -> Table:
    """The rows are packed a block at a time, as Python's strings take four times the room."""
    rows = (row for row in rows if _trim(row[1]))
    head = [
        (line, [c.strip() for c in cells])
        for line, cells in islice(rows, SAMPLE_ROWS + (header_line or 0))
    ]
    start, has_header = _locate_header(path, head, header_line)
    header = head[start][1] if has_header else []
    table, lines, blocks = Table(path, [], []), [], []
    if start:
        table.tell(f"what stands above line {head[start][0]} is taken for a title (--header-line).")
    # Files that were joined end to end repeat their header.
    body = (
        row
        for row in chain(head[start + has_header :], rows)
        if row[1] != header or _is_data(header)
    )
    below = [cells for _, cells in head[start + 1 :]]
    is_key = len({cells[0] for cells in below}) == len(below)
    corner = [""] if header and is_key and {len(c) for c in below} == {len(header) + 1} else []
    names = corner + header  # R writes no name above its row names.
    width = len(names)
    while block := list(islice(body, 2000)):
        for line, cells in block:
            # Unquoted lists run on into further cells, and are read so.
            if len(cells) > len(names) > 0 and words.plain(names[-1]) not in words.LIST_NAMES:
                raise InputError(
                    f"{path}, line {line} has {len(cells)} cells, but the header has {len(names)}. "
                    "Quote a cell that holds the delimiter, or name the header with --header-line."
                )
            lines.append(line)
            width = max(width, len(cells))
        limits.check_size(path, width * len(lines), "cells")
        packed = np.array([cells + [""] * (width - len(cells)) for _, cells in block], dtype=TEXT)
        blocks.append(packed)
        last = block
    while lines and last and _is_footer(last.pop()[1]):
        table.tell(f"line {lines.pop()} is taken for a total or a note.")
    if not lines:
        raise InputError(f"{path} has no rows of data.")
    names = [
        re.sub(r"^Unnamed: [0-9.]+$", "", name) for name in names + [""] * (width - len(names))
    ]
    table.names, table.lines = [names[0].removeprefix("#").strip(), *names[1:]], lines
    for column in range(width):
        pieces = [b[:, column] if column < b.shape[1] else np.zeros(len(b), TEXT) for b in blocks]
        table.columns.append(np.concatenate(pieces)[: len(lines)])
    return table


def _trim(cells: list[str]) -> list[str]:
    while cells and not cells[-1].strip():
        cells.pop()
    return cells


def _is_data(header: list[str]) -> bool:
    return len(header) == 1 and words.is_number(header[0])


def _filled(cells: list[str]) -> int:
    return sum(map(bool, cells))


def _has_known_name(cells: list[str]) -> bool:
    return any(words.plain(cell) in KNOWN_NAMES for cell in cells)


def _is_footer(cells: list[str]) -> bool:
    first = next(filter(None, map(str.strip, cells)))
    is_note = first.startswith("# ") and not names_an_image(first)
    return is_note or first.casefold().rstrip(":") in ("total", "totals", "sum", "grand total")


def _locate_header(path: Path, rows: list[Row], line: int | None) -> tuple[int, bool]:
    """The table's first row, and whether that row holds the names of the columns."""
    if not rows:
        raise InputError(f"{path} is empty.")
    if line is not None:
        if line not in (lines := [0, *(row[0] for row in rows)]):
            raise InputError(f"{path} has nothing on line {line}, which --header-line names.")
        return max(0, lines.index(line) - 1), line > 0
    sample = [cells for _, cells in rows]
    usual, start = median_low(map(_filled, sample)), None
    for place, cells in enumerate(sample[:MOST_TITLE_ROWS]):
        after = sample[place + 1] if sample[place + 1 :] else []
        if any(map(names_an_image, cells)):
            start = place if start is None else start
            break
        is_outdone = _filled(after) > _filled(cells) + 1 or _has_known_name(after)
        if is_outdone and _names_its_columns(after, sample[place + 2 :]):
            continue  # A title, though it has a comma or a word such as 'labels'.
        if _has_known_name(cells) and _filled(cells) >= min(2, usual):
            if start is None or _filled(cells) >= _filled(sample[start]):
                return place, True
        elif start is None and (len(cells) == usual or _filled(cells) >= max(2, usual // 2)):
            start = place
    return start or 0, _is_header(sample[start or 0], sample[(start or 0) + 1 :])


def _under(first: list[str], below: list[list[str]]) -> Iterable[tuple[str, list[str]]]:
    """Each filled cell of a row, with the filled cells below it."""
    for place, cell in enumerate(first):
        values = [cells[place] for cells in below if place < len(cells)]
        values = [value for value in values if value.casefold() not in words.UNKNOWN]
        if values and cell.casefold() not in words.UNKNOWN:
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
    numbered = first[1:] if not first[0] else first
    if len(first) > 2 and numbered == [str(number) for number in range(len(numbered))]:
        return True  # The names that pandas gives when there are none.
    if not first[0] and below and all(cells[0] for cells in below):
        return len(set(first)) == len(first) and not any(
            "." in c and words.is_number(c) for c in first
        )
    are_ids = len(set(first)) == len(first) > 4 and all(map(str.isdigit, first[1:]))
    if are_ids and all(
        any("." in value for value in values) for _, values in _under(["", *first[1:]], below)
    ):
        return bool(below)
    return _names_its_columns(first, below) or not any(
        cell in values or (words.is_number(cell) and words.is_number(values[0]))
        for cell, values in _under(first, below)
    )
