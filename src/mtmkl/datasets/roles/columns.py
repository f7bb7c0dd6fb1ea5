"""The roles of a table's columns. An option or the user's reading decides, or else a usual name."""

import re
from collections.abc import Sequence

import numpy as np

from mtmkl.datasets import words
from mtmkl.datasets.column_types import CATEGORY, DATES, TEXT
from mtmkl.datasets.matching import names_an_image
from mtmkl.datasets.options import NO_ORDER, ReadOptions, flag
from mtmkl.datasets.parts import PART_OF_WORD
from mtmkl.datasets.record import ROLE_OF_OPTION, stated_columns
from mtmkl.datasets.roles.labels import guess_labels, label_columns, last_attribute, named_labels
from mtmkl.datasets.table import UNLABELLED, Table

FEWEST_GROUPS = 8
"""Fewer are batches or sites, and too few to split by."""
FEWEST_CODES = 15  # so that the levels A1, A2, … of a category are not taken for people
FEWEST_COUNTED = 10
FEWEST_WITH_GAPS, MEAN_GAP = 30, 10  # a table sorted by some measurement would have ties by then
MOST_TRIED = 100


def find_roles(table: Table, options: ReadOptions) -> None:
    """The roles that a table shows by itself. Its ids may yet change, on comparing with others."""
    is_labels, is_alone = table.content == "labels", table.content == "everything"
    if table.names == [""] and table.name in words.GROUP_NAMES | {"split"}:
        table.rename([table.name])
    state_roles(table, options, has_labels=is_labels or is_alone, is_alone=is_alone)
    table.keys = id_columns(table) if table.ids is None else [table.ids]
    if is_labels and not table.labels and sorted(table.keys) == table.rest:
        del table.keys[-1:]
    table.take(table.keys + index_columns(table))
    if table.ids is None:
        table.ids = next((key for key in table.keys if not is_row_count(table, key)), None)
    first = [column for column in table.rest[:1] if table.names[1:] and could_be_ids(table, column)]
    if is_labels and table.ids is None and (table.labels or table.rest[1:]):
        table.ids = next(iter(table.take(first)), None)
    table.keys += first + ([] if table.group is None else [table.group])
    if not any(table.names):
        table.tell("it was read without a header. If it has one, give --header-line.")
    if is_labels:
        table.labels = table.take(table.labels or label_columns(table, table.rest, options))
        table.keys += table.named(words.GROUP_NAMES) + table.ending(words.ID_ENDINGS, table.rest)
        table.keys += [c for c in table.rest if c == 0 and not table.holds_numbers(c)]
    table.labels = table.labels or table.take(named_labels(table, table.rest))
    if is_alone and not table.labels:
        guess_labels(table, is_alone=True)
    if table.content in UNLABELLED and table.labels:
        table.tell(f"{table.titles(table.labels)} look like labels, and are no features.")
        table.labels = []


def state_roles(
    table: Table, options: ReadOptions, has_labels: bool = True, is_alone: bool = True
) -> None:
    """Set the roles that the options, the reading or the format give, and a plain split column."""
    table.rest = [at for at, name in enumerate(table.names) if name or table.has_values(at)]
    by_option = {}
    for option, role in ROLE_OF_OPTION.items():
        value = getattr(options, option) or ()
        value = () if role == "order" and value == NO_ORDER else value
        must_exist = {"id": is_alone, "label": has_labels}.get(
            role, is_alone and not options.features
        )
        # Of several files, only some have a column. A bare number is of the one with the labels.
        meant = [value] if isinstance(value, str) else value
        meant = [choice for choice in meant if has_labels or choice.strip("-0123456789:, ")]
        meant = [choice for choice in meant if must_exist or table.find(choice)]
        by_option[role] = table.choose(meant, flag(option))
    stated, taken = stated_columns(table), set[int]().union(*by_option.values())
    for column, own in stated.items():
        if "type" in own:
            table.set_type(column, own["type"])

    def columns(role: str) -> list[int]:
        by_reading = [
            at for at, own in stated.items() if own.get("role") == role and at not in taken
        ]
        table.take(by_reading)
        return table.take(by_option.get(role) or by_reading)

    unused, table.covariates = columns("unused"), columns("covariate")
    table.features = columns("feature") + table.covariates
    table.settled = {*unused, *table.features}
    table.ids, table.group, table.split, table.order, table.batch = (
        next(iter(columns(role)), None) for role in ("id", "group", "split", "order", "batch")
    )
    chosen = columns("label")
    if both := set(chosen).intersection(table.covariates):
        raise table.error(f"{table.titles(both)} cannot be both a label and a covariate.")
    declared = table.take(column for column in table.labels if column in table.rest)
    table.labels = chosen or declared
    if table.split is None and not options.split_column:
        usual = [c for c in table.named(words.SPLIT_NAMES) if _holds_parts(table[c])]
        table.split = next(iter(table.take(usual[:1])), None)
    if has_labels and not table.labels:
        table.labels = table.take(last_attribute(table))


