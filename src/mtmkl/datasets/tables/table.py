"""A table of text with named columns, found among a file's titles, notes and totals."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from statistics import median_low

from mtmkl.datasets.images import is_image
from mtmkl.datasets.options import ReadOptions
from mtmkl.datasets.tables import words
from mtmkl.datasets.tables.cells import SAMPLE_ROWS, Row, read_rows
from mtmkl.datasets.wording import some
from mtmkl.errors import InputError

MOST_TITLE_ROWS = 20


@dataclass
class Table:
    path: Path
    names: list[str]
    """Empty where a column has no name."""
    columns: list[list[str]]
    lines: list[int]
    notices: list[str] = field(default_factory=list)
    line_word: str = "line"

    def where(self, row: int) -> str:
        return f"{self.path}, {self.line_word} {self.lines[row]}"

    def select(self, rows: list[int]) -> "Table":
        if len(rows) == len(self.lines):
            return self
        columns = [[column[row] for row in rows] for column in self.columns]
        return replace(self, columns=columns, lines=[self.lines[row] for row in rows])

    def title(self, column: int) -> str:
        """A column's name, or its number if it has none. Options accept either."""
        return self.names[column] or str(column + 1)

    def titles(self, columns: Iterable[int]) -> str:
        return some(map(self.title, columns))

    def named(self, names: set[str], among: Iterable[int]) -> list[int]:
        return [column for column in among if words.plain(self.names[column]) in names]

    def find(self, choice: str) -> list[int]:
        """The columns meant by a name, a number from 1, FIRST:LAST, or such choices with commas."""
        if single := self._find_one(choice):
            return single
        if "," in choice:
            found = [self.find(piece.strip()) for piece in choice.split(",")]
            return [column for columns in found for column in columns] if all(found) else []
        first, colon, last = re.sub(r"^([0-9]+)-([0-9]+)$", r"\1:\2", choice).partition(":")
        start = self._find_one(first or "1")
        stop = self._find_one(last) if last else [len(self.names) - 1]
        return list(range(start[0], stop[-1] + 1)) if colon and start and stop else []

    def choose(self, choices: Iterable[str], option: str) -> list[int]:
        """The columns of an option, each of which must exist."""
        chosen = []
        for choice in choices:
            if not (columns := self.find(choice)):
                raise InputError(
                    f"{self.path} has no column {choice!r}, which {option} names. "
                    f"Its columns are {some(map(self.title, range(len(self.names))), 20)}."
                )
            chosen += columns
        return list(dict.fromkeys(chosen))

    def _find_one(self, choice: str) -> list[int]:
        for spell in (str, str.casefold):
            same = [place for place, name in enumerate(self.names) if spell(name) == spell(choice)]
            if same and choice:
                return same
        is_place = re.fullmatch(r"[0-9]{1,9}", choice) and 1 <= int(choice) <= len(self.names)
        return [int(choice) - 1] if is_place else []


def read_table(path: Path, options: ReadOptions) -> Table:
    notices: list[str] = []
    rows = read_rows(path, options, notices)
    start, has_header = _locate_header(path, rows, options.header_line)
    if start:
        notices.append(
            f"{path}: what stands above line {rows[start][0]} was taken for a title. "
            "If that is wrong, give --header-line."
        )
    header = rows[start][1] if has_header else []
    # Files that were joined end to end repeat their header.
    body = [row for row in rows[start:] if row[1] != header]
    while body and _is_footer(body[-1][1]):
        notices.append(f"{path}, line {body.pop()[0]} was taken for a total or a note.")
    if not body:
        raise InputError(f"{path} has no rows of data.")
    if header and all(len(cells) == len(header) + 1 for _, cells in body) and _is_key(body):
        header = ["", *header]  # R writes no name above its row names.
    if header:
        header[0] = header[0].removeprefix("#").strip() if header[0] != "#" else ""
        _refuse_long_rows(path, header, body)
    width = max(len(header), *(len(cells) for _, cells in body))
    names = [re.sub(r"^Unnamed: [0-9.]+$", "", name) for name in header]
    names += [""] * (width - len(names))
    padded = (cells + [""] * (width - len(cells)) for _, cells in body)
    columns = [list(column) for column in zip(*padded, strict=True)]
    return Table(path, names, columns, [line for line, _ in body], notices)


