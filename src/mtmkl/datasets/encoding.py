"""Typed columns as a matrix of numbers, the same way in training and in prediction."""

import unicodedata
import warnings
from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Mapping
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from mtmkl.datasets.column_types import CATEGORY, DATES, ID, NUMBER, TEXT
from mtmkl.datasets.load.frames import table_of_frame
from mtmkl.datasets.table import Table
from mtmkl.datasets.wording import counted, some
from mtmkl.errors import InputError

MOST_REMARKS = 10
Dates = Mapping[str, str]
"""The types of the columns of dates. With the encoded names, these are all of training's types."""


class Encoded(NamedTuple):
    values: np.ndarray
    names: list[str]
    """A category has a 0/1 column 'column=level' for each level."""
    dates: dict[str, str]


def encode(table: Table, columns: Mapping[str, int], rows: np.ndarray, view: str) -> Encoded | None:
    """These rows, of which -1 has no values. Free text is left out; None if that leaves nothing."""
    encoded, dates, told = dict[str, np.ndarray](), dict[str, str](), len(table.problems)
    for title, column in columns.items():
        values, kind = table.values(column), table.types[column]
        if kind in (ID, TEXT):
            cause = f"its {len(set(values) - {''}):,} different texts are no categories"
            table.tell(f"passed over {title!r} in the view {view!r}: {cause}.", severity="warning")
        elif kind == CATEGORY:
            levels = sorted(set(values[rows[rows >= 0]]) - {""})
            encoded |= {f"{title}={level}": _indicator(values, level) for level in levels}
        else:
            encoded[title] = values
            dates |= {title: kind} if kind in DATES else {}
    if (more := len(table.problems) - told - MOST_REMARKS) > 0:
        table.problems[told:] = sorted(
            table.problems[told:], key=lambda own: own.severity == "notice"
        )[:MOST_REMARKS]
        table.tell(f"there are {more:,} more such remarks on the view {view!r}.")
    matrix = rows_of(np.array(list(encoded.values()), float).reshape(-1, len(table)).T, rows)
    if np.isnan(matrix[:1]).all() and np.isnan(matrix).all():
        table.tell(f"the view {view!r} has no values, and is left out.", severity="warning")
        return None
    return Encoded(matrix, list(encoded), dates)


def encode_like(
    table: Table, columns: Mapping[str, int], like: list[str], dates: Dates
) -> np.ndarray:
    """New rows, with just the columns and types of training. Nothing is guessed anew."""
    sources = {name: source_column(name, columns) for name in like}
    if (absent := [name for name in like if not sources[name]]) and not table.is_sparse:
        raise table.error(f"it lacks the columns {some(absent)}.")
    encoded, levels = dict.fromkeys(absent, np.zeros(len(table))), defaultdict(list)
    for name, source in sources.items():
        if source == name:
            table.set_type(columns[name], dates.get(name) or _earlier_type(table, columns[name]))
            encoded[name] = table.values(columns[name])
        elif source:
            levels[source].append(name[len(source) + 1 :])
    for source, known in levels.items():
        values = _known_levels(table, columns[source], known)
        encoded |= {f"{source}={level}": _indicator(values, level) for level in known}
    return np.array([encoded[name] for name in like], float).T


def _earlier_type(table: Table, column: int) -> str:
    """Models of earlier releases name no dates, and had only a DataFrame's own."""
    return table.declared[column] if table.declared.get(column) in DATES else NUMBER


def rows_of(matrix: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """A row of -1 is NaN."""
    if np.array_equal(rows, np.arange(len(matrix))):
        return matrix
    chosen = matrix[rows]
    chosen[rows < 0] = np.nan
    return chosen


def training_frame(view: str, frame: pd.DataFrame) -> tuple[pd.DataFrame | None, dict[str, str]]:
    """`encode` for an estimator: the numbers, and the columns of dates."""
    if _is_numeric(frame) and frame.notna().any(axis=None):
        return numeric_frame(view, frame, list(map(str, frame.columns)), {}), {}
    table = _table(view, frame)
    encoded = encode(table, table.by_title(), np.arange(len(table)), view)
    warn_of(table)
    if encoded is None:
        return None, {}
    return pd.DataFrame(encoded.values, frame.index, encoded.names), encoded.dates


def numeric_frame(view: str, frame: pd.DataFrame, like: list[str], dates: Dates) -> pd.DataFrame:
    """`encode_like` for an estimator or a model."""
    if list(map(str, frame.columns)) == like and _is_numeric(frame):
        is_single = set(frame.dtypes) == {np.dtype("float32")}
        return (frame if is_single else frame.astype(float)).set_axis(like, axis=1)
    table = _table(view, frame)
    values = encode_like(table, table.by_title(), like, dates)
    warn_of(table)
    return pd.DataFrame(values, frame.index, like)


def warn_of(table: Table) -> None:
    for problem in (problem for problem in table.problems if problem.severity == "warning"):
        warnings.warn(problem.message, stacklevel=3)


def _table(view: str, frame: pd.DataFrame) -> Table:
    names = pd.Index(map(str, frame.columns))
    if len(repeated := names[names.duplicated()]):
        raise InputError(f"The columns {some(repeated)} occur twice. Give each its own name.")
    return table_of_frame(Path(view), frame)


def _is_numeric(frame: pd.DataFrame) -> bool:
    return all(kind.kind in "biuf" for kind in frame.dtypes)


def source_column(name: str, columns: Container[str]) -> str | None:
    """The column that an encoded one comes from: itself, or 'colour' for 'colour=red'."""
    if name in columns:
        return name
    starts = (name[:place] for place, letter in enumerate(name) if letter == "=")
    return next((start for start in starts if start in columns), None)


def same_levels(given: Iterable[str], known: Collection[str]) -> dict[str, str]:
    """The known level that each given one means, if just one differs from it only in spelling.

    So 'wet' is 'Wet' and '1' is '01', but 'aa' is neither of the genotypes 'AA' and 'Aa'.
    """
    alike = defaultdict(list)
    for level in known:
        alike[_plain(level)].append(level)
    fits = {level: [level] if level in known else alike[_plain(level)] for level in given}
    return {level: own[0] for level, own in fits.items() if len(own) == 1}


def _plain(level: str) -> str:
    text = " ".join(unicodedata.normalize("NFKC", level).casefold().replace("_", " ").split())
    with suppress(ArithmeticError):
        return str(Decimal(text).normalize())
    return text


def _known_levels(table: Table, column: int, known: list[str]) -> np.ndarray:
    """A level that is spelt otherwise is the same level, and a new one is none of the known."""
    table.set_type(column, CATEGORY)
    cells, meant = table[column], same_levels(set(table[column]), known)
    values = [meant.get(*pair) for pair in zip(cells, table.values(column), strict=True)]
    if new := [level for level in values if level and level not in known]:
        cause = f"{counted(len(new), 'value')} that training never saw: {some(dict.fromkeys(new))}"
        message = (
            f"the column {table.title(column)!r} has {cause}. Each counts as none of {some(known)}."
        )
        table.tell(message, severity="warning")
    return np.array(values, object)


def _indicator(values: np.ndarray, level: str) -> np.ndarray:
    return np.where(values == "", np.nan, values == level)
