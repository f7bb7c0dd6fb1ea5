"""Which columns hold the labels. Where two readings are plausible, the table is refused."""

import re

import numpy as np

from mtmkl.datasets import words
from mtmkl.datasets.column_types import CATEGORY, NUMBER, TEXT
from mtmkl.datasets.events import find_survival
from mtmkl.datasets.options import DETECT, ReadOptions
from mtmkl.datasets.table import Table
from mtmkl.errors import InputError
from mtmkl.task_specs import SURVIVAL

SERIES = r"(?i)(labels?|class|tags?|category|targets?)([ _.:-]*[0-9]+|(?P<name>[ _.:-].+))"
CLASS_WORDS = words.LABEL_NAMES - {"y", "target", "targets"}
MOST_GRADES = 10


def guess_labels(table: Table, is_alone: bool) -> None:
    """Beside features, where no column is called 'label'."""
    found = (last_attribute(table) if is_alone else []) or likely_labels(table, table.rest)
    if not found and (pair := find_survival(table, table.rest)):
        table.labels = table.take(pair)
        return
    is_plain = table.named(words.LABEL_ENDINGS, found) or table.ending(words.LABEL_NAMES, found)
    if found and not is_plain and found not in (table.rest[-1:], [table.last_attribute]):
        # 'lung_disease' may as well be a feature, beside others that could be the label.
        if others := [column for column in _discrete(table, table.rest) if column not in found]:
            raise _ambiguous(table, found + others)
    elif is_alone and not found:
        found = labels_among_features(table, table.rest)
    table.labels = table.take(found)


def last_attribute(table: Table) -> list[int]:
    """Weka's target. Files from OpenML may have their classes first, and a number last."""
    if (last := table.last_attribute) is None or last not in table.rest:
        return []
    named = table.named({"class", "label", "target"})
    if named and table.declared.get(last) == NUMBER and not table.named(words.LABEL_NAMES, [last]):
        raise _ambiguous(table, [*named, last])
    return [last]


def named_labels(table: Table, among: list[int], beside_features: bool = True) -> list[int]:
    """The columns with a name such as 'label', or 'tag1' and 'tag2'."""
    named = table.named(words.LABEL_NAMES, among)
    if table.named({"x"}, among) or len(named) > 1:  # Then 'y' is a coordinate.
        named = table.named(words.LABEL_NAMES - {"y"}, named)
    if named:
        return _the_one(table, named) + [c for c in among if c > named[0] and not table.names[c]]
    matches = {column: re.fullmatch(SERIES, table.names[column]) for column in among}
    series = [c for c, match in matches.items() if match and (beside_features or not match["name"])]
    marks = [
        column for column in series if table.holds_marks(column) or not table.has_values(column)
    ]
    return marks if 2 * len(marks) > len(series) > 2 else series  # 'label_source' is no class.


def likely_labels(table: Table, among: list[int]) -> list[int]:
    """The column with a name such as 'Diagnosis' or 'Finding Labels'."""
    found = table.ending(words.LABEL_ENDINGS, among)
    return _the_one(table, found) if found else []


def is_continuous(table: Table, column: int) -> bool:
    """Whether a column's numbers are a quantity, and no classes."""
    if not table.holds_numbers(column) or table.holds_marks(column, fraction=0.55):
        return False
    values = table.typed(column).values
    distinct = np.unique(values[values == values])
    is_class = bool(
        table.named(CLASS_WORDS, [column]) or table.ending(CLASS_WORDS | {"id"}, [column])
    )
    if table.declared.get(column) == NUMBER and not table.named({"class", "label"}, [column]):
        return len(distinct) > 2
    is_many, are_rare = len(distinct) > MOST_GRADES, 4 * len(distinct) > len(table)
    if (distinct % 1).any():
        return is_many or are_rare or (len(distinct) > 2 and (distinct != distinct.round(2)).any())
    if not is_many or are_rare or is_class:
        return is_many and are_rare
    # Classes are numbered from 0 or 1, with few gaps. So are some counts.
    are_numbered = distinct[0] in (0, 1) and distinct[-1] <= 2 * len(distinct)
    is_unnamed = words.plain(table.names[column]) in ("", "0", "x", "y", "target", "targets")
    if are_numbered == is_unnamed:
        return not are_numbered
    cause = f"the {len(distinct)} whole numbers in {table.title(column)!r} may be classes"
    raise table.error(f"{cause} or a quantity. Give --task multiclass or --task regression.")


def label_columns(table: Table, among: list[int], options: ReadOptions = DETECT) -> list[int]:
    """The label columns of a table without features."""
    if options.task == SURVIVAL and len(among) == 2:
        return among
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
    if pair := find_survival(table, among):
        return pair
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


def labels_among_features(table: Table, among: list[int]) -> list[int]:
    """Labels without a telling name: the one category, or a block of 0s and 1s, at an end."""
    discrete = _discrete(table, among)
    if len(discrete) == len(among):
        return label_columns(table, among)
    marks = [column for column in discrete if table.holds_marks(column)]
    levels = sorted(set(discrete).difference(marks))
    found = discrete if not levels or len(discrete) == 1 else []
    is_at_an_end = found in (among[-len(found) :], among[: len(found)])
    if found and is_at_an_end and not table.named(words.COVARIATE_NAMES, found):
        return found
    raise _ambiguous(table, list(dict.fromkeys(discrete + among[::-1])))


def _discrete(table: Table, among: list[int]) -> list[int]:
    """Also a column of lists of labels, which has too many different texts to be a category."""
    texts = (CATEGORY, TEXT)
    return [c for c in among if table.holds_marks(c) or table.typed(c).type in texts]


def _the_one(table: Table, named: list[int]) -> list[int]:
    """A class's number beside its name says the same thing twice."""
    texts = [column for column in named if len(named) == 1 or not table.holds_numbers(column)]
    combinations = set(zip(*(table[column] for column in named), strict=True))
    if len(texts) != 1 or any(len(set(table[column])) != len(combinations) for column in named):
        raise _ambiguous(table, named)
    table.take(named)
    return texts


def _ambiguous(table: Table, columns: list[int]) -> InputError:
    candidates = f"they could be among {table.titles(columns) or 'none'}"
    cause = f"it is not clear which columns hold the labels; {candidates}."
    return table.error(f"{cause} Choose with --label-columns.")
