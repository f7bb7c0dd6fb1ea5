"""Lining up the rows of several blocks, and making one data set of them."""

from dataclasses import replace

import numpy as np

from mtmkl.datasets.collecting import Labels
from mtmkl.datasets.dataset import Dataset
from mtmkl.datasets.matching import NameIndex
from mtmkl.datasets.numeric.block import Block, short_name
from mtmkl.datasets.options import ReadOptions
from mtmkl.datasets.parts import PART_NAMES
from mtmkl.datasets.tables.labels import add_columns
from mtmkl.datasets.wording import counted, some
from mtmkl.errors import InputError

Matrices = dict[str, np.ndarray]


def join_blocks(blocks: list[Block], options: ReadOptions) -> Dataset:
    """A data set without images. Its rows keep the order of the first file with numbers."""
    parts = sorted({block.part for block in blocks if block.part is not None})
    groups = [[block for block in blocks if block.part == part] for part in parts] or [blocks]
    labels = Labels(options)
    views_of_part = []
    kernels: Matrices = {}
    for group in groups:
        names = _row_names(group, set(labels.items))
        for name in names:
            labels.add_item(name)
            labels.implied_parts[name] = group[0].part
        views, kernels = _add_blocks(group, names, labels)
        views_of_part.append(views)
        if parts and kernels:
            raise InputError(
                f"{group[0].table.path} has kernels for one part alone. Give each kernel between "
                "all the items, and the parts in a split column."
            )
    views = _stack(views_of_part, groups)
    if parts:
        whole = [block for block in blocks if block.part is None]
        more_views, kernels = _add_blocks(whole, list(labels.items), labels, taken=set(views))
        views |= more_views
    if not any(block.roles.labels for block in blocks):
        raise InputError(
            f"None of {some(block.table.path for block in blocks)} has a column named as the "
            "labels. Name it with --label-columns, or name a file with --labels."
        )
    return replace(
        labels.to_dataset("features" if views else "kernels"), views=views, kernels=kernels
    )


def add_to_images(
    dataset: Dataset, blocks: list[Block], options: ReadOptions, order_is_plain: bool
) -> Dataset:
    """Add views, kernels, groups and a split. ``order_is_plain``: the labels are sorted by name."""
    labels = Labels(replace(options, keep_split=False))
    for name in dataset.names:
        labels.add_item(name)
    for block in blocks:
        if block.ids is None and not order_is_plain:
            raise InputError(
                f"{block.table.path} does not name its images, and its rows could follow the "
                "labels or the sorted file names. Add a column or an array 'file' with the names."
            )
    views, kernels = _add_blocks(blocks, dataset.names, labels, by_place=True)
    added = labels.to_dataset(dataset.format)
    return replace(
        dataset,
        views=views,
        kernels=kernels,
        groups=dataset.groups if added.groups is None else added.groups,
        parts=dataset.parts if added.parts is None else added.parts,
        problems=dataset.problems + added.problems,
    )


def _row_names(blocks: list[Block], taken: set[str]) -> list[str]:
    first = next((block for block in blocks if block.views or block.kernels), None)
    if first is None:
        raise InputError(
            f"{blocks[0].table.path} holds no features or kernels. If it labels images, give "
            "their folder as the data and this file as --labels."
        )
    names = first.ids or [str(row + 1) for row in range(len(first))]
    _rows_by_item(first, list(names))
    if first.part is not None and (first.ids is None or taken.intersection(names)):
        return [f"{PART_NAMES[first.part]}/{name}" for name in names]
    return names


