"""Deciding which columns of a table hold ids, labels, the split, groups and features."""

import re

from mtmkl.datasets.matching import names_an_image
from mtmkl.datasets.options import DETECT, ReadOptions, flag
from mtmkl.datasets.parts import PART_OF_WORD
from mtmkl.datasets.tables import words
from mtmkl.datasets.tables.table import RawTable
from mtmkl.errors import InputError

SERIES = r"(?i)(label|class|tag|category|target)([ _.:-]*[0-9]+|(?P<name>[ _.:-].+))"


def state_roles(
    table: RawTable, options: ReadOptions, has_labels: bool = True, is_alone: bool = True
) -> None:
    """Set the roles that the options or the format give, and a split column that is plainly one."""
    table.rest = [place for place, name in enumerate(table.names) if name or table.head(place)]

    def stated(option: str, must_exist: bool = is_alone and not options.features) -> list[int]:
        value = getattr(options, option) or ()
        choices = [value] if isinstance(value, str) else value
        # Of several files, only some have a column. A bare number is of the one with the labels.
        meant = [choice for choice in choices if has_labels or choice.strip("-0123456789:, ")]
        meant = [choice for choice in meant if must_exist or table.find(choice)]
        return table.take(table.choose(meant, flag(option)))

    stated("ignore_columns")
    table.file = next(iter(stated("file_column", is_alone)), None)
    table.group = next(iter(stated("group_column")), None)
    declared = [column for column in table.labels if column in table.rest]
    table.labels = stated("label_columns", has_labels) or declared
    table.take(declared)
    usual = [c for c in table.named(words.SPLIT_NAMES) if _holds_parts(table[c])]
    splits = stated("split_column") if options.split_column else table.take(usual[:1])
    table.split = next(iter(splits), None)
    if has_labels and not table.labels:
        table.labels = table.take(last_attribute(table))


def last_attribute(table: RawTable) -> list[int]:
    """Weka's target. Files from OpenML may have their classes first, and a number last."""
    if (last := table.last_attribute) is None or last not in table.rest:
        return []
    named = table.named({"class", "label", "target"})
    if named and table.types.get(last) == "numeric" and not table.named(words.LABEL_NAMES, [last]):
        raise _ambiguous(table, [*named, last])
    return [last]


def _holds_parts(cells: list[str]) -> bool:
    return 2 * sum(cell.casefold() in PART_OF_WORD for cell in cells) > len(cells)


def index_columns(table: RawTable) -> list[int]:
    """The index that pandas and R write: first, without a name, and whole numbers."""
    if table.index is not None:
        return [table.index]
    unnamed = [c for c, name in enumerate(table.names[:2]) if name in ("", "index")]
    return [c for c in unnamed if any(table.names) and all(map(words.is_whole, table[c]))]


def is_row_count(table: RawTable, column: int) -> bool:
    """Whether a column is such an index, and only counts the rows."""
    if column == table.index and (table.names[column] or table[column][0] != "0"):
        return False  # Somebody chose these ids.
    return column in index_columns(table) and counts_up(table[column])


def counts_up(cells: list[str]) -> bool:
    return any(all(cell == str(n) for n, cell in enumerate(cells, first)) for first in (0, 1))


def could_be_ids(table: RawTable, column: int) -> bool:
    cells = table.head(column)
    fractions = (re.search(r"[.,]0*[1-9]|e-", cell) and words.is_number(cell) for cell in cells)
    is_likely = len(set(cells)) == len(cells) and not any(fractions)
    return is_likely and len(set(table[column])) == len(table)


def id_columns(table: RawTable) -> list[int]:
    """The columns that plainly name the rows, the likeliest first."""
    rest, index = table.rest, set(index_columns(table))
    first = [c for c in rest if c < 2 and not table.ending(words.LABEL_ENDINGS, [c])]
    texts = [c for c in first if not table.holds_numbers(c) or table.names[c].lower()[-2:] == "id"]
    named = table.ending(words.ID_ENDINGS, rest) + table.named(words.GROUP_NAMES | {"case"})
    unique = [c for c in texts + named + sorted(index & set(rest)) if could_be_ids(table, c)]
    images = [column for column in rest if names_an_image(str(table.columns[column][0]).strip())]
    return list(dict.fromkeys(images + table.named(words.FILE_NAMES) + unique))


def name_unused(table: RawTable, columns: list[int]) -> None:
    if unused := [column for column in columns if table.head(column)]:
        table.tell(f"passed over the columns {table.titles(unused)}.")
    for column in table.named(words.GROUP_NAMES, unused) if table.group is None else ():
        hint = "If its samples belong together, name it with --group-column, to keep them together."
        table.tell(f"the column {table.title(column)!r} is not used. {hint}", severity="warning")


