"""A table with a column that names the images."""

import re
from itertools import islice
from pathlib import Path

from mtmkl.datasets.files import kind_of
from mtmkl.datasets.formats.labels import ImageLabels, NoLabelsError
from mtmkl.datasets.matching import NameIndex, names_an_image
from mtmkl.datasets.options import ReadOptions
from mtmkl.datasets.tables import roles, words
from mtmkl.datasets.tables.labels import add_groups, add_labels, add_parts
from mtmkl.datasets.tables.reading import TABLE_SUFFIXES, read_table
from mtmkl.datasets.tables.table import RawTable
from mtmkl.errors import InputError

USUAL_NAMES = r"(?i)(labels|tags)\.(txt|json)"
MOST_FILES_TRIED = 20
CELLS_TRIED = 500


def find(files: list[Path], labels: ImageLabels) -> list[Path]:
    found, suffixes = [], TABLE_SUFFIXES | {".jsonl"}
    files = [p for p in files if kind_of(p) in suffixes or re.fullmatch(USUAL_NAMES, p.name)]
    for path in sorted(files, key=lambda path: len(path.parts))[:MOST_FILES_TRIED]:
        try:
            table = read_table(path, labels.options)
            if any(_matches(table, c, labels.index) > 1 for c in range(len(table.names))):
                found.append(path)
        except InputError as error:
            labels.unreadable[path] = error
    return found


def names_images(path: Path, options: ReadOptions) -> bool:
    """Whether a table that was given alone only labels images, and has no numbers of its own."""
    table = read_table(path, options)
    roles.state_roles(table, options, has_labels=False, is_alone=False)
    ids = table.take(roles.id_columns(table) + roles.index_columns(table))
    table.take(table.named(words.BOX_NAMES | words.PRESENCE_NAMES | {"x", "y", "w", "h"}))
    numbers = (c for c in table.rest if table.holds_numbers(c) and not table.holds_marks(c, 0.75))
    return bool(ids or table.file is not None) and len(list(islice(numbers, 2))) < 2


def read(files: list[Path], labels: ImageLabels) -> None:
    for path in files:
        roles.state_roles(table := read_table(path, labels.options), labels.options)
        column = _file_column(table, labels.index) if table.file is None else table.file
        _, *indexes = table.take([column, *roles.index_columns(table)])
        if not table.labels and labels.options.format != "folders":
            table.labels = table.take(roles.label_columns(table, table.rest, labels.options))
        if unnamed := [column for column in table.labels if not table.names[column]]:
            table.tell(f"the label column {unnamed[0] + 1} has no name; see --header-line.")
        located = {}
        for row, cell in enumerate(table[column]):
            if not cell:
                raise table.error(f"the column {table.title(column)!r} is empty.", row)
            if cell not in located:
                located[cell] = labels.locate(cell, path, f", {table.place(row)}")
                labels.imply_part(located[cell], Path(path.name, path.parent.name))
        samples = [located[cell] for cell in table[column]]
        if table.labels:
            add_labels(table, samples, labels)
        for role, add in ((table.group, add_groups), (table.split, add_parts)):
            if role is not None:
                add(table, role, samples, labels)
        # A column without a name whose numbers recur may be a class, and no index.
        roles.name_unused(
            table, table.rest + [c for c in indexes if not roles.could_be_ids(table, c)]
        )
        labels.problems += table.problems


def _matches(table: RawTable, column: int, index: NameIndex) -> int:
    """Images may be named 0.jpg and 1.jpg, so a column of marks would match too."""
    cells = set(table[column][:: 1 + len(table) // CELLS_TRIED]) - {""}
    return 0 if table.holds_marks(column) else sum(bool(index.candidates(c)) for c in cells)


def _file_column(table: RawTable, index: NameIndex) -> int:
    matches = {column: _matches(table, column, index) for column in table.rest}
    if not (most := max(matches.values(), default=0)):
        raise NoLabelsError(
            f"No column of {table.path} names the images: its {table.place(0)} starts "
            f"{[table[column][0][:60] for column in table.rest[:4]]}, and the first image is "
            f"{min(index.names)!r}. Check the folder, or give --file-column."
        )
    likely = [column for column, count in matches.items() if 2 * count > most]
    likely = sorted(set(likely).difference(roles.index_columns(table))) or likely
    likely = [column for column in likely if names_an_image(table[column][0])] or likely
    likely = table.named(words.FILE_NAMES, likely) or likely
    # A name and a path may mean the same images; the path is then the more exact.
    found = {c: [set(index.candidates(cell)) for cell in table[c][:CELLS_TRIED]] for c in likely}
    best = min(likely, key=lambda column: sum(len(names) != 1 for names in found[column]))
    if not all(all(map(set.issubset, found[best], other)) for other in found.values()):
        raise table.error(f"{table.titles(likely)} all name images. Give --file-column.")
    return best
