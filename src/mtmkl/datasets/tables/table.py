"""Named columns of text or numbers, and their roles: what every format of table is read into."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np

from mtmkl.datasets.dataset import Problem, Severity
from mtmkl.datasets.tables import words
from mtmkl.datasets.wording import some
from mtmkl.errors import InputError

TEXT = np.dtypes.StringDType()
QUOTED_NA = "NA\xa0"
"""How a column holds "NA" in quotation marks, which is text. Reading a cell strips the space."""
HEAD_CELLS = 40
Declared = Literal["numeric", "nominal", "text"]


@dataclass(eq=False)
class RawTable:
    path: Path
    names: list[str] = field(default_factory=list)
    """Empty where a column has no name."""
    columns: list[np.ndarray] = field(default_factory=list)
    lines: Sequence[Any] = ()
    """Where each row stands in a text file or sheet."""
    empty_lines: list[int] = field(default_factory=list)
    """Of the rows of empty cells. The columns lack them; in a file without ids they are samples."""
    types: dict[int, Declared] = field(default_factory=dict)
    """What the format itself says of a column. In declared text, no word means a missing value."""
    index: int | None = None
    """The column that pandas stored as the index."""
    last_attribute: int | None = None
    """ARFF's target, if it may as well be a feature: it is one when other labels are given."""
    is_sparse: bool = False
    """Whether a column that is not there is all zeros."""
    read_with: list[Path] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    # The roles, as column numbers from 0. Some formats declare the labels themselves.
    file: int | None = None
    split: int | None = None
    group: int | None = None
    labels: list[int] = field(default_factory=list)
    rest: list[int] = field(default_factory=list)
    """The columns with no role: features, or notes to pass over."""

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def __getitem__(self, column: int) -> list[str]:
        return _texts(self.columns[column])

    def take(self, columns: Iterable[int]) -> list[int]:
        """Remove columns from the rest, to give them a role."""
        taken = dict.fromkeys(columns)
        self.rest = [column for column in self.rest if column not in taken]
        return list(taken)

    def place(self, row: int) -> str:
        return f"line {self.lines[row]}" if self.lines else f"row {row + 1}"

    def where(self, row: int | None) -> str:
        return str(self.path) if row is None else f"{self.path}, {self.place(row)}"

    def error(self, message: str, row: int | None = None) -> InputError:
        return InputError(f"{self.where(row)}: {message}")

    def tell(self, message: str, row: int | None = None, severity: Severity = "notice") -> None:
        self.problems.append(Problem(severity, f"{self.where(row)}: {message}"))

    def title(self, column: int) -> str:
        """A column's name, or its number if it has none. Options accept either."""
        return self.names[column] or str(column + 1)

    def titles(self, columns: Iterable[int]) -> str:
        return some(map(self.title, columns), 12)

    def by_title(self, columns: Iterable[int]) -> dict[str, int]:
        """With '.1' and '.2' after a name that recurs, as pandas would read them."""
        found, uses = {}, Counter[str]()
        for column in columns:
            title = self.title(column)
            found[f"{title}.{uses[title]}" if uses[title] else title] = column
            uses[title] += 1
        return found

    def named(self, names: set[str], among: list[int] | None = None) -> list[int]:
        among = self.rest if among is None else among
        return [column for column in among if words.plain(self.names[column]) in names]

    def ending(self, last_words: set[str], among: list[int]) -> list[int]:
        """'Finding Labels' ends in 'labels'. A longer name, like 'age at diagnosis', does not."""
        names = {column: words.in_name(self.names[column]) for column in among}
        return [column for column, own in names.items() if own[-1] in last_words and len(own) < 3]

    def head(self, column: int) -> list[str]:
        """The first cells of a column that are not missing."""
        cells = list(filter(words.is_filled, _texts(self.columns[column][:64])))
        if len(cells) < HEAD_CELLS and len(self) > 64:
            values = self.columns[column]
            if values.dtype == TEXT:  # Most missing values are spelt alike, and go faster so.
                word = next(cell for cell in values[:64] if not words.is_filled(cell.strip()))
                values = values[values != word]
            filled = set(filter(words.is_filled, set(cells := _texts(values))))
            cells = list(filter(filled.__contains__, cells))
        return cells[:HEAD_CELLS]

    def holds_numbers(self, column: int) -> bool:
        cells = [] if self.types.get(column) == "nominal" else self.head(column)
        return 2 * sum(map(words.is_number, cells)) > len(cells)

    def missing_words(self, column: int) -> set[str]:
        """The cells, other than an empty one, that are no class and no level."""
        return set() if self.types.get(column) in ("nominal", "text") else words.MISSING_WORDS

    def holds_marks(self, column: int, fraction: float = 1.0) -> bool:
        """Whether at least a fraction of a column's filled cells says yes or no."""
        cells = self.head(column)
        if not cells or sum(map(words.is_mark, cells)) < fraction * len(cells):
            return False
        counts = {cell: n for cell, n in Counter(self[column]).items() if words.is_filled(cell)}
        marks = sum(count for cell, count in counts.items() if words.is_mark(cell))
        return marks >= fraction * sum(counts.values())

    def find(self, choice: str) -> list[int]:
        """The columns meant by a name, a number from 1, FIRST:LAST, or such choices with commas."""
        for spell in (str, str.casefold) if choice else ():
            if same := [at for at, name in enumerate(self.names) if spell(name) == spell(choice)]:
                return same
        if re.fullmatch("[0-9]{1,9}", choice) and 1 <= int(choice) <= len(self.names):
            return [int(choice) - 1]
        if "," in choice:
            found = [self.find(piece.strip()) for piece in choice.split(",")]
            return [column for columns in found for column in columns] if all(found) else []
        choice = re.sub(r"^([0-9]+)-([0-9]+)$", r"\1:\2", choice)
        end = len(self.names) - 1 - (self.index == len(self.names) - 1)
        for colon in (match.start() for match in re.finditer(":", choice)):  # Names have them too.
            first, last = choice[:colon], choice[colon + 1 :]
            start = self.find(first) if first else [0]
            if start and (stop := self.find(last) if last else [end]):
                return list(range(start[0], stop[-1] + 1))
        return []

    def choose(self, choices: Iterable[str], option: str) -> list[int]:
        """The columns of an option, each of which must exist."""
        found = {choice: self.find(choice) for choice in choices}
        if absent := [choice for choice, columns in found.items() if not columns]:
            raise InputError(
                f"{self.path} has no column {some(absent)}, which {option} names. "
                f"Its columns are {some(map(self.title, range(len(self.names))), 20)}."
            )
        return list(dict.fromkeys(column for columns in found.values() for column in columns))