def names_an_image(cell: str) -> bool:
    return "." in cell and is_image(PurePosixPath(cell))


def _filled(cells: list[str]) -> int:
    return sum(map(bool, cells))


def _has_known_name(cells: list[str]) -> bool:
    known = words.FILE_NAMES | words.LABEL_NAMES - {"y"}
    return any(words.plain(cell) in known for cell in cells)


def _is_key(body: list[Row]) -> bool:
    return len({cells[0] for _, cells in body}) == len(body)


def _is_footer(cells: list[str]) -> bool:
    first = next(cell for cell in cells if cell)
    is_note = first.startswith("# ") and not names_an_image(first)
    return is_note or first.casefold().rstrip(":") in ("total", "totals", "sum", "grand total")


def _locate_header(path: Path, rows: list[Row], line: int | None) -> tuple[int, bool]:
    """The table's first row, and whether that row holds the names of the columns."""
    if not rows:
        raise InputError(f"{path} is empty.")
    if line == 0:
        return 0, False
    if line is not None:
        start = next((place for place, row in enumerate(rows) if row[0] == line), None)
        if start is None:
            raise InputError(f"{path} has nothing on line {line}, which --header-line names.")
        return start, True
    sample = [cells for _, cells in rows[:SAMPLE_ROWS]]
    usual = median_low(map(_filled, sample))
    start = None
    for place, cells in enumerate(sample[:MOST_TITLE_ROWS]):
        if any(map(names_an_image, cells)):
            start = place if start is None else start
            break
        if _has_known_name(cells) and _filled(cells) >= min(2, usual):
            if start is None or _filled(cells) >= _filled(sample[start]):
                return place, True
        elif start is None and _filled(cells) >= max(min(2, usual), usual // 2):
            start = place
    start = start or 0
    return start, _is_header(sample[start], sample[start + 1 :])


def _is_header(first: list[str], below: list[list[str]]) -> bool:
    if images := sum(map(names_an_image, first)):
        # A kernel's columns are named after the images.
        return images > 2 and bool(below) and sum(map(names_an_image, below[0])) <= 1
    numbered = first[1:] if not first[0] else first
    if len(first) > 2 and numbered == [str(number) for number in range(len(numbered))]:
        return True  # The names that pandas gives when there are none.
    if not first[0] and below and all(cells[0] for cells in below):
        return True  # The empty corner above the rows' names.
    looks_like_data = False
    for place, cell in enumerate(first):
        values = [cells[place] for cells in below if place < len(cells) and cells[place]]
        if words.mark(cell) in words.UNKNOWN or not values:
            continue
        for has_type in (words.is_number, names_an_image):
            if not has_type(cell) and all(map(has_type, values)):
                return True
        looks_like_data |= cell in values or (words.is_number(cell) and words.is_number(values[0]))
    return not looks_like_data


def _refuse_long_rows(path: Path, header: list[str], body: list[Row]) -> None:
    """A row with more cells than the header has usually holds a delimiter that lacks quotes."""
    if words.plain(header[-1]) in words.LIST_NAMES:
        return  # Unquoted lists run on into further cells, and are read so.
    widths = Counter(len(cells) for _, cells in body)
    for line, cells in body:
        if len(cells) > len(header):
            raise InputError(
                f"{path}, line {line} has {len(cells)} cells, but the header has {len(header)}. "
                + (
                    "Name every column, or give the header's line with --header-line."
                    if 2 * widths[len(cells)] > len(body)
                    else "Put quotation marks around a cell that holds the delimiter."
                )
            )
