"""Label Studio's exports: JSON with all annotations, and JSON-MIN or CSV with a row for each."""

import re
from collections.abc import Iterator
from pathlib import Path

from mtmkl.datasets.files import kind_of, parsing, read_json, start_of
from mtmkl.datasets.formats.labels import ImageLabels
from mtmkl.datasets.matching import names_an_image
from mtmkl.datasets.tables.lists import labels_in, parse_cell
from mtmkl.datasets.tables.reading import read_table
from mtmkl.datasets.tables.roles import label_columns
from mtmkl.datasets.wording import counted, some
from mtmkl.errors import InputError

SIGNATURE = r"(?s)\bannotation_id\b.*\b(annotator|lead_time)\b|\bannotator\b.*\bannotation_id\b"
FULL_SIGNATURE = r'(?s)^\s*\[\s*\{.*"(annotations|completions)"\s*:\s*\[\s*(\]|\{.*"result")'
BOOKKEEPING = {"id", "annotationid", "annotator", "createdat", "updatedat", "leadtime", "agreement"}

Task = tuple[str, list[str] | None]
"""An image, and its classes if it was annotated."""


def find(files: list[Path], labels: ImageLabels) -> list[Path]:
    exports = (path for path in files if kind_of(path) in (".json", ".csv", ".tsv"))
    return [
        path for path in exports if re.search(f"{SIGNATURE}|{FULL_SIGNATURE[4:]}", start_of(path))
    ]


def read(files: list[Path], labels: ImageLabels) -> None:
    seen: dict[str, set[frozenset[str]]] = {}
    for path in files:
        is_full = re.search(FULL_SIGNATURE, start_of(path))
        with parsing(path, "Label Studio's, for it lacks or misuses a key"):
            for image, classes in (_tasks if is_full else _rows)(path, labels):
                if classes is not None:
                    item = labels.locate(image, path)
                    labels.imply_part(item, Path(path.name))
                    seen.setdefault(item, set()).add(frozenset(classes))
                    for class_name in classes:
                        labels.add(item, class_name)
    if split := [item for item, opinions in seen.items() if len(opinions) > 1]:
        count = counted(len(split), "image")
        labels.warn(f"The annotations of {count} disagree, and were merged: {some(split)}.")


def _image_in(path: Path, values: list) -> str:
    images = [text for text in map(str, values) if names_an_image(re.sub(r"\?(?!d=).*", "", text))]
    if not images:
        raise InputError(f"{path}: the task with {some(values)} names no image.")
    return images[0]


def _tasks(path: Path, labels: ImageLabels) -> Iterator[Task]:
    chosen = labels.options.label_columns
    for task in read_json(path, labels.options.encoding):
        for annotation in task.get("annotations", task.get("completions", [])):
            results = [
                r for r in annotation["result"] if not chosen or r.get("from_name") in chosen
            ]
            classes = labels_in([result.get("value") or {} for result in results])
            image = _image_in(path, list(task["data"].values()))
            yield image, None if annotation.get("was_cancelled") else classes


def _rows(path: Path, labels: ImageLabels) -> Iterator[Task]:
    table = read_table(path, labels.options)
    columns = range(len(table.names))
    own = set(columns) - set(table.named(BOOKKEEPING, columns))
    own -= set(table.choose(labels.options.ignore_columns, "--ignore-columns"))
    images = [column for column in own if re.search(r"^/data/|://", table[column][0])]
    images = images or [column for column in own if names_an_image(table[column][0])]
    chosen = table.choose(labels.options.label_columns, "--label-columns")
    if not chosen:
        rest = sorted(own.difference(images))
        drawn = [c for c in rest if any(cell.startswith(("[{", '{"')) for cell in table[c])]
        chosen = sorted({*drawn, *table.named({"choice"}, rest)}) or label_columns(table, rest)
    if unused := sorted(own.difference(images, chosen)):
        labels.notice(f"{path}: passed over the columns {table.titles(unused)}.")
    done = table.choose(["annotation_id"], "the format")
    for is_done, *cells in zip(*(table[column] for column in done + images + chosen), strict=True):
        classes = [name for cell in cells[len(images) :] if cell for name in parse_cell(cell)]
        yield _image_in(path, cells), classes if is_done else None
