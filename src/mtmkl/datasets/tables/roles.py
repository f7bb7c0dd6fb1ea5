"""Deciding which columns of a table hold ids, labels, the split, groups and features."""

import re
from dataclasses import dataclass, field

from mtmkl.datasets.matching import names_an_image
from mtmkl.datasets.options import ReadOptions, flag
from mtmkl.datasets.parts import PART_OF_WORD
from mtmkl.datasets.tables import words
from mtmkl.datasets.tables.table import Table
from mtmkl.errors import InputError

SERIES = r"(?i)(label|class|tag|category|target)([ _.:-]*[0-9]+|(?P<name>[ _.:-].+))"


@dataclass
class Roles:
    """Column numbers, from 0."""

    file: int | None = None
    split: int | None = None
    group: int | None = None
    labels: list[int] = field(default_factory=list)
    rest: list[int] = field(default_factory=list)
    """The columns with none of these roles: features, or notes to pass over."""

    def take(self, columns: list[int]) -> list[int]:
        taken = set(columns)
        self.rest = [column for column in self.rest if column not in taken]
        return columns


def stated_roles(table: Table, options: ReadOptions, required: bool) -> Roles:
    """The roles that the options or the format give, and a split column that is plainly one."""
    roles = Roles(
        rest=[place for place, name in enumerate(table.names) if name or any(table[place])]
    )

    def stated(option: str, is_needed: bool = required and not options.features) -> list[int]:
        value = getattr(options, option) or ()
        choices = [value] if isinstance(value, str) else value
        # Of several files, only some have the column; a bare number cannot say which.
        given = [c for c in choices if is_needed or (table.find(c) and c.strip("-0123456789:, "))]
        return roles.take(table.choose(given, flag(option)))

    stated("ignore_columns")
    roles.file = next(iter(stated("file_column", required)), None)
    roles.group = next(iter(stated("group_column")), None)
    splits = (
        stated("split_column")
        if options.split_column
        else [
            column
            for column in table.named(words.SPLIT_NAMES, roles.rest)
            if 2 * sum(cell.casefold() in PART_OF_WORD for cell in table[column]) > len(table)
        ]
    )
    roles.split = next(iter(roles.take(splits[:1])), None)
    roles.labels = stated("label_columns", required) or roles.take(table.labels)
    return roles


def index_columns(table: Table, among: list[int]) -> list[int]:
    """The index that pandas and R write: first, without a name, and whole numbers."""
    unnamed = [c for c in among if c < 2 and any(table.names) and table.names[c] in ("", "index")]
    return [column for column in unnamed if all(map(str.isdigit, table[column]))]


def is_row_count(table: Table, column: int) -> bool:
    """Whether a column is such an index, and only counts the rows."""
    counts = ([str(row + first) for row in range(len(table))] for first in (0, 1))
    return bool(index_columns(table, [column])) and table[column] in counts


def could_be_ids(table: Table, column: int) -> bool:
    fractions = (re.search(r"[.,]0*[1-9]|e-", cell) for cell in table.sample(column))
    return not (table.holds_numbers(column) and any(fractions)) and len(set(table[column])) == len(
        table
    )


def id_columns(table: Table, among: list[int]) -> list[int]:
    """The columns that plainly name the rows, the likeliest first."""
    first = sorted(
        {0, 1}.intersection(among).difference(table.ending(words.LABEL_ENDINGS, among[:2]))
    )
    texts = [
        c for c in first if not table.holds_numbers(c) or table.names[c].lower().endswith("id")
    ]
    named = table.ending(words.ID_ENDINGS, among) + table.named(words.GROUP_NAMES | {"case"}, among)
    unique = [c for c in texts + named + index_columns(table, among) if could_be_ids(table, c)]
    images = [column for column in among if names_an_image(table.row(0, [column])[0])]
    return list(dict.fromkeys(images + table.named(words.FILE_NAMES, among) + unique))


def name_unused(table: Table, roles: Roles) -> None:
    if unused := [column for column in roles.rest if any(table[column])]:
        table.tell(f"passed over the columns {table.titles(unused)}.")
    for column in table.named(words.GROUP_NAMES, unused) if roles.group is None else ():
        hint = "If its items belong together, name it with --group-column, to keep them together."
        table.tell(f"the column {table.title(column)!r} is not used. {hint}", severity="warning")