def stack_rows(pieces: Sequence[tuple[RawTable, list[int], list[int]]]) -> RawTable:
    """Some columns and rows of each of several tables, one below the other, as text."""
    first, columns, _ = pieces[0]
    table = RawTable(first.path.parent if pieces[1:] else first.path, problems=first.problems)
    for place, column in enumerate(columns):
        parts = [own.columns[its[place]][rows] for own, its, rows in pieces]
        parts = [part if part.dtype == TEXT else as_column(_texts(part)) for part in parts]
        table.names.append(first.names[column])
        if column in first.types:
            table.types[place] = first.types[column]
        table.columns.append(np.concatenate([part for part in parts if len(part)]))
    if all(own.lines for own, _, _ in pieces):
        ends = {own: f" of {own.path.name}" if pieces[1:] else "" for own, _, _ in pieces}
        table.lines = [f"{own.lines[row]}{ends[own]}" for own, _, rows in pieces for row in rows]
    return table


def as_text(value: Any) -> str:
    """A typed cell as a CSV file would hold it."""
    if isinstance(value, float) and (value.is_integer() or value != value):
        return "" if value != value else str(int(value))
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, bytes):
        return value.decode(errors="replace").strip()
    return "" if value is None else str(value).strip()


def as_column(values: Any) -> np.ndarray:
    """Floats stay numbers, with NaN for None. Whatever else is kept as its text."""
    if set(map(type, values)) <= {float, type(None)}:
        return np.array(values, dtype=float)
    return np.array([as_text(value) for value in values], dtype=TEXT)


def of_cells(path: Path, names: list[str], cells: list[Any]) -> RawTable:
    """From the typed cells of each column, in a format that has its own mark for a missing one."""
    are_text = (any(isinstance(cell, str) for cell in column) for column in cells)
    types: dict[int, Declared] = {at: "text" for at, is_text in enumerate(are_text) if is_text}
    return RawTable(path, names, list(map(as_column, cells)), types=types)


def _texts(values: np.ndarray) -> list[str]:
    return list(map(str.strip if values.dtype == TEXT else as_text, values.tolist()))
