"""Finding the columns by which files are joined, and naming the samples of all their parts."""

from collections import defaultdict
from itertools import product

import pandas as pd

from mtmkl.datasets.join.rows import ids_of, join
from mtmkl.datasets.matching import overlap, respelt
from mtmkl.datasets.options import ReadOptions
from mtmkl.datasets.parts import PART_NAMES, PART_OF_WORD
from mtmkl.datasets.roles.columns import FEWEST_GROUPS, could_be_ids, is_row_count, tell_groups
from mtmkl.datasets.table import Table
from mtmkl.datasets.wording import some
from mtmkl.datasets.words import INDIVIDUAL_NAMES, plain


def find_keys(tables: list[Table], options: ReadOptions) -> None:
    """Link each table to the one of its part that most plainly has ids and labels."""
    ranked = sorted(tables, key=lambda table: (not table.keys, not table.labels))
    for table in (table for table in tables if table.is_used):
        if (anchor := next(own for own in ranked if own.subset in (table.subset, ""))) is not table:
            _link(table, anchor, options)


def _link(table: Table, anchor: Table, options: ReadOptions) -> None:
    """Choose the ids of both so that they match."""
    column_of = {anchor.names[c]: c for c in anchor.rest + anchor.keys if anchor.names[c]}
    likely = table.named({plain(name) for name in column_of}) + table.rest[-1:]
    likely += [column for column in table.rest if table.columns[column].dtype == object]
    distinct = [column for column in dict.fromkeys(likely) if could_be_ids(table, column)]
    named_alike = [c for c in table.keys + distinct if table.names[c] in column_of]
    people = table.named(INDIVIDUAL_NAMES - {"group"}) + table.ending({"id"}, table.rest)
    known = set(ids_of(anchor, options) if table.ids is None else ())
    keys = table.keys + [column for column in distinct + people if known.issuperset(table[column])]
    pairs = [(c, column_of[table.names[c]]) for c in named_alike] + [*product(keys, anchor.keys)]
    fits = {pair: _match(table, pair[0], anchor, pair[1], options.id_pattern) for pair in pairs}
    best = max(fits, key=fits.__getitem__, default=None)
    if not best or fits[best] <= 0.5:
        best = pairs[0] if named_alike and anchor.content == "labels" else None
    for side, key in zip((table, anchor), best or (), strict=False):
        side.ids, side.keys = key, side.take([key])


def _match(table: Table, ours: int, anchor: Table, theirs: int, pattern: str | None) -> float:
    """Rows that pandas or R merely numbered must not match by chance."""
    own, other = table[ours], anchor[theirs]
    counts = is_row_count(table, ours), is_row_count(anchor, theirs)
    if not any(counts):
        are_few = 4 * min(len(set(own)), len(set(other))) < min(len(own), len(other))  # Groups.
        return 0 if are_few else overlap(own, other, pattern)
    rows, ids = (own, other) if counts[0] else (other, own)
    has_better = (table if counts[0] else anchor).ids is not None
    return 0.6 * (not all(counts) and not has_better and set(ids) <= set(rows))


def name_samples(tables: list[Table], options: ReadOptions) -> None:
    """Set each table's ``samples``: first within each part or file, and then across them."""
    tables.sort(key=lambda t: (not t.subset, PART_OF_WORD.get(t.subset, 3), not t.has_features))
    subsets = defaultdict(list)
    for table in tables:
        if table.is_used:
            subsets[table.subset].append(table)
        else:
            table.tell("it has no features and no labels, and is passed over.")
    whole = subsets.pop("", [])
    names_on = {subset: join(own, [], options) for subset, own in subsets.items()}
    names = [name for own in names_on.values() for name in own]
    if recur := len(set(names)) < len(names):
        prefixes = {subset: subset + ("/" if subset in PART_NAMES else ":") for subset in subsets}
        names = [prefixes[subset] + name for subset, own in names_on.items() for name in own]
        for table in tables:
            table.samples = [prefixes[table.subset] + sample for sample in table.samples]
    for table in (table for table in whole if recur and table.ids is not None):
        if any(other.ids is not None for own in subsets.values() for other in own):
            raise table.error(f"its ids recur in {some(subsets)}. Give each a file of its own.")
        table.ids = None
    join(whole, names, options)


def group_repeated_ids(tables: list[Table], options: ReadOptions) -> None:
    """Rows of features that share an id are a group. The other tables' rows are repeated to fit."""
    ids = {own: ids_of(own, options) for own in tables if own.ids is not None and own.is_used}
    parts = [table for table in ids if table.has_features]
    every = {name for table in parts for name in ids[table]}
    are_groups = (
        t.group == t.ids or (t.group is None and len(every) >= FEWEST_GROUPS) for t in parts
    )
    is_one_view = len({table.name for table in tables if table.has_features}) == 1
    repeat = any(len(set(ids[table])) < len(table) for table in parts)
    if not (repeat and is_one_view and all(are_groups)) or "" in every:
        return
    for table in (table for table in ids if table not in parts):
        wanted = [name for own in parts if table.subset in (own.subset, "") for name in ids[own]]
        own = pd.Index(respelt(ids[table], wanted, table.source), object)
        if list(own) != wanted:
            if not own.is_unique or not own.isin(wanted).any():
                return  # The join refuses it.
            table.keep_rows(own.get_indexer(wanted))
        table.ids, table.keys = None, []
    for table in parts:
        assert table.ids is not None
        table.set_cells(table.ids, ids[table])  # as --id-pattern shortened them
        table.group, table.ids, table.keys = table.ids, None, []
        tell_groups(table)
