"""Making one data set of the labels, views and kernels of several blocks."""

from collections import defaultdict
from dataclasses import replace
from functools import partial
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd

from mtmkl.datasets.collecting import LabelCollector
from mtmkl.datasets.dataset import Dataset, Severity
from mtmkl.datasets.files import kind_of
from mtmkl.datasets.frames import same_levels, training_view
from mtmkl.datasets.multiview.arrays import ARRAY_SUFFIXES
from mtmkl.datasets.multiview.block import DataBlock, kernel_rows
from mtmkl.datasets.multiview.from_table import add_matrices
from mtmkl.datasets.multiview.linking import link_all, name_rows, name_samples
from mtmkl.datasets.options import ReadOptions
from mtmkl.datasets.parts import PART_OF_WORD
from mtmkl.datasets.tables import words
from mtmkl.datasets.tables.labels import add_groups, add_labels, add_parts
from mtmkl.datasets.tables.table import RawTable, as_column, as_text, stack_rows
from mtmkl.datasets.wording import counted, some
from mtmkl.errors import InputError


def join_blocks(blocks: list[DataBlock], options: ReadOptions) -> Dataset:
    """A data set without images. Its rows keep the order of the first file with numbers."""
    absent = [c for c in options.ignore_columns if not any(block.find(c) for block in blocks)]
    _find_ids_and_views(blocks, options)
    absent = [choice for choice in absent if not any(block.find(choice) for block in blocks)]
    if absent and not any(kind_of(block.path) in ARRAY_SUFFIXES for block in blocks):
        raise InputError(f"No table has {some(absent)}, which --ignore-columns names.")
    name_samples(blocks, options)
    if not (numeric := [block for block in blocks if block.has_numbers]):
        cure = "If it labels images, give their folder as the data and this file as --labels."
        raise InputError(f"{blocks[0].path} holds no features or kernels. {cure}")
    names = list(dict.fromkeys(sample for block in numeric for sample in block.samples))
    kind = "features" if any(block.views for block in blocks) else "kernels"
    dataset = _collect(blocks, names, options).to_dataset(kind, names)
    with_ids = {block.subset for block in blocks if block.file is not None}
    dataset.has_ids = all(with_ids & {block.subset, ""} for block in numeric)
    return _add_views(dataset, blocks)


def add_to_images(
    dataset: Dataset, blocks: list[DataBlock], options: ReadOptions, is_plain: bool
) -> Dataset:
    """Add views, kernels, groups and a split. ``is_plain``: the labels are sorted by name."""
    table = RawTable(dataset.image_root or Path(), ["file"], [as_column(dataset.names)], file=0)
    images = DataBlock(**vars(table), keys=[0])
    options = replace(options, keep_split=False, task=None, id_pattern=None, group_pattern=None)
    _find_ids_and_views([images, *blocks], options)
    for block in blocks:
        if block.file is None and not is_plain:
            cure = "Add a column or an array 'file' with the names."
            raise block.error(f"it does not name its images, whose order is not plain. {cure}")
        name_rows([block], dataset.names, options)
    added = _collect(blocks, dataset.names, options).to_dataset(dataset.format, dataset.names)
    if added.groups is not None:
        dataset.groups, dataset.group_names = added.groups, added.group_names
    dataset.parts = dataset.parts if added.parts is None else added.parts
    dataset.problems += added.problems
    return _add_views(dataset, blocks)


def _find_ids_and_views(blocks: list[DataBlock], options: ReadOptions) -> None:
    """Compare the blocks to find their ids, and then make their views and kernels."""
    link_all(blocks, options)
    is_alone = len({block.name for block in blocks if block.has_numbers}) == 1
    titles = {words.plain(b.names[c]) for b in blocks if b.content == "labels" for c in b.labels}
    label_names = {title for title in titles if title[1:] and not title.isdigit()}
    for block in blocks:
        add_matrices(block, is_alone, label_names, options)


def _collect(blocks: list[DataBlock], names: list[str], options: ReadOptions) -> LabelCollector:
    """The blocks' labels, groups and split for the samples ``names``."""
    labels, wanted = LabelCollector(options), set(names)
    labelled: dict[DataBlock, dict[int, str]] = {}
    for block in blocks:
        sample_of = {row: sample for row, sample in enumerate(block.samples) if sample in wanted}
        if block.has_numbers and block.file is None:  # An empty row has no label and no group.
            for row in np.flatnonzero(np.isin(block.lines, block.empty_lines)).tolist():
                sample_of.pop(row, None)
        if extra := [sample for sample in block.samples if sample not in wanted]:
            block.tell(f"passed over rows that the data lacks: {some(extra)}.", None, "warning")
        if block.subset:
            labels.implied_parts |= dict.fromkeys(block.samples, PART_OF_WORD.get(block.subset))
            labels.sources |= dict.fromkeys(block.samples, block.subset)
        for column, add in ((block.group, add_groups), (block.split, add_parts)):
            if sample_of and column is not None:
                table = stack_rows([(block, [column], [*sample_of])])
                add(table, 0, [*sample_of.values()], labels)
        labelled |= {block: sample_of} if block.labels and sample_of else {}
    if options.group_column == "file" and not labels.groups:
        labels.groups = labels.sources
    if labelled:
        labels.unlabelled |= wanted.difference(_add_labels(labelled, labels))
    return labels