def _add_blocks(
    blocks: list[Block],
    names: list[str],
    labels: Labels,
    taken: set[str] | None = None,
    by_place: bool = False,
) -> tuple[Matrices, Matrices]:
    """Record the blocks' labels, and return their views and kernels in the order of ``names``."""
    views: Matrices = {}
    kernels: Matrices = {}
    taken = set(taken or ())
    first = None if by_place else next((b for b in blocks if b.views or b.kernels), None)
    # Ids mean nothing to rows that have none themselves.
    has_ids = by_place or bool(taken) or (first is not None and first.ids is not None)
    labelled: tuple[Block, dict[str, list[str]]] | None = None
    for block in blocks:
        if block is first and not taken:
            items: list[str | None] = list(names)
        else:
            items = _items(block, names, labels, has_ids)
        rows = [row for row, item in enumerate(items) if item is not None]
        kept = [item for item in items if item is not None]
        table = block.table.select(rows)
        if block.roles.labels:
            cells = {
                item: [table.columns[column][row] for column in block.roles.labels]
                for row, item in enumerate(kept)
            }
            if labelled is not None and labelled[1] != cells:
                raise InputError(
                    f"{labelled[0].table.path} and {table.path} give different labels. "
                    "Name the file that counts with --labels."
                )
            labelled = (block, cells)
        add_columns(table, block.roles, kept, labels)
        labels.problems += block.problems
        if not block.views and not block.kernels:
            continue
        row_of = _rows_by_item(block, items)
        order = np.array([row_of[name] for name in names])
        in_order = np.array_equal(order, np.arange(len(block)))
        for name, view in block.views.items():
            views[_new_name(name, block, taken)] = view if in_order else view[order]
        for name, kernel in block.kernels.items():
            kernels[_new_name(name, block, taken)] = (
                kernel if in_order else kernel[np.ix_(order, order)]
            )
    return views, kernels


def _items(block: Block, names: list[str], labels: Labels, has_ids: bool) -> list[str | None]:
    """The item that each row of a block describes, if any."""
    table = block.table
    if block.ids is None or not has_ids:
        if len(block) != len(names):
            raise InputError(
                f"{table.path} has {counted(len(block), 'row')}, but there are "
                f"{counted(len(names), 'item')}. Give every file the same rows, or a column of ids."
            )
        labels.notice(f"{table.path}: its rows were matched by their order, from {names[0]!r} on.")
        return list(names)
    index = NameIndex(names)
    items = [index.find(cell, table.where(row)) for row, cell in enumerate(block.ids)]
    if lacking := sorted(set(names).difference(items)):
        raise InputError(f"{table.path} has no row for {some(lacking)}.")
    if extra := [cell for cell, item in zip(block.ids, items, strict=True) if item is None]:
        labels.warn(f"{table.path}: passed over rows that the data lacks: {some(extra)}.")
    return items


def _rows_by_item(block: Block, items: list[str | None]) -> dict[str, int]:
    row_of: dict[str, int] = {}
    for row, item in enumerate(items):
        if item == "":
            raise InputError(f"{block.table.where(row)} has no id.")
        if item is not None and row_of.setdefault(item, row) != row:
            raise InputError(
                f"{block.table.where(row_of[item])} and {block.table.line_word} "
                f"{block.table.lines[row]} both describe {item!r}. If that column says which rows "
                "belong together, name it with --group-column."
            )
    return row_of


def _new_name(name: str, block: Block, taken: set[str]) -> str:
    if name in taken:
        name = f"{short_name(block.table.path)} {name}"
    if name in taken:
        raise InputError(f"{block.table.path}: there is already a {name!r}. Rename the file.")
    taken.add(name)
    return name


def _stack(views_of_part: list[Matrices], groups: list[list[Block]]) -> Matrices:
    """Put the parts' rows below one another."""
    layouts = [{name: view.shape[1] for name, view in views.items()} for views in views_of_part]
    headers = [
        [[block.table.names[column] for column in block.roles.rest] for block in group]
        for group in groups
    ]
    has_labels = [any(block.roles.labels for block in group) for group in groups]
    for place, group in enumerate(groups):
        if any(each[place] != each[0] for each in (layouts, headers, has_labels)):
            raise InputError(
                f"{groups[0][0].table.path} and {group[0].table.path} do not have the same "
                "features and labels in the same order, so they are not parts of one table."
            )
    if len(views_of_part) == 1:
        return views_of_part[0]
    return {name: np.vstack([views[name] for views in views_of_part]) for name in layouts[0]}
