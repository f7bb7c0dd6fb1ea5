"""A table on its way through the steps: its cells, their types and roles, and its samples."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from mtmkl.datasets import words
from mtmkl.datasets.column_types import (
    NUMBER,
    Typed,
    decimal_mark,
    quantity,
    texts_of,
    typed,
)
from mtmkl.datasets.dataset import Problem, Severity
from mtmkl.datasets.wording import some
from mtmkl.errors import InputError

QUOTED_NA = "NA\xa0"
"""How a column holds "NA" in quotation marks, which is text. Reading a cell strips the space."""
HEAD_CELLS = 40
Content = Literal["everything", "labels", "any", "unlabelled", "features", "kernels", "new"]
"""What a file is expected to hold. 'everything' is labels, and features or kernels; 'any' is one
of several files, some of which hold the labels; the next three supply no labels; 'new' is for a
model, which knows what to take."""
UNLABELLED: tuple[Content, ...] = ("unlabelled", "features", "kernels")


@dataclass(eq=False)
class Table:
    path: Path
    names: list[str] = field(default_factory=list)
    """Empty where a column has no name."""
    columns: list[np.ndarray] = field(default_factory=list)
    """Each of numbers, or of strings."""
    sheet: str = ""
    """If its file has several tables."""
    lines: Sequence[Any] = ()
    """Where each row stands in a text file or sheet."""
    empty_lines: list[int] = field(default_factory=list)
    """Of the rows of empty cells. The columns lack them; in a file without ids they are samples."""
    layout: dict[str, Any] = field(default_factory=dict)
    """As ``reading.yaml`` has it."""
    stated: dict[str, Any] = field(default_factory=dict)
    """Its entry in the user's reading."""
    problems: list[Problem] = field(default_factory=list)

    # What the format itself says. Columns go by their numbers from 0.
    declared: dict[int, str] = field(default_factory=dict)
    index: int | None = None
    """The column that pandas stored as the index."""
    last_attribute: int | None = None
    """ARFF's target, if it may as well be a feature: it is one when other labels are given."""
    is_sparse: bool = False
    """Whether a column that is not there is all zeros."""
    view_of: dict[int, str] = field(default_factory=dict)
    read_with: list[Path] = field(default_factory=list)

    types: dict[int, str] = field(default_factory=dict)
    """Those that are settled: by the user, or by the column's use."""

    # The roles.
    content: Content = "any"
    name: str = ""
    subset: str = ""
    """The part or file whose samples these are, if they are only some of all."""
    is_optional: bool = False
    """Whether it was only found beside the data, and may be something else."""
    keys: list[int] = field(default_factory=list)
    """The columns that may hold ids, the likeliest first."""
    ids: int | None = None
    split: int | None = None
    group: int | None = None
    order: int | None = None
    batch: int | None = None
    labels: list[int] = field(default_factory=list)
    features: list[int] = field(default_factory=list)
    covariates: list[int] = field(default_factory=list)
    """Those of the features that are always in the model."""
    rest: list[int] = field(default_factory=list)
    """The columns that have no role yet."""
    settled: set[int] = field(default_factory=set)
    """Those that the user has made features or unused."""
    arrays: dict[str, str] = field(default_factory=dict)
    """In a file of arrays, the role of each."""

    # The join.
    samples: list[str] = field(default_factory=list)
    matrices: dict[str, np.ndarray] = field(default_factory=dict)
    """The views that are arrays."""
    kernels: dict[str, np.ndarray] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._texts: dict[int, list[str]] = {}
        self._typed: dict[int, Typed] = {}

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def __getitem__(self, column: int) -> list[str]:
        if column not in self._texts:
            self._texts[column] = texts_of(self.columns[column])
        return self._texts[column]

    def typed(self, column: int) -> Typed:
        if column not in self._typed:
            given = self.columns[column], self.declared.get(column), self.types.get(column)
            self._typed[column] = typed(*given, lambda: self.decimal)
        return self._typed[column]

    def set_cells(self, column: int, cells: list[str]) -> None:
        self.columns[column], self._texts[column] = np.array(cells, object), cells
        self._typed.pop(column, None)

    def set_type(self, column: int, kind: str) -> None:
        self.types[column] = kind
        self._typed.pop(column, None)

    def values(self, column: int) -> np.ndarray:
        """For use, and so with whatever there is to say about them."""
        kind, values, remarks = self.typed(column)
        self.types[column] = kind
        for severity, text, cell in remarks:
            message, row = f"the column {self.title(column)!r} {text}", self[column].index(cell)
            if severity == "error":
                raise self.error(message, row)
            self.tell(message, row, severity)
        return values

    @cached_property
    def decimal(self) -> str | None:
        """The mark that the table's numbers show, or else the stated one."""
        cells = (cell for own in self.columns[:200] for cell in texts_of(own[:200]))
        found = decimal_mark(list(filter(None, map(quantity, cells))))
        self.layout["decimal"] = self.stated.get("decimal") or found or self.layout.get("decimal")
        return self.layout["decimal"]

    def rename(self, names: list[str]) -> None:
        self.names = names
        for cached in ("_words", "_plain_names"):
            vars(self).pop(cached, None)

    def restore_empty_rows(self, count: int) -> None:
        """Put the rows of empty cells back as samples: all but those past ``count`` at the end."""
        lines = sorted([*self.lines, *self.empty_lines])[:count]
        self.keep_rows(pd.Index(self.lines).get_indexer(lines))
        self.lines = lines

    def keep_rows(self, rows: np.ndarray) -> None:
        """A row of -1 has no values."""
        is_new = rows < 0

        def taken(cells: np.ndarray) -> np.ndarray:
            if not is_new.any():
                return cells[rows]
            if cells.dtype.kind != "f":  # As text, so that long ids keep their digits.
                return np.where(is_new, "", np.array(texts_of(cells), object)[rows])
            return np.where(is_new.reshape(-1, *[1] * (cells.ndim - 1)), np.nan, cells[rows])

        self.columns = list(map(taken, self.columns))
        self.matrices = {name: taken(matrix) for name, matrix in self.matrices.items()}
        self.kernels = {name: taken(taken(own).T).T for name, own in self.kernels.items()}
        self.lines = np.asarray(self.lines)[rows].tolist() if self.lines else ()
        self.__post_init__()

    def take(self, columns: Iterable[int]) -> list[int]:
        """Remove columns from the rest, to give them a role."""
        if taken := dict.fromkeys(columns):
            self.rest = [column for column in self.rest if column not in taken]
        return list(taken)

    @property
    def is_wanted(self) -> bool:
        return self.stated.get("use") != "false"

    @property
    def has_features(self) -> bool:
        has_columns = self.features or (self.rest and self.content != "labels")
        return bool(self.matrices or self.kernels or has_columns)

    @property
    def is_used(self) -> bool:
        roles = {self.group, self.split, self.order, self.batch}
        return self.has_features or bool(self.labels) or roles != {None}

    @property
    def source(self) -> str:
        return f"{self.path}[{self.sheet}]" if self.sheet else str(self.path)

    def place(self, row: int) -> str:
        return f"line {self.lines[row]}" if self.lines else f"row {row + 1}"

    def where(self, row: int | None) -> str:
        return self.source if row is None else f"{self.source}, {self.place(row)}"

    def error(self, message: str, row: int | None = None) -> InputError:
        return InputError(f"{self.where(row)}: {message}")

    def tell(self, message: str, row: int | None = None, severity: Severity = "notice") -> None:
        self.problems.append(Problem(severity, f"{self.where(row)}: {message}"))

    def title(self, column: int) -> str:
        """A column's name, or its number if it has none. Options accept either."""
        return self.names[column] or str(column + 1)

    def titles(self, columns: Iterable[int]) -> str:
        return some(map(self.title, columns), 12)

    def by_title(self, columns: Iterable[int] | None = None) -> dict[str, int]:
        """With '.1' and '.2' after a name that recurs, as pandas would read them."""
        found, uses = {}, Counter[str]()
        for column in range(len(self.names)) if columns is None else columns:
            if (title := self.title(column)) in found:
                uses[title] += 1
                title = f"{title}.{uses[title]}"
            found[title] = column
        return found

    @cached_property
    def _words(self) -> list[list[str]]:
        return list(map(words.in_name, self.names))

    @cached_property
    def _plain_names(self) -> list[str]:
        return list(map("".join, self._words))

    def named(self, names: set[str], among: Iterable[int] | None = None) -> list[int]:
        among = self.rest if among is None else among
        return [column for column in among if self._plain_names[column] in names]

    def ending(self, last_words: set[str], among: Iterable[int]) -> list[int]:
        """'Finding Labels' ends in 'labels'. A longer name, like 'age at diagnosis', does not."""
        return [at for at in among if self._words[at][-1] in last_words and not self._words[at][2:]]

    def containing(self, some_words: set[str], among: Iterable[int]) -> list[int]:
        return [column for column in among if not some_words.isdisjoint(self._words[column])]

    def head(self, column: int) -> list[str]:
        """The first cells of a column that are not missing."""
        if (cells := self.columns[column]).dtype != object:
            return texts_of(cells[cells == cells][:HEAD_CELLS])
        return list(islice(filter(words.is_filled, self[column]), HEAD_CELLS))

    def has_values(self, column: int) -> bool:
        cells = self.columns[column]
        return (cells.dtype != object and cells[0] == cells[0]) or bool(self.head(column))

    def holds_numbers(self, column: int) -> bool:
        return self.typed(column).type == NUMBER and self.has_values(column)

    def holds_marks(self, column: int, fraction: float = 1.0) -> bool:
        """Whether at least a fraction of a column's filled cells says yes or no."""
        if (cells := self.columns[column]).dtype != object:
            marks, filled = np.sum((cells == 0) | (abs(cells) == 1)), np.sum(cells == cells)
            return bool(marks >= fraction * filled > 0)
        head = self.head(column)
        if not head or sum(map(words.is_mark, head)) < fraction * len(head):
            return False
        counts = {cell: n for cell, n in Counter(self[column]).items() if words.is_filled(cell)}
        marks = sum(count for cell, count in counts.items() if words.is_mark(cell))
        return marks >= fraction * sum(counts.values())

    def find(self, choice: str) -> list[int]:
        """The columns meant by a name, a number from 1, FIRST:LAST, or such choices with commas."""
        for spell in (str, lambda name: name.strip().casefold()) if choice else ():
            if same := [at for at, name in enumerate(self.names) if spell(name) == spell(choice)]:
                return same
        if same := [
            at for at, view in self.view_of.items() if self.names[at] == f"{view}:{choice}"
        ]:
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
                f"{self.source} has no column {some(absent)}, which {option} names. "
                f"Its columns are {some(map(self.title, range(len(self.names))), 20)}."
            )
        return list(dict.fromkeys(column for columns in found.values() for column in columns))
