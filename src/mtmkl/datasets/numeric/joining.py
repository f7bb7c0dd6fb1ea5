"""Lining up the rows of several blocks, and making one data set of them."""

from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from mtmkl.datasets.collecting import Labels
from mtmkl.datasets.dataset import Dataset
from mtmkl.datasets.matching import NameIndex
from mtmkl.datasets.numeric.block import Block
from mtmkl.datasets.numeric.linking import ids_of
from mtmkl.datasets.numeric.loading import settle
from mtmkl.datasets.numeric.views import add_views
from mtmkl.datasets.options import ReadOptions
from mtmkl.datasets.parts import PART_NAMES, PART_OF_WORD
from mtmkl.datasets.tables.labels import add_columns
from mtmkl.datasets.tables.roles import Roles
from mtmkl.datasets.tables.table import TEXT, Table
from mtmkl.datasets.wording import counted, some
from mtmkl.errors import InputError


def join_blocks(blocks: list[Block], options: ReadOptions) -> Dataset:
    """A data set without images. Its rows keep the order of the first file with numbers."""
    settle(blocks, options)
    if not any(block.has_numbers for block in blocks):
        raise InputError(
            f"{blocks[0].table.path} holds no features or kernels. If it labels images, give "
            "their folder as the data and this file as --labels."
        )
    labels = Labels(options)
    name_items(blocks, options)
    names = list(dict.fromkeys(item for b in blocks if b.has_numbers for item in b.items))
    _add_roles(blocks, names, labels)
    dataset = labels.to_dataset("features" if any(b.views for b in blocks) else "kernels", names)
    dataset.has_ids = all(
        any(b.roles.file is not None for b in blocks if b.shelf in (each.shelf, ""))
        for each in blocks
        if each.has_numbers
    )
    return add_views(dataset, blocks)


def add_to_images(
    dataset: Dataset, blocks: list[Block], options: ReadOptions, is_plain: bool
) -> Dataset:
    """Add views, kernels, groups and a split. ``is_plain``: the labels are sorted by name."""
    table = Table(dataset.image_root or Path(), ["file"], [np.array(dataset.names, dtype=TEXT)])
    images = Block(table, Roles(file=0), keys=[0])
    options = replace(options, keep_split=False, task=None, id_pattern=None, group_pattern=None)
    settle([images, *blocks], options)
    for block in blocks:
        if block.roles.file is None and not is_plain:
            cure = "Add a column or an array 'file' with the names."
            raise block.table.error(
                None, f"it does not name its images, whose order is not plain. {cure}"
            )
        _name_rows([block], dataset.names, options)
    labels = Labels(options)
    _add_roles(blocks, dataset.names, labels)
    added = labels.to_dataset(dataset.format, dataset.names)
    if added.groups is not None:
        dataset.groups, dataset.group_names = added.groups, added.group_names
    dataset.parts = dataset.parts if added.parts is None else added.parts
    dataset.problems += added.problems
    return add_views(dataset, blocks)


def name_items(blocks: list[Block], options: ReadOptions) -> None:
    """Set each block's ``items``: first within each part or file, and then across them."""
    blocks.sort(
        key=lambda block: (
            PART_OF_WORD.get(block.shelf, 3 + (not block.shelf)),
            not block.has_numbers,
        )
    )
    shelves = defaultdict(list)
    for block in blocks:
        if (
            block.has_numbers
            or block.roles.labels
            or (block.roles.group, block.roles.split) != (None, None)
        ):
            shelves[block.shelf].append(block)
        else:
            block.table.tell("it has no features and no labels, and is passed over.")
    whole = shelves.pop("", [])
    names_on = {shelf: _name_rows(own, [], options) for shelf, own in shelves.items()}
    recur = (
        max(Counter(name for names in names_on.values() for name in names).values(), default=0) > 1
    )
    for shelf, own in shelves.items() if recur else ():
        prefix = f"{shelf}/" if shelf in PART_NAMES else f"{shelf}:"
        names_on[shelf] = [prefix + name for name in names_on[shelf]]
        for block in own:
            block.items = [prefix + item for item in block.items]
    _name_rows(whole, [name for names in names_on.values() for name in names], options, not recur)


