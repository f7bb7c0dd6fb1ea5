"""Lining up the rows of several blocks, and making one data set of them."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from mtmkl.datasets.collecting import Labels
from mtmkl.datasets.dataset import Dataset
from mtmkl.datasets.files import kind_of
from mtmkl.datasets.matching import NameIndex
from mtmkl.datasets.numeric.arrays import ARRAY_SUFFIXES
from mtmkl.datasets.numeric.block import Block
from mtmkl.datasets.numeric.linking import ids_of
from mtmkl.datasets.numeric.loading import settle
from mtmkl.datasets.numeric.views import add_views
from mtmkl.datasets.options import ReadOptions
from mtmkl.datasets.parts import PART_NAMES, PART_OF_WORD
from mtmkl.datasets.tables.labels import add_groups, add_labels, add_parts
from mtmkl.datasets.tables.table import Table, as_column, stacked
from mtmkl.datasets.wording import counted, some
from mtmkl.errors import InputError


def join_blocks(blocks: list[Block], options: ReadOptions) -> Dataset:
    """A data set without images. Its rows keep the order of the first file with numbers."""
    absent = [c for c in options.ignore_columns if not any(block.find(c) for block in blocks)]
    settle(blocks, options)
    absent = [choice for choice in absent if not any(block.find(choice) for block in blocks)]
    if absent and not any(kind_of(block.path) in ARRAY_SUFFIXES for block in blocks):
        raise InputError(f"No table has {some(absent)}, which --ignore-columns names.")
    name_items(blocks, options)
    if not (numeric := [block for block in blocks if block.has_numbers]):
        cure = "If it labels images, give their folder as the data and this file as --labels."
        raise InputError(f"{blocks[0].path} holds no features or kernels. {cure}")
    names = list(dict.fromkeys(item for block in numeric for item in block.items))
    kind = "features" if any(block.views for block in blocks) else "kernels"
    dataset = _collect(blocks, names, options).to_dataset(kind, names)
    with_ids = {block.shelf for block in blocks if block.file is not None}
    dataset.has_ids = all(with_ids & {block.shelf, ""} for block in numeric)
    return add_views(dataset, blocks)


def add_to_images(
    dataset: Dataset, blocks: list[Block], options: ReadOptions, is_plain: bool
) -> Dataset:
    """Add views, kernels, groups and a split. ``is_plain``: the labels are sorted by name."""
    table = Table(dataset.image_root or Path(), ["file"], [as_column(dataset.names)], file=0)
    images = Block(**vars(table), keys=[0])
    options = replace(options, keep_split=False, task=None, id_pattern=None, group_pattern=None)
    settle([images, *blocks], options)
    for block in blocks:
        if block.file is None and not is_plain:
            cure = "Add a column or an array 'file' with the names."
            raise block.error(f"it does not name its images, whose order is not plain. {cure}")
        _name_rows([block], dataset.names, options)
    added = _collect(blocks, dataset.names, options).to_dataset(dataset.format, dataset.names)
    if added.groups is not None:
        dataset.groups, dataset.group_names = added.groups, added.group_names
    dataset.parts = dataset.parts if added.parts is None else added.parts
    dataset.problems += added.problems
    return add_views(dataset, blocks)


def name_items(blocks: list[Block], options: ReadOptions) -> None:
    """Set each block's ``items``: first within each part or file, and then across them."""
    blocks.sort(key=lambda b: (not b.shelf, PART_OF_WORD.get(b.shelf, 3), not b.has_numbers))
    shelves = defaultdict(list)
    for block in blocks:
        if block.is_used:
            shelves[block.shelf].append(block)
        else:
            block.tell("it has no features and no labels, and is passed over.")
    whole = shelves.pop("", [])
    names_on = {shelf: _name_rows(own, [], options) for shelf, own in shelves.items()}
    names = [name for own in names_on.values() for name in own]
    if recur := len(set(names)) < len(names):
        prefixes = {shelf: shelf + ("/" if shelf in PART_NAMES else ":") for shelf in shelves}
        names = [prefixes[shelf] + name for shelf, own in names_on.items() for name in own]
        for block in blocks:
            block.items = [prefixes[block.shelf] + item for item in block.items]
    for block in (block for block in whole if recur and block.file is not None):
        if any(each.file is not None for own in shelves.values() for each in own):
            raise block.error(f"its ids recur in {some(shelves)}. Give each a file of its own.")
        block.file = None
    _name_rows(whole, names, options)


