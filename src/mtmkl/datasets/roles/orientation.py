"""Giving a table a row for each sample, if it has a column for each, or a row for each value."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from mtmkl.datasets import words
from mtmkl.datasets.column_types import as_text
from mtmkl.datasets.files import kind_of
from mtmkl.datasets.matching import loosely, overlap, suggested_pattern
from mtmkl.datasets.options import ReadOptions
from mtmkl.datasets.roles.columns import counts_up, has_fractions
from mtmkl.datasets.table import Table

LABEL_ROWS = words.LABEL_ENDINGS | {"group", "condition"}
VALUE_NAMES = {"value", "values", "expression", "abundance", "count", "intensity", "concentration"}
VALUE_NAMES |= {"result", "area", "peakarea", "counts", "reads", "tpm"}
VIEW_NAMES = {"view", "assay", "omic", "omics", "modality", "layer", "block", "datatype"}


def possible_ids(table: Table, options: ReadOptions) -> list[list[str]]:
    """The cells of the columns that may name a table's rows, before any has a role."""
    if table.arrays:
        return [] if table.ids is None else [table[table.ids]]
    every = range(len(table.names))
    named = table.named(words.FILE_NAMES | words.GROUP_NAMES, every)
    named += table.ending(words.ID_ENDINGS, every) + table.find(options.file_column or "")
    columns = dict.fromkeys([*every[:2], *named[:10], *every[-1:]])
    # Plain whole numbers that repeat are counts or ages, and would match others by chance.
    may_repeat = [at for at in columns if at in named or table.columns[at].dtype == object]
    return [
        table[at]
        for at in columns
        if not has_fractions(table, at)
        and (4 if at in may_repeat else 1) * len(set(table[at])) >= len(table)
    ]


def seems_labelled(table: Table, options: ReadOptions) -> bool:
    named = table.ending(words.LABEL_ENDINGS, range(len(table.names))[1:])
    is_chosen = any(
        table.find(choice) for choice in options.label_columns if choice.strip("-0123456789:, ")
    )
    return table.content == "labels" or bool(named or table.labels) or is_chosen


def oriented(
    table: Table, others: list[list[str]], options: ReadOptions, features: Collection[str] = ()
) -> Table:
    """``others`` are the other files' possible ids; ``features`` the names that a model wants."""
    if not any(table.names):
        table = _with_header_of_ids(table, others)
    if not (samples_in := table.stated.get("samples_in")):
        is_long = table.content != "labels" and _long_columns(table)
        is_turned = not is_long and _has_samples_in_columns(table, others, options, features)
        samples_in = "long" if is_long else "columns" if is_turned else "rows"
    table.layout["samples_in"] = samples_in
    if samples_in == "columns":
        known = set[str]().union(*(loosely(ids, options.id_pattern) for ids in others))
        return _transposed(table, known, options)
    return _pivoted(table) if samples_in == "long" else table


def _with_header_of_ids(table: Table, others: list[list[str]]) -> Table:
    """Only the ids can tell a header of whole numbers from the counts below it."""
    first = [as_text(column.item(0)) for column in table.columns]
    if table.lines and any(
        len(set(first) & set(ids)) > 0.8 * max(len(ids), len(first), 8) for ids in others
    ):
        table.layout.update(header_line=table.lines[0], header_rows=1)
        table.keep_rows(np.arange(1, len(table)))
        table.rename(first)
    return table


def _has_samples_in_columns(
    table: Table, others: list[list[str]], options: ReadOptions, features: Collection[str]
) -> bool:
    header, pattern = [name for name in table.names if name], options.id_pattern
    if len(header) < 2 or table.is_sparse:
        return False
    has_labels = seems_labelled(table, options) and table.content != "labels"
    if kind_of(table.path) == ".gct" or (not has_labels and _has_label_row(table, options)):
        return True
    if table.content == "labels" or not (others or features):
        return False
    own = [ids for ids in possible_ids(table, options) if not counts_up(ids)]
    if features:
        if set(table[0]) <= set(features) and set(header).isdisjoint(features):
            return True  # also if the features are just numbered
        in_rows = max((overlap(features, ids) for ids in own), default=0)
        return in_rows > 0.5 >= overlap(features, header, pattern)
    if any(overlap(ids, theirs, pattern) > 0.5 for ids in own for theirs in others):
        return False
    for theirs in others:
        names = header[1:] if len(header) == len(theirs) + 1 else header
        # pandas numbers any columns, and any rows.
        is_square = counts_up(theirs) and len(table) == len(theirs)
        if (counts_up(names) or counts_up(theirs)) and (len(names) != len(theirs) or is_square):
            continue
        if overlap(names, theirs, pattern) > 0.5:
            return True
        if has_labels or any(suggested_pattern(ids, theirs) for ids in own):
            continue
        # Ids that nearly match are refused later, with the pattern that would match them.
        is_near = (own or len(table) != len(theirs)) and suggested_pattern(names, theirs)
        if is_near or (table.named(words.FEATURE_NAMES, [0]) and 2 * len(names) > len(theirs)):
            return True
    return False


