"""Making one data set of the labels, groups, views and kernels of several tables."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from mtmkl.datasets import words
from mtmkl.datasets.collecting import LabelCollector
from mtmkl.datasets.dataset import Dataset, Severity
from mtmkl.datasets.events import is_survival, outcome_columns
from mtmkl.datasets.join.keys import find_keys, group_repeated_ids, name_samples
from mtmkl.datasets.join.rows import join
from mtmkl.datasets.join.views import add_views, divide_into_views, stacked
from mtmkl.datasets.label_cells import add_groups, add_labels, add_parts
from mtmkl.datasets.load.frames import as_cells
from mtmkl.datasets.options import ReadOptions
from mtmkl.datasets.parts import PART_OF_WORD
from mtmkl.datasets.roles.columns import find_batch, find_groups, settle_features
from mtmkl.datasets.table import Table
from mtmkl.datasets.wording import counted, some
from mtmkl.errors import InputError


def join_tables(every: list[Table], options: ReadOptions) -> Dataset:
    """A data set without images. Its rows keep the order of the first file with features."""
    tables = [table for table in every if table.is_wanted]
    absent = [c for c in options.ignore_columns if not any(table.find(c) for table in tables)]
    if absent and not any(table.arrays for table in tables):
        raise InputError(f"No table has {some(absent)}, which --ignore-columns names.")
    find_keys(tables, options)
    group_repeated_ids(tables, options)
    _settle_roles(tables, options)
    name_samples(tables, options)
    if not (numeric := [table for table in tables if table.has_features]):
        cure = "If it labels images, give their folder as the data and this file as --labels."
        raise InputError(f"{tables[0].source} holds no features or kernels. {cure}")
    names = list(dict.fromkeys(sample for table in numeric for sample in table.samples))
    has_views = any(table.view_of or table.matrices for table in numeric)
    kind = "features" if has_views else "kernels"
    dataset = _collect(tables, names, options).to_dataset(kind, names)
    with_ids = {table.subset for table in tables if table.ids is not None}
    dataset.has_ids = all(with_ids & {table.subset, ""} for table in numeric)
    add_views(dataset, tables)
    _add_problems(dataset, every)
    return dataset


def add_to_images(
    dataset: Dataset, tables: list[Table], options: ReadOptions, is_plain: bool
) -> None:
    """Add views, kernels, groups and a split. ``is_plain``: the labels are sorted by name."""
    root = dataset.image_root or Path()
    images = Table(root, ["file"], [as_cells(dataset.names)], ids=0, keys=[0])
    options = replace(
        options, keep_split=False, task=None, survival=(), id_pattern=None, group_pattern=None
    )
    find_keys([images, *tables], options)
    _settle_roles(tables, options, has_groups=dataset.groups is not None)
    for table in tables:
        if table.ids is None and not is_plain:
            cure = "Add a column or an array 'file' with the names."
            raise table.error(f"it does not name its images, whose order is not plain. {cure}")
        join([table], dataset.names, options)
    added = _collect(tables, dataset.names, options).to_dataset(dataset.format, dataset.names)
    if added.groups is not None:
        dataset.groups, dataset.group_names = added.groups, added.group_names
    dataset.parts = dataset.parts if added.parts is None else added.parts
    dataset.problems += added.problems
    add_views(dataset, tables)
    _add_problems(dataset, tables)


def _settle_roles(tables: list[Table], options: ReadOptions, has_groups: bool = False) -> None:
    """Once the ids are known, the other columns are groups, features or unused."""
    has_groups |= bool(options.group_column or options.group_pattern)
    for table in tables:
        if not has_groups and all(own.group is None for own in tables):
            find_groups(table, None if table.ids is None else table[table.ids])
        find_batch(table, options)
    groups = {table.name: table.title(table.group) for table in tables if table.group is not None}
    for part in (table for table in tables if table.group is None and table.name in groups):
        part.group = next(iter(part.take(part.find(groups[part.name]))), None)
    titles = {words.plain(t.names[c]) for t in tables if t.content == "labels" for c in t.labels}
    label_names = {title for title in titles if title[1:] and not title.isdigit()}
    is_timed = any(is_survival(table, options) for table in tables)
    for table in tables:
        if outcomes := table.take(outcome_columns(table, is_timed)):
            table.settled.update(outcomes)
            table.tell(f"{table.titles(outcomes)} tell of the outcome, and are no features.")
        if table.labels and not options.label_columns and not table.stated:
            chosen = table.titles(table.labels)
            table.tell(f"the labels are {chosen}; --label-columns chooses others.")
        settle_features(table, label_names)
        if ids := sorted({c for c in table.keys if table.names[c]}.difference(table.features)):
            table.tell(f"its ids are {table.titles(ids)}; --file-column chooses others.")
    is_alone = len({table.name for table in tables if table.has_features}) == 1
    for table in tables:
        divide_into_views(table, is_alone, options)


def _collect(tables: list[Table], names: list[str], options: ReadOptions) -> LabelCollector:
    """The tables' labels, groups and split for the samples ``names``."""
    labels, wanted = LabelCollector(options), set(names)
    labelled: dict[Table, dict[int, str]] = {}
    for table in tables:
        sample_of = {row: sample for row, sample in enumerate(table.samples) if sample in wanted}
        if table.has_features and table.ids is None:  # An empty row has no label and no group.
            for row in np.flatnonzero(np.isin(table.lines, table.empty_lines)).tolist():
                sample_of.pop(row, None)
        if extra := [sample for sample in table.samples if sample not in wanted]:
            table.tell(f"passed over rows that the data lacks: {some(extra)}.", None, "warning")
        if table.subset:
            labels.implied_parts |= dict.fromkeys(table.samples, PART_OF_WORD.get(table.subset))
            labels.sources |= dict.fromkeys(table.samples, table.subset)
        for column, add in ((table.group, add_groups), (table.split, add_parts)):
            if sample_of and column is not None:
                add(stacked([(table, [column], [*sample_of])]), 0, [*sample_of.values()], labels)
        labelled |= {table: sample_of} if table.labels and sample_of else {}
    if options.group_column == "file" and not labels.groups:
        labels.groups = labels.sources
    if labelled:
        labels.unlabelled |= wanted.difference(_add_labels(labelled, labels))
    return labels


