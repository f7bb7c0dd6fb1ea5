"""COCO: JSON files with images, categories and annotations."""

import os
from pathlib import Path
from typing import Any

from mtmkl.datasets.collecting import ImageLabels
from mtmkl.datasets.files import read_json, read_text
from mtmkl.datasets.parts import part_in_path
from mtmkl.datasets.tables.cells import as_text
from mtmkl.datasets.wording import some
from mtmkl.errors import InputError


def is_coco(path: Path, encoding: str | None) -> bool:
    """Whether a JSON file has COCO's lists. It is not parsed, so that damage is reported later."""
    text = read_text(path, encoding)
    return '"images"' in text and ('"categories"' in text or '"category_id"' in text)


def read_coco(files: list[Path], labels: ImageLabels) -> None:
    # Beside COCO's own 'instances' files lie others about the same images, such as keypoints.
    files = [path for path in files if path.name.startswith("instances")] or files
    common = Path(os.path.commonpath([path.parent for path in files]))
    described: dict[str, tuple[Path, set[str]]] = {}
    for path in files:
        for item, classes in _classes_of_images(path, labels).items():
            other, other_classes = described.setdefault(item, (path, classes))
            if other_classes != classes:
                raise InputError(
                    f"{path} and {other} disagree about {item!r}. Choose one with --labels."
                )
            labels.implied_parts[item] = part_in_path(path.relative_to(common))
            for class_name in classes:
                labels.add(item, class_name)


def _classes_of_images(path: Path, labels: ImageLabels) -> dict[str, set[str]]:
    document = read_json(path, labels.options.encoding)
    categories = _by_id(path, document, "categories", "name")
    items = {
        image_id: labels.locate(labels.nearest(name, path), f"{path}, image {image_id}")
        for image_id, name in _by_id(path, document, "images", "file_name").items()
    }
    classes: dict[str, set[str]] = {item: set() for item in items.values()}
    for number, annotation in enumerate(_records(path, document, "annotations"), start=1):
        image_id = as_text(annotation.get("image_id"))
        if image_id not in items:
            raise InputError(f"{path}, annotation {number}: there is no image {image_id!r}.")
        # Panoptic files keep an image's categories in its segments.
        has_segments = "segments_info" in annotation
        for part in _records(path, annotation, "segments_info") if has_segments else [annotation]:
            category_id = as_text(part.get("category_id"))
            if category_id not in categories:
                raise InputError(
                    f"{path}, annotation {number}: there is no category {category_id!r}."
                )
            classes[items[image_id]].add(categories[category_id])
    if unused := sorted(set(categories.values()).difference(*classes.values())):
        labels.notice(f"{path}: no annotation uses the categories {some(unused)}.")
    return classes


def _records(path: Path, document: Any, key: str) -> list[dict[str, Any]]:
    records = document.get(key) if isinstance(document, dict) else None
    if not isinstance(records, list) or not all(isinstance(record, dict) for record in records):
        raise InputError(f"{path} is not a COCO file: it lacks the list {key!r}.")
    return records


def _by_id(path: Path, document: Any, key: str, field: str) -> dict[str, str]:
    values: dict[str, str] = {}
    for number, record in enumerate(_records(path, document, key), start=1):
        record_id = as_text(record.get("id"))
        value = as_text(record.get(field, record.get("coco_url")))
        if not record_id or not value.strip():
            raise InputError(f"{path}: entry {number} of {key!r} lacks its 'id' or {field!r}.")
        if values.setdefault(record_id, value) != value:
            raise InputError(
                f"{path}: {values[record_id]!r} and {value!r} in {key!r} share the id {record_id}."
            )
    return values
