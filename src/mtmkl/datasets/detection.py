"""Finding out which files label a folder's images, and in which format."""

from dataclasses import dataclass
from pathlib import Path

from mtmkl.datasets.collecting import ImageLabels
from mtmkl.datasets.files import kind_of
from mtmkl.datasets.formats import coco, folders, voc, yolo
from mtmkl.datasets.parts import part_in_name
from mtmkl.datasets.tables.cells import TABLE_SUFFIXES
from mtmkl.datasets.tables.roles import names_images
from mtmkl.datasets.tables.table import read_table
from mtmkl.datasets.wording import some
from mtmkl.errors import InputError

MOST_FILES_TRIED = 20
"""More tables or JSON files than this belong to single images; they do not label the set."""


@dataclass(frozen=True)
class LabelFiles:
    format: str
    files: list[Path]


def format_of_file(path: Path, encoding: str | None) -> str:
    """The format of a file that the user gave as the labels."""
    if kind_of(path) == ".json" and coco.is_coco(path, encoding):
        return "coco"
    if kind_of(path) == ".xml":
        return "voc-xml"
    is_yolo = yolo.may_hold_names(path) and path.name.lower() != "labels.txt"
    return "yolo" if is_yolo or path.name == "obj.data" else "table"


def detect(files: list[Path], labels: ImageLabels, may_be_folders: bool) -> LabelFiles:
    """The one set of labels among ``files``. Several are refused, unless an option chooses."""
    wanted = labels.options.format
    if wanted == "folders":
        return LabelFiles("folders", [])
    found = _annotations(files, labels, wanted)
    unreadable: list[InputError] = []
    # A devkit is recognisable beyond doubt, and its lists and XML files say the same.
    if found and found[0].format == "voc":
        return found[0]
    if wanted in (None, "table"):
        found += _tables(files, labels, unreadable)
    classes = {name for name, _ in folders.class_folders(labels.index.names).values()}
    has_class_folders = may_be_folders and wanted is None and len(classes) > 1
    if len(found) > 1:
        raise InputError(
            "There are several sets of labels: "
            + "; ".join(f"{each.format} in {each.files[0]}" for each in found)
            + ". Choose one with --labels or --format."
        )
    if found:
        if has_class_folders and not any(part_in_name(name) is not None for name in classes):
            labels.warn(
                f"The labels come from {found[0].files[0]}, not from the folders "
                f"{some(sorted(classes), 3)}. For the folders, give --format folders."
            )
        return found[0]
    if has_class_folders:
        for error in unreadable:
            labels.warn(f"The folders give the classes. Passed over: {error}")
        return LabelFiles("folders", [])
    if unreadable:
        raise unreadable[0]
    raise InputError(
        f"Found no {wanted + ' ' if wanted else ''}labels for the images in {labels.root}. Name "
        "a table, a COCO file or a folder of VOC or YOLO files with --labels, or put the images "
        "into one folder for each class."
    )


def _annotations(files: list[Path], labels: ImageLabels, wanted: str | None) -> list[LabelFiles]:
    found = []
    for name in ("voc", "voc-xml", "coco", "yolo"):
        # 'voc' also stands for a devkit without class lists.
        if wanted in (None, name) or (wanted, name) == ("voc", "voc-xml"):
            if matching := _files_in_format(name, files, labels):
                found.append(LabelFiles(name, matching))
            if matching and name == "voc":
                break
    return found


def _files_in_format(name: str, files: list[Path], labels: ImageLabels) -> list[Path]:
    if name == "voc":
        return voc.class_lists(files)
    if name == "yolo":
        texts = [path for path in files if path.suffix.lower() == ".txt"]
        return next(([path] for path in texts if yolo.holds_boxes(path)), [])
    if name == "coco":
        documents = [path for path in files if kind_of(path) == ".json"]
        if len(documents) > MOST_FILES_TRIED:
            documents = [path for path in documents if not labels.index.candidates(path.stem)]
        return [path for path in documents if coco.is_coco(path, labels.options.encoding)]
    documents = [path for path in files if path.suffix.lower() == ".xml"]
    sound = set(filter(voc.is_annotation, documents))
    # A damaged file that is named like an image must be reported, not passed over.
    return [
        path
        for path in documents
        if path in sound or (sound and labels.index.candidates(path.stem))
    ]


def _tables(
    files: list[Path], labels: ImageLabels, unreadable: list[InputError]
) -> list[LabelFiles]:
    options = labels.options
    extra = {Path(name).resolve() for name in (*options.features, *options.kernels)}
    candidates = [
        path
        for path in files
        if kind_of(path) in TABLE_SUFFIXES | {".jsonl"}
        or (kind_of(path) in (".txt", ".json") and path.stem.lower() in ("labels", "tags"))
    ]
    tables = []
    for path in sorted(candidates, key=lambda path: len(path.parts))[:MOST_FILES_TRIED]:
        try:
            is_other = path.resolve() in extra or format_of_file(path, options.encoding) != "table"
            if not is_other and names_images(read_table(path, options), labels.index):
                tables.append(path)
        except InputError as error:
            unreadable.append(error)
    parts = [table_part(path) for path in tables]
    if len(tables) > 1 and None not in parts and len(set(parts)) == len(parts):
        return [LabelFiles("table", tables)]  # train.csv and test.csv
    return [LabelFiles("table", [path]) for path in tables]


def table_part(path: Path) -> int | None:
    part = part_in_name(path.name)
    return part_in_name(path.parent.name) if part is None else part
