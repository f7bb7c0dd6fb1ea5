"""The exports of the annotation tools CVAT, LabelMe and Label Studio."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mtmkl.datasets.collecting import PRESENT
from mtmkl.datasets.column_types import CATEGORY
from mtmkl.datasets.files import kind_of, load_json, parsing, read_xml, start_of
from mtmkl.datasets.formats.labels import ImageLabels
from mtmkl.datasets.label_lists import labels_in, parse_cell
from mtmkl.datasets.matching import names_an_image, path_parts
from mtmkl.datasets.roles.columns import name_unused, state_roles
from mtmkl.datasets.table import Table
from mtmkl.datasets.wording import counted, some
from mtmkl.errors import InputError

IGNORE = "__ignore__"
LABELME_NO_CLASS = ("", IGNORE, "_background_")
# Label Studio exports JSON-MIN or CSV with a row for each annotation, or JSON with all of a task.
SIGNATURE = r"(?s)^(?=.*\bannotation_id\b).*\b(annotator|lead_time)\b"
FULL_SIGNATURE = r'^\s*\[\s*\{.*"(annotations|completions)"\s*:\s*\[\s*(\]|\{.*"result")'
BOOKKEEPING = {"id", "annotationid", "annotator", "createdat", "updatedat", "leadtime", "agreement"}
BOOKKEEPING |= {"history"}

Annotation = tuple[list[str], list[tuple[str, str]]]
"""Cells of which one names an image, and its answers, each with its question."""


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
        if empty := [
            own.get("name") for own in root.findall("image") if own.find("*[@label]") is None
        ]:
            count = counted(len(empty), "image")
            labels.notice(
                f"{path}: took {count} that nobody annotated to show no class: {some(empty, 3)}."
            )
        for track in root.findall("track[@label]") + root.findall("tag[@label]"):
            for shape in track.iterfind("*[@frame]") if track.tag == "track" else [track]:
                sample = labels.locate(f"frame_{shape.get('frame', ''):0>6}", path)
                if shape.get("outside") != "1":
                    labels.add(sample, track.attrib["label"])


def find_labelme(files: list[Path], labels: ImageLabels) -> list[Path]:
    return labels.find_each(files, ".json", '"shapes"|"imageData"')


def read_labelme(files: list[Path], labels: ImageLabels) -> None:
    ignored: list[Path] = []

    def read_one(path: Path) -> tuple[str, list[tuple[str, int]]]:
        """The shapes and flags of one image."""
        document = load_json(path, labels.options.encoding)
        with parsing(path, "LabelMe, for it lacks or misuses a key"):
            names = [shape["label"].strip() for shape in document["shapes"]]
            flags = [name for name, is_set in (document.get("flags") or {}).items() if is_set]
            if IGNORE in flags:
                ignored.append(path)
            names += flags
            pairs = [(name, PRESENT) for name in names if name not in LABELME_NO_CLASS]
            return str(document.get("imagePath") or ""), pairs

    samples = labels.read_each(files, read_one)
    labels.unlabelled.update(samples[path] for path in ignored)


def find_label_studio(files: list[Path], labels: ImageLabels) -> list[Path]:
    exports = (path for path in files if kind_of(path) in (".json", ".csv", ".tsv"))
    return [p for p in exports if re.search(f"{SIGNATURE}|{FULL_SIGNATURE}", start_of(p, 1 << 16))]


def read_label_studio(files: list[Path], labels: ImageLabels) -> None:
    seen: dict[str, set[frozenset[tuple[str, str]]]] = {}
    for path in files:
        is_full = re.search(FULL_SIGNATURE, start_of(path, 1 << 16), re.DOTALL)
        with parsing(path, "Label Studio's, for it lacks or misuses a key"):
            for cells, answers in (_studio_tasks if is_full else _studio_rows)(path, labels):
                images = (c for c in cells if names_an_image(path_parts(c)[-1]))
                if (image := next(images, None)) is None:
                    raise InputError(f"{path}: the task with {some(cells)} names no image.")
                labels.imply_part(sample := labels.locate(image, path), Path(path.name))
                seen.setdefault(sample, set()).add(frozenset(answers))
    given = {sample: frozenset().union(*opinions) for sample, opinions in seen.items()}
    uses = Counter(answer for _, answer in frozenset().union(*given.values()))
    shared = {question for own in given.values() for question, answer in own if uses[answer] > 1}
    for sample, own in given.items():
        for question, answer in own:  # Two questions may both be answered with 'yes'.
            labels.add(
                sample, f"{question}: {answer}" if question in shared and question else answer
            )
    if split := [sample for sample, opinions in seen.items() if len(opinions) > 1]:
        count = counted(len(split), "image")
        labels.warn(f"The annotations of {count} disagree, and were merged: {some(split)}.")


def _studio_tasks(path: Path, labels: ImageLabels) -> Iterator[Annotation]:
    chosen = labels.options.label_columns
    for task in load_json(path, labels.options.encoding):
        for done in task.get("annotations", task.get("completions", [])):
            results = [r for r in done["result"] if not chosen or r.get("from_name") in chosen]
            if not done.get("was_cancelled"):
                answers = [
                    (_question(r), name) for r in results for name in labels_in(r.get("value"))
                ]
                yield list(map(str, task["data"].values())), answers


def _question(result: dict[str, Any]) -> str:
    """Boxes and polygons of one class are that class, whichever control drew them."""
    return (
        result.get("from_name", "")
        if {"choices", "taxonomy"} & set(result.get("value", ()))
        else ""
    )


def _studio_rows(path: Path, labels: ImageLabels) -> Iterator[Annotation]:
    state_roles(table := labels.loader.table(path), labels.options)
    table.take(table.named(BOOKKEEPING))
    images = [] if table.ids is None else [table.ids]
    images += table.take(c for c in table.rest if names_an_image(path_parts(table[c][0])[-1]))
    done = table[table.choose(["annotation_id"], "the format")[0]]
    open_rows = [row for row, is_done in enumerate(done) if not is_done]
    table.take(c for c in table.rest if any(table[c][row] for row in open_rows))  # A task's data.
    table.labels, table.ids = table.labels or _answer_columns(table), next(iter(images), None)
    name_unused(table, table.rest)
    labels.problems += table.problems
    labels.tables.append(table)
    for row in sorted(set(range(len(table))).difference(open_rows)):
        answers = []
        for column in (column for column in table.labels if table[column][row]):
            question = "" if 'labels"' in table[column][row] else table.names[column]
            answers += [(question, name) for name in parse_cell(table[column][row])]
        yield [table[column][row] for column in images], answers


def _answer_columns(table: Table) -> list[int]:
    """A short export does not say whether a column of plain words is an answer."""
    parsed = [c for c in table.rest if any(cell.startswith(("[{", '{"')) for cell in table[c])]
    plain = [c for c in table.rest if c not in parsed and table.typed(c).type == CATEGORY]
    parsed = [c for c in parsed if any(map(parse_cell, set(table[c]) - {""}))]  # Not ratings.
    if not (choice := table.named({"choice"}, plain)) and len(plain) + bool(parsed) > 1:
        cause = f"{table.titles(parsed + plain)} may be answers, or the tasks' own data."
        raise table.error(f"{cause} Choose with --label-columns, or export the full JSON.")
    return table.take(parsed + (choice or plain))