def _holds_parts(cells: list[str]) -> bool:
    return 2 * sum(cell.casefold() in PART_OF_WORD for cell in cells) > len(cells)


def index_columns(table: Table) -> list[int]:
    """The index that pandas and R write: first, without a name, and whole numbers."""
    if table.index is not None:
        return [table.index]
    unnamed = [c for c, name in enumerate(table.names[:2]) if name in ("", "index")]
    return [c for c in unnamed if any(table.names) and all(map(words.is_whole, table[c]))]


def is_row_count(table: Table, column: int) -> bool:
    """Whether a column is such an index, and only counts the rows."""
    if column == table.index and (table.names[column] or table[column][0] != "0"):
        return False  # Somebody chose these ids.
    return column in index_columns(table) and counts_up(table[column])


def counts_up(cells: list[str]) -> bool:
    return any(all(cell == str(n) for n, cell in enumerate(cells, first)) for first in (0, 1))


def has_fractions(table: Table, column: int) -> bool:
    cells = table.head(column)
    return any(re.search(r"[.,]0*[1-9]|e-", cell) and words.is_number(cell) for cell in cells)


def could_be_ids(table: Table, column: int) -> bool:
    cells = table.head(column)
    is_likely = len(set(cells)) == len(cells) and not has_fractions(table, column)
    return is_likely and len(set(table[column])) == len(table)


def id_columns(table: Table) -> list[int]:
    """The columns that plainly name the rows, the likeliest first."""
    rest, index = table.rest, set(index_columns(table))
    first = [c for c in rest[:2] if c < 2 and not table.ending(words.LABEL_ENDINGS, [c])]
    values = [c for c in first if table.holds_numbers(c) or table.typed(c).type in DATES]
    texts = [c for c in first if c not in values or table.names[c].lower()[-2:] == "id"]
    named = table.ending(words.ID_ENDINGS, rest) + table.named(words.GROUP_NAMES | {"case"})
    unique = [c for c in texts + named + sorted(index & set(rest)) if could_be_ids(table, c)]
    texts = [column for column in rest if table.columns[column].dtype == object]
    images = [column for column in texts if names_an_image(table.columns[column][0].strip())]
    # A column 'name' with three values among features is a category.
    least = 0 if table.content == "labels" else min(FEWEST_GROUPS, len(table))
    usual = [c for c in table.named(words.FILE_NAMES) if len(set(table[c])) >= least]
    return list(dict.fromkeys(images + usual + unique))


def find_groups(table: Table, samples: list[str] | None = None) -> None:
    """An id that repeats says which rows belong together. ``samples``: if those repeat too."""
    rows = samples or range(len(table))

    def distinct(*columns: Sequence[object]) -> int:
        return len(set(zip(*columns, strict=True)))

    def are_groups(column: int, least: int) -> bool:
        count = distinct(cells := table[column])
        is_of_a_sample = distinct(rows, cells) == distinct(rows)
        classes = (table[label] for label in table.labels[:1] if not has_fractions(table, label))
        is_a_class = any(distinct(own, cells) == count < 2 * distinct(own) for own in classes)
        return least <= count < distinct(rows) and is_of_a_sample and not is_a_class

    found = [column for column, least in _seeming_ids(table).items() if are_groups(column, least)]
    if not found:
        return
    # Lesions lie within patients, so the patients are the groups.
    widest = min(found, key=lambda column: distinct(table[column]))
    if any(distinct(table[widest], table[other]) > distinct(table[other]) for other in found):
        cause = f"the ids in {table.titles(found)} repeat, and any could be the groups."
        raise table.error(f"{cause} Choose with --group-column, or give --ignore-columns.")
    table.group = widest
    table.take(found)
    tell_groups(table)


