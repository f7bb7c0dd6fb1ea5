"""COCO and LVIS: JSON files with images, categories and annotations."""

import os
from pathlib import Path
from typing import Any

from mtmkl.datasets.collecting import ABSENT, PRESENT
from mtmkl.datasets.column_types import as_text
from mtmkl.datasets.files import kind_of, load_json, parsing, read_text
from mtmkl.datasets.formats.labels import ImageLabels
from mtmkl.datasets.wording import some
from mtmkl.errors import InputError


def find(files: list[Path], labels: ImageLabels) -> list[Path]:
    """The files are not parsed, so that a damaged one is reported later and not passed over."""
    documents = [path for path in files if kind_of(path) == ".json"]
    texts = ((path, read_text(path, labels.options.encoding)) for path in documents)
    keys = ('"categories"', '"category_id"')
    found = [path for path, text in texts if '"images"' in text and any(k in text for k in keys)]
    # Beside COCO's own 'instances' files lie others about the same images, such as keypoints.
    return [path for path in found if path.name.startswith("instances")] or found


def read(files: list[Path], labels: ImageLabels) -> None:
    common = Path(os.path.commonpath([path.parent for path in files]))
    described: dict[str, tuple[Path, dict[str, int]]] = {}
    for path in files:
        with parsing(path, "COCO, for it lacks or misuses a key"):
            classes_of = _classes_of_images(path, load_json(path, labels.options.encoding), labels)
        for sample, classes in classes_of.items():
            other, other_classes = described.setdefault(sample, (path, classes))
            if other_classes != classes:
                raise InputError(
                    f"{path} and {other} disagree on {sample!r}. Choose with --labels."
                )
            labels.imply_part(sample, path.relative_to(common))
            for class_name, value in classes.items():
                labels.add(sample, class_name, value)


def _classes_of_images(path: Path, document: Any, labels: ImageLabels) -> dict[str, dict[str, int]]:
    categories = _by_id(path, document["categories"], "name")
    names = _by_id(path, document["images"], "file_name")
    samples = {key: labels.locate(name, path, f", image {key}") for key, name in names.items()}
    classes: dict[str, dict[str, int]] = {sample: {} for sample in samples.values()}
    for number, annotation in enumerate(document["annotations"], start=1):
        # Panoptic files keep an image's categories in its segments.
        for part in annotation.get("segments_info", [annotation]):
            image, category = as_text(annotation["image_id"]), as_text(part["category_id"])
            if image not in samples or category not in categories:
                what = f"category {category!r}" if image in samples else f"image {image!r}"
                raise InputError(f"{path}, annotation {number}: there is no {what}.")
            classes[samples[image]][categories[category]] = PRESENT
    if unused := set(categories.values()).difference(*classes.values()):
        labels.notice(f"{path}: no annotation uses the categories {some(sorted(unused))}.")
    if verified := [image for image in document["images"] if "neg_category_ids" in image]:
        labels.only_verified(path)
    for image in verified:
        for name in {categories[as_text(key)] for key in image["neg_category_ids"]} - unused:
            classes[samples[as_text(image["id"])]].setdefault(name, ABSENT)
    return classes


def _by_id(path: Path, records: list[dict[str, Any]], field: str) -> dict[str, str]:
    values: dict[str, str] = {}
    for record in records:
        key, value = as_text(record["id"]), as_text(record.get(field, record.get("coco_url")))
        if not value.strip():
            raise InputError(f"{path}: the entry with the id {key} has no {field!r}.")
        if values.setdefault(key, value) != value:
            raise InputError(f"{path}: {values[key]!r} and {value!r} share the id {key}.")
    return values