def _add_labels(tables: dict[Table, dict[int, str]], labels: LabelCollector) -> list[str]:
    """All the labels are read as one table, so that every file is read in the same way."""
    first, pieces, samples, stated = next(iter(tables)), [], list[str](), dict[str, int]()
    titles = first.by_title(first.labels)
    for table, sample_of in tables.items():
        own = table.by_title(table.labels)
        differ = len(titles) + len(own) > 2 and own.keys() != titles.keys()
        columns = table.labels if differ or len(own) == 1 else [own[title] for title in titles]
        said = list(map(hash, zip(*(table[column] for column in columns), strict=True)))
        if differ or any(stated.get(sample, said[r]) != said[r] for r, sample in sample_of.items()):
            cure = "Name the one that counts with --labels."
            raise InputError(f"{first.source} and {table.source} give different labels. {cure}")
        rows = [row for row, sample in sample_of.items() if sample not in stated]
        stated |= {sample_of[row]: said[row] for row in rows}
        pieces.append((table, columns, rows))
        samples += [sample_of[row] for row in rows]
    table = stacked(pieces)
    table.labels = list(range(len(titles)))
    add_labels(table, samples, labels)
    return samples


def _add_problems(dataset: Dataset, tables: list[Table]) -> None:
    """What several files say alike is said once."""
    told: dict[tuple[Severity, str], dict[str, None]] = defaultdict(dict)
    for table in tables:
        for problem in table.problems:
            told[problem.severity, problem.message.removeprefix(table.source)][table.source] = None
    for (severity, message), (first, *others) in told.items():
        more = f" and {counted(len(others), 'other file')}" if others else ""
        dataset.report(severity, f"{first}{more}{message}" if message[0] in ":," else message)
