"""PASCAL VOC's XML: one file of objects for each image."""

from pathlib import Path

from mtmkl.datasets.collecting import LEFT_OUT, PRESENT
from mtmkl.datasets.files import read_xml
from mtmkl.datasets.formats.labels import ImageLabels
from mtmkl.errors import InputError


def find(files: list[Path], labels: ImageLabels) -> list[Path]:
    return labels.find_each(files, ".xml", r"<annotation\b")


def read(files: list[Path], labels: ImageLabels) -> None:
    def read_one(path: Path) -> tuple[str, list[tuple[str, int]]]:
        root, pairs = read_xml(path, labels.options.encoding), []
        if root.tag != "annotation":
            raise InputError(f"{path} is no VOC annotation: it starts with <{root.tag}>.")
        # Direct children only: a person's <part> has a <name> too.
        for number, element in enumerate(root.findall("object"), start=1):
            if not (name := element.findtext("name", "").strip()):
                raise InputError(f"{path}: object {number} has no <name>.")
            difficult = element.findtext("difficult", "").strip().lower() in ("1", "1.0", "true")
            if element.findtext("deleted") != "1":
                pairs.append((name, LEFT_OUT if difficult else PRESENT))
        return root.findtext("filename", "").strip(), pairs

    labels.read_each(files, read_one)
    labels.keep_listed(p for p in labels.files if p.parent.name.lower() in ("main", "imagesets"))
