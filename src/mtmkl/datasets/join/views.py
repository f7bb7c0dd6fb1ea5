"""Dividing the features into views, and gathering each view from the tables that hold its rows."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import compress

import numpy as np
import pandas as pd

from mtmkl.datasets.column_types import CATEGORY, ID, TEXT, texts_of
from mtmkl.datasets.dataset import Dataset
from mtmkl.datasets.encoding import Encoded, encode, rows_of, same_levels
from mtmkl.datasets.given_kernels import add_kernel_of_columns
from mtmkl.datasets.options import COVARIATES, ReadOptions
from mtmkl.datasets.prefixes import views_by_prefix
from mtmkl.datasets.table import UNLABELLED, Table
from mtmkl.datasets.wording import counted, some
from mtmkl.errors import InputError

Pieces = list[tuple[Table, str]]
"""The tables that hold a view's rows, and its name in each."""


def divide_into_views(table: Table, is_alone: bool, options: ReadOptions) -> None:
    """Set the view of each feature, unless they make a kernel."""
    stated = table.content if table.content in UNLABELLED[1:] else options.format
    given, table.view_of = table.view_of, {}
    table.features = [column for column in table.features if column not in table.covariates]
    if table.features and not add_kernel_of_columns(table, stated):
        _divide(table, given, is_alone, options)
    table.view_of |= dict.fromkeys(table.covariates, COVARIATES)
    table.features += table.covariates


def _divide(table: Table, given: dict[int, str], is_alone: bool, options: ReadOptions) -> None:
    views = _stated_views(table, options.views) if options.views else {}
    if is_alone and not views and not given:
        found = views_by_prefix([table.names[column] for column in table.features])
        views = {name: [table.features[at] for at in own] for name, own in found.items()}
        if not views and table.content != "features":
            table.tell("its features make one view. --views NAME=FIRST:LAST divides them.")
    table.view_of = {column: name for name, own in views.items() for column in own} or {
        column: given.get(column, table.name) for column in table.features
    }
    table.features = list(table.view_of)


def _stated_views(table: Table, choices: tuple[str, ...]) -> dict[str, list[int]]:
    views: dict[str, list[int]] = {}
    for name, _, stated in (choice.partition("=") for choice in choices):
        if not name or not stated or name in views:
            raise table.error("write each of --views as NAME=FIRST:LAST, with its own name.")
        views[name] = [c for c in table.choose([stated], "--views") if c not in table.covariates]
        if others := sorted(set(views[name]).difference(table.features)):
            raise table.error(f"--views takes in {table.titles(others)}, which are not features.")
    if unused := sorted(set(table.features).difference(*views.values())):
        table.tell(f"the columns {table.titles(unused)} are in no view.")
    return views


def add_views(dataset: Dataset, tables: list[Table]) -> None:
    holders, subsets = defaultdict[str, Pieces](list), defaultdict[str, set[str]](set)
    for table in tables:
        for own in dict.fromkeys([*table.view_of.values(), *table.matrices, *table.kernels]):
            clashes = table.subset in subsets[own] or (subsets[own] and not table.subset)
            if table.subset in subsets[name := f"{table.name} {own}" if clashes else own]:
                raise table.error(f"there is already a {name!r}. Rename the file.")
            subsets[name].add(table.subset)
            if own in table.kernels:
                dataset.kernels[name] = _kernel(dataset, table, own)
            else:
                holders[name].append((table, own))
    for name, pieces in holders.items():
        samples = pd.Index([sample for table, _ in pieces for sample in table.samples], object)
        if (view := _view(name, pieces, samples.get_indexer(dataset.names))) is not None:
            _add_view(dataset, name, view)
            dataset.covariates += [name] * (
                pieces[0][1] == COVARIATES and bool(pieces[0][0].covariates)
            )
    if not dataset.views and not dataset.kernels and dataset.image_root is None:
        raise InputError(f"{tables[0].source} has no values to learn from.")


def _view(name: str, pieces: Pieces, rows: np.ndarray) -> Encoded | None:
    if any(own in table.matrices for table, own in pieces):
        matrices = [table.matrices.get(own, np.empty((0, 0))) for table, own in pieces]
        if len({matrix.shape[1] for matrix in matrices}) > 1:
            raise InputError(f"The parts of the view {name!r} differ in their numbers of columns.")
        return Encoded(rows_of(np.vstack(matrices) if pieces[1:] else matrices[0], rows), [], {})
    columns_of = {
        table: table.by_title(at for at, view in table.view_of.items() if view == own)
        for table, own in pieces
    }
    whole, columns = _one_table(columns_of) if pieces[1:] else next(iter(columns_of.items()))
    view = encode(whole, columns, rows, name)
    for table, own in columns_of.items():
        table.types |= {own[title]: whole.types[at] for title, at in columns.items()}
        for at in (at for at in own.values() if table.types.get(at, TEXT) in (ID, TEXT)):
            table.features.remove(at)
    goes_by_place = view and not any(whole.names) and view.names == [*columns]
    return view._replace(names=[]) if view and goes_by_place else view


