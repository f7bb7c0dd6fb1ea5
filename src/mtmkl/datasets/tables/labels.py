"""Reading the labels, split and groups out of a table's columns."""

import re
from typing import Any

import numpy as np

from mtmkl.datasets.collecting import ABSENT, LEFT_OUT, PRESENT, Labels
from mtmkl.datasets.parts import PART_NAMES, PART_OF_WORD, TEST, TRAIN, part_in_name
from mtmkl.datasets.tables import words
from mtmkl.datasets.tables.lists import split_labels
from mtmkl.datasets.tables.numbers import to_numbers
from mtmkl.datasets.tables.roles import Roles, is_continuous, refuse_survival
from mtmkl.datasets.tables.table import Table
from mtmkl.datasets.wording import counted
from mtmkl.errors import InputError


def add_columns(table: Table, roles: Roles, items: list[str], labels: Labels) -> None:
    """Record what a table says about ``items``, which has one name for each of its rows."""
    columns, task = roles.labels, labels.options.task
    rows = np.array([labels.add_item(item) for item in items])
    filled = [column for column in columns if table.sample(column)]
    if len(columns) == 2:
        refuse_survival(table, columns)
    continuous = sum(is_continuous(table, column) for column in filled) if task is None else 0
    if columns and (
        task == "regression" or (2 * continuous > len(filled) > 0 and len(set(items)) == len(items))
    ):
        _add_targets(table, columns, rows, items, labels)
    elif len(columns) > 1 and 2 * sum(table.holds_marks(c, 0.5) for c in filled) > len(filled):
        for column in columns:
            values = _marks(table, column, items, labels)
            labels.add_column(rows, table.names[column] or f"column {column + 1}", values)
    elif len(columns) == 1 and _is_yes_or_no(table, columns[0]):
        values = _marks(table, columns[0], items, labels)
        for value, prefix in ((PRESENT, ""), (ABSENT, "not ")):
            own = rows[values == value]
            labels.add_column(own, prefix + table.names[columns[0]], np.ones(len(own)))
        labels.unlabelled.update(items[row] for row in np.flatnonzero(values == LEFT_OUT))
    elif columns:
        _add_long(table, roles, items, labels)
    if roles.group is not None:
        cells = [cell.casefold() for cell in table[roles.group]]
        if "" in cells:
            raise table.error(
                cells.index(""), "its group is empty. Give it one, if need be its own."
            )
        labels.groups |= _one_each(table, roles.group, items, cells)
    if roles.split is not None:
        _add_parts(table, roles.split, items, labels)


def _one_each(table: Table, column: int, items: list[str], values: list) -> dict[str, Any]:
    value_of = dict(zip(items[::-1], values[::-1], strict=True))
    for row, item in enumerate(items if len(value_of) < len(items) else ()):
        if value_of[item] != values[row] == values[row]:
            others = f"{table.place(row)} disagree about {item!r} in {table.title(column)!r}"
            raise InputError(f"{table.where(items.index(item))} and {others}. Correct one of them.")
    return value_of


def _add_targets(
    table: Table, columns: list[int], rows: np.ndarray, items: list[str], labels: Labels
) -> None:
    labels.unstated, labels.zero_is_unknown = np.nan, True
    to_numbers(table, columns, labels.options.decimal)
    targets = np.column_stack([table.columns[column] for column in columns]).astype(float)
    if words.is_number(unknown := labels.options.unknown_value or ""):
        targets[targets == float(unknown)] = np.nan
    if np.isinf(targets).any():
        raise table.error(int(np.isinf(targets).any(axis=1).argmax()), "a target is infinite.")
    for column, name, values in zip(
        columns, table.distinct_titles(columns), targets.T, strict=True
    ):
        _one_each(table, column, items, values.tolist())
        labels.add_column(rows, name, values)
    labels.unlabelled.update(items[row] for row in np.flatnonzero(np.isnan(targets).all(axis=1)))
    if labels.options.task is None:
        table.tell("its labels are continuous, so the task is regression. --task chooses another.")


def _marks(table: Table, column: int, items: list[str], labels: Labels) -> np.ndarray:
    cells, title = table[column], table.title(column)
    marks = {cell: words.mark(cell) for cell in dict.fromkeys(cells)}
    unknown = labels.options.unknown_value and words.mark(labels.options.unknown_value)
    if {"0", "-1"} <= set(marks.values()) and unknown is None:
        cure = "Say which means 'not known' with --unknown-value=0 or --unknown-value=-1."
        raise table.error(None, f"the column {title!r} holds both 0 and -1. {cure}")
    has_no = any(mark in words.NO and mark != unknown for mark in marks.values())
    value_of = {}
    for cell, mark in marks.items():
        if mark == unknown or (mark in words.UNKNOWN and (cell or has_no)):
            value_of[cell] = LEFT_OUT
        elif words.is_mark(cell) or not cell:
            value_of[cell] = PRESENT if mark in words.YES else ABSENT
        else:
            cure = "Write 1 or 0; if the column is no class, name it with --ignore-columns."
            raise table.error(cells.index(cell), f"{cell!r} in {title!r} is not yes or no. {cure}")
    values = [value_of[cell] for cell in cells]
    if len(set(items)) < len(items):
        _one_each(table, column, items, values)
    if LEFT_OUT in values:
        if unknown is None and not labels.zero_is_unknown:
            message = f"{title!r} says neither yes nor no, so it is not known. Write 0 for no."
            table.tell(
                f"{message} The same holds for other such cells.", values.index(0), "warning"
            )
        labels.zero_is_unknown = True
    return np.array(values, dtype=np.int8)


