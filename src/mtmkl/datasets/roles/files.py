"""Which files of a folder are loaded, and what their names say of them."""

import os
import re
from collections import Counter
from collections.abc import Collection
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
from mtmkl.datasets.load.arrays import ARRAY_SUFFIXES
from mtmkl.datasets.load.loader import TABLE_SUFFIXES, UNREAD, Loader
from mtmkl.datasets.parts import PART_OF_WORD, PART_WORD, split_off_parts
from mtmkl.datasets.roles.arrays import LABEL_ARRAYS, array_tables
from mtmkl.datasets.table import UNLABELLED, Content, Table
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