def _name_rows(
    blocks: list[Block], known: list[str], options: ReadOptions, has_ids: bool = True
) -> list[str]:
    """Match by id where a block has ids, and else by order. Returns the names of all the items."""
    names = dict.fromkeys(known)
    with_ids = [block for block in blocks if block.roles.file is not None and has_ids]
    for block in with_ids:
        index, ids, table = NameIndex(names), ids_of(block, options), block.table
        block.items = [index.find(each, str(table.path)) or each for each in ids]
        first_row: dict[str, int] = {}
        for row, item in enumerate(block.items):
            if not item:
                raise table.error(row, "the id is empty.")
            if first_row.setdefault(item, row) != row and block.has_numbers:
                cure = "If that column says which rows belong together, give --group-column."
                raise table.error(
                    row, f"{item!r} is also in {table.place(first_row[item])}. {cure}"
                )
        names |= dict.fromkeys(block.items)
    orders = (
        [known]
        if known
        else [b.items for b in with_ids if b.has_numbers] or [b.items for b in with_ids]
    )
    for block in (block for block in blocks if block not in with_ids):
        table, order = block.table, (orders or [[str(row + 1) for row in range(len(blocks[0]))]])[0]
        if any(other != order for other in orders):
            raise table.error(
                None, "it has no ids, and the files with ids differ in order. Add ids."
            )
        if (
            len(block) == len(order) + 1
            and table.names == [""]
            and table[0][0] == "0"
            and table.path.suffix == ".csv"
        ):
            table.tell("its 0 is taken for the header that pandas writes.", 0, "warning")
            table.columns, table.lines = [table.columns[0][1:]], table.lines[1:]
        if len(block) != len(order):
            counts = f"{counted(len(block), 'row')} for {counted(len(order), 'item')}"
            raise table.error(None, f"it has {counts}. Give every file the same rows, or ids.")
        if orders or block is not blocks[0]:
            table.tell(f"its rows were matched by their order, from {order[0]!r} on.")
        block.items, names = order, names | dict.fromkeys(order)
    return list(names)


def _add_roles(blocks: list[Block], names: list[str], labels: Labels) -> None:
    """Record the blocks' labels, groups and split for the items ``names``."""
    for name in names:
        labels.add_item(name)
    kept = {b: [row for row, item in enumerate(b.items) if item in labels.items] for b in blocks}
    for block, rows in kept.items():
        if extra := [item for item in block.items if item not in labels.items]:
            block.table.tell(
                f"passed over rows that the data lacks: {some(extra)}.", None, "warning"
            )
        if block.shelf:
            labels.implied_parts |= dict.fromkeys(block.items, PART_OF_WORD.get(block.shelf))
            labels.sources |= dict.fromkeys(block.items, block.shelf)
        if rows and (block.roles.group, block.roles.split) != (None, None):
            table = Table.stacked([(block.table, range(len(block.table.names)), rows)])
            add_columns(
                table, replace(block.roles, labels=[]), [block.items[row] for row in rows], labels
            )
            labels.problems += table.problems
    if labels.options.group_column == "file" and not labels.groups:
        labels.groups = labels.sources
    if labelled := [block for block in blocks if block.roles.labels and kept[block]]:
        _add_labels(labelled, kept, labels)


def _add_labels(blocks: list[Block], kept: dict[Block, list[int]], labels: Labels) -> None:
    """All the labels are read as one table, so that every file is read in the same way."""
    first, pieces, items = blocks[0], [], []
    titles = first.table.distinct_titles(first.roles.labels)
    source: dict[str, tuple[Block, int]] = {}
    for block in blocks:
        column_of = dict(
            zip(block.table.distinct_titles(block.roles.labels), block.roles.labels, strict=True)
        )
        differ = len(titles) + len(column_of) > 2 and set(column_of) != set(titles)
        columns = block.roles.labels = (
            block.roles.labels if differ or len(titles) == 1 else [column_of[t] for t in titles]
        )
        again = [
            (row, *source[block.items[row]]) for row in kept[block] if block.items[row] in source
        ]
        if differ or any(
            block.table.row(row, columns) != other.table.row(its, other.roles.labels)
            for row, other, its in again
        ):
            paths = f"{first.table.path} and {block.table.path}"
            raise InputError(
                f"{paths} give different labels. Name the one that counts with --labels."
            )
        rows = [row for row in kept[block] if block.items[row] not in source]
        source |= {block.items[row]: (block, row) for row in rows}
        pieces.append((block.table, columns, rows))
        items += [block.items[row] for row in rows]
    table = Table.stacked(pieces)
    add_columns(table, Roles(labels=list(range(len(titles)))), items, labels)
    labels.unlabelled |= labels.items.keys() - source.keys()
    labels.problems += table.problems
