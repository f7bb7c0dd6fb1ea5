"""The exports of the annotation tools CVAT, LabelMe and Label Studio."""

import re
from collections.abc import Iterator
from pathlib import Path

from mtmkl.datasets.collecting import PRESENT
from mtmkl.datasets.files import kind_of, load_json, parsing, read_xml, start_of
from mtmkl.datasets.formats.labels import ImageLabels
from mtmkl.datasets.matching import names_an_image, path_parts
from mtmkl.datasets.tables import roles
from mtmkl.datasets.tables.lists import labels_in, parse_cell
from mtmkl.datasets.tables.reading import read_table
from mtmkl.datasets.wording import counted, some
from mtmkl.errors import InputError

LABELME_NO_CLASS = ("", "__ignore__", "_background_")
# Label Studio exports JSON-MIN or CSV with a row for each annotation, or JSON with all of a task.
SIGNATURE = r"(?s)^(?=.*\bannotation_id\b).*\b(annotator|lead_time)\b"
FULL_SIGNATURE = r'^\s*\[\s*\{.*"(annotations|completions)"\s*:\s*\[\s*(\]|\{.*"result")'
BOOKKEEPING = {"id", "annotationid", "annotator", "createdat", "updatedat", "leadtime", "agreement"}
BOOKKEEPING |= {"history"}

Annotation = tuple[list[str], list[str]]
"""Cells of which one names an image, and its classes."""


def find_cvat(files: list[Path], labels: ImageLabels) -> list[Path]:
    return [path for path in files if kind_of(path) == ".xml" and "<annotations" in start_of(path)]


def read_cvat(files: list[Path], labels: ImageLabels) -> None:
    """XML of images with their shapes and tags, or of the tracks through a video's frames."""
    for path in files:
        root = read_xml(path, labels.options.encoding)
        for image in root.findall("image"):
            subset, name = image.get("subset", ""), image.get("name", "")
            in_subset = f"{subset}/{name}"  # A project keeps each subset in a folder.
            sample = labels.locate(in_subset if labels.index.candidates(in_subset) else name, path)
            labels.imply_part(sample, Path(subset or path.name))
            for shape in image.findall("*[@label]"):  # Not the points within a skeleton.
                labels.add(sample, shape.attrib["label"])
        for track in root.findall("track[@label]") + root.findall("tag[@label]"):
            for shape in track.iterfind("*[@frame]") if track.tag == "track" else [track]:
                sample = labels.locate(f"frame_{shape.get('frame', ''):0>6}", path)
                if shape.get("outside") != "1":
                    labels.add(sample, track.attrib["label"])


def find_labelme(files: list[Path], labels: ImageLabels) -> list[Path]:
    return labels.find_each(files, ".json", '"shapes"|"imageData"')


def read_labelme(files: list[Path], labels: ImageLabels) -> None:
    def read_one(path: Path) -> tuple[str, list[tuple[str, int]]]:
        """The shapes and flags of one image."""
        document = load_json(path, labels.options.encoding)
        with parsing(path, "LabelMe, for it lacks or misuses a key"):
            names = [shape["label"].strip() for shape in document["shapes"]]
            names += [name for name, is_set in (document.get("flags") or {}).items() if is_set]
            pairs = [(name, PRESENT) for name in names if name not in LABELME_NO_CLASS]
            return str(document.get("imagePath") or ""), pairs

    labels.read_each(files, read_one)


def find_label_studio(files: list[Path], labels: ImageLabels) -> list[Path]:
    exports = (path for path in files if kind_of(path) in (".json", ".csv", ".tsv"))
    return [p for p in exports if re.search(f"{SIGNATURE}|{FULL_SIGNATURE}", start_of(p, 1 << 16))]


def read_label_studio(files: list[Path], labels: ImageLabels) -> None:
    seen: dict[str, set[frozenset[str]]] = {}
    for path in files:
        is_full = re.search(FULL_SIGNATURE, start_of(path, 1 << 16), re.DOTALL)
        with parsing(path, "Label Studio's, for it lacks or misuses a key"):
            for cells, classes in (_studio_tasks if is_full else _studio_rows)(path, labels):
                images = (c for c in cells if names_an_image(path_parts(c)[-1]))
                if (image := next(images, None)) is None:
                    raise InputError(f"{path}: the task with {some(cells)} names no image.")
                labels.imply_part(sample := labels.locate(image, path), Path(path.name))
                seen.setdefault(sample, set()).add(frozenset(classes))
                for class_name in classes:
                    labels.add(sample, class_name)
    if split := [sample for sample, opinions in seen.items() if len(opinions) > 1]:
        count = counted(len(split), "image")
        labels.warn(f"The annotations of {count} disagree, and were merged: {some(split)}.")


def _studio_tasks(path: Path, labels: ImageLabels) -> Iterator[Annotation]:
    chosen = labels.options.label_columns
    for task in load_json(path, labels.options.encoding):
        for done in task.get("annotations", task.get("completions", [])):
            results = [r for r in done["result"] if not chosen or r.get("from_name") in chosen]
            if not done.get("was_cancelled"):
                classes = labels_in([result.get("value") for result in results])
                yield list(map(str, task["data"].values())), classes


def _studio_rows(path: Path, labels: ImageLabels) -> Iterator[Annotation]:
    table = read_table(path, labels.options)
    roles.state_roles(table, labels.options)
    table.take(table.named(BOOKKEEPING))
    images = table.take(c for c in table.rest if names_an_image(path_parts(table[c][0])[-1]))
    drawn = [c for c in table.rest if any(cell.startswith(("[{", '{"')) for cell in table[c])]
    chosen = table.labels or drawn + table.named({"choice"})
    chosen = table.take(chosen or roles.label_columns(table, table.rest))
    roles.name_unused(table, table.rest)
    labels.problems += table.problems
    done = table.choose(["annotation_id"], "the format")
    for is_done, *cells in zip(*(table[column] for column in done + images + chosen), strict=True):
        classes = [name for cell in cells[len(images) :] if cell for name in parse_cell(cell)]
        if is_done:
            yield cells, classes
