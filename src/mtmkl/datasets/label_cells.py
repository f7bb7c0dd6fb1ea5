"""Reading the labels, split and groups out of a table's columns."""

import re
from collections.abc import Iterator

import numpy as np

from mtmkl.datasets import words
from mtmkl.datasets.collecting import ABSENT, LEFT_OUT, PRESENT, LabelCollector
from mtmkl.datasets.column_types import NUMBER, missing_words
from mtmkl.datasets.events import in_order, is_survival, signed_times
from mtmkl.datasets.label_lists import split_labels
from mtmkl.datasets.parts import PART_NAMES, PART_OF_WORD, TEST, TRAIN, part_in_name
from mtmkl.datasets.roles.labels import is_continuous
from mtmkl.datasets.table import QUOTED_NA, Table
from mtmkl.datasets.wording import counted
from mtmkl.errors import InputError
from mtmkl.task_specs import SURVIVAL, TASKS


def add_labels(table: Table, samples: list[str], labels: LabelCollector) -> None:
    """Record the labels in a table. ``samples`` has a name for each of its rows."""
    columns, task = table.labels, labels.options.task
    filled = [column for column in columns if table.has_values(column)]
    if is_survival(table, labels.options):
        return _add_times(table, samples, labels)
    is_open = task is None and len(set(samples)) == len(samples)
    continuous = [column for column in filled if is_open and is_continuous(table, column)]
    if labels.options.wants_numbers or 2 * len(continuous) > len(filled):
        _add_targets(table, samples, labels)
    elif len(columns) > 1 and 2 * sum(table.holds_marks(c, 0.5) for c in filled) > len(filled):
        for column in columns:
            name = table.names[column] or f"column {column + 1}"
            labels.add_column(samples, name, _marks(table, column, samples, labels))
    elif len(columns) == 1 and _is_yes_or_no(table, columns[0]):
        for sample, value in zip(samples, _marks(table, columns[0], samples, labels), strict=True):
            if value == LEFT_OUT:
                labels.unlabelled.add(sample)
            else:
                labels.add(sample, ("not " if value == ABSENT else "") + table.names[columns[0]])
    else:
        _add_long(table, samples, labels)
    return None


def add_groups(table: Table, column: int, samples: list[str], labels: LabelCollector) -> None:
    cells = [cell.casefold() for cell in table[column]]
    pairs = _one_each(table, column, samples, cells)
    labels.groups |= {sample: cell for sample, cell in pairs if cell and cell != "na"}


def add_parts(table: Table, column: int, samples: list[str], labels: LabelCollector) -> None:
    cells, title, part_of = table[column], table.title(column), PART_OF_WORD
    marked = part_in_name(table.names[column])
    if marked is not None and table.holds_marks(column):  # A column such as 'is_test'.
        other = TEST if marked == TRAIN else TRAIN
        part_of = dict.fromkeys(words.YES, marked) | dict.fromkeys({"", *words.NO}, other)
    parts = [part_of.get(words.mark(cell), -1) for cell in cells]
    if -1 in parts:
        cause = f"{cells[parts.index(-1)]!r} in {title!r} is not train, validation or test."
        raise table.error(f"{cause} Correct it, or give --ignore-columns.", parts.index(-1))
    if len(set(parts)) > 1 or labels.options.split_column:
        labels.parts |= _one_each(table, column, samples, parts)
        sizes = ", ".join(f"{name} {parts.count(part):,}" for part, name in enumerate(PART_NAMES))
        table.tell(f"{title!r} gives the split ({sizes}), unless --ignore-columns names it.")


def _one_each(table: Table, column: int, samples: list[str], values: list) -> Iterator[tuple]:
    """Each sample with its value, on which its rows must agree."""
    first_of: dict[str, int] = {}
    for row, sample in enumerate(samples if len(set(samples)) < len(samples) else ()):
        if values[first_of.setdefault(sample, row)] != values[row] == values[row]:  # Unless NaN.
            others = f"{table.place(row)} disagree about {sample!r} in {table.title(column)!r}"
            raise InputError(f"{table.where(first_of[sample])} and {others}. Correct one of them.")
    return zip(samples, values, strict=True)


