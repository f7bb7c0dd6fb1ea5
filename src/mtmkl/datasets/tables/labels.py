"""Reading the labels, split and groups out of a table's columns."""

import re
from pathlib import PurePosixPath

from mtmkl.datasets.collecting import ABSENT, LEFT_OUT, PRESENT, ImageLabels, Labels
from mtmkl.datasets.parts import (
    PART_NAMES,
    PART_OF_WORD,
    TEST,
    TRAIN,
    VALIDATION,
    part_in_name,
    part_in_path,
)
from mtmkl.datasets.tables import words
from mtmkl.datasets.tables.lists import split_labels
from mtmkl.datasets.tables.roles import Roles, holds_marks, image_table_roles, likely_groups
from mtmkl.datasets.tables.table import Table
from mtmkl.datasets.wording import counted
from mtmkl.errors import InputError


def read_image_table(table: Table, labels: ImageLabels, part: int | None) -> None:
    """``part`` is the one that the table's file name speaks of."""
    roles = image_table_roles(table, labels.index, labels.options)
    assert roles.file is not None
    located: dict[str, str] = {}
    for row, cell in enumerate(table.columns[roles.file]):
        if not cell:
            raise InputError(
                f"{table.where(row)}: the column {table.title(roles.file)!r} is empty."
            )
        if cell not in located:
            located[cell] = labels.locate(labels.nearest(cell, table.path), table.where(row))
            own_part = part_in_path(PurePosixPath(located[cell]).parent)
            labels.implied_parts[located[cell]] = own_part if part is None else part
    add_columns(table, roles, [located[cell] for cell in table.columns[roles.file]], labels)
    unused = [column for column in roles.rest if any(table.columns[column])]
    if unused:
        labels.notice(f"{table.path}: passed over the columns {table.titles(unused)}.")
    for column in likely_groups(table, unused):
        if roles.group is None:
            labels.warn(group_hint(table, column))


def group_hint(table: Table, column: int) -> str:
    return (
        f"{table.path}: the column {table.title(column)!r} is not used. If its items belong "
        "together, name it with --group-column, so that no split separates them."
    )


def add_columns(table: Table, roles: Roles, items: list[str], labels: Labels) -> None:
    """Record what a table says about ``items``, which has one name for each of its rows."""
    for item in items:
        labels.add_item(item)
    filled = [table.columns[column] for column in roles.labels if any(table.columns[column])]
    if len(roles.labels) > 1 and 2 * sum(holds_marks(cells, 0.5) for cells in filled) > len(filled):
        _add_wide(table, roles.labels, items, labels)
    elif len(roles.labels) == 1 and _is_yes_or_no(table, roles.labels[0]):
        _add_yes_or_no(table, roles.labels[0], items, labels)
    elif roles.labels:
        _add_long(table, roles, items, labels)
    if roles.group is not None:
        _add_groups(table, roles.group, items, labels)
    if roles.split is not None:
        _add_parts(table, roles.split, items, labels)
    for notice in table.notices:
        labels.notice(notice)


def _refuse_disagreement(table: Table, column: int, items: list[str], values: list) -> None:
    first_row: dict[str, int] = {}
    for row, item in enumerate(items):
        first = first_row.setdefault(item, row)
        if values[first] != values[row]:
            raise InputError(
                f"{table.where(first)} and {table.line_word} {table.lines[row]} disagree about "
                f"{item!r} in the column {table.title(column)!r}. Correct or remove one of them."
            )


def _marks(table: Table, column: int, labels: Labels) -> list[int]:
    cells = table.columns[column]
    marks = {cell: words.mark(cell) for cell in set(cells)}
    unknown = labels.options.unknown_value
    has_no = any(mark in words.NO and mark != unknown for mark in marks.values())
    values = {}
    for cell, mark in marks.items():
        if unknown is not None and mark == words.mark(unknown):
            values[cell] = LEFT_OUT
        elif mark in words.YES:
            values[cell] = PRESENT
        elif mark in words.NO or (not cell and not has_no):
            values[cell] = ABSENT
        elif mark in words.UNKNOWN:
            values[cell] = LEFT_OUT
    if unclear := [row for row, cell in enumerate(cells) if cell not in values]:
        raise InputError(
            f"{table.where(unclear[0])}: {cells[unclear[0]]!r} in the column "
            f"{table.title(column)!r} is neither yes nor no. Write 1 or 0; if the column is no "
            "class, name it with --ignore-columns."
        )
    gaps = [row for row, cell in enumerate(cells) if values[cell] == LEFT_OUT]
    labels.zero_is_unknown |= bool(gaps)
    if gaps and unknown is None:
        labels.warn(
            f"{table.where(gaps[0])}: the column {table.title(column)!r} says neither yes nor no "
            f"in {counted(len(gaps), 'row')}; those are left out of that class. Write 0 for no."
        )
    return [values[cell] for cell in cells]