def named_labels(table: RawTable, among: list[int], beside_features: bool = True) -> list[int]:
    """The columns with a name such as 'label', or 'tag1' and 'tag2'."""
    named = table.named(words.LABEL_NAMES, among)
    if table.named({"x"}, among) or len(named) > 1:  # Then 'y' is a coordinate.
        named = table.named(words.LABEL_NAMES - {"y"}, named)
    if named:
        return _the_one(table, named) + [c for c in among if c > named[0] and not table.names[c]]
    matches = {column: re.fullmatch(SERIES, table.names[column]) for column in among}
    series = [c for c, match in matches.items() if match and (beside_features or not match["name"])]
    marks = [column for column in series if table.holds_marks(column) or not table.head(column)]
    return marks if 2 * len(marks) > len(series) > 2 else series  # 'label_source' is no class.


def likely_labels(table: RawTable, among: list[int]) -> list[int]:
    """The column with a name such as 'Diagnosis' or 'Finding Labels'."""
    if found := table.ending(words.LABEL_ENDINGS, among):
        return _the_one(table, found)
    refuse_survival(table, among)
    return []


def refuse_survival(table: RawTable, among: list[int]) -> None:
    names = {column: set(words.in_name(table.names[column])) for column in among}
    times = [c for c in among if names[c] & words.SURVIVAL_TIME and table.holds_numbers(c)]
    events = [c for c in among if names[c] & words.SURVIVAL_EVENT and c not in times]
    if times and (events := [column for column in events if len(set(table.head(column))) <= 2]):
        cause = f"{table.titles(times[:1] + events[:1])} are a time and an event"
        cure = "Choose another target with --label-columns."
        raise table.error(f"{cause}, and survival analysis is not offered. {cure}")


def is_continuous(table: RawTable, column: int) -> bool:
    """Whether a column has too many different numbers for them to be classes."""
    if not table.holds_numbers(column) or table.holds_marks(column, fraction=0.55):
        return False
    values = set(filter(words.is_number, set(table[column])))
    if table.types.get(column) == "numeric" and not table.named({"class", "label"}, [column]):
        return len(values) > 2
    is_many, are_rare = len(values) > 10, 4 * len(values) > len(table)
    decimals = (v for v in values if re.fullmatch(r"[-+]?\d*[.,]\d+([eE][-+]?\d+)?", v))
    has_fractions = any(float(value.replace(",", ".")) % 1 for value in decimals)
    return (is_many or are_rare) if has_fractions else is_many and are_rare


def label_columns(table: RawTable, among: list[int], options: ReadOptions = DETECT) -> list[int]:
    """The label columns of a table without features."""
    # A few odd cells do not unmake a class's column; they are reported later.
    marks = [column for column in among if table.holds_marks(column, fraction=0.55)]
    others = sorted(set(among).difference(marks))
    if named := named_labels(table, others, beside_features=False) or likely_labels(table, others):
        details = table.named(words.BOX_NAMES | words.PRESENCE_NAMES, marks)
        plain = [c for c in marks if c not in details and table.holds_marks(c, fraction=0.9)]
        if len(plain) > 1 or table.named(words.LABEL_NAMES, plain):
            raise _ambiguous(table, named + plain)
        return named
    if len(marks) == 1 and table.ending(words.LABEL_ENDINGS | {"y"}, marks):
        return marks
    refuse_survival(table, among)
    empty = [column for column in others if not table.head(column)]
    filled = sorted(set(others).difference(empty, table.named(words.BOX_NAMES, others)))
    if len(marks) > 1 and not options.wants_numbers:
        return sorted(marks + empty)
    numbers = [column for column in filled if table.holds_numbers(column)]
    if len(marks + filled) == 1 or (filled and not marks and not numbers and not any(table.names)):
        return marks + filled
    continuous = [c for c in numbers if options.wants_numbers or is_continuous(table, c)]
    if numbers == filled and 2 * len(continuous) > len(filled) + len(marks) * (not options.task):
        return sorted(numbers + marks)
    raise _ambiguous(table, among)


def labels_among_features(table: RawTable, among: list[int]) -> list[int]:
    """Labels without a telling name: the one column of text, or a block of 0s and 1s at an end."""
    marks = [column for column in among if table.holds_marks(column)]
    texts = [c for c in among if table.head(c) and not table.holds_numbers(c) and c not in marks]
    if len(marks) + len(texts) == len(among):
        return label_columns(table, among)
    if len(texts) == 1 and len(marks) < 2 and not (marks and marks[0] == among[-1]):
        return texts
    if marks and not texts and marks in (among[-len(marks) :], among[: len(marks)]):
        return marks
    raise _ambiguous(table, texts + marks or among[::-1])


def _the_one(table: RawTable, named: list[int]) -> list[int]:
    """A class's number beside its name says the same thing twice."""
    texts = [column for column in named if len(named) == 1 or not table.holds_numbers(column)]
    combinations = set(zip(*(table[column] for column in named), strict=True))
    if len(texts) != 1 or any(len(set(table[column])) != len(combinations) for column in named):
        raise _ambiguous(table, named)
    table.take(named)
    return texts


def _ambiguous(table: RawTable, columns: list[int]) -> InputError:
    candidates = f"they could be among {table.titles(columns) or 'none'}"
    cause = f"it is not clear which columns hold the labels; {candidates}."
    return table.error(f"{cause} Choose with --label-columns.")
