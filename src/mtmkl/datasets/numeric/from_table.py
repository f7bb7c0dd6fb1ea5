"""The views or the kernel in a table."""

import re
from collections import defaultdict

import numpy as np

from mtmkl.datasets.numeric.block import UNLABELLED, Block, Content
from mtmkl.datasets.options import ReadOptions
from mtmkl.datasets.tables import roles as columns
from mtmkl.datasets.tables import words
from mtmkl.datasets.tables.numbers import to_numbers
from mtmkl.datasets.tables.table import TEXT, Table


def table_block(table: Table, name: str, content: Content, options: ReadOptions) -> Block:
    """The roles that a table shows by itself. Its ids may yet change, on comparing with others."""
    roles = columns.stated_roles(table, options, required=content in ("everything", "labels"))
    keys = columns.id_columns(table, roles.rest) if roles.file is None else [roles.file]
    if content == "labels" and not roles.labels and keys == roles.rest:
        keys = keys[:-1]
    roles.take(keys + columns.index_columns(table, roles.rest))
    roles.file = next((key for key in keys if not columns.is_row_count(table, key)), None)
    block = Block(table, roles, name, content, keys)
    first = [c for c in roles.rest[:1] if len(table.names) > 1 and columns.could_be_ids(table, c)]
    if content == "labels" and roles.file is None and (roles.labels or roles.rest[1:]):
        roles.file = next(iter(roles.take(first)), None)
    block.keys += first + ([] if roles.group is None else [roles.group])
    if not any(table.names):
        table.tell("it was read without a header. If it has one, give --header-line.")
    if content == "labels":
        block.keys += table.named(words.GROUP_NAMES, roles.rest) + table.ending(
            words.ID_ENDINGS, roles.rest
        )
        roles.labels = roles.labels or roles.take(
            columns.label_columns(table, roles.rest, options.task)
        )
        return block
    roles.labels = roles.labels or roles.take(columns.named_labels(table, roles.rest))
    if content == "new":
        return block
    if content == "everything" and not roles.labels:
        guess_labels(block, is_alone=True)
    if content in UNLABELLED and roles.labels:
        table.tell(f"{table.titles(roles.labels)} look like labels, and are no features.")
        roles.labels = []
    to_numbers(
        table, [c for c in roles.rest if c not in first and holds_values(table, c)], options.decimal
    )
    return block


def holds_values(table: Table, column: int) -> bool:
    """Whether a column is one of numbers or of yes and no, rather than of categories."""
    texts = {cell.casefold() for cell in table.sample(column)[:8]}
    return (
        table.columns[column].dtype != TEXT or texts <= words.TRUTHS or table.holds_numbers(column)
    )


def guess_labels(block: Block, is_alone: bool) -> None:
    table, roles = block.table, block.roles
    found = columns.likely_labels(table, roles.rest)
    roles.labels = roles.take(
        found or (columns.labels_among_features(table, roles.rest) if is_alone else [])
    )


def add_matrices(block: Block, is_alone: bool, label_names: set[str], options: ReadOptions) -> None:
    """Make views or a kernel of the columns that have no other role."""
    table, roles = block.table, block.roles
    if roles.labels and not options.label_columns:
        table.tell(f"the labels are {table.titles(roles.labels)}; --label-columns chooses others.")
    # A patient's number, a time stamp or a note on the labels would give the answer away.
    notes = table.named(words.GROUP_NAMES | {"timestamp", "labelsource"} | label_names, roles.rest)
    notes = roles.take(roles.rest if block.content == "labels" else notes)
    columns.name_unused(table, columns.Roles(group=roles.group, rest=notes))
    if not roles.rest:
        return
    to_numbers(table, [c for c in roles.rest[:1] if holds_values(table, c)], options.decimal)
    stated = block.content if block.content in UNLABELLED[1:] else options.format
    is_square = stated != "features" and len(roles.rest) == len(block)
    if (is_square or stated == "kernels") and _add_kernel(block, stated == "kernels"):
        return
    titles = dict(zip(roles.rest, table.distinct_titles(roles.rest), strict=True))
    views = (
        _stated_views(block, options.views)
        if options.views
        else _by_prefix(block)
        if is_alone
        else {}
    )
    if is_alone and not views and block.content != "features":
        table.tell("its features make one view. --views NAME=FIRST:LAST divides them.")
    for name, own in (views or {block.name: roles.rest}).items():
        block.views[name] = {titles[column]: table.columns[column] for column in own}
        if not (
            any(table.names) or options.views or any(table.columns[c].dtype == TEXT for c in own)
        ):
            block.views[name] = {"": np.column_stack(list(block.views[name].values()))}


def _add_kernel(block: Block, is_stated: bool) -> bool:
    table, rest = block.table, block.roles.rest
    column_of = {table.names[column]: column for column in rest}
    ids = (
        []
        if not block.keys
        else table[block.keys[0] if block.roles.file is None else block.roles.file]
    )
    if is_named := sorted(column_of) == sorted(ids):
        rest = [column_of[name] for name in ids]
    if not is_stated and any(table.columns[column].dtype == TEXT for column in rest):
        return False
    to_numbers(table, rest, None)
    matrix = np.column_stack([table.columns[column] for column in rest])
    mirrors = (
        is_stated or np.abs(matrix - matrix.T).mean() <= 0.2 * np.abs(matrix - matrix.mean()).mean()
    )
    is_named &= not columns.is_row_count(table, (block.keys or [0])[0])
    return (mirrors or is_named) and block.add_square(block.name, matrix, is_stated)


def _by_prefix(block: Block) -> dict[str, list[int]]:
    """'colour' for 'colour_12', 'colour12' and 'colour.mean', unless that shatters the table."""
    names = {column: block.table.names[column] for column in block.roles.rest}
    matches = {
        c: re.fullmatch(r"(\D*|.*\d(?=[-_ .:/\[]))[-_ .:/\[]*(\d+)\]?", n) for c, n in names.items()
    }
    numbers, views = defaultdict(list), defaultdict(list)
    for each in filter(None, matches.values()):
        numbers[each[1]].append(int(each[2]))
    # Genes and probes end in numbers too, but those do not count up from 0 or 1.
    are_series = all(max(own) <= len(own) for own in numbers.values() if len(own) > 1)
    for column, name in names.items():
        match = matches[column] if are_series and ":" not in name else None
        word = name.partition(":")[0] if ":" in name else re.split(r"[_./]", name)[0]
        views[match[1].rstrip("-_ .:/[") if match else word].append(column)
    is_shattered = len(views) > min(len(names) / 2, max(30, len(names) / 10))
    return {} if is_shattered or len(views) == 1 or "" in views else views


def _stated_views(block: Block, choices: tuple[str, ...]) -> dict[str, list[int]]:
    table, features = block.table, set(block.roles.rest)
    views: dict[str, list[int]] = {}
    for name, _, stated in (choice.partition("=") for choice in choices):
        if not name or not stated or name in views:
            raise table.error(None, "write each of --views as NAME=FIRST:LAST, with its own name.")
        views[name] = table.choose([stated], "--views")
        if others := table.titles(column for column in views[name] if column not in features):
            raise table.error(None, f"--views {name} takes in {others}, which are not features.")
    if unused := sorted(features.difference(*views.values())):
        table.tell(f"the columns {table.titles(unused)} are in no view.")
    return views