def _has_label_row(table: Table, options: ReadOptions) -> bool:
    if table.columns[0].dtype != object or len(set(table[0])) < 0.9 * len(table):
        return False
    for row in (*range(len(table))[:10], *range(len(table))[-3:]):
        is_chosen = table[0][row] in options.label_columns
        if is_chosen or (words.plain(table[0][row]) in LABEL_ROWS and len(table.names) > 8):
            cells = [column[row] for column in table.columns[1:]]
            return is_chosen or 3 * len(set(cells)) <= len(cells)
    return False


def _transposed(table: Table, known: set[str], options: ReadOptions) -> Table:
    """The header gives the ids. Columns that describe the features are left out."""
    every = range(len(table.names))
    is_known = [bool(loosely([name], options.id_pattern) & known) for name in table.names]
    is_numeric = [
        cells.dtype != object
        or 2 * sum(map(words.is_number, table.head(at))) >= len(table.head(at))
        for at, cells in enumerate(table.columns)
    ]
    usual = 2 * sum(is_numeric) >= len(is_numeric)
    notes = set(table.named(words.ANNOTATION_NAMES | words.FEATURE_NAMES | {"name", ""}, every))
    notes |= {at for at in every if is_numeric[at] != usual}
    notes |= {0} if any(is_known) or not has_fractions(table, 0) else set()
    samples = [at for at in every if at not in notes or (is_known[at] and table.names[at])]
    if not samples:
        raise table.error("it has no column of samples. In --reading, set samples_in: rows.")
    described = sorted(set(every).difference(samples), key=lambda at: (is_numeric[at], at))
    if not described and len(table) < len(samples) <= len(table) + len(table.empty_lines):
        table.restore_empty_rows(len(samples))  # Those of the samples that a kernel lacks.
    table.tell("its header holds the samples' ids, so it was transposed.")
    if described[1:]:
        table.tell(f"passed over the columns {table.titles(described[1:])}.")
    is_text = any(table.columns[at].dtype == object for at in samples)
    cells = [table[at] if is_text else table.columns[at] for at in samples]
    rows = np.array(cells, object if is_text else float)
    ids = np.array([table.names[at] for at in samples], object)
    names = table[described[0]] if described else [""] * len(table)
    return _reshaped(table, ["", *names], [ids, *rows.T])


def _long_columns(table: Table) -> tuple[int, int, int, list[int]] | None:
    """Of the samples, the features and the values, and perhaps of the views."""
    every = range(len(table.names))
    value, texts = (
        table.named(VALUE_NAMES, every),
        [c for c in every if table.columns[c].dtype == object],
    )
    feature = table.containing(words.FEATURE_NAMES | {"test"}, texts) if value else []
    if not (feature and value):
        return None
    view = table.named(VIEW_NAMES, every)
    others = [at for at in every if table.names[at] and at not in feature + value + view]
    sample = table.named(words.FILE_NAMES, others) + table.ending(words.ID_ENDINGS, others)
    sample += table.named(words.GROUP_NAMES - {"group"}, others) + others
    keys = [table[at] for at in (*sample[:1], feature[0], *view[:1])]
    repeat = all(len(set(cells)) < len(table) for cells in keys[:2])
    are_keys = len(set(zip(*keys, strict=True))) > 0.9 * len(table)
    return (sample[0], feature[0], value[0], view[:1]) if sample and repeat and are_keys else None


def _pivoted(table: Table) -> Table:
    if (found := _long_columns(table)) is None:
        raise table.error("a long table needs the columns sample, feature and value.")
    sample, feature, value, view = found
    views = table[view[0]] if view else [""] * len(table)
    titles = [":".join(filter(None, pair)) for pair in zip(views, table[feature], strict=True)]
    rows, ids = pd.factorize(np.array(table[sample], object))
    columns, names = pd.factorize(np.array(titles, object))
    for row in np.flatnonzero(pd.Index(rows * len(names) + columns).duplicated())[:1].tolist():
        cause = f"{table[sample][row]!r} has a second value of {titles[row]!r}."
        raise table.error(f"{cause} Keep one, or in --reading set samples_in: rows.", row)
    missing = np.array("", object) if table.columns[value].dtype == object else np.nan
    matrix = np.full((len(names), len(ids)), missing)
    matrix[columns, rows] = table.columns[value]
    others = sorted(set(range(len(table.names))).difference([sample, feature, value], view))
    kept = [at for at in others if len(set(zip(rows.tolist(), table[at], strict=True))) == len(ids)]
    table.tell("it has a row for each sample and feature, and was made wide.")
    if dropped := [at for at in others if at not in kept and table.names[at]]:
        table.tell(f"passed over the columns {table.titles(dropped)}.")
    first_rows = np.unique(rows, return_index=True)[1]
    cells = [ids, *matrix, *(table.columns[at][first_rows] for at in kept)]
    view_of = {1 + column: own for column, own in zip(columns.tolist(), views, strict=True) if own}
    header = [table.names[sample], *names, *(table.names[at] for at in kept)]
    return replace(_reshaped(table, header, cells), view_of=view_of)


def _reshaped(table: Table, names: list[str], columns: list[np.ndarray]) -> Table:
    """Its first column has the ids. What the format said of the old columns no longer holds."""
    kept = "sheet", "layout", "stated", "problems", "content", "name", "subset"
    return Table(table.path, names, columns, index=0, **{key: getattr(table, key) for key in kept})
