"""The views or the kernel in a table."""

import numpy as np

from mtmkl.datasets.multiview.block import UNLABELLED, DataBlock
from mtmkl.datasets.options import ReadOptions
from mtmkl.datasets.prefixes import views_by_prefix
from mtmkl.datasets.tables import roles, words
from mtmkl.datasets.tables.numbers import to_numbers
from mtmkl.datasets.tables.table import TEXT


def find_roles(block: DataBlock, options: ReadOptions) -> None:
    """The roles that a table shows by itself. Its ids may yet change, on comparing with others."""
    is_labels, is_alone = block.content == "labels", block.content == "everything"
    if block.names == [""] and block.name in words.GROUP_NAMES | {"split"}:
        block.names = [block.name]
    roles.state_roles(block, options, has_labels=is_labels or is_alone, is_alone=is_alone)
    block.keys = roles.id_columns(block) if block.file is None else [block.file]
    if is_labels and not block.labels and sorted(block.keys) == block.rest:
        del block.keys[-1:]
    block.take(block.keys + roles.index_columns(block))
    block.file = next((key for key in block.keys if not roles.is_row_count(block, key)), None)
    distinct = {c for c in block.rest if block.names[1:] and roles.could_be_ids(block, c)}
    first = [column for column in block.rest[:1] if column in distinct]
    if is_labels and block.file is None and (block.labels or block.rest[1:]):
        block.file = next(iter(block.take(first)), None)
    block.keys += first + ([] if block.group is None else [block.group])
    if not any(block.names):
        block.tell("it was read without a header. If it has one, give --header-line.")
    if is_labels:
        block.labels = block.labels or roles.label_columns(block, block.rest, options)
        block.take(block.labels)
        block.keys += block.named(words.GROUP_NAMES) + block.ending(words.ID_ENDINGS, block.rest)
        block.keys += [c for c in block.rest if c == 0 and not block.holds_numbers(c)]
    block.labels = block.labels or block.take(roles.named_labels(block, block.rest))
    if is_alone and not block.labels:
        guess_labels(block, is_alone=True)
    if block.content in UNLABELLED and block.labels:
        block.tell(f"{block.titles(block.labels)} look like labels, and are no features.")
        block.labels = []
    if block.content not in ("labels", "new"):  # Numbers take less room than their text.
        read_values(block, [column for column in block.rest if column not in distinct], options)


def read_values(block: DataBlock, columns: list[int], options: ReadOptions) -> list[int]:
    """Make floats of the columns of numbers or of true and false, and return them."""

    def holds_values(column: int) -> bool:
        if block.columns[column].dtype != TEXT or block.holds_numbers(column):
            return True
        cells = block.head(column) if block.missing_words(column) else set(block[column]) - {""}
        return {cell.casefold() for cell in cells} <= {"true", "false"}

    to_numbers(block, columns := list(filter(holds_values, columns)), options.decimal)
    return columns


def guess_labels(block: DataBlock, is_alone: bool) -> None:
    declared = roles.last_attribute(block) if is_alone else []
    block.labels = block.take(declared or roles.likely_labels(block, block.rest))
    if is_alone and not block.labels:
        block.labels = block.take(roles.labels_among_features(block, block.rest))


def add_matrices(
    block: DataBlock, is_alone: bool, label_names: set[str], options: ReadOptions
) -> None:
    """Make views or a kernel of the columns that have no other role."""
    if block.labels and not options.label_columns:
        block.tell(f"the labels are {block.titles(block.labels)}; --label-columns chooses others.")
    # A patient's number, a time stamp or a note on the labels would give the answer away.
    notes = block.named(words.GROUP_NAMES | {"timestamp", "labelsource"} | label_names)
    roles.name_unused(block, block.take(block.rest if block.content == "labels" else notes))
    if ids := sorted({c for c in block.keys if block.names[c]}.difference(block.rest, notes)):
        block.tell(f"its ids are {block.titles(ids)}; --file-column chooses others.")
    read_values(block, block.rest, options)
    stated = block.content if block.content in UNLABELLED[1:] else options.format
    if not block.rest or _add_kernel(block, stated):
        return
    views = _stated_views(block, options.views) if options.views else {}
    if is_alone and not views:
        found = views_by_prefix([block.names[column] for column in block.rest])
        views = {name: [block.rest[at] for at in positions] for name, positions in found.items()}
        if not views and block.content != "features":
            block.tell("its features make one view. --views NAME=FIRST:LAST divides them.")
    for name, own in (views or {block.name: block.rest}).items():
        frame = block.views[name] = block.frame(block.by_title(own))
        if not any(block.names) and not options.views and set(frame.dtypes) == {np.dtype(float)}:
            frame.columns = range(len(own))


def _add_kernel(block: DataBlock, stated: str | None) -> bool:
    column_of, rest = block.by_title(block.rest), block.rest
    if len(rest) != len(block):
        # A sample that a kernel lacks has an empty column, which goes or stays as its row did.
        fitting = [*filter(block.head, rest)] if block.empty_lines else block.with_empty_columns()
        rest = fitting if len(fitting) == len(block) else rest
    for key in block.keys if len(rest) == len(block) or not roles.counts_up([*column_of]) else ():
        if column_of.keys() >= set(block[key]):  # The header names the samples too.
            rest = [column_of[name] for name in block[key]]
            stated = stated if roles.is_row_count(block, key) else stated or "square"
    is_numeric = all(block.columns[c].dtype != TEXT or not block.head(c) for c in rest)
    if stated != "kernels" and not (is_numeric and len(rest) == len(block)):
        return False
    to_numbers(block, rest, None)
    return block.add_kernel(block.name, np.column_stack([block.columns[c] for c in rest]), stated)


def _stated_views(block: DataBlock, choices: tuple[str, ...]) -> dict[str, list[int]]:
    views: dict[str, list[int]] = {}
    for name, _, stated in (choice.partition("=") for choice in choices):
        if not name or not stated or name in views:
            raise block.error("write each of --views as NAME=FIRST:LAST, with its own name.")
        views[name] = block.choose([stated], "--views")
        if others := sorted(set(views[name]).difference(block.rest)):
            raise block.error(f"--views takes in {block.titles(others)}, which are not features.")
    if unused := sorted(set(block.rest).difference(*views.values())):
        block.tell(f"the columns {block.titles(unused)} are in no view.")
    return views
