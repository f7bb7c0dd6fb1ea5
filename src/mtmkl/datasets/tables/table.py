"""Named columns of text or numbers: what every format of table is read into."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from mtmkl.datasets.dataset import Problem, Severity
from mtmkl.datasets.tables import words
from mtmkl.datasets.wording import some
from mtmkl.errors import InputError

TEXT = np.dtypes.StringDType()
SAMPLE_CELLS = 40


@dataclass
class Table:
    path: Path
    names: list[str]
    """Empty where a column has no name."""
    columns: list[np.ndarray]
    lines: Sequence[Any] = ()
    """Where each row stands in a text file or sheet."""
    problems: list[Problem] = field(default_factory=list)
    labels: list[int] = field(default_factory=list)
    """The columns that the format itself declares to be labels."""
    quoted_na: set[int] = field(default_factory=set)
    """The rows where NA stands in quotation marks, which makes it text."""
    is_sparse: bool = False
    """Whether a column that is not there is all zeros."""
    size: int = 0
    """The number of rows, while there is no column."""

    @staticmethod
    def stacked(pieces: Sequence[tuple["Table", Sequence[int], list[int]]]) -> "Table":
        """Some columns and rows of each of several tables, one below the other."""
        (first, columns, _), is_one = pieces[0], len(pieces) == 1
        table = Table(
            first.path if is_one else first.path.parent, [first.names[c] for c in columns], []
        )
        for place in range(len(columns)):
            parts = [own.columns[its[place]][rows] for own, its, rows in pieces]
            is_mixed = len({part.dtype for part in parts}) > 1
            table.columns.append(
                np.concatenate([np.array(_texts(p), TEXT) if is_mixed else p for p in parts])
            )
        origins = [(own, row) for own, _, rows in pieces for row in rows]
        table.quoted_na = {at for at, (own, row) in enumerate(origins) if row in own.quoted_na}
        if all(own.lines for own, _, _ in pieces):
            table.lines = [
                f"{own.lines[row]}{'' if is_one else ' of ' + own.path.name}"
                for own, row in origins
            ]
        return table

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else self.size

    def row(self, row: int, columns: Iterable[int]) -> list[str]:
        return [as_text(self.columns[column].item(row)) for column in columns]

    def __getitem__(self, column: int) -> list[str]:
        return _texts(self.columns[column])

    def place(self, row: int) -> str:
        return f"line {self.lines[row]}" if self.lines else f"row {row + 1}"

    def where(self, row: int | None) -> str:
        return str(self.path) if row is None else f"{self.path}, {self.place(row)}"

    def error(self, row: int | None, message: str) -> InputError:
        return InputError(f"{self.where(row)}: {message}")

    def tell(self, message: str, row: int | None = None, severity: Severity = "notice") -> None:
        self.problems.append(Problem(severity, f"{self.where(row)}: {message}"))

    def title(self, column: int) -> str:
        """A column's name, or its number if it has none. Options accept either."""
        return self.names[column] or str(column + 1)

    def titles(self, columns: Iterable[int]) -> str:
        return some(map(self.title, columns), 12)

    def distinct_titles(self, columns: Iterable[int]) -> list[str]:
        """With '.1' and '.2' after a name that recurs, as pandas would read them."""
        titles, uses = [], Counter[str]()
        for title in map(self.title, columns):
            titles.append(f"{title}.{uses[title]}" if uses[title] else title)
            uses[title] += 1
        return titles

    def named(self, names: set[str], among: Iterable[int]) -> list[int]:
        return [column for column in among if words.plain(self.names[column]) in names]

    def ending(self, last_words: set[str], among: Iterable[int]) -> list[int]:
        """'Finding Labels' ends in 'labels'. A longer name, like 'age at diagnosis', does not."""
        names = {column: words.in_name(self.names[column]) for column in among}
        return [column for column, own in names.items() if own[-1] in last_words and len(own) < 3]

    def sample(self, column: int) -> list[str]:
        """The first cells of a column that are not gaps."""
        values = self.columns[column]
        cells = (c for at in range(0, len(self), 64) for c in _texts(values[at : at + 64]))
        return list(islice((c for c in cells if c.casefold() not in words.UNKNOWN), SAMPLE_CELLS))

    def holds_numbers(self, column: int) -> bool:
        sample = self.sample(column)
        return 2 * sum(map(words.is_number, sample)) > len(sample)

    def holds_marks(self, column: int, share: float = 1.0) -> bool:
        """Whether at least a share of a column's filled cells says yes or no."""
        sample = self.sample(column)
        if not sample or sum(map(words.is_mark, sample)) < share * len(sample):
            return False
        counts = {
            c: n for c, n in Counter(self[column]).items() if c.casefold() not in words.UNKNOWN
        }
        return sum(n for c, n in counts.items() if words.is_mark(c)) >= share * sum(counts.values())

    def find(self, choice: str) -> list[int]:
        """The columns meant by a name, a number from 1, FIRST:LAST, or such choices with commas."""
        if single := self._find_one(choice):
            return single
        if "," in choice:
            found = [self.find(piece.strip()) for piece in choice.split(",")]
            return [column for columns in found for column in columns] if all(found) else []
        choice = re.sub(r"^([0-9]+)-([0-9]+)$", r"\1:\2", choice)
        for colon in (match.start() for match in re.finditer(":", choice)):  # Names have them too.
            start = self._find_one(choice[:colon] or "1")
            stop = (
                self._find_one(choice[colon + 1 :])
                if choice[colon + 1 :]
                else [len(self.names) - 1]
            )
            if start and stop:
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

    def _find_one(self, choice: str) -> list[int]:
        for spell in (str, str.casefold):
            same = [place for place, name in enumerate(self.names) if spell(name) == spell(choice)]
            if same and choice:
                return same
        is_place = re.fullmatch(r"[0-9]{1,9}", choice) and 1 <= int(choice) <= len(self.names)
        return [int(choice) - 1] if is_place else []


def as_text(value: Any) -> str:
    """A typed cell as a CSV file would hold it."""
    if isinstance(value, float) and (value.is_integer() or value != value):
        return "" if value != value else str(int(value))
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, bytes):
        return value.decode(errors="replace").strip()
    return "" if value is None else str(value).strip()


def as_column(values: Any) -> np.ndarray:
    """Floats stay numbers, with NaN for None. Whatever else is kept as its text."""
    if set(map(type, values)) <= {float, type(None)}:
        return np.array(values, dtype=float)
    return np.array([as_text(value) for value in values], dtype=TEXT)


def _texts(values: np.ndarray) -> list[str]:
    return list(map(str.strip if values.dtype == TEXT else as_text, values.tolist()))
