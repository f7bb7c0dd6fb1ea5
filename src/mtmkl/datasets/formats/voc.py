"""A PASCAL VOC devkit: the lists ImageSets/Main/CLASS_PART.txt, with lines like '2008_0008 -1'."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

from mtmkl.datasets.files import read_text, start_of
from mtmkl.datasets.formats.labels import ImageLabels
from mtmkl.datasets.parts import PART_OF_WORD, TEST
from mtmkl.datasets.wording import some
from mtmkl.errors import InputError


def without_masks(images: list[Path]) -> list[Path]:
    """A devkit keeps its photographs in JPEGImages, and masks of the same names beside that."""
    has_masks = any(path.parent.name.startswith("Segmentation") for path in images)
    photographs = [path for path in images if "JPEGImages" in path.parts]
    return photographs if has_masks and photographs else images


def find(files: list[Path], labels: ImageLabels) -> list[Path]:
    return [
        path
        for path in files
        if (path.parent.name.lower(), path.suffix) == ("main", ".txt")
        and "_" in path.stem
        and path.stem.rpartition("_")[2] in PART_OF_WORD
        # 'train_val.txt' is the class 'train' in one devkit, and a list of ids in another.
        and len(start_of(path).strip().partition("\n")[0].split()) != 1
    ]


def read(files: list[Path], labels: ImageLabels) -> None:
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
            item = locate(image_id)
            if part_word != "trainval":
                labels.implied_parts[item] = part
            first_value, first_path, first_line = seen.setdefault(item, (value, path, line))
            if first_value != value:
                first = f"{first_path}, line {first_line}"
                raise InputError(f"{path}, line {line} and {first} disagree about {image_id!r}.")
    for class_name, seen in stated.items():
        if seen:
            labels.add_column(list(seen), class_name, [value for value, _, _ in seen.values()])
        if unstated := [item for item in labels.items if item not in seen]:
            labels.warn(f"Took {some(unstated, 3)} not to show {class_name!r}: no list says.")


def _entries(path: Path, labels: ImageLabels) -> Iterator[tuple[int, str, int]]:
    for line, text in enumerate(read_text(path, labels.options.encoding).splitlines(), start=1):
        if words := text.strip().rsplit(maxsplit=1):
            if len(words) != 2 or words[1] not in ("1", "+1", "0", "-1"):
                raise InputError(f"{path}, line {line}: {text!r} is not an id and 1, 0 or -1.")
            yield line, words[0], int(words[1])