def _add_wide(table: Table, columns: list[int], items: list[str], labels: Labels) -> None:
    """One column for each class."""
    for column in columns:
        marks = {words.mark(cell) for cell in set(table.columns[column])}
        if {"0", "-1"} <= marks and labels.options.unknown_value is None:
            raise InputError(
                f"{table.path}: the column {table.title(column)!r} holds both 0 and -1. Say which "
                "of them means 'not known' with --unknown-value=0 or --unknown-value=-1."
            )
        values = _marks(table, column, labels)
        _refuse_disagreement(table, column, items, values)
        class_name = table.names[column] or f"column {column + 1}"
        for item, value in zip(items, values, strict=True):
            labels.add(item, class_name, value)


def _is_yes_or_no(table: Table, column: int) -> bool:
    """Whether a lone label column is named after a class, like 'smiling'."""
    name = words.plain(table.names[column])
    is_class = bool(name) and name not in words.LABEL_NAMES
    cells = set(table.columns[column])
    return (
        is_class
        and len(cells) <= 2
        and all(words.is_mark(cell) for cell in cells if cell)
        and any(words.mark(cell) in words.YES for cell in cells)
    )


def _add_yes_or_no(table: Table, column: int, items: list[str], labels: Labels) -> None:
    values = _marks(table, column, labels)
    _refuse_disagreement(table, column, items, values)
    for item, value in zip(items, values, strict=True):
        labels.add(item, ("" if value == PRESENT else "not ") + table.names[column])


def _row_values(table: Table, roles: Roles) -> list[int]:
    """Whether each row's label holds. Open Images lists absent classes, with confidence 0."""
    values = [PRESENT] * len(table.lines)
    for names, marks, value in (
        ({"difficult"}, words.YES, LEFT_OUT),
        (words.PRESENCE_NAMES, words.NO, ABSENT),
    ):
        for column in table.named(names, roles.rest):
            if holds_marks(table.columns[column]):
                roles.take([column])
                for row, cell in enumerate(table.columns[column]):
                    if words.mark(cell) in marks:
                        values[row] = value
    return values


def _add_long(table: Table, roles: Roles, items: list[str], labels: Labels) -> None:
    """The cells name the classes: one in each row, or a list."""
    lists = [split_labels(table, column, labels.options.label_separator) for column in roles.labels]
    values = _row_values(table, roles)
    first_of: dict[str, tuple[int, set[str]]] = {}
    merged: dict[str, tuple[int, int]] = {}
    for row, item in enumerate(items):
        names = [_whole_number(name) for column_lists in lists for name in column_lists[row]]
        for name in names:
            labels.add(item, name, values[row])
        first, first_names = first_of.setdefault(item, (row, set(names)))
        if first_names != set(names):
            merged.setdefault(item, (first, row))
    if merged:
        item, (first, row) = next(iter(merged.items()))
        labels.notice(
            f"Rows with different labels were merged for {counted(len(merged), 'item')}: "
            f"{table.where(first)} and {table.line_word} {table.lines[row]} both describe {item!r}."
        )


def _whole_number(name: str) -> str:
    """The class 3 for the 3.000000000000000000e+00 that numpy.savetxt writes."""
    is_numpy = re.fullmatch(r"-?[0-9]\.[0-9]{18}e\+0[0-9]", name)
    return f"{float(name):.15g}" if is_numpy else name


def _add_groups(table: Table, column: int, items: list[str], labels: Labels) -> None:
    cells = [cell.casefold() for cell in table.columns[column]]
    if "" in cells:
        raise InputError(
            f"{table.where(cells.index(''))}: the group column {table.title(column)!r} is empty. "
            "Give every row a group, if need be one of its own."
        )
    _refuse_disagreement(table, column, items, cells)
    labels.groups.update(zip(items, cells, strict=True))


def _add_parts(table: Table, column: int, items: list[str], labels: Labels) -> None:
    cells = table.columns[column]
    part_of = PART_OF_WORD
    marked = part_in_name(table.names[column])
    if marked is not None and holds_marks(cells):  # A column such as 'is_test'.
        other = TEST if marked == TRAIN else TRAIN
        part_of = dict.fromkeys(words.YES, marked) | dict.fromkeys({"", *words.NO}, other)
    parts = [part_of.get(words.mark(cell), -1) for cell in cells]
    if -1 in parts:
        row = parts.index(-1)
        raise InputError(
            f"{table.where(row)}: {cells[row]!r} in the split column {table.title(column)!r} is "
            "not train, validation or test. Correct it, or name the column with --ignore-columns."
        )
    _refuse_disagreement(table, column, items, parts)
    if len(set(parts)) == 1 and labels.options.split_column is None:
        return
    labels.parts.update(zip(items, parts, strict=True))
    sizes = [f"{PART_NAMES[part]} {parts.count(part):,}" for part in (TRAIN, VALIDATION, TEST)]
    labels.notice(
        f"{table.path}: the column {table.title(column)!r} gives the split ({', '.join(sizes)} "
        "rows). For random splits instead, name it with --ignore-columns."
    )