def _numbers(table: Table, column: int) -> np.ndarray:
    table.set_type(column, NUMBER)
    if np.isinf(values := table.values(column).astype(float)).any():
        raise table.error(f"{table.title(column)!r} is infinite.", int(np.isinf(values).argmax()))
    return values


def _add_targets(table: Table, samples: list[str], labels: LabelCollector) -> None:
    labels.unstated, labels.zero_is_unknown = np.nan, True
    targets = np.column_stack([_numbers(table, column) for column in table.labels])
    if words.is_number(unknown := labels.options.unknown_value or ""):
        targets[targets == float(unknown)] = np.nan
    for (name, column), values in zip(table.by_title(table.labels).items(), targets.T, strict=True):
        _one_each(table, column, samples, values.tolist())
        labels.add_column(samples, name, values.tolist())
    labels.unlabelled.update(samples[row] for row in np.flatnonzero(np.isnan(targets).all(axis=1)))
    if labels.options.task is None:
        table.tell("its labels are continuous, so the task is regression. --task chooses another.")


def _add_times(table: Table, samples: list[str], labels: LabelCollector) -> None:
    if len(table.labels) != 2:
        raise table.error("survival needs two columns. Name them with --survival TIME EVENT.")
    time, event = in_order(table, *table.labels)
    values = signed_times(table, time, event)
    _one_each(table, time, samples, values.tolist())
    labels.unstated, labels.zero_is_unknown, labels.task = np.nan, True, SURVIVAL
    labels.add_column(samples, table.title(time), values.tolist())
    labels.unlabelled.update(samples[row] for row in np.flatnonzero(np.isnan(values)))
    told = f"{table.title(time)!r} is the time to the event {table.title(event)!r}"
    table.tell(f"{told}, which {np.sum(values >= 0):,} of {np.sum(values == values):,} rows had.")


def _marks(table: Table, column: int, samples: list[str], labels: LabelCollector) -> list[int]:
    cells, title = table[column], table.title(column)
    marks = {cell: words.mark(cell) for cell in dict.fromkeys(cells)}
    unknown = labels.options.unknown_value and words.mark(labels.options.unknown_value)
    if {"0", "-1"} <= set(marks.values()) and unknown is None:
        cure = "Say which means 'not known' with --unknown-value=0 or --unknown-value=-1."
        raise table.error(f"the column {title!r} holds both 0 and -1. {cure}")
    has_no = any(mark in words.NO and mark != unknown for mark in marks.values())
    value_of = {}
    for cell, mark in marks.items():
        if mark == unknown or (mark in words.UNKNOWN and (cell or has_no)):
            value_of[cell] = LEFT_OUT
        elif words.is_mark(cell) or not cell:
            value_of[cell] = PRESENT if mark in words.YES else ABSENT
        else:
            cure = "Write 1 or 0; if the column is no class, name it with --ignore-columns."
            raise table.error(f"{cell!r} in {title!r} is not yes or no. {cure}", cells.index(cell))
    values = [value_of[cell] for cell in cells]
    _one_each(table, column, samples, values)
    if LEFT_OUT in values and unknown is None and not labels.zero_is_unknown:
        cause = f"{title!r} says neither yes nor no, so it is not known, like other such cells."
        table.tell(f"{cause} Write 0 for no.", values.index(LEFT_OUT), "warning")
    labels.zero_is_unknown |= LEFT_OUT in values
    return values


