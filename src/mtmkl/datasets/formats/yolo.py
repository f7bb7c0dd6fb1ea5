"""YOLO: one text file of boxes for each image, and a list of the classes' names."""

import posixpath
import re
from collections.abc import Iterator
from pathlib import Path

import yaml

from mtmkl.datasets.collecting import PRESENT
from mtmkl.datasets.files import parsing, read_text, start_of
from mtmkl.datasets.formats.labels import ImageLabels
from mtmkl.datasets.wording import counted
from mtmkl.errors import InputError

NAME_FILES = r"(?i)(_?classes|labels|names)\.txt|_darknet\.labels|.*\.(names|ya?ml)"
NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")


def find(files: list[Path], labels: ImageLabels) -> list[Path]:
    if len(files) == 1 and re.fullmatch(rf"{NAME_FILES}|obj\.data", files[0].name):
        # The user pointed at the list of names, and the boxes lie near it.
        is_table = files[0].name.lower() == "labels.txt"
        return [] if is_table else files + find(_texts(labels.files), labels)
    return labels.find_each(_texts(files), ".txt", r"^\W*[0-9]+(\.0+)?([ \t]+[-0-9.,eE]+){4}")


def read(files: list[Path], labels: ImageLabels) -> None:
    if not (texts := _texts(files)):
        raise InputError("Found no YOLO .txt files. Name their folder with --labels.")
    above = [sorted(folder.iterdir()) for folder in texts[0].absolute().parents[:4]]
    names = _class_names([files, labels.files, *above], labels)
    labels.read_each(texts, lambda path: ("", _boxes(path, names, labels)))
    # By YOLO's convention an image without a file is background, but a whole folder of such
    # images is more likely an unlabelled test set.
    folders = set(map(posixpath.dirname, labels.samples))
    settings = " ".join(map(start_of, labels.used))
    listed = labels.keep_listed(sorted(set(_texts(labels.files)).difference(texts)), settings)
    listed = listed or {name for name in labels.index.names if posixpath.dirname(name) in folders}
    if background := listed.difference(labels.samples):
        labels.notice(f"Took {counted(len(background), 'image')} without a .txt to show no class.")
    for sample in background:
        labels.include(sample)


def _texts(files: list[Path]) -> list[Path]:
    return [p for p in files if p.suffix.lower() == ".txt" and not re.fullmatch(NAME_FILES, p.name)]


def _boxes(path: Path, names: dict[int, str], labels: ImageLabels) -> Iterator[tuple[str, int]]:
    for line, text in enumerate(read_text(path, labels.options.encoding).splitlines(), start=1):
        if values := text.partition("#")[0].split():
            match = re.fullmatch(r"([0-9]{1,9})(\.0+)?", values[0])
            if not match or len(values) < 5 or not all(map(NUMBER.fullmatch, values)):
                raise InputError(f"{path}, line {line}: {text[:80]!r} is not a class and a box.")
            if (number := int(match[1])) not in names and names:
                raise InputError(f"{path}, line {line}: the class {number} has no name.")
            yield names.get(number, str(number)), PRESENT


def _class_names(groups: list[list[Path]], labels: ImageLabels) -> dict[int, str]:
    """The names in the nearest group of files that has any."""
    for files in groups:
        likely = (path for path in files if re.fullmatch(NAME_FILES, path.name) and path.is_file())
        read = {path: _read_names(path, labels) for path in likely}
        if lists := [path for path, names in read.items() if names]:
            if others := [path for path in lists if read[path] != read[lists[0]]]:
                raise InputError(f"{lists[0]} and {others[0]} differ. Choose one with --labels.")
            labels.notice(f"The classes' names were read from {lists[0]}.")
            labels.used.update(lists)
            return read[lists[0]]
    labels.warn("No data.yaml, obj.names or classes.txt was found, so classes go by number.")
    return {}


def _read_names(path: Path, labels: ImageLabels) -> dict[int, str]:
    text = read_text(path, labels.options.encoding)
    document: object = {"names": text.rstrip().splitlines()}
    with parsing(path, "a list of names, or a map from numbers to names"):
        if path.suffix.lower() in (".yaml", ".yml"):
            document = yaml.load(text, yaml.BaseLoader)  # The classes 'no' and '007' stay text.
        names = document.get("names", []) if isinstance(document, dict) else []
        pairs = enumerate(names) if isinstance(names, list) else names.items()
        names = {int(number): name.strip() for number, name in pairs}
    if empty := [number for number, name in names.items() if not name]:
        raise InputError(f"{path}: the name of class {empty[0]} is empty. Remove it or fill it in.")
    return names