def named_labels(table: Table, among: list[int], beside_features: bool = True) -> list[int]:
    """The columns with a name such as 'label', or 'tag1' and 'tag2'."""
    named = table.named(words.LABEL_NAMES, among)
    if table.named({"x"}, among) or len(named) > 1:  # Then 'y' is a coordinate.
        named = [column for column in named if words.plain(table.names[column]) != "y"]
    if named:
        return _the_one(table, named) + [c for c in among if c > named[0] and not table.names[c]]
    matches = {column: re.fullmatch(SERIES, table.names[column]) for column in among}
    series = [c for c, match in matches.items() if match and (beside_features or not match["name"])]
    marks = [column for column in series if table.holds_marks(column) or not table.sample(column)]
    return marks if 2 * len(marks) > len(series) > 2 else series  # 'label_source' is no class.


def likely_labels(table: Table, among: list[int]) -> list[int]:
    """The column with a name such as 'Diagnosis' or 'Finding Labels'."""
    found = table.ending(words.LABEL_ENDINGS, among)
    if not found:
        refuse_survival(table, among)
    return _the_one(table, found) if found else []


def refuse_survival(table: Table, among: list[int]) -> None:
    names = {column: set(words.in_name(table.names[column])) for column in among}
    times = [c for c in among if names[c] & words.SURVIVAL_TIME and table.holds_numbers(c)]
    events = [c for c in among if names[c] & words.SURVIVAL_EVENT and c not in times]
    if times and (events := [column for column in events if len(set(table.sample(column))) <= 2]):
        raise InputError(
            f"{table.path}: {table.titles(times[:1] + events[:1])} are a time and an event, and "
            "survival analysis is not offered. Choose another target with --label-columns."
        )


def is_continuous(table: Table, column: int) -> bool:
    """Whether a column has too many different numbers for them to be classes."""
    if not table.holds_numbers(column) or table.holds_marks(column, share=0.55):
        return False
    values = {cell for cell in set(table[column]) if words.is_number(cell)}
    is_many, are_rare = len(values) > 10, 4 * len(values) > len(table)
    numbers = (
        float(value.replace(",", "."))
        for value in values
        if re.fullmatch(r"[-+]?\d*[.,]\d+([eE][-+]?\d+)?", value)
    )
    return (is_many or are_rare) if any(number % 1 for number in numbers) else is_many and are_rare


def label_columns(table: Table, among: list[int], task: str | None = None) -> list[int]:
    """The label columns of a table without features."""
    # A few odd cells do not unmake a class's column; they are reported later.
    marks = [column for column in among if table.holds_marks(column, share=0.55)]
    others = sorted(set(among).difference(marks))
    if named := named_labels(table, others, beside_features=False) or likely_labels(table, others):
        rivals = sorted(
            set(marks) - set(table.named(words.BOX_NAMES | words.PRESENCE_NAMES, marks))
        )
        if len(rivals) > 1 or table.named(words.LABEL_NAMES, rivals):
            raise _ambiguous(table, named + rivals)
        return named
    if len(marks) == 1 and (named := table.ending(words.LABEL_ENDINGS | {"y"}, marks)):
        return named
    refuse_survival(table, among)
    empty = [column for column in others if not table.sample(column)]
    filled = sorted(set(others).difference(empty, table.named(words.BOX_NAMES, others)))
    if len(marks) > 1 and task != "regression":
        return sorted(marks + empty)
    numbers = [column for column in filled if table.holds_numbers(column)]
    are_targets = task == "regression" or 2 * sum(is_continuous(table, c) for c in numbers) > len(
        filled
    )
    if len(marks + filled) == 1 or (filled and not marks and not numbers and not any(table.names)):
        return marks + filled
    if numbers and numbers == filled and are_targets:
        return sorted(numbers + marks)
    raise _ambiguous(table, among)


def labels_among_features(table: Table, among: list[int]) -> list[int]:
    """Labels without a telling name: the one column of text, or a block of 0s and 1s at an end."""
    marks = [column for column in among if table.holds_marks(column)]
    texts = [c for c in among if table.sample(c) and not table.holds_numbers(c) and c not in marks]
    if len(marks) + len(texts) == len(among):
        return label_columns(table, among)
    if len(texts) == 1 and len(marks) < 2 and not (marks and marks[0] == among[-1]):
        return texts
    if marks and not texts and marks in (among[-len(marks) :], among[: len(marks)]):
        return marks
    raise _ambiguous(table, texts + marks or among[::-1])


def _the_one(table: Table, named: list[int]) -> list[int]:
    """A class's number beside its name says the same thing twice."""
    texts = [column for column in named if len(named) == 1 or not table.holds_numbers(column)]
    combinations = set(zip(*(table[column] for column in named), strict=True))
    if len(texts) != 1 or any(len(set(table[column])) != len(combinations) for column in named):
        raise _ambiguous(table, named)
    return texts


def _ambiguous(table: Table, columns: list[int]) -> InputError:
    return InputError(
        f"{table.path}: it is not clear which columns hold the labels; they could be among "
        f"{table.titles(columns) or 'none'}. Choose with --label-columns."
    )
