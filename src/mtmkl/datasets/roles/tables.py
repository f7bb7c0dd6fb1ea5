"""What each table is for: a view, labels, a part of either, or nothing."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from itertools import combinations
from pathlib import Path

from mtmkl.datasets.files import (
    kind_of,
)
from mtmkl.datasets.load.arff import mulan_labels
from mtmkl.datasets.load.loader import Loader
from mtmkl.datasets.matching import overlap, shortened, suggested_pattern
from mtmkl.datasets.options import ReadOptions
from mtmkl.datasets.roles.columns import counts_up, find_roles
from mtmkl.datasets.roles.files import load_extras, load_file, load_files, names_and_parts
from mtmkl.datasets.roles.labels import guess_labels
from mtmkl.datasets.roles.orientation import oriented, possible_ids, seems_labelled
from mtmkl.datasets.table import Content, Table
from mtmkl.datasets.wording import some
from mtmkl.errors import InputError


def read_tables(files: list[Path], labels: Path | None, loader: Loader) -> list[Table]:
    """The tables of these files and of the options' further ones, with their roles."""
    options = loader.options
    if labels and kind_of(labels) == ".xml":
        options, labels = replace(options, label_columns=mulan_labels(labels)), None
    is_one = len(files) == 1 and not (labels or options.features or options.kernels)
    content: Content = "unlabelled" if labels else "any"
    found = load_files(_once_each(files, options.keep_split), content, loader, is_one)
    if labels:
        found = [table for table in found if table.content != "labels"]
        given = load_file(Table(labels, name="labels", content="labels"), loader, is_alone=False)
        if given[-1].sheet:  # Only one sheet can hold them.
            given = [replace(loader.table(labels), name="labels", content="labels")]
        found += given
    extras = load_extras(loader)
    _leave_out_side_files(found, options)
    every = orient_all([*found, *extras], options)
    tables = [table for table in every[: len(found)] if table.is_wanted]
    in_parts = Counter(table.subset for table in tables)
    is_whole = len(tables) == 1 or (max(in_parts.values(), default=0) == 1 and "" not in in_parts)
    for table in (table for table in every if table.is_wanted and not table.arrays):
        if is_whole and not labels and table in tables:
            table.content = "everything"
            if table is not tables[0] and any(table.names) and not options.views:
                # A test part has the training part's label columns, or none at all.
                titles = {tables[0].names[column] for column in tables[0].labels}
                table.labels = [at for at, title in enumerate(table.names) if title in titles]
                table.content = "any"
        find_roles(table, options)
    _find_parts_of_one(tables, options)
    is_alone, chosen = len({table.name for table in tables}) == 1, options.label_columns
    for table in [] if any(table.labels for table in tables) else tables:
        if table.rest and chosen and is_alone:
            table.labels = table.take(table.choose(chosen, "--label-columns"))
        elif table.rest and not chosen:
            guess_labels(table, is_alone)
    if not any(table.labels for table in tables):
        cure = "Name it with --label-columns, or name a file with --labels."
        raise InputError(f"No column or array of {some(files)} is named as the labels. {cure}")
    return every


def _once_each(files: list[Path], keep_split: bool) -> list[Path]:
    """Mulan's sets come both whole and in parts."""
    named = names_and_parts(files)
    doubled = {name for name, part in named.values() if part}
    dropped = {f for f, (n, part) in named.items() if n in doubled and bool(part) != keep_split}
    is_doubled = all((name, "") in named.values() for name in doubled)
    return [path for path in files if not (is_doubled and path in dropped)]


def orient_all(
    tables: list[Table], options: ReadOptions, features: Collection[str] = ()
) -> list[Table]:
    ids = {
        table: possible_ids(table, options) for table in tables if table.is_wanted and tables[1:]
    }

    def others(table: Table) -> list[list[str]]:
        """Those of labels, if there are any; a few are enough."""
        rest = [own for own in ids if own is not table and own.names != table.names and ids[own]]
        labelled = [own for own in rest if seems_labelled(own, options)]
        rest = [own for own in labelled if own.content == "labels"] or labelled or rest
        return [cells for own in rest[:4] for cells in ids[own]]

    return [
        oriented(table, others(table), options, features)
        if table.is_wanted and not table.arrays
        else table
        for table in tables
    ]


def _leave_out_side_files(tables: list[Table], options: ReadOptions) -> None:
    """Notes, and lists of the features' or classes' names, lie beside the data."""
    for table in tables:
        others = [own for own in tables if own is not table and own.is_wanted]
        is_last_labels = table.content == "labels" and all(
            own.content != "labels" for own in others
        )
        is_part = any(table.names) and any(own.names == table.names for own in others)
        if table.arrays or table.stated or is_part or is_last_labels or not others:
            continue
        if _is_side_file(table, others, options):
            table.stated, table.problems = {"use": "false"}, []
            table.tell("it shares no ids with the data, and is passed over.")


def _is_side_file(table: Table, others: list[Table], options: ReadOptions) -> bool:
    every = range(len(table.names))
    ids = [cells for cells in possible_ids(table, options) if not counts_up(cells)]
    has_numbers = any(not counts_up(table[at]) for at in every if table.holds_numbers(at))
    fits = any(abs(len(own) - len(table)) <= 0.2 * len(own) for own in others)
    is_glossary = (
        len(table.names) < 3
        and not fits
        and any(0 <= len(own.names) - len(table) < 2 for own in others)
    )
    names_columns = any(overlap(cells, own.names) > 0.5 for cells in ids for own in others)
    labelled = [own for own in others if seems_labelled(own, options)]
    if not (table.is_optional or is_glossary or names_columns or not (has_numbers or fits)):
        return False
    if seems_labelled(table, options) and (table.content != "labels" or names_columns):
        return False
    if names_columns and not labelled:
        return False  # Those columns may be samples.
    theirs = [cells for own in labelled or others for cells in possible_ids(own, options)]
    if table.is_optional and not has_numbers:  # A list of mutations, say, has a sample many times.
        ids = [cells for cells in ids if len(set(cells)) == len(cells)]
    return not any(
        overlap(ours, cells, options.id_pattern) > 0.5
        or (not is_glossary and len(ours) > 8 and suggested_pattern(ours, cells))
        for ours in (*ids, table.names)
        for cells in theirs
    )


def _find_parts_of_one(tables: list[Table], options: ReadOptions) -> None:
    """Tables with the same columns are one table, unless they describe the same samples."""
    tables = [table for table in tables if table.has_features and not table.arrays]
    if len({frozenset(own.names) for own in tables}) != 1 or any(own.subset for own in tables):
        return

    def described(table: Table) -> dict[object, tuple]:
        rows = [f"{row} of {len(table)}" for row in range(len(table))]
        ids = rows if table.ids is None else shortened(table[table.ids], options.id_pattern)
        return {row[0]: row for row in zip(ids, *(table[c] for c in table.labels), strict=True)}

    for ours, theirs in combinations(map(described, tables[:4] if tables[1:] else []), 2):
        both = ours.keys() & theirs.keys()
        if not both or options.group_column == "file" or any(ours[i] != theirs[i] for i in both):
            for table in tables:
                table.subset = table.sheet or str(Path(table.name).with_name(table.path.name))
                table.name = "features"
            hint = "If each is a person or site, give --group-column file."
            tables[0].tell(f"it is one table with {some(own.subset for own in tables[1:])}. {hint}")
            return
