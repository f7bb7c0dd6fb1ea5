"""PASCAL VOC: a devkit's class lists, or one XML file for each image."""

import os
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from mtmkl.datasets.collecting import LEFT_OUT, PRESENT, ImageLabels
from mtmkl.datasets.files import read_text
from mtmkl.datasets.parts import PART_OF_WORD, TEST, part_in_path
from mtmkl.datasets.wording import counted, some
from mtmkl.errors import InputError

# Labelling tools on Chinese Windows write this encoding without declaring it.
LEGACY_ENCODING = "gb18030"


def without_masks(images: list[Path]) -> list[Path]:
    """A devkit keeps its photographs in JPEGImages, and masks of the same names beside that."""
    has_masks = any(path.parent.name.startswith("Segmentation") for path in images)
    photographs = [path for path in images if "JPEGImages" in path.parts]
    return photographs if has_masks and photographs else images


def class_lists(files: list[Path]) -> list[Path]:
    """A devkit's files ImageSets/Main/CLASS_PART.txt, with lines such as '2008_000008 -1'."""
    return [
        path
        for path in files
        if path.parent.name.lower() == "main"
        and path.suffix == ".txt"
        and "_" in path.stem
        and path.stem.rpartition("_")[2] in PART_OF_WORD
        # 'train_val.txt' is the class 'train' in one devkit, and a list of ids in another.
        and len(_first_line(path).split()) != 1
    ]


def _first_line(path: Path) -> bytes:
    with path.open("rb") as stream:
        return next((line for line in stream if line.strip()), b"")


def read_devkit(lists: list[Path], labels: ImageLabels) -> None:
    years = sorted({str(path.parents[2]) for path in lists})
    if len(years) > 1:
        raise InputError(f"There are several VOC sets: {some(years)}. Give the folder of one.")
    found: dict[str, str | None] = {}
    stated: dict[str, dict[str, tuple[int, Path, int]]] = {}
    for path in lists:
        class_name, _, part_word = path.stem.rpartition("_")
        part = PART_OF_WORD[part_word]
        entries = _read_class_list(path, labels.options.encoding)
        if not entries:
            labels.warn(f"{path} is empty.")
        if part == TEST and not any(value for _, _, value in entries):
            continue  # The challenge's test lists hide their labels behind zeros.
        seen = stated.setdefault(class_name, {})
        for line, image_id, value in entries:
            if image_id not in found:
                found[image_id] = labels.index.find(image_id, f"{path}, line {line}")
            if found[image_id] is None and part == TEST:
                continue  # Test images come in an archive of their own.
            item = found[image_id] or labels.locate(image_id, f"{path}, line {line}")
            if part_word != "trainval":
                labels.implied_parts[item] = part
            if item not in seen:
                seen[item] = (value, path, line)
                labels.add(item, class_name, value)
            elif seen[item][0] != value:
                raise InputError(
                    f"{path}, line {line} and {seen[item][1]}, line {seen[item][2]} "
                    f"disagree about {image_id!r}. Correct one of them."
                )
    for class_name, seen in stated.items():
        if unstated := [item for item in labels.items if item not in seen]:
            labels.warn(
                f"The lists of {class_name!r} lack {counted(len(unstated), 'image')}, "
                f"taken not to show it: {some(unstated, 3)}."
            )


def _read_class_list(path: Path, encoding: str | None) -> list[tuple[int, str, int]]:
    entries = []
    for line, text in enumerate(read_text(path, encoding).splitlines(), start=1):
        words = text.strip().rsplit(maxsplit=1)
        if not words:
            continue
        if len(words) != 2 or words[1] not in ("1", "+1", "0", "-1"):
            raise InputError(f"{path}, line {line}: {text!r} is not an id followed by 1, 0 or -1.")
        entries.append((line, words[0], int(words[1])))
    return entries


def is_annotation(path: Path) -> bool:
    """Whether an XML file looks like a VOC annotation, from its first bytes."""
    with path.open("rb") as stream:
        start = stream.read(2048).replace(b"\0", b"")
    return b"<annotation" in start and b"<annotations" not in start


def read_annotations(files: list[Path], labels: ImageLabels) -> None:
    common = Path(os.path.commonpath([path.parent for path in files]))
    source_of: dict[str, Path] = {}
    failures = []
    for path in files:
        try:
            annotation = _parse(path, labels.options.encoding)
            item = labels.locate(_image_of(path, common, annotation, labels), str(path))
            if source_of.setdefault(item, path) != path:
                raise InputError(f"{path} and {source_of[item]} both describe {item!r}.")
            labels.implied_parts[item] = part_in_path(path.parent.relative_to(common))
            _add_objects(path, annotation, item, labels)
        except InputError as error:
            failures.append(str(error))
    if failures:
        raise InputError("\n".join(failures))


def _parse(path: Path, encoding: str | None) -> Element:
    try:
        root = ElementTree.fromstring(read_text(path, encoding, LEGACY_ENCODING).lstrip())
    except ParseError as error:
        raise InputError(f"{path} is not well-formed XML: {error}.") from error
    except DefusedXmlException as error:
        raise InputError(f"{path} declares XML entities, which are never expanded.") from error
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]  # Drop the namespace.
    if root.tag != "annotation":
        raise InputError(f"{path} is no VOC annotation: it starts with <{root.tag}>.")
    return root


def _image_of(path: Path, common: Path, annotation: Element, labels: ImageLabels) -> str:
    """The XML file's own name counts first: <filename> goes stale when images are renamed."""
    base = labels.root if path.is_relative_to(labels.root) else common
    own_name = path.relative_to(base).with_suffix("").as_posix()
    stated = (annotation.findtext("filename") or "").strip()
    for reference in (own_name, path.stem, stated):
        if reference and labels.index.candidates(reference):
            if reference is stated:
                labels.notice(f"No image is named like {path}; its <filename> {stated!r} was used.")
            return reference
    return path.stem


def _add_objects(path: Path, annotation: Element, item: str, labels: ImageLabels) -> None:
    # Direct children only: a person's <part> has a <name> too.
    for number, element in enumerate(annotation.findall("object"), start=1):
        class_name = element.findtext("name") or ""
        if not class_name.strip():
            raise InputError(f"{path}: object {number} has no <name>.")
        difficult = (element.findtext("difficult") or "").strip().lower() in ("1", "1.0", "true")
        labels.add(item, class_name.strip(), LEFT_OUT if difficult else PRESENT)
