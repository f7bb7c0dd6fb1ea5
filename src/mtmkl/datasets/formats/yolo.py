"""YOLO: one text file of boxes for each image, and a list of the classes' names."""

import os
import posixpath
import re
from pathlib import Path

import yaml

from mtmkl.datasets.collecting import ImageLabels
from mtmkl.datasets.files import read_text
from mtmkl.datasets.parts import part_in_path
from mtmkl.datasets.tables.words import is_number
from mtmkl.datasets.wording import counted
from mtmkl.errors import InputError

NAME_FILES = {"classes.txt", "_classes.txt", "labels.txt", "names.txt", "_darknet.labels"}
YAML_SUFFIXES = (".yaml", ".yml")


def may_hold_names(path: Path) -> bool:
    return path.name.lower() in NAME_FILES or path.suffix.lower() in (".names", *YAML_SUFFIXES)


def holds_boxes(path: Path) -> bool:
    """Whether a text file starts with a class and at least four coordinates."""
    with path.open("rb") as stream:
        start = stream.read(200).replace(b"\0", b"")
    return bool(re.match(rb"\W*[0-9]+(\.0+)?([ \t]+[-0-9.,eE]+){4}", start))


def read_yolo(files: list[Path], name_files: list[list[Path]], labels: ImageLabels) -> None:
    """``name_files`` may hold the classes' names; the nearest group that has any counts."""
    names = _class_names(name_files, labels)
    texts = [path for path in files if path.suffix.lower() == ".txt" and not may_hold_names(path)]
    if not texts:
        raise InputError("Found no YOLO .txt files. Name their folder with --labels.")
    common = Path(os.path.commonpath([path.parent for path in texts]))
    source_of: dict[str, Path] = {}
    failures = []
    for path in texts:
        base = labels.root if path.is_relative_to(labels.root) else common
        own_name = path.relative_to(base).with_suffix("").as_posix()
        in_images = re.sub(r"(^|/)labels/", r"\1images/", own_name)
        reference = next(filter(labels.index.candidates, (in_images, own_name)), None)
        if reference is None and not holds_boxes(path):
            continue  # A README, or a list of images.
        try:
            item = labels.locate(reference or path.stem, str(path))
            if source_of.setdefault(item, path) != path:
                raise InputError(f"{path} and {source_of[item]} both describe {item!r}.")
            _add_boxes(path, item, names, labels)
        except InputError as error:
            failures.append(str(error))
    if failures:
        raise InputError("\n".join(failures))
    # By YOLO's convention an image without a file is background, but a whole folder of such
    # images is more likely an unlabelled test set.
    folders = {posixpath.dirname(item) for item in source_of}
    unlisted = [name for name in labels.index.names if name not in source_of]
    if background := [name for name in unlisted if posixpath.dirname(name) in folders]:
        labels.notice(f"Took {counted(len(background), 'image')} without a .txt to show no class.")
    for item in (*background, *source_of):
        labels.add_item(item)
        labels.implied_parts[item] = part_in_path(Path(item).parent)


def _add_boxes(path: Path, item: str, names: dict[int, str] | None, labels: ImageLabels) -> None:
    for line, text in enumerate(read_text(path, labels.options.encoding).splitlines(), start=1):
        values = text.partition("#")[0].split()
        if not values:
            continue
        number = re.fullmatch(r"([0-9]{1,9})(\.0+)?", values[0])
        if not number or len(values) < 5 or not all(map(is_number, values)):
            raise InputError(
                f"{path}, line {line}: {text[:80]!r} is not a class number followed by a box."
            )
        class_number = int(number.group(1))
        if names is not None and class_number not in names:
            raise InputError(
                f"{path}, line {line}: the class {class_number} has no name; "
                f"the names end at {max(names)}."
            )
        labels.add(item, str(class_number) if names is None else names[class_number])


def _class_names(groups: list[list[Path]], labels: ImageLabels) -> dict[int, str] | None:
    for files in groups:
        read = {
            path: _read_names(path, labels.options.encoding) for path in files if path.is_file()
        }
        if lists := {path: names for path, names in read.items() if names}:
            break
    else:
        labels.warn("No data.yaml, obj.names or classes.txt was found, so classes go by number.")
        return None
    (first, names), *others = lists.items()
    labels.notice(f"The classes' names were read from {first}.")
    for other, other_names in others:
        if other_names != names:
            raise InputError(
                f"{first} and {other} name the classes differently. Choose one with --labels."
            )
    return names


def _read_names(path: Path, encoding: str | None) -> dict[int, str]:
    text = read_text(path, encoding)
    if path.suffix.lower() not in YAML_SUFFIXES:
        lines = [line.strip() for line in text.rstrip().splitlines()]
        if "" in lines:
            raise InputError(
                f"{path}, line {lines.index('') + 1} is empty, so it is not clear which number "
                "the names after it have. Remove it, or write a name there."
            )
        return dict(enumerate(lines))
    try:
        # The base loader builds only text, lists and maps: the classes 'no' and '007' stay text.
        document = yaml.load(text, Loader=yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error
    names = document.get("names", []) if isinstance(document, dict) else []
    if isinstance(names, list):
        names = {str(number): name for number, name in enumerate(names)}
    if not isinstance(names, dict) or not all(
        re.fullmatch(r"[0-9]{1,9}", number) and isinstance(name, str) and name.strip()
        for number, name in names.items()
    ):
        raise InputError(f"{path}: 'names' must be a list of names, or map numbers to names.")
    return {int(number): name for number, name in names.items()}