def _add_labels(blocks: dict[DataBlock, dict[int, str]], labels: LabelCollector) -> list[str]:
    """All the labels are read as one table, so that every file is read in the same way."""
    first, pieces, samples, stated = next(iter(blocks)), [], list[str](), dict[str, int]()
    titles = first.by_title(first.labels)
    for block, sample_of in blocks.items():
        own = block.by_title(block.labels)
        differ = len(titles) + len(own) > 2 and own.keys() != titles.keys()
        columns = block.labels if differ or len(own) == 1 else [own[title] for title in titles]
        said = list(map(hash, zip(*(block[column] for column in columns), strict=True)))
        if differ or any(stated.get(sample, said[r]) != said[r] for r, sample in sample_of.items()):
            cure = "Name the one that counts with --labels."
            raise InputError(f"{first.path} and {block.path} give different labels. {cure}")
        rows = [row for row, sample in sample_of.items() if sample not in stated]
        stated |= {sample_of[row]: said[row] for row in rows}
        pieces.append((block, columns, rows))
        samples += [sample_of[row] for row in rows]
    table = stack_rows(pieces)
    table.labels = list(range(len(titles)))
    add_labels(table, samples, labels)
    return samples


def _add_views(dataset: Dataset, blocks: list[DataBlock]) -> Dataset:
    holders, subsets = defaultdict(list), defaultdict[str, set[str]](set)
    told: dict[tuple[Severity, str], dict[Path, None]] = defaultdict(dict)
    for block in blocks:
        for problem in block.problems:
            message = problem.message.removeprefix(str(block.path))
            told[problem.severity, message][block.path] = None
        for own in (*block.views, *block.kernels):
            clashes = block.subset in subsets[own] or (subsets[own] and not block.subset)
            if block.subset in subsets[name := f"{block.name} {own}" if clashes else own]:
                raise block.error(f"there is already a {name!r}. Rename the file.")
            subsets[name].add(block.subset)
            if own in block.views:
                holders[name].append((block, own))
            else:
                dataset.kernels[name] = _kernel(dataset, block, own)
    for (severity, message), (first, *others) in told.items():
        more = f" and {counted(len(others), 'other file')}" if others else ""
        dataset.report(severity, f"{first}{more}{message}" if message[0] in ":," else message)
    for name, pieces in holders.items():
        _add_view(dataset, name, stacked_view(pieces, dataset.names))
    if not dataset.views and not dataset.kernels and dataset.image_root is None:
        raise InputError(f"{blocks[0].path} has no values to learn from.")
    return dataset


def stacked_view(pieces: list[tuple[DataBlock, str]], names: list[str]) -> pd.DataFrame:
    """One view from all the files that hold some of its rows, with NaN for the rest."""
    frames = {block: block.views[view].set_axis(block.samples) for block, view in pieces}
    columns = pd.Index(dict.fromkeys(title for frame in frames.values() for title in frame))
    for block, frame in frames.items():
        if len(odd := columns.difference(frame.columns, sort=False)) and not block.is_sparse:
            raise block.error(f"it lacks the columns {some(odd)}, which its other parts have.")
        frames[block] = frame.reindex(columns=columns, fill_value=0.0)
    _spell_alike(list(frames.values()))
    return pd.concat(frames.values()).reindex(names)


def _spell_alike(parts: list[pd.DataFrame]) -> None:
    """A test part's levels are those of the training part, however its file spells them."""
    first, *others = parts
    for title in first.select_dtypes(exclude="number") if others else ():
        known = set(first[title].dropna())
        for part in others:
            cells = part[title].dropna().map(as_text)
            part[title] = cells.replace(same_levels(set(cells), known))


def _add_view(dataset: Dataset, name: str, frame: pd.DataFrame) -> None:
    has_names = isinstance(frame.columns[0], str)
    if (frame := training_view(name, frame, partial(dataset.report, "warning"))) is None:
        return
    view = frame.to_numpy()
    for sample in frame.index[np.isinf(view).any(axis=1)]:
        cure = "Write NaN for a missing value."
        raise InputError(f"The view {name!r} holds infinity for {sample!r}. {cure}")
    if (missing := np.isnan(view)).any():
        message = f"{missing.mean():.1%} of the view {name!r} is missing."
        if lacking := list(frame.index[missing.all(axis=1)]):
            message += f" It lacks {counted(len(lacking), 'sample')}: {some(lacking, 3)}."
        dataset.report("notice", message)
    dataset.views[name] = view
    dataset.columns |= {name: list(frame.columns)} if has_names else {}


def _kernel(dataset: Dataset, block: DataBlock, name: str) -> np.ndarray:
    if block.subset:
        cure = "Give it between all the samples, and the parts in a split column."
        raise block.error(f"the kernel {name!r} is for one part alone. {cure}")
    kernel = kernel_rows(block.kernels[name], pd.Index(block.samples).get_indexer(dataset.names))
    if lacking := list(compress(dataset.names, np.isnan(kernel.diagonal()))):
        cause = f"The kernel {name!r} lacks {counted(len(lacking), 'sample')}: {some(lacking, 3)}."
        dataset.report("warning", f"{cause} Each counts as the mean of the others.")
    return kernel
