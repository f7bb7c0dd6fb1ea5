"""Reading new rows for a model, which knows its views' columns and their types."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from mtmkl.datasets.encoding import Dates, encode_like, rows_of, source_column, warn_of
from mtmkl.datasets.files import kind_of
from mtmkl.datasets.given_kernels import with_empty_columns
from mtmkl.datasets.join.keys import find_keys, group_repeated_ids, name_samples
from mtmkl.datasets.load.arrays import ARRAY_SUFFIXES
from mtmkl.datasets.load.loader import Loader
from mtmkl.datasets.matching import shortened
from mtmkl.datasets.options import DETECT, ReadOptions, holds_covariates
from mtmkl.datasets.roles.arrays import ID_ARRAYS, add_column, arrays_by_part, leaf, take
from mtmkl.datasets.roles.columns import counters, find_roles
from mtmkl.datasets.roles.files import data_files, load_files, names_and_parts
from mtmkl.datasets.roles.labels import guess_labels
from mtmkl.datasets.roles.tables import orient_all
from mtmkl.datasets.table import Table
from mtmkl.datasets.wording import some
from mtmkl.errors import InputError

Wanted = dict[str, list]
"""Each view's column names, or else their numbers."""


def read_unlabelled(
    paths: Iterable[Path],
    views: Mapping[str, list[str] | int],
    loader: Loader | None = None,
    dates: Mapping[str, Dates] = {},
) -> dict[str, pd.DataFrame]:
    """The views that the files hold, with the wanted columns, and ids or row numbers as the index.

    ``views`` has each view's column names, or their number. A kernel's are the training ids.
    """
    loader = loader or Loader(DETECT)
    wanted: Wanted = {v: [*range(own)] if isinstance(own, int) else own for v, own in views.items()}
    files = [f for p in map(Path, paths) for f in (data_files(p) if p.is_dir() else [p])]
    tables = _tables(files, wanted, loader) if files else []
    holders = {}
    for view in wanted:
        if own := _holders(view, tables, wanted, dates.get(view, {}), loader.options):
            holders[view] = own
    if not (used := [table for table in tables if table.matrices]):
        needs = some(f"{view} ({len(columns)} columns)" for view, columns in wanted.items())
        cure = "Name a file after its view if the columns' names do not tell."
        raise InputError(f"None of the model's views, {needs}, is in {some(files)}. {cure}")
    find_keys(used, loader.options)
    group_repeated_ids(used, loader.options)
    name_samples(used, loader.options)
    for table in used:
        warn_of(table)
    names = list(dict.fromkeys(sample for table in used for sample in table.samples))
    frames = {}
    for view, own in holders.items():
        rows = pd.Index([sample for table in own for sample in table.samples]).get_indexer(names)
        matrix = np.vstack([table.matrices[view] for table in own])
        frames[view] = pd.DataFrame(rows_of(matrix, rows), names, wanted[view])
    return frames


def _tables(files: list[Path], wanted: Wanted, loader: Loader) -> list[Table]:
    options, tables = loader.options, list[Table]()
    arrays = [path for path in files if kind_of(path) in ARRAY_SUFFIXES]
    for path, (name, part) in names_and_parts(files).items():
        if path in arrays:
            tables += _arrays(Table(path, name=name, subset=part, content="new"), wanted, options)
    titles = {own.partition("=")[0] for own in chain(*wanted.values()) if isinstance(own, str)}
    loaded = load_files(files, "new", loader, len(files) == 1, but=arrays)
    for table in loaded if any(map(holds_covariates, wanted)) else ():
        if not titles.isdisjoint(table.names):  # A label file may hold them.
            table.content = "new"
    loaded = [table for table in loaded if table.content == "new" and table.is_wanted]
    widths = set(map(len, wanted.values()))
    for table in orient_all(loaded, options, titles):
        find_roles(table, options)
        table.rest, table.features = sorted(table.rest + table.features), []
        if not any(table.names) and len(table.rest) not in widths:
            table.take(counters(table))
            if len(columns := with_empty_columns(table, table.rest)) in widths:
                table.rest = columns
            else:
                with suppress(InputError):
                    guess_labels(table, is_alone=True)
        tables.append(table)
    return tables


def _arrays(empty: Table, wanted: Wanted, options: ReadOptions) -> Iterator[Table]:
    """A table for each matrix."""
    for part, arrays in arrays_by_part(empty, options).items():
        ids = take(arrays, (options.file_column,), ID_ARRAYS)
        for title, array in list(arrays.items()):
            if array.ndim == 3 and (columns := wanted.get(f"{title}1")):  # A stack of kernels.
                stack = array if array.shape[2] == len(columns) else np.moveaxis(array, 2, 0)
                arrays |= {f"{title}{at}": kernel for at, kernel in enumerate(stack, start=1)}
        for title, array in arrays.items():
            name = title if title in wanted else leaf(title) if len(arrays) > 1 else part.name
            if array.ndim > 1 and array.size and array.dtype.kind in "biuf":
                is_transposed = array[0].size != len(wanted.get(name, ())) == array[..., 0].size
                rows = np.moveaxis(array, -1, 0) if is_transposed else array
                columns = [*rows.reshape(len(rows), -1).T.astype(float)]
                table = replace(part, name=name, names=[""] * len(columns), matrices={})
                table.columns, table.rest = columns, list(range(len(columns)))
                table.keys = [add_column(table, "", own) for own in ids.values()][:1]
                table.ids = next(iter(table.keys), None)
                yield table


def _holders(
    view: str, tables: list[Table], wanted: Wanted, dates: Dates, options: ReadOptions
) -> list[Table]:
    """The tables that hold a view: by their own names, or else by those of their columns."""
    namesakes = [table for table in tables if table.name == view]
    is_anywhere = len(tables) == 1 or holds_covariates(view)
    others = [table for table in tables if table.name not in wanted or is_anywhere]
    holders = [own for own in namesakes or others if _add_view(own, view, wanted, dates, options)]
    if namesakes and not holders:
        raise namesakes[0].error(f"it lacks the {len(wanted[view])} columns of {view!r}.")
    if len({table.subset for table in holders}) < len(holders):
        if not all(table.name == view or any(table.names) for table in holders):
            raise InputError(f"{some(t.source for t in holders)} all fit {view!r}. Name one so.")
        for table in holders:
            table.subset = table.sheet or table.path.name
    return holders


def _add_view(table: Table, view: str, wanted: Wanted, dates: Dates, options: ReadOptions) -> bool:
    like = wanted[view]
    by_place = not (any(table.names) and isinstance(like[0], str)) and len(table.rest) == len(like)
    alike = [own for own in wanted.values() if own == like or (by_place and len(own) == len(like))]
    if table.name != view and len(alike) > 1:
        return False
    if by_place:
        like = list(map(str, like))
        column_of = dict(zip(like, table.rest, strict=True))
    elif isinstance(like[0], str):
        named = (at for at, name in enumerate(table.names) if name)
        # A column that is called 2 comes before a second column without a name.
        column_of = table.by_title() | table.by_title(named)
        short = shortened(column_of, options.id_pattern)  # A kernel's columns are ids.
        column_of = dict(zip(short, column_of.values(), strict=True)) | column_of
        absent = [name for name in like if not source_column(name, column_of)]
        is_its_own = table.name == view or table.name not in wanted
        if absent and not table.is_sparse and not (is_its_own and 2 * len(absent) <= len(like)):
            return False
    else:
        return False
    table.matrices[view] = encode_like(table, column_of, like, dates)
    return True
