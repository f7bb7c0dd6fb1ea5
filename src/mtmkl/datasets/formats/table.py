"""A table with a column that names the images."""

import re
from itertools import islice
from pathlib import Path

from mtmkl.datasets.files import kind_of, start_of
from mtmkl.datasets.formats.labels import ImageLabels
from mtmkl.datasets.matching import NameIndex, names_an_image
from mtmkl.datasets.options import ReadOptions
from mtmkl.datasets.parts import part_in_path
from mtmkl.datasets.tables import roles as columns
from mtmkl.datasets.tables import words
from mtmkl.datasets.tables.labels import add_columns
from mtmkl.datasets.tables.reading import TABLE_SUFFIXES, read_table
from mtmkl.datasets.tables.table import Table
from mtmkl.errors import InputError

MOST_FILES_TRIED = 20
SAMPLE_CELLS = 500


def find(files: list[Path], labels: ImageLabels) -> list[Path]:
    candidates = [
        path
        for path in files
        if kind_of(path) in TABLE_SUFFIXES | {".jsonl"}
        or (kind_of(path) in (".txt", ".json") and path.stem.lower() in ("labels", "tags"))
    ]
    found = []
    for path in sorted(candidates, key=lambda path: len(path.parts))[:MOST_FILES_TRIED]:
        try:
            table = read_table(path, labels.options)
            if max(_matches(table, list(range(len(table.names))), labels.index).values()) > 1:
                found.append(path)
        except InputError as error:
            labels.unreadable[path] = error
    return found


def names_images(path: Path, options: ReadOptions) -> bool:
    """Whether a table that was given alone only labels images, and has no numbers of its own."""
    if (
        path.stat().st_size > 1 << 22
        and len(re.findall(r"\d[.,]\d+[,;\s]", start_of(path, 1 << 16).split("\n")[-2:][0])) > 9
    ):
        return False  # Not worth reading twice.
    table = read_table(path, options)
    roles = columns.stated_roles(table, options, required=False)
    ids = roles.take(
        columns.id_columns(table, roles.rest) + columns.index_columns(table, roles.rest)
    )
    roles.take(
        table.named(words.BOX_NAMES | words.PRESENCE_NAMES | {"x", "y", "w", "h"}, roles.rest)
    )
    numbers = (c for c in roles.rest if table.holds_numbers(c) and not table.holds_marks(c, 0.75))
    return bool(ids or roles.file is not None) and len(list(islice(numbers, 2))) < 2


def part_of(path: Path) -> int | None:
    return part_in_path(Path(path.name, path.parent.name))


def read(files: list[Path], labels: ImageLabels) -> None:
    for path in files:
        table = read_table(path, labels.options)
        roles = columns.stated_roles(table, labels.options, required=True)
        if roles.file is None:
            roles.file = roles.take([_file_column(table, roles.rest, labels.index)])[0]
        roles.take(columns.index_columns(table, roles.rest))
        if not roles.labels and labels.options.format != "folders":
            roles.labels = roles.take(columns.label_columns(table, roles.rest, labels.options.task))
        cells, located = table[roles.file], {}
        for row, cell in enumerate(cells):
            if not cell:
                raise table.error(row, f"the column {table.title(roles.file)!r} is empty.")
            if cell not in located:
                located[cell] = labels.locate(cell, path, f", {table.place(row)}")
                labels.imply_part(located[cell], Path(path.name, path.parent.name))
        add_columns(table, roles, [located[cell] for cell in cells], labels)
        columns.name_unused(table, roles)
        labels.problems += table.problems


def _matches(table: Table, among: list[int], index: NameIndex) -> dict[int, int]:
    """Images may be named 0.jpg and 1.jpg, so a column of marks would match too."""
    step = max(1, len(table) // SAMPLE_CELLS)
    cells = {c: () if table.holds_marks(c) else set(table[c][::step]) - {""} for c in among}
    return {c: sum(bool(index.candidates(cell)) for cell in cells[c]) for c in among}


def _file_column(table: Table, among: list[int], index: NameIndex) -> int:
    matches = _matches(table, among, index)
    if not (most := max(matches.values(), default=0)):
        raise InputError(
            f"No column of {table.path} names the images: its {table.place(0)} starts "
            f"{[table[column][0][:60] for column in among[:4]]}, and the first image is "
            f"{index.names[0]!r}. Check the folder, or give --file-column."
        )
    likely = [column for column, count in matches.items() if 2 * count > most]
    likely = sorted(set(likely) - set(columns.index_columns(table, likely))) or likely
    likely = [column for column in likely if names_an_image(table[column][0])] or likely
    likely = table.named(words.FILE_NAMES, likely) or likely
    # A name and a path may mean the same images; the path is then the more exact.
    found = {c: [set(index.candidates(cell)) for cell in table[c][:SAMPLE_CELLS]] for c in likely}
    best = min(likely, key=lambda column: sum(len(names) != 1 for names in found[column]))
    if not all(all(map(set.issubset, found[best], other)) for other in found.values()):
        raise table.error(None, f"{table.titles(likely)} all name images. Give --file-column.")
    return best
