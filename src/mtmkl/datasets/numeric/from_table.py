"""The views or the kernel in a CSV or Excel table."""

import re
from collections import defaultdict

from mtmkl.datasets.dataset import Problem
from mtmkl.datasets.numeric.block import Block, is_symmetric
from mtmkl.datasets.options import ReadOptions
from mtmkl.datasets.tables.labels import group_hint
from mtmkl.datasets.tables.numbers import read_numbers
from mtmkl.datasets.tables.roles import Content, feature_table_roles, likely_groups
from mtmkl.datasets.tables.table import Table
from mtmkl.datasets.wording import counted
from mtmkl.errors import InputError


def table_block(table: Table, content: Content, name: str, options: ReadOptions) -> Block:
    """``name`` is that of the view, if the table is one view."""
    roles = feature_table_roles(table, options, content)
    block = Block(table, roles)
    if not any(table.names):
        table.notices.append(
            f"{table.path} was read without a header. If it has one, give --header-line."
        )
    if roles.labels and not options.label_columns:
        table.notices.append(
            f"{table.path}: the labels were taken from the "
            f"{counted(len(roles.labels), 'column').partition(' ')[2]} "
            f"{table.titles(roles.labels)}. --label-columns chooses others."
        )
    # A patient's number would be a feature that gives the answer away.
    for column in roles.take(likely_groups(table, roles.rest)):
        block.problems.append(Problem("warning", group_hint(table, column)))
    if content == "labels" or not roles.rest:
        return block
    if content == "kernels" or len(roles.rest) == len(block):
        _order_columns_like_rows(block)
        matrix = read_numbers(table, roles.rest, options.decimal)
        may_be_kernel = content != "features" and options.format != "features"
        if "kernels" in (content, options.format) or (may_be_kernel and is_symmetric(matrix)):
            block.kernels[name] = matrix
            return block
    for view, columns in _view_columns(block, name, options).items():
        block.views[view] = read_numbers(table, columns, options.decimal)
    return block


def _order_columns_like_rows(block: Block) -> None:
    column_of = {block.table.names[column]: column for column in block.roles.rest}
    if block.ids and sorted(column_of) == sorted(block.ids):
        block.roles.rest = [column_of[name] for name in block.ids]


def _view_columns(block: Block, name: str, options: ReadOptions) -> dict[str, list[int]]:
    table, columns = block.table, block.roles.rest
    if options.views:
        return _stated_views(block, options.views)
    by_prefix = defaultdict(list)
    for column in columns:
        by_prefix[_prefix(table.names[column])].append(column)
    if len(by_prefix) > 1 and "" not in by_prefix and 2 * len(by_prefix) <= len(columns):
        return by_prefix
    table.notices.append(
        f"{table.path}: {counted(len(columns), 'feature')} make the one view {name!r}. "
        "--views NAME=FIRST:LAST divides them into several."
    )
    return {name: columns}


def _prefix(column_name: str) -> str:
    """'colour' for 'colour_12', 'colour12' and 'colour.mean'."""
    match = re.fullmatch(r"(.*?)[-_ .:/\[]*[0-9]+\]?", column_name)
    return match.group(1) if match else re.split(r"[_.:/]", column_name)[0]


def _stated_views(block: Block, choices: tuple[str, ...]) -> dict[str, list[int]]:
    table, features = block.table, set(block.roles.rest)
    views: dict[str, list[int]] = {}
    for choice in choices:
        name, _, stated = choice.partition("=")
        if not name or not stated or name in views:
            raise InputError(f"--views {choice!r}: write NAME=FIRST:LAST, with a name of its own.")
        views[name] = table.choose([stated], "--views")
        if others := [column for column in views[name] if column not in features]:
            raise InputError(
                f"{table.path}: the view {name!r} takes in {table.titles(others)}, "
                "which are not features. Correct --views."
            )
    if unused := sorted(features.difference(*views.values())):
        table.notices.append(f"{table.path}: the columns {table.titles(unused)} are in no view.")
    return views
