"""The columns about the samples: their order in time, their batch, and possible confounders."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from mtmkl.datasets import words
from mtmkl.datasets.column_types import CATEGORY, DATES, NUMBER
from mtmkl.datasets.dataset import Dataset
from mtmkl.datasets.events import OUTCOME_WORDS
from mtmkl.datasets.files import natural_order
from mtmkl.datasets.options import NO_ORDER, ReadOptions
from mtmkl.datasets.table import Table
from mtmkl.datasets.wording import some
from mtmkl.errors import InputError

LEAST_KNOWN = 0.8  # of the samples; a date that more of them lack is that of some event
SAME_ORDER = 0.9  # the rank correlation of two dates such as admission and discharge
FEWEST_PERIODS = 5
FEWEST_STEPS, MOST_STEPS = 50, 2000
# Autocorrelations: of a series, and of its steps. Those of noise about a curve have −0.5.
ALIKE, STEPS_ALIKE = 0.8, (-0.3, 0.8)
MOST_ANNOTATIONS = 100
Column = tuple[Table, int]


def add_structure(dataset: Dataset, every: list[Table], options: ReadOptions) -> None:
    tables = [table for table in every if table.samples and not table.arrays]
    if options.order_column != NO_ORDER:
        _add_order(dataset, tables)
    batches = [(table, table.batch) for table in tables if table.batch is not None]
    others = [(table, column) for table in tables for column in _annotations(table)]
    dataset.batch = next((table.title(column) for table, column in batches), None)
    dataset.annotations = _by_sample(batches + others[:MOST_ANNOTATIONS], dataset.names)


def time_order(times: dict[str, np.ndarray]) -> pd.Series | None:
    """Of the columns of dates, the one that says when each sample was taken.

    The error for an ambiguous choice ends where the caller's cure should follow.
    """
    frame = pd.DataFrame(
        {
            title: values
            for title, values in times.items()
            if words.BIRTH_WORDS.isdisjoint(words.in_name(title))
        }
    )
    frame = frame.loc[:, (frame.notna().mean() >= LEAST_KNOWN) & (frame.nunique() > 1)]
    if frame.empty:
        return None
    if not (frame.corr("spearman").iloc[0] > SAME_ORDER).all():
        raise InputError(f"The columns {some(frame)} put the samples in different orders of time.")
    return frame.iloc[:, 0]


def order_of_rows(tables: Iterable[Any], targets: np.ndarray) -> np.ndarray | None:
    """The rows' own order, if a target and two columns wander along it like random walks."""
    if targets.dtype.kind != "f" or len(targets) < FEWEST_STEPS or not _wander(targets).any():
        return None
    wandering = sum(_wander(table).sum() for table in tables if isinstance(table, np.ndarray))
    return np.arange(len(targets), dtype=float) if wandering > 1 else None


def _wander(columns: np.ndarray) -> np.ndarray:
    """Each value is near the last, by steps that are neither sorted, smooth, nor mere noise."""
    values = pd.DataFrame(columns[:MOST_STEPS, :MOST_ANNOTATIONS], dtype=float)
    steps = values.diff()
    with np.errstate(all="ignore"):
        near = steps.var() / 2 < (1 - ALIKE) * values.var()
        alike = 1 - steps.diff().var() / 2 / steps.var()
    go_both_ways = np.minimum((steps > 0).mean(), (steps < 0).mean()) > 1 / 4
    return (near & go_both_ways & alike.between(*STEPS_ALIKE)).to_numpy()


def time_columns(table: Table) -> list[int]:
    """Dates; and numbers that are named as one, or else as a period and rise with the rows."""
    others = {*table.settled, *table.labels, table.group, table.split, table.batch}
    free = [column for column in range(len(table.names)) if column not in others]
    periods = filter(table.holds_numbers, table.named(words.PERIOD_NAMES, free))
    steps = {column: np.diff(table.typed(column).values) for column in periods}
    return [
        *(column for column in free if table.typed(column).type in DATES),
        *filter(table.holds_numbers, table.named(words.TIME_NAMES, free)),
        *(c for c, own in steps.items() if (own >= 0).all() and (own > 0).sum() >= FEWEST_PERIODS),
    ]


def _add_order(dataset: Dataset, tables: list[Table]) -> None:
    stated = [(table, table.order) for table in tables if table.order is not None]
    found = stated or [(table, column) for table in tables for column in time_columns(table)]
    times = _by_sample(found, dataset.names)
    if stated:
        title, values = next(iter(times.items()))
        dataset.order = pd.Series(as_numbers(values), name=title)
    else:
        try:
            dataset.order = time_order(times)
        except InputError as error:
            cure = "Say when each was taken with --order-column, or give --order-column none."
            raise InputError(f"{error} {cure}") from None
    if dataset.order is None:
        rows = order_of_rows(dataset.views.values(), dataset.labels)
        if rows is not None and dataset.groups is None:
            dataset.order = pd.Series(rows, name="row number")
            cause = "The rows follow each other like a time series, so a model is tested on later"
            dataset.report(
                "notice", f"{cause} ones. --order-column none takes them as independent."
            )
        return
    for table, column in found:
        table.order = column if table.title(column) == dataset.order.name else table.order
    message = f"{dataset.order.name!r} orders the samples, so a model is tested on later ones"
    dataset.report("notice", f"{message} than it learnt from. --order-column says otherwise.")


def as_numbers(values: np.ndarray) -> np.ndarray:
    """Texts such as '2021 Q3' or 'visit 10' go by their natural order."""
    if values.dtype != object:
        return values
    place = {text: at for at, text in enumerate(sorted(set(values) - {""}, key=natural_order))}
    return np.array([place.get(text, np.nan) for text in values], float)


def _annotations(table: Table) -> list[int]:
    """A label file's other columns; in any other table, those that are named like a batch."""
    others = {
        *table.labels,
        *table.covariates,
        table.ids,
        table.group,
        table.split,
        table.order,
        table.batch,
    }
    free = [column for column in range(len(table.names)) if column not in others]
    if table.content != "labels":
        free = table.ending(words.BATCH_WORDS, free)
    labels = table.ending(words.LABEL_ENDINGS, free) + table.named(words.LABEL_NAMES, free)
    labels += table.containing(OUTCOME_WORDS, table.settled)
    return [c for c in free if c not in labels and table.typed(c).type in (NUMBER, CATEGORY)]


def _by_sample(columns: Iterable[Column], names: list[str]) -> dict[str, np.ndarray]:
    """By title, a value for each sample, from the first of its rows in any part of a table."""
    pieces: dict[str, list[pd.Series]] = {}
    for table, column in columns:
        is_date = table.typed(column).type in DATES  # then an ambiguous one is refused
        values = table.values(column) if is_date else table.typed(column).values
        samples = pd.Index(table.samples, object)
        pieces.setdefault(table.title(column), []).append(pd.Series(values, samples, values.dtype))
    found = {}
    for title, own in pieces.items():
        whole = pd.concat(own)
        whole = whole[~whole.index.duplicated()].reindex(names)
        is_text = whole.dtype == object
        found[title] = (
            whole.fillna("").map(str).to_numpy(object) if is_text else whole.to_numpy(float)
        )
    return found
