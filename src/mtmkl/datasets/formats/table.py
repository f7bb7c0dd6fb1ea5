"""A table with a column that names the images."""

import re
from dataclasses import replace
from itertools import islice
from pathlib import Path

from mtmkl.datasets import words
from mtmkl.datasets.files import kind_of
from mtmkl.datasets.formats.labels import ImageLabels, NoLabelsError
from mtmkl.datasets.label_cells import add_groups, add_labels, add_parts
from mtmkl.datasets.load.loader import TABLE_SUFFIXES, Loader
from mtmkl.datasets.matching import NameIndex, names_an_image
from mtmkl.datasets.roles import columns as roles
from mtmkl.datasets.roles.labels import label_columns
from mtmkl.datasets.table import Table
from mtmkl.errors import InputError

USUAL_NAMES = r"(?i)(labels|tags)\.(txt|json)"
MOST_FILES_TRIED = 20
CELLS_TRIED = 500


def find(files: list[Path], labels: ImageLabels) -> list[Path]:
    found, suffixes = [], TABLE_SUFFIXES | {".jsonl", ".xls", ".ods"}
    files = [p for p in files if kind_of(p) in suffixes or re.fullmatch(USUAL_NAMES, p.name)]
    for path in sorted(files, key=lambda path: len(path.parts))[:MOST_FILES_TRIED]:
        try:
            table = labels.loader.table(path)
            if any(_matches(table, c, labels.index) > 1 for c in range(len(table.names))):
                found.append(path)
        except InputError as error:
            labels.unreadable[path] = error
    return found


def names_images(path: Path, loader: Loader) -> bool:
    """Whether a table that was given alone only labels images, and has no numbers of its own."""
    table, *others = loader.tables(path, not (loader.options.features or loader.options.kernels))
    measured = [at for at in range(len(table.names))[10:20] if roles.has_fractions(table, at)]
    if others or len(measured) == 10 or table.stated.get("samples_in"):
        return False
    roles.state_roles(table, loader.options, has_labels=False, is_alone=False)
    ids = table.take(roles.id_columns(table) + roles.index_columns(table))
    table.take(table.named(words.BOX_NAMES | words.PRESENCE_NAMES | {"x", "y", "w", "h"}))
    numbers = (c for c in table.rest if table.holds_numbers(c) and not table.holds_marks(c, 0.75))
    return bool(ids or table.ids is not None) and len(list(islice(numbers, 2))) < 2


def read(files: list[Path], labels: ImageLabels) -> None:
    for path in files:
        table = replace(labels.loader.table(path), content="labels")
        roles.state_roles(table, labels.options)
        column = table.ids = _file_column(table, labels.index) if table.ids is None else table.ids
        _, *indexes = table.take([column, *roles.index_columns(table)])
        if not table.labels and labels.options.format != "folders":
            table.labels = table.take(label_columns(table, table.rest, labels.options))
        if unnamed := [column for column in table.labels if not table.names[column]]:
            table.tell(f"the label column {unnamed[0] + 1} has no name; see --header-line.")
        located = {}
        for row, cell in enumerate(table[column]):
            if not cell:
                raise table.error(f"the column {table.title(column)!r} is empty.", row)
            if cell not in located:
                located[cell] = labels.locate(cell, path, f", {table.place(row)}")
                labels.imply_part(located[cell], Path(path.name, path.parent.name))
        samples = table.samples = [located[cell] for cell in table[column]]
        if table.labels:
            add_labels(table, samples, labels)
        if table.group is None and not labels.options.group_pattern:
            roles.find_groups(table, samples)
        roles.find_batch(table, labels.options)
        for role, add in ((table.group, add_groups), (table.split, add_parts)):
            if role is not None:
                add(table, role, samples, labels)
        # A column without a name whose numbers recur may be a class, and no index.
        indexes = [column for column in indexes if not roles.could_be_ids(table, column)]
        roles.name_unused(table, table.rest + indexes)
        labels.problems += table.problems
        labels.tables.append(table)


def _matches(table: Table, column: int, index: NameIndex) -> int:
    """Images may be named 0.jpg and 1.jpg, so a column of marks would match too."""
    cells = set(table[column][:: 1 + len(table) // CELLS_TRIED]) - {""}
    return 0 if table.holds_marks(column) else sum(bool(index.candidates(c)) for c in cells)


def _file_column(table: Table, index: NameIndex) -> int:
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