def _one_table(columns_of: dict[Table, dict[str, int]]) -> tuple[Table, dict[str, int]]:
    """The parts of a view are typed together, and so alike."""
    titles = list(dict.fromkeys(title for own in columns_of.values() for title in own))
    for table, own in columns_of.items():
        others = table.by_title()  # A column with another role in one part is a feature in none.
        titles = [title for title in titles if title in own or title not in others]
        if (lacking := [title for title in titles if title not in own]) and not table.is_sparse:
            raise table.error(f"it lacks the columns {some(lacking)}, which its other parts have.")
        for title in lacking:
            own[title] = len(table.columns)
            table.rename([*table.names, title])
            table.columns.append(np.zeros(len(table)))
    pieces = [(t, [own[title] for title in titles], range(len(t))) for t, own in columns_of.items()]
    whole, (first, columns, _) = stacked(pieces), pieces[0]
    for at, column in enumerate(columns):
        if first.typed(column).type == CATEGORY:  # A test part may spell the levels otherwise.
            meant = same_levels(set(whole[at]), set(first[column]))
            whole.set_cells(at, [meant.get(cell, cell) for cell in whole[at]])
    return whole, {title: at for at, title in enumerate(titles)}


def stacked(pieces: Sequence[tuple[Table, Sequence[int], Sequence[int]]]) -> Table:
    """Some columns and rows of each of several tables, one below the other."""
    first, columns, _ = pieces[0]
    path, sheet = (first.path.parent, "") if pieces[1:] else (first.path, first.sheet)
    table = Table(path, [first.names[column] for column in columns], sheet=sheet)
    table.problems, table.layout, table.stated = first.problems, first.layout, first.stated
    chosen = [(own, its, np.asarray(rows, int)) for own, its, rows in pieces]
    for place, column in enumerate(columns):
        parts = [own.columns[its[place]][rows] for own, its, rows in chosen]
        if parts[1:] and any(part.dtype == object for part in parts):
            parts = [p if p.dtype == object else np.array(texts_of(p), object) for p in parts]
        table.columns.append(np.concatenate(parts))
        for ours, theirs in ((table.declared, first.declared), (table.types, first.types)):
            if column in theirs:
                ours[place] = theirs[column]
    if all(own.lines for own, _, _ in pieces):
        ends = {own: f" of {own.path.name}" if pieces[1:] else "" for own, _, _ in pieces}
        table.lines = [f"{own.lines[row]}{ends[own]}" for own, _, rows in pieces for row in rows]
    return table


def _add_view(dataset: Dataset, name: str, view: Encoded) -> None:
    if not np.isfinite(view.values).all():
        for sample in compress(dataset.names, np.isinf(view.values).any(axis=1)):
            cure = "Write NaN for a missing value."
            raise InputError(f"The view {name!r} holds infinity for {sample!r}. {cure}")
        if (missing := np.isnan(view.values)).all():
            dataset.report("warning", f"The view {name!r} has no values, and is left out.")
            return
        message = f"{missing.mean():.1%} of the view {name!r} is missing."
        if lacking := list(compress(dataset.names, missing.all(axis=1))):
            message += f" It lacks {counted(len(lacking), 'sample')}: {some(lacking, 3)}."
        dataset.report("notice", message)
    dataset.views[name] = view.values
    dataset.columns |= {name: view.names} if view.names else {}
    dataset.dates |= {name: view.dates} if view.dates else {}


def _kernel(dataset: Dataset, table: Table, name: str) -> np.ndarray:
    if table.subset:
        cure = "Give it between all the samples, and the parts in a split column."
        raise table.error(f"the kernel {name!r} is for one part alone. {cure}")
    rows = pd.Index(table.samples, object).get_indexer(dataset.names)
    kernel = np.ascontiguousarray(rows_of(rows_of(table.kernels[name], rows).T, rows).T)
    if lacking := list(compress(dataset.names, np.isnan(kernel.diagonal()))):
        cause = f"The kernel {name!r} lacks {counted(len(lacking), 'sample')}: {some(lacking, 3)}."
        dataset.report("warning", f"{cause} Each counts as the mean of the others.")
    return kernel
