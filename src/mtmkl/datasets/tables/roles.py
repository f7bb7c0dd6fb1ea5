"""Deciding which columns of a table hold names, labels, the split, groups and features."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import islice
from typing import Literal

from mtmkl.datasets.matching import NameIndex
from mtmkl.datasets.options import ReadOptions
from mtmkl.datasets.parts import PART_OF_WORD
from mtmkl.datasets.tables import words
from mtmkl.datasets.tables.table import Table, names_an_image
from mtmkl.errors import InputError

SAMPLE_CELLS = 500
TYPE_SAMPLE_CELLS = 40

Content = Literal["everything", "labels", "any", "unlabelled", "features", "kernels"]
"""What a file is expected to hold. 'everything' is labels, and features or kernels; 'any' is one
of several files, some of which hold the labels; the last three supply no labels."""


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

    def take_one(self, columns: list[int]) -> int | None:
        return self.take(columns[:1])[0] if columns else None


def image_table_roles(table: Table, index: NameIndex, options: ReadOptions) -> Roles:
    roles = _stated_roles(table, options, required=True)
    if roles.file is None:
        roles.file = roles.take_one([_file_column(table, roles.rest, index)])
    roles.take(_row_numbers(table, roles.rest))
    if not roles.labels and options.format != "folders":
        roles.labels = roles.take(_label_columns(table, roles.rest))
    return roles


def feature_table_roles(table: Table, options: ReadOptions, content: Content) -> Roles:
    needs_labels = content in ("everything", "labels")
    roles = _stated_roles(table, options, required=needs_labels)
    if roles.file is None:
        roles.file = roles.take_one(_id_columns(table, roles.rest))
    roles.take(_row_numbers(table, roles.rest))
    if not roles.labels and content == "labels":
        roles.labels = roles.take(_label_columns(table, roles.rest))
    if not roles.labels:
        roles.labels = roles.take(_named_label_columns(table, roles.rest, beside_features=True))
    if not roles.labels and needs_labels:
        roles.labels = roles.take(_labels_among_features(table, roles.rest))
    return roles


def holds_features(table: Table, options: ReadOptions) -> bool:
    """Whether a table has numbers of its own, or only labels images."""
    roles = feature_table_roles(table, options, "any")
    notes = table.named(words.BOX_NAMES | {"x", "y", "w", "h"}, roles.rest)
    numbers = [
        column
        for column in roles.rest
        if holds_numbers(table.columns[column])
        and not holds_marks(table.columns[column], share=0.75)
        and column not in notes
    ]
    return len(numbers) > 1 or (roles.file is None and len(roles.rest) > 1)


def likely_groups(table: Table, among: list[int]) -> list[int]:
    return table.named(words.GROUP_NAMES | {f"{name}id" for name in words.GROUP_NAMES}, among)


def names_images(table: Table, index: NameIndex) -> bool:
    return any(_matches(column, index) > 1 for column in table.columns if not holds_marks(column))


def holds_marks(cells: list[str], share: float = 1.0) -> bool:
    """Whether at least a share of a column's filled cells says yes or no."""
    filled = (mark for mark in map(words.mark, cells) if mark not in words.UNKNOWN)
    sample = list(islice(filled, TYPE_SAMPLE_CELLS))
    if not sample or sum(map(words.is_mark, sample)) < share * len(sample):
        return False
    counts = Counter(cells)
    known = [cell for cell in counts if words.mark(cell) not in words.UNKNOWN]
    marks = sum(counts[cell] for cell in known if words.is_mark(cell))
    return marks >= share * sum(counts[cell] for cell in known)


def holds_numbers(cells: list[str]) -> bool:
    sample = list(islice(filter(None, cells), TYPE_SAMPLE_CELLS))
    return 2 * sum(map(words.is_number, sample)) > len(sample)


def _stated_roles(table: Table, options: ReadOptions, required: bool) -> Roles:
    """The roles that options give, and a split column that is plainly one."""
    roles = Roles(
        rest=[place for place, name in enumerate(table.names) if name or any(table.columns[place])]
    )

    def stated(choices: tuple[str | None, ...], option: str, needed: bool = required) -> list[int]:
        # Of several files, only some have the column; a bare number cannot say which.
        given = [choice for choice in choices if choice and (needed or _by_name(table, choice))]
        return table.choose(given, option)

    only_file = required and not options.features
    roles.take(stated(options.ignore_columns, "--ignore-columns", only_file))
    roles.file = roles.take_one(stated((options.file_column,), "--file-column"))
    roles.group = roles.take_one(stated((options.group_column,), "--group-column", only_file))
    roles.split = roles.take_one(stated((options.split_column,), "--split-column", only_file))
    roles.labels = roles.take(stated(options.label_columns, "--label-columns"))
    if options.split_column is None:
        for column in table.named(words.SPLIT_NAMES, roles.rest):
            cells = table.columns[column]
            if 2 * sum(cell.casefold() in PART_OF_WORD for cell in cells) > len(cells):
                roles.split = roles.take_one([column])
                break
    return roles


def _by_name(table: Table, choice: str) -> bool:
    return bool(table.find(choice)) and not re.fullmatch(r"[-0-9:, ]+", choice)


def _row_numbers(table: Table, among: list[int]) -> list[int]:
    """The index columns that pandas and R write: first, without a name, and whole numbers."""
    return [
        column
        for column in among
        if column < 2
        and any(table.names)
        and table.names[column] in ("", "index")
        and all(cell.isdigit() for cell in table.columns[column])
    ]