def _is_yes_or_no(table: Table, column: int) -> bool:
    """Whether a lone label column is named after a class, like 'smiling'. R writes 'x'."""
    is_class = words.plain(table.names[column]) not in {"", "0", "x", *words.LABEL_NAMES}
    unknown = {""} if column in table.declared else words.UNKNOWN
    marks = {words.mark(cell) for cell in set(table[column])} - unknown
    return (
        is_class and len(marks) <= 2 and bool(marks & words.YES) and all(map(words.is_mark, marks))
    )


def _row_values(table: Table, labels: LabelCollector) -> list[int]:
    """Whether each row's label holds. Open Images lists absent classes, with confidence 0."""
    values = np.full(len(table), PRESENT)
    # These go by their names, also in a reading, in which they are features of the labels.
    table.rest, table.features = table.rest + table.features, []
    for column in table.named({"difficult"}):
        table.features += table.take([column])
        values[[words.mark(cell) in words.YES for cell in table[column]]] = LEFT_OUT
    for column in table.named(words.PRESENCE_NAMES):
        is_confidence = bool(table.named({"confidence"}, [column]))
        if table.holds_marks(column) or (is_confidence and table.holds_numbers(column)):
            values[[words.mark(cell) in words.NO for cell in table[column]]] = ABSENT
            if not table.holds_marks(column):
                confidence = _numbers(table, column)
                is_unsure = (confidence > 0) & (confidence < 0.5)
                values[is_unsure] = LEFT_OUT
                labels.zero_is_unknown |= bool(is_unsure.any())
            if is_confidence and ABSENT in values:
                labels.only_verified(table.path)
            table.features += table.take([column])
    return values.tolist()


def _add_long(table: Table, samples: list[str], labels: LabelCollector) -> None:
    """The cells name the classes: one in each row, or a list."""
    options, first = labels.options, table.labels[0]
    unknown = missing_words(table.declared.get(first)) - {""}
    # Among plain classes, a word such as '[Withheld]' is no list, and no class.
    bracketed = [cell for cell in table[first] if cell.startswith("[")]
    if 2 * len(bracketed) < len(table) and not table.ending(words.LIST_NAMES, [first]):
        unknown |= {cell for cell in set(bracketed) if re.fullmatch(r"\[[A-Z][A-Za-z ]+\]", cell)}
    whole = {cell for cell in (*unknown, options.unknown_value) if cell}
    classes, *more = (split_labels(table, c, options.label_separator, whole) for c in table.labels)
    for further in more:
        classes = [own + added for own, added in zip(classes, further, strict=True)]
    one_each = not more and len(set(samples)) == len(samples) and max(map(len, classes)) == 1
    one_each &= not any(cell.startswith("[") for cell in set(table.head(first)) - whole)
    is_list = table.ending(words.LIST_NAMES, table.labels) and not all(classes)
    is_open = not (is_list or options.task or table.named(words.BOX_NAMES))
    missing = {options.unknown_value, *(cell for cell in unknown if cell[0] in "[#")}
    if one_each and (is_open or (options.task and TASKS[options.task].is_exclusive)):
        missing |= set() if options.keep_na else unknown
        missing |= set() if options.unlisted == "negative" else {""}
    values, merged, written, first_of = _row_values(table, labels), [], [], dict[str, int]()
    for row, (sample, names) in enumerate(zip(samples, classes, strict=True)):
        if (cell := " ".join(names)) in missing and table.columns[first][row] != QUOTED_NA:
            labels.unlabelled.add(sample)
            written += [row] if cell in words.NA_WORDS else []
            continue
        for name in names:
            labels.add(sample, name, values[row])
        if set(classes[first_of.setdefault(sample, row)]) != set(names):
            merged.append(row)
    for row in written[:1]:
        message = f"{classes[row][0]!r} is taken for a class that is not known."
        table.tell(f"{message} If it is a class, give --keep-na.", row, "warning")
    for row in merged[:1]:
        count, sample = counted(len({samples[at] for at in merged}), "sample"), samples[row]
        message = f"{sample!r} has more labels in {table.place(row)}; merged for {count}."
        table.tell(message, first_of[sample])
