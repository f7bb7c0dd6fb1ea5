"""Turning a DataFrame with text columns into numbers, the same way in training and prediction."""

import unicodedata
import warnings
from collections import defaultdict
from collections.abc import Callable, Collection, Container, Iterable
from contextlib import suppress
from decimal import Decimal

import numpy as np
import pandas as pd
from pandas.api.types import is_string_dtype

from mtmkl.datasets.wording import counted, some
from mtmkl.errors import InputError

MOST_LEVELS = 300
NUMBER_OF_WORD = {"true": 1.0, "false": 0.0, "?": np.nan}


def training_view(
    name: str, frame: pd.DataFrame, warn: Callable[[str], None]
) -> pd.DataFrame | None:
    """A view as numbers, without its free text; None if that leaves no values."""
    most_levels, is_kept = min(MOST_LEVELS, max(4, len(frame) / 2)), np.ones(frame.shape[1], bool)
    for at, levels in _text_levels(frame).items():
        if len(levels) > most_levels:
            cause = f"its {len(levels):,} different texts are no categories"
            warn(f"Passed over {frame.columns[at]!r} in the view {name!r}: {cause}.")
            is_kept[at] = False
    view = numeric_frame(frame if is_kept.all() else frame.loc[:, is_kept])
    if view.isna().to_numpy().all():
        warn(f"The view {name!r} has no values, and is left out.")
        return None
    return view


def without_question_marks(frame: pd.DataFrame) -> pd.DataFrame:
    """'?' is a missing value in our files. pandas reads it as text, and the numbers beside it."""
    frame = frame.copy(deep=False)
    for at in (at for at, levels in _text_levels(frame).items() if "?" in levels):
        column = frame.iloc[:, at]
        column = column.mask(_levels(column) == "?")
        with suppress(InputError):
            column = _numbers(column)
        frame.isetitem(at, column)
    return frame


def numeric_frame(frame: pd.DataFrame, like: list[str] | None = None) -> pd.DataFrame:
    """Numbers stay; a column of text becomes 0/1 columns 'column=level', NaN where it is empty.

    With ``like``, the result has just those columns, matched by name. A level that is spelt
    otherwise is the same level, and a new one is all zeros. Dates become days since 1970.
    """
    frame = frame.set_axis([str(name) for name in frame.columns], axis=1)
    if like in (None, list(frame.columns)) and all(kind.kind in "biuf" for kind in frame.dtypes):
        return frame if set(frame.dtypes) == {np.dtype("float32")} else frame.astype(float)
    if len(repeated := frame.columns[frame.columns.duplicated()]):
        raise InputError(f"The columns {some(repeated)} occur twice. Give each its own name.")
    if like is None:
        like = [name for column in frame for name in _encoded_names(frame[column])]
    sources = {name: source_column(name, frame.columns) for name in like}
    if absent := [name for name, source in sources.items() if source is None]:
        raise InputError(f"The table lacks the columns {some(absent)}.")
    level_of = {name: name[len(own) + 1 :] for name, own in sources.items() if own and own != name}
    known = defaultdict(list)
    for name, level in level_of.items():
        known[sources[name]].append(level)
    levels = {source: _known_levels(frame[source], own) for source, own in known.items()}
    columns = {}
    for name, source in sources.items():
        if name in level_of:
            columns[name] = np.where(levels[source] == "", np.nan, levels[source] == level_of[name])
        else:
            columns[name] = _numbers(frame[name]).to_numpy()
    return pd.DataFrame(columns, frame.index)


def source_column(name: str, columns: Container[str]) -> str | None:
    """The column that an encoded one comes from: itself, or 'colour' for 'colour=red'."""
    starts = [name, *(name[:place] for place, letter in enumerate(name) if letter == "=")]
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


def _known_levels(column: pd.Series, known: list[str]) -> pd.Series:
    levels = _levels(column)
    meant = {"": "", "?": ""} | same_levels(levels.unique(), known)
    if len(new := levels[~levels.isin(meant)]):
        warnings.warn(
            f"The column {column.name!r} has {counted(len(new), 'value')} that training never "
            f"saw: {some(new.unique())}. Each counts as none of {some(known)}.",
            stacklevel=2,
        )
    return levels.map(lambda level: meant.get(level, level))


def _text_levels(frame: pd.DataFrame) -> dict[int, set[str]]:
    """Of the columns of text, by position. A declared category is believed, and is not here."""
    undeclared = (at for at, kind in enumerate(frame.dtypes) if is_string_dtype(kind))
    columns = {at: frame.iloc[:, at] for at in undeclared}
    return {at: set(_levels(own)) - {""} for at, own in columns.items() if _has_levels(own)}


def _has_levels(column: pd.Series) -> bool:
    if column.dtype == object:
        return any(isinstance(cell, str) for cell in column)
    return column.dtype.kind not in "biufmM"


def _encoded_names(column: pd.Series) -> list[str]:
    if not _has_levels(column):
        return [column.name]
    return [f"{column.name}={level}" for level in sorted(set(_levels(column)) - {""})]


def _levels(column: pd.Series) -> pd.Series:
    """Each cell as text, and '' if it is missing. One missing value turns a column's 2 into 2.0."""
    cells = column.astype(object).where(column.notna(), "")
    return cells.map(lambda cell: f"{cell:.15g}" if isinstance(cell, float) else str(cell).strip())


def _numbers(column: pd.Series) -> pd.Series:
    if column.dtype.kind in "mM":
        zero = pd.Timestamp(0, tz=column.dt.tz) if column.dtype.kind == "M" else pd.Timedelta(0)
        return (column - zero) / pd.Timedelta(days=1)
    if is_string_dtype(column.dtype):
        column = column.map(lambda cell: NUMBER_OF_WORD.get(str(cell).strip().lower(), cell))
    try:
        return pd.to_numeric(column).astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"The column {column.name!r} must hold numbers: {error}.") from error