def _is_yes_or_no(table: Table, column: int) -> bool:
    """Whether a lone label column is named after a class, like 'smiling'."""
    name = words.plain(table.names[column])
    marks = {words.mark(cell) for cell in set(table[column])} - words.UNKNOWN
    is_class = name not in {"", "0", "x", *words.LABEL_NAMES}  # pandas and R write 0 and x.
    return (
        is_class and len(marks) <= 2 and all(map(words.is_mark, marks)) and bool(marks & words.YES)
    )


def _row_values(table: Table, roles: Roles, labels: Labels) -> np.ndarray:
    """Whether each row's label holds. Open Images lists absent classes, with confidence 0."""
    values = np.full(len(table), PRESENT)
    for column in table.named(words.PRESENCE_NAMES | {"difficult"}, roles.rest):
        name, marks = words.plain(table.names[column]), list(map(words.mark, table[column]))
        if name == "difficult":
            values[[mark in words.YES for mark in marks]] = LEFT_OUT
        elif table.holds_marks(column) or (name == "confidence" and table.holds_numbers(column)):
            doubts = [bool(re.fullmatch(r"0?[.,][0-4]\d*|[0-9.,]+e-\d+", mark)) for mark in marks]
            values[doubts], labels.zero_is_unknown = LEFT_OUT, labels.zero_is_unknown or any(doubts)
            values[[mark in words.NO for mark in marks]] = ABSENT
            if name == "confidence" and ABSENT in values:
                labels.only_verified(table.path)
        else:
            continue
        roles.take([column])
    return values


def _add_long(table: Table, roles: Roles, items: list[str], labels: Labels) -> None:
    """The cells name the classes: one in each row, or a list."""
    options = labels.options
    lists = [split_labels(table, column, options.label_separator) for column in roles.labels]
    classes = [[_whole_number(n) for own in row for n in own] for row in zip(*lists, strict=True)]
    is_list = table.ending(words.LIST_NAMES, roles.labels) or table.named(
        words.BOX_NAMES, roles.rest
    )
    one_each = len(lists) == 1 and len(set(items)) == len(items) and max(map(len, classes)) == 1
    one_each &= not any(cell.startswith("[") for cell in table.sample(roles.labels[0]))
    gaps = {options.unknown_value}
    if one_each and (options.task == "multiclass" or not (is_list or options.task)):
        gaps |= set() if options.keep_na else words.GAPS
        gaps |= set() if options.unlisted == "negative" else {""}
    values, merged, written = _row_values(table, roles, labels), [], []
    first_of: dict[str, int] = {}
    for row, (item, names) in enumerate(zip(items, classes, strict=True)):
        if (cell := " ".join(names)) in gaps and not (cell == "NA" and row in table.quoted_na):
            labels.unlabelled.add(item)
            written += [row] if cell in words.GAPS else []
            continue
        for name in names:
            labels.add(item, name, values[row])
        if set(classes[first := first_of.setdefault(item, row)]) != set(names):
            merged.append((item, first, row))
    if written:
        message = f"{classes[written[0]][0]!r} is taken for a class that is not known."
        table.tell(f"{message} If it is a class, give --keep-na.", written[0], "warning")
    for item, first, row in merged[:1]:
        count = counted(len({each[0] for each in merged}), "item")
        table.tell(f"{item!r} has more labels in {table.place(row)}; merged for {count}.", first)


def _whole_number(name: str) -> str:
    """The class 3 for the 3.000000000000000000e+00 that numpy.savetxt writes."""
    is_numpy = re.fullmatch(r"-?[0-9]\.[0-9]{18}e\+0[0-9]", name)
    return f"{float(name):.15g}" if is_numpy else name


def _add_parts(table: Table, column: int, items: list[str], labels: Labels) -> None:
    cells, title, part_of = table[column], table.title(column), PART_OF_WORD
    marked = part_in_name(table.names[column])
    if marked is not None and table.holds_marks(column):  # A column such as 'is_test'.
        other = TEST if marked == TRAIN else TRAIN
        part_of = dict.fromkeys(words.YES, marked) | dict.fromkeys({"", *words.NO}, other)
    parts = [part_of.get(words.mark(cell), -1) for cell in cells]
    if -1 in parts:
        cause = f"{cells[parts.index(-1)]!r} in {title!r} is not train, validation or test"
        raise table.error(parts.index(-1), f"{cause}. Correct it, or give --ignore-columns.")
    if len(set(parts)) > 1 or labels.options.split_column:
        labels.parts |= _one_each(table, column, items, parts)
        sizes = ", ".join(f"{name} {parts.count(part):,}" for part, name in enumerate(PART_NAMES))
        table.tell(f"{title!r} gives the split ({sizes}), unless --ignore-columns names it.")