def _matches(cells: list[str], index: NameIndex) -> int:
    sample = cells[:: max(1, len(cells) // SAMPLE_CELLS)]
    return sum(bool(index.candidates(cell)) for cell in set(sample) if cell)


def _file_column(table: Table, among: list[int], index: NameIndex) -> int:
    # Images may be named 0.jpg and 1.jpg, so a column of marks or of row numbers may match too.
    matches = {
        column: _matches(table.columns[column], index)
        for column in among
        if not holds_marks(table.columns[column])
    }
    most = max(matches.values(), default=0)
    if not most:
        raise InputError(
            f"No column of {table.path} names the images: its {table.line_word} {table.lines[0]} "
            f"starts {[column[0][:60] for column in table.columns[:4]]}, and the first image is "
            f"{index.names[0]!r}. Check the folder, or give --file-column."
        )
    likely = [column for column, count in matches.items() if 2 * count > most]
    row_numbers = _row_numbers(table, likely)
    likely = [column for column in likely if column not in row_numbers] or likely
    likely = [column for column in likely if names_an_image(table.columns[column][0])] or likely
    likely = table.named(words.FILE_NAMES, likely) or likely
    if len(likely) > 1:
        # A name and a path may mean the same images; the path is then the more exact.
        found = {
            column: [set(index.candidates(cell)) for cell in table.columns[column][:SAMPLE_CELLS]]
            for column in likely
        }
        best = min(likely, key=lambda column: sum(len(names) != 1 for names in found[column]))
        if not all(all(map(set.issubset, found[best], other)) for other in found.values()):
            raise InputError(
                f"{table.path}: the columns {table.titles(likely)} all name images. "
                "Choose one with --file-column."
            )
        return best
    return likely[0]


def _id_columns(table: Table, among: list[int]) -> list[int]:
    unique = [
        column
        for column in among
        if column < 2
        and not holds_numbers(table.columns[column])
        and len(set(table.columns[column])) == len(table.lines)
        and words.plain(table.names[column]) not in words.LABEL_NAMES
    ]
    images = [column for column in among if names_an_image(table.columns[column][0])]
    return images or table.named(words.FILE_NAMES, among) or unique


def _named_label_columns(table: Table, among: list[int], beside_features: bool) -> list[int]:
    named = table.named(words.LABEL_NAMES, among)
    if table.named({"x"}, among) or len(named) > 1:  # Then 'y' is a coordinate.
        named = [column for column in named if words.plain(table.names[column]) != "y"]
    if len(named) > 1:
        # A class's number beside its name says the same thing twice.
        texts = [column for column in named if not holds_numbers(table.columns[column])]
        combinations = set(zip(*(table.columns[column] for column in named), strict=True))
        one_to_one = all(len(set(table.columns[column])) == len(combinations) for column in named)
        if len(texts) != 1 or not one_to_one:
            raise _ambiguous(table, named)
        return texts
    if named:
        run_on = [column for column in among if column > named[0] and not table.names[column]]
        return named + run_on
    series = r"(label|class|tag|category|target)([ _.:-]*[0-9]+" + (
        r"|[ _.:-].+)" if beside_features else ")"
    )
    return [column for column in among if re.fullmatch(series, table.names[column].casefold())]


def _label_columns(table: Table, among: list[int]) -> list[int]:
    """The label columns of a table without features."""
    # A few odd cells do not unmake a class's column; they are reported later.
    marks = [column for column in among if holds_marks(table.columns[column], share=0.55)]
    others = [column for column in among if column not in marks]
    if named := _named_label_columns(table, others, beside_features=False):
        notes = table.named(words.BOX_NAMES | words.PRESENCE_NAMES, marks)
        rivals = [column for column in marks if column not in notes]
        if len(rivals) > 1 or table.named(words.LABEL_NAMES, rivals):
            raise _ambiguous(table, named + rivals)
        return named
    texts = [
        column
        for column in others
        if any(table.columns[column]) and words.plain(table.names[column]) not in words.BOX_NAMES
    ]
    if len(marks) > 1:
        return sorted(marks + [column for column in others if not any(table.columns[column])])
    if named_marks := table.named(words.LABEL_NAMES, marks):
        return named_marks
    all_text = not marks and not any(holds_numbers(table.columns[column]) for column in texts)
    if len(marks + texts) == 1 or (texts and all_text and not any(table.names)):
        return marks + texts
    raise _ambiguous(table, among)


def _labels_among_features(table: Table, among: list[int]) -> list[int]:
    """Labels without a telling name: the one column of text, or a block of 0s and 1s at an end."""
    marks = [column for column in among if holds_marks(table.columns[column])]
    texts = [
        column
        for column in among
        if not holds_numbers(table.columns[column]) and column not in marks
    ]
    if len(marks) + len(texts) == len(among):
        return _label_columns(table, among)
    if len(texts) == 1 and len(marks) < 2:
        return texts
    if marks and not texts and marks in (among[-len(marks) :], among[: len(marks)]):
        return marks
    raise _ambiguous(table, texts + marks or among[::-1])


def _ambiguous(table: Table, columns: list[int]) -> InputError:
    if not columns:
        return InputError(f"{table.path} has no column of labels.")
    return InputError(
        f"{table.path}: it is not clear which columns hold the labels; they could be among "
        f"{table.titles(columns)}. Choose with --label-columns."
    )
