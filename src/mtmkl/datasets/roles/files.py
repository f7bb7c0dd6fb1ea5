"""What each file is for: a view, labels, a part of either, or nothing."""

import os
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from itertools import combinations
from pathlib import Path

from mtmkl.datasets import words
from mtmkl.datasets.files import (
    kind_of,
    list_files,
    natural_order,
    plain_name,
    read_bytes,
    start_of,
)
from mtmkl.datasets.load.arff import mulan_labels
from mtmkl.datasets.load.arrays import ARRAY_SUFFIXES
from mtmkl.datasets.load.loader import TABLE_SUFFIXES, UNREAD, Loader
from mtmkl.datasets.matching import overlap, shortened, suggested_pattern
from mtmkl.datasets.options import ReadOptions
from mtmkl.datasets.parts import PART_OF_WORD, PART_WORD, split_off_parts
from mtmkl.datasets.roles.arrays import LABEL_ARRAYS, array_tables
from mtmkl.datasets.roles.columns import counts_up, find_roles
from mtmkl.datasets.roles.labels import guess_labels
from mtmkl.datasets.roles.orientation import oriented, possible_ids, seems_labelled
from mtmkl.datasets.table import UNLABELLED, Content, Table
from mtmkl.datasets.wording import some
from mtmkl.errors import InputError

PLAIN_SUFFIXES = {"", ".txt", ".dat", ".data", ".train", ".test"}
NO_TABLES = {".md", ".py", ".r", ".sh", ".ipynb", ".html", ".json", ".xml", ".yaml", ".yml", ".log"}


def data_files(folder: Path) -> list[Path]:
    """The files that may be tables or arrays. A folder of Parquet's partitions is one."""

    def whole(path: Path) -> Path:
        inside = path.relative_to(folder).parents
        roots = [
            own.parent if "=" in own.name else own
            for own in inside
            if "=" in own.name or own.suffix == ".parquet"
        ]
        return folder / roots[-1] if roots and kind_of(path) == ".parquet" else path

    def may_be_data(path: Path) -> bool:
        if "submission" in path.name.lower() or kind_of(path) in NO_TABLES | UNREAD.keys():
            return kind_of(path) in (".xls", ".ods", ".mtx")  # These are refused by name.
        return not _is_optional(path) or b"\0\0" not in read_bytes(path, 4096)

    files = dict.fromkeys(map(whole, list_files(folder)))
    return sorted(filter(may_be_data, files), key=lambda path: natural_order(str(path)))


def _is_optional(path: Path) -> bool:
    """Whether a file in a folder is data only if it shares ids with the others."""
    if kind_of(path) in ARRAY_SUFFIXES | TABLE_SUFFIXES | UNREAD.keys() or path.is_dir():
        return False
    if kind_of(path) not in PLAIN_SUFFIXES:
        return True
    cells = re.split(r"[\s,;:]+", start_of(path, 1 << 20).partition("\n")[2][:4096])
    is_labels = is_label_file(PART_WORD.sub("", path.stem))
    return not is_labels and 3 * sum(map(words.is_number, cells)) <= len(cells)


def is_label_file(name: str) -> bool:
    *others, last = words.in_name(leaf := name.rpartition("/")[2])
    is_both = {"features", "with", "and", "no", "without"}.intersection(others)
    return words.plain(leaf) in LABEL_ARRAYS or (last in ("label", "labels") and not is_both)


def names_and_parts(files: list[Path]) -> dict[Path, tuple[str, str]]:
    """Each file's name without its suffix and part, and the part: 'rna' and 'train'."""
    common = os.path.commonpath([path.absolute().parent for path in files])
    paths = [p.absolute().parent.relative_to(common) / plain_name(p) for p in files]
    paths = [path if path.suffix[1:] in PART_OF_WORD else path.with_suffix("") for path in paths]
    named = dict(zip(files, split_off_parts([path.as_posix() for path in paths]), strict=True))
    leaves = {name: name.rpartition("/")[2] for name, _ in named.values()}
    uses = Counter(leaves.values())
    return {f: (n if uses[leaves[n]] > 1 else leaves[n], part) for f, (n, part) in named.items()}


def _once_each(files: list[Path], keep_split: bool) -> list[Path]:
    """Mulan's sets come both whole and in parts."""
    named = names_and_parts(files)
    doubled = {name for name, part in named.values() if part}
    dropped = {f for f, (n, part) in named.items() if n in doubled and bool(part) != keep_split}
    is_doubled = all((name, "") in named.values() for name in doubled)
    return [path for path in files if not (is_doubled and path in dropped)]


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


def load_files(
    files: list[Path], content: Content, loader: Loader, is_alone: bool, but: Collection[Path] = ()
) -> list[Table]:
    tables = []
    named = {path: own for path, own in names_and_parts(files).items() if path not in but}
    for path, (name, part) in sorted(named.items(), key=lambda entry: entry[1][1] != "train"):
        own = "labels" if files[1:] and is_label_file(name) else content
        empty = Table(path, name=name, subset=part, content=own)
        empty.is_optional = (
            bool(files[1:]) and _is_optional(path) and not loader.reading.entry(path)
        )
        try:
            tables += load_file(empty, loader, is_alone)
        except InputError:
            if not empty.is_optional:
                raise
    return tables


def load_extras(loader: Loader) -> list[Table]:
    """The files of the options ``features`` and ``kernels``."""
    given = [
        (Path(name), kind) for kind in UNLABELLED[1:] for name in getattr(loader.options, kind)
    ]
    empty = [Table(path, name=plain_name(path).stem, content=kind) for path, kind in given]
    return [table for own in empty for table in load_file(own, loader, is_alone=False)]


def load_file(empty: Table, loader: Loader, is_alone: bool) -> list[Table]:
    """The tables of a file, of which ``empty`` has the path, name, part and expected content."""
    if not empty.path.exists():
        raise InputError(f"{empty.path} does not exist.")
    empty.stated = loader.reading.entry(empty.path)
    if not empty.is_wanted:
        return [empty]
    if kind_of(empty.path) in ARRAY_SUFFIXES:
        return array_tables(empty, loader.options)
    tables = loader.tables(empty.path, is_alone)
    sheets = split_off_parts([table.sheet for table in tables])
    for table, (sheet, part) in zip(tables, sheets, strict=True):
        is_labels = table.content == "labels" or (is_label_file(sheet) and empty.content != "new")
        table.name, table.subset = sheet or empty.name, part or empty.subset
        table.content = "labels" if is_labels else empty.content
        # A sheet of notes or summaries has another number of rows than all the others.
        is_odd = tables[1:] and [len(own) for own in tables].count(len(table)) == 1 and not part
        table.is_optional = empty.is_optional or bool(is_odd and not is_labels)
    return tables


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