def _seeming_ids(table: Table) -> dict[int, int]:
    """By their names, or by cells such as P17; each with the fewest values that it must have."""
    numbered = table.ending(words.ID_ENDINGS, table.rest)
    named = table.named(words.INDIVIDUAL_NAMES) + table.containing(words.INDIVIDUAL_NAMES, numbered)
    named += table.ending({"id", "uuid"}, numbered)
    texts = [column for column in table.rest if table.columns[column].dtype == object]
    stems = {c: {re.sub(r"\d+$", "#", cell) for cell in table.head(c)} for c in texts}
    coded = [c for c, own in stems.items() if len(own) == 1 and re.fullmatch(r"\D+#", min(own))]
    # Under any name, a column of many values within which the label is fixed would give it away.
    for label in table.labels[:1]:
        pairs = {c: set(zip(table[c], table[label], strict=True)) for c in texts[:MOST_TRIED]}
        fixed = [c for c in pairs if len(pairs[c]) == len(set(table[c])) <= len(table) / 2]
        coded += [c for c in fixed if table.typed(c).type in (CATEGORY, TEXT)]
    least = dict.fromkeys(coded, FEWEST_CODES) | dict.fromkeys(named, FEWEST_GROUPS)
    others = table.named(words.LABEL_NAMES | {"siteid", "sessionid"})
    return {c: least[c] for c in sorted(least) if c not in others and not has_fractions(table, c)}


def tell_groups(table: Table) -> None:
    assert table.group is not None
    cause = f"the ids in {table.title(table.group)!r} repeat, so they are the groups"
    table.tell(f"{cause} that no split cuts. --group-column or --ignore-columns says otherwise.")


def counters(table: Table) -> list[int]:
    """The columns that number the rows: with no gap; or rising, with small gaps or an id's name."""
    named = set(table.ending(words.ID_ENDINGS, table.rest))

    def counts(column: int) -> bool:
        cells = table.columns[column]
        if cells.dtype == object or cells[0] == cells[1] or not float(cells[0]).is_integer():
            return False
        if not np.isfinite(cells).all() or (cells % 1).any():
            return False
        is_dense = len(cells) >= FEWEST_WITH_GAPS and np.ptp(cells) <= MEAN_GAP * len(cells)
        if (column in named or is_dense) and (np.diff(cells) > 0).all():
            return True
        return np.ptp(cells) == len(cells) - 1 == len(np.unique(cells)) - 1

    return list(filter(counts, table.rest)) if len(table) >= FEWEST_COUNTED else []


def find_batch(table: Table, options: ReadOptions) -> None:
    if table.batch is None and not options.batch_column:
        table.batch = next(iter(table.take(table.named(words.BATCH_NAMES)[:1])), None)


def settle_features(table: Table, label_names: set[str]) -> None:
    """Whatever has no other role is a feature, unless it would give the answer away."""
    notes = table.named(words.GROUP_NAMES | {"labelsource", "timestamp"} | label_names)
    if table.order is not None and table.content != "labels":
        table.rest += [table.order] * (table.typed(table.order).type in DATES)
    name_unused(
        table, table.take(table.rest if table.content == "labels" else notes + counters(table))
    )
    table.features, table.rest = sorted(table.features + table.rest), []


def name_unused(table: Table, columns: list[int]) -> None:
    if unused := list(filter(table.has_values, columns)):
        table.tell(f"passed over the columns {table.titles(unused)}.")
    for column in table.named(words.GROUP_NAMES, unused) if table.group is None else ():
        hint = "If its samples belong together, name it with --group-column, to keep them together."
        table.tell(f"the column {table.title(column)!r} is not used. {hint}", severity="warning")