def _name_rows(blocks: list[Block], known: list[str], options: ReadOptions) -> list[str]:
    """Match by id where a block has ids, and else by order. Returns the names of all the items."""
    names, with_ids = dict.fromkeys(known), [block for block in blocks if block.file is not None]
    for block in with_ids:
        index, first_row, where = NameIndex(names), dict[str, int](), str(block.path)
        ids = ids_of(block, options)
        block.items = [i if i in names or not names else index.find(i, where) or i for i in ids]
        for row, item in enumerate(block.items):
            if not item:
                raise block.error("the id is empty.", row)
            if (first := first_row.setdefault(item, row)) != row and block.has_numbers:
                cure = "If that column says which rows belong together, give --group-column."
                raise block.error(f"{item!r} is also in {block.place(first)}. {cure}", row)
        names |= dict.fromkeys(block.items)
    orders = [b.items for b in with_ids if b.has_numbers] or [b.items for b in with_ids]
    for block in (block for block in blocks if block.file is None):
        order = known or next(iter(orders), [str(row + 1) for row in range(len(blocks[0]))])
        if not known and any(other != order for other in orders):
            raise block.error("it has no ids, and the files with ids differ in order. Add ids.")
        is_series = block.names == [""] and block.path.suffix == ".csv" and block[0][0] == "0"
        if is_series and len(block) == len(order) + 1:
            block.tell("its 0 is taken for the header that pandas writes.", 0, "warning")
            block.columns, block.lines = [block.columns[0][1:]], block.lines[1:]
        if len(block) != len(order):
            counts = f"{counted(len(block), 'row')} for {counted(len(order), 'item')}"
            raise block.error(f"it has {counts}. Give every file the same rows, or ids.")
        if known or orders or block is not blocks[0]:
            block.tell(f"its rows were matched by their order, from {order[0]!r} on.")
        block.items, names = order, names | dict.fromkeys(order)
    return list(names)


def _collect(blocks: list[Block], names: list[str], options: ReadOptions) -> Labels:
    """The blocks' labels, groups and split for the items ``names``."""
    labels, wanted, labelled = Labels(options), set(names), dict[Block, dict[int, str]]()
    for block in blocks:
        row_items = {row: item for row, item in enumerate(block.items) if item in wanted}
        if extra := [item for item in block.items if item not in wanted]:
            block.tell(f"passed over rows that the data lacks: {some(extra)}.", None, "warning")
        if block.shelf:
            labels.implied_parts |= dict.fromkeys(block.items, PART_OF_WORD.get(block.shelf))
            labels.sources |= dict.fromkeys(block.items, block.shelf)
        for column, add in ((block.group, add_groups), (block.split, add_parts)):
            if row_items and column is not None:
                add(stacked([(block, [column], [*row_items])]), 0, [*row_items.values()], labels)
        labelled |= {block: row_items} if block.labels and row_items else {}
    if options.group_column == "file" and not labels.groups:
        labels.groups = labels.sources
    if labelled:
        labels.unlabelled |= wanted.difference(_add_labels(labelled, labels))
    return labels


def _add_labels(blocks: dict[Block, dict[int, str]], labels: Labels) -> list[str]:
    """All the labels are read as one table, so that every file is read in the same way."""
    first, pieces, items, stated = next(iter(blocks)), [], list[str](), dict[str, int]()
    titles = first.by_title(first.labels)
    for block, row_items in blocks.items():
        own = block.by_title(block.labels)
        differ = len(titles) + len(own) > 2 and own.keys() != titles.keys()
        columns = block.labels if differ or len(own) == 1 else [own[title] for title in titles]
        said = list(map(hash, zip(*(block[column] for column in columns), strict=True)))
        if differ or any(stated.get(item, said[r]) != said[r] for r, item in row_items.items()):
            cure = "Name the one that counts with --labels."
            raise InputError(f"{first.path} and {block.path} give different labels. {cure}")
        rows = [row for row, item in row_items.items() if item not in stated]
        stated |= {row_items[row]: said[row] for row in rows}
        pieces.append((block, columns, rows))
        items += [row_items[row] for row in rows]
    table = stacked(pieces)
    table.labels = list(range(len(titles)))
    add_labels(table, items, labels)
    return items
