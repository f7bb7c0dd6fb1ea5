"""LabelMe: one JSON file for each image, with shapes and flags."""

from pathlib import Path

from mtmkl.datasets.collecting import PRESENT
from mtmkl.datasets.files import parsing, read_json
from mtmkl.datasets.formats.labels import ImageLabels

NO_CLASSES = ("__ignore__", "_background_")


def find(files: list[Path], labels: ImageLabels) -> list[Path]:
    return labels.find_each(files, ".json", '"shapes"|"imageData"')


def read(files: list[Path], labels: ImageLabels) -> None:
    def read_one(path: Path) -> tuple[str, list[tuple[str, int]]]:
        document = read_json(path, labels.options.encoding)
        with parsing(path, "LabelMe, for it lacks or misuses a key"):
            names = [shape["label"].strip() for shape in document["shapes"]]
            names += [name for name, is_set in (document.get("flags") or {}).items() if is_set]
            pairs = [(name, PRESENT) for name in names if name and name not in NO_CLASSES]
            return str(document.get("imagePath") or ""), pairs

    labels.read_each(files, read_one)
