"""PASCAL VOC: a devkit's lists for each class, or one XML file of objects for each image."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

from mtmkl.datasets.collecting import LEFT_OUT, PRESENT
from mtmkl.datasets.files import read_text, read_xml, start_of
from mtmkl.datasets.formats.labels import ImageLabels
from mtmkl.datasets.parts import PART_OF_WORD, TEST
from mtmkl.datasets.wording import some
from mtmkl.errors import InputError


def find_lists(files: list[Path], labels: ImageLabels) -> list[Path]:
    """ImageSets/Main/CLASS_PART.txt, with lines like '2008_0008 -1'."""
    return [
        path
        for path in files
        if (path.parent.name.lower(), path.suffix) == ("main", ".txt")
        and "_" in path.stem
        and path.stem.rpartition("_")[2] in PART_OF_WORD
        # 'train_val.txt' is the class 'train' in one devkit, and a list of ids in another.
        and len(start_of(path).strip().partition("\n")[0].split()) != 1
    ]


def read_lists(files: list[Path], labels: ImageLabels) -> None:
    if len(years := sorted({path.parents[2] for path in files})) > 1:
        raise InputError(f"There are several VOC sets: {some(years)}. Give the folder of one.")
    is_here, locate = cache(labels.index.candidates), cache(lambda i: labels.locate(i, years[0]))
    stated: dict[str, dict[str, tuple[int, Path, int]]] = {}
    for path in files:
        class_name, _, part_word = path.stem.rpartition("_")
        part, entries = PART_OF_WORD[part_word], list(_entries(path, labels))
        if not entries:
            labels.warn(f"{path} is empty.")
        if part == TEST and not any(value for _, _, value in entries):
            continue  # The challenge's test lists hide their labels behind zeros.
        seen = stated.setdefault(class_name, {})
        for line, image_id, value in entries:
            if part == TEST and not is_here(image_id):
                continue  # Test images come in an archive of their own.
            sample = locate(image_id)
            if part_word != "trainval":
                labels.implied_parts[sample] = part
            first_value, first_path, first_line = seen.setdefault(sample, (value, path, line))
            if first_value != value:
                first = f"{first_path}, line {first_line}"
                raise InputError(f"{path}, line {line} and {first} disagree about {image_id!r}.")
    for class_name, seen in stated.items():
        if seen:
            labels.add_column(list(seen), class_name, [value for value, _, _ in seen.values()])
        if unstated := [sample for sample in labels.samples if sample not in seen]:
            labels.warn(f"Took {some(unstated, 3)} not to show {class_name!r}: no list says.")


def _entries(path: Path, labels: ImageLabels) -> Iterator[tuple[int, str, int]]:
    for line, text in enumerate(read_text(path, labels.options.encoding).splitlines(), start=1):
        if words := text.strip().rsplit(maxsplit=1):
            if len(words) != 2 or words[1] not in ("1", "+1", "0", "-1"):
                raise InputError(f"{path}, line {line}: {text!r} is not an id and 1, 0 or -1.")
            yield line, words[0], int(words[1])


def find_annotations(files: list[Path], labels: ImageLabels) -> list[Path]:
    return labels.find_each(files, ".xml", r"<annotation\b")


def read_annotations(files: list[Path], labels: ImageLabels) -> None:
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
