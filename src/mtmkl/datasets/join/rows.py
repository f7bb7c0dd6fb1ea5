"""Which rows of several tables are one sample: by their ids, or without any by their order."""

import numpy as np
import pandas as pd

from mtmkl.datasets.matching import respelt, shortened, suggested_pattern
from mtmkl.datasets.options import DETECT, ReadOptions
from mtmkl.datasets.roles.columns import counts_up, index_columns, is_row_count
from mtmkl.datasets.table import Table
from mtmkl.datasets.wording import counted
from mtmkl.errors import InputError


def join(tables: list[Table], known: list[str], options: ReadOptions = DETECT) -> list[str]:
    """Set each table's ``samples``, and return all of them: the ``known``, and then the others."""
    names, with_ids = dict.fromkeys(known), [table for table in tables if table.ids is not None]
    for table in with_ids:
        table.samples = respelt(ids_of(table, options), names, table.source)
        if "" in table.samples:
            raise table.error("the id is empty.", table.samples.index(""))
        if table.has_features:
            _refuse_repeats(table)
        names |= dict.fromkeys(table.samples)
    for table in with_ids:
        others = [own for own in with_ids if own is not table]
        if theirs := set(known).union(*(own.samples for own in others)):
            if not (matched := sum(map(theirs.__contains__, table.samples))):
                raise _no_shared_id(table, table.samples, known or others[0].samples, others)
            table.layout["joined"] = f"{matched:,} of {len(table):,} rows matched by id"
    orders = [t.samples for t in with_ids if t.has_features] or [t.samples for t in with_ids]
    by_order = [table for table in tables if table.ids is None]
    _keep_empty_rows(by_order, len(known or next(iter(orders), [])))
    for table in by_order:
        order = known or next(iter(orders), [str(row + 1) for row in range(len(tables[0]))])
        if not known and any(other != order for other in orders):
            raise table.error("it has no ids, and the tables with ids differ in order. Add ids.")
        _check_order(table, order, by_order, has_names=bool(known or orders))
        if known or tables[1:]:
            table.layout["joined"] = f"{len(table):,} rows matched by order"
        if known or orders or table is not tables[0]:
            table.tell(f"its rows were matched by their order, from {order[0]!r} on.")
        table.samples, names = order, names | dict.fromkeys(order)
    return list(names)


def ids_of(table: Table, options: ReadOptions) -> list[str]:
    return [] if table.ids is None else shortened(table[table.ids], options.id_pattern)


def _refuse_repeats(table: Table) -> None:
    for row in np.flatnonzero(pd.Index(table.samples, object).duplicated())[:1].tolist():
        sample = table.samples[row]
        cure = "Keep one of the rows, or name other ids with --file-column."
        first = table.place(table.samples.index(sample))
        raise table.error(f"{sample!r} is also in {first}. {cure}", row)


def _no_shared_id(
    table: Table, ours: list[str], theirs: list[str], others: list[Table]
) -> InputError:
    pair = f"{table.source} and {others[0].source if others else 'the data'} share no id"
    cure = "Give --file-column or --id-pattern; to match by order, give --ignore-columns the ids."
    if pattern := suggested_pattern(ours, theirs) or suggested_pattern(theirs, ours):
        cure = f"--id-pattern '{pattern}' would match them."
    return InputError(f"{pair}: they have {ours[0]!r} and {theirs[0]!r}. {cure}")


def _check_order(table: Table, order: list[str], by_order: list[Table], has_names: bool) -> None:
    for key in (key for key in table.keys[:1] if has_names and not counts_up(table[key])):
        if suggested_pattern(table[key], order):  # It has ids after all.
            raise _no_shared_id(table, table[key], order, [])
    is_series = table.names == [""] and table.path.suffix == ".csv" and table[0][0] == "0"
    if is_series and len(table) == len(order) + 1:
        table.tell("its 0 is taken for the header that pandas writes.", 0, "warning")
        table.keep_rows(np.arange(1, len(table)))
    if len(table) != len(order):
        counts = f"{counted(len(table), 'row')} for {counted(len(order), 'sample')}"
        empty = [f" {t.source}, line {n} is empty." for t in by_order for n in t.empty_lines[:1]]
        cure = "Give every file the same rows, or ids."
        raise table.error(f"it has {counts}.{''.join(empty)} {cure}")


def _keep_empty_rows(tables: list[Table], count: int) -> None:
    """Without ids, a row's place is its name, so an empty row is a sample with no values."""
    for table in tables:
        if any(is_row_count(table, key) for key in index_columns(table)):
            table.empty_lines = []  # Its rows are numbered, and these have no number.
    up_to_last = [len(t) + sum(line < t.lines[-1] for line in t.empty_lines) for t in tables]
    if not count and any(table.content == "new" for table in tables):
        count = min(len(table) + len(table.empty_lines) for table in tables)
    for table, least in zip(tables, up_to_last, strict=True):
        if table.empty_lines:  # Spreadsheets pad a table with empty rows, which need not count.
            table.restore_empty_rows(max(least, count or max(up_to_last)))
    # Blank lines are skipped, unless the files would line up with them as well, and otherwise.
    steps = {table: np.diff(table.lines) for table in tables if len(table.lines) > 1}
    if len({(len(own), own.sum()) for own in steps.values()}) == 1:
        (first, ours), *others = steps.items()
        for table, theirs in others:
            for row in np.flatnonzero(ours != theirs)[:1].tolist():
                cure = "Remove blank lines, or write a sample without values as empty cells."
                longer = first if ours[row] > theirs[row] else table
                raise longer.error(f"the blank line after it may be a sample. {cure}", row)
