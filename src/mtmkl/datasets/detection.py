"""Finding out which files label a folder's images, and in which format."""

import re
from pathlib import Path

from mtmkl.datasets.files import kind_of, list_files, start_of
from mtmkl.datasets.formats import annotation_tools, coco, folders, table, voc, yolo
from mtmkl.datasets.formats.labels import ImageLabels, NoLabelsError
from mtmkl.datasets.load.loader import TABLE_SUFFIXES
from mtmkl.datasets.parts import part_in_name, part_in_path
from mtmkl.datasets.wording import some
from mtmkl.errors import InputError

# Of each format, what finds its files among others, and what records their labels.
# A file belongs to the first format that finds it.
FORMATS = {
    "voc": (voc.find_lists, voc.read_lists),
    "voc-xml": (voc.find_annotations, voc.read_annotations),
    "cvat": (annotation_tools.find_cvat, annotation_tools.read_cvat),
    "labelme": (annotation_tools.find_labelme, annotation_tools.read_labelme),
    "label-studio": (annotation_tools.find_label_studio, annotation_tools.read_label_studio),
    "coco": (coco.find, coco.read),
    "yolo": (yolo.find, yolo.read),
    "table": (table.find, table.read),
}
LABEL_SUFFIXES = TABLE_SUFFIXES | {
    ".xls",
    ".ods",
    ".json",
    ".jsonl",
    ".ndjson",
    ".xml",
    ".txt",
    ".yaml",
    ".yml",
}
TELLING_NAMES = r"(?i)(\D*(label|annot|truth)\D*|gt|tags)\.(?!tar|py|ipynb|md|pdf|html)"


def read_labels(files: list[Path], labels: ImageLabels, may_be_folders: bool) -> str:
    """Read the one set of labels among ``files``, and return its format."""
    wanted = labels.options.format
    found = _find(files, labels, wanted)
    classes = sorted({name for name, _ in folders.class_folders(labels.index.names).values()})
    has_folders = wanted == "folders" or (may_be_folders and not wanted and len(classes) > 1)
    sets = [(name, paths) for name, paths in found.items() if name != "table"]
    if tables := found.get("table"):
        parts = {part_in_path(Path(path.name, path.parent.name)) for path in tables} - {None}
        are_one = len(parts) == len(tables)  # train.csv and test.csv
        sets += [("table", tables)] if are_one else [("table", [path]) for path in tables]
    if len(sets) > 1:
        listing = "; ".join(f"{name} in {paths[0]}" for name, paths in sets)
        raise InputError(f"There are several sets of labels: {listing}. Give --labels or --format.")
    if sets:
        name, paths = sets[0]
        _, read = FORMATS[name]
        read(paths, labels)
        labels.used.update(paths)
        if has_folders and all(part_in_name(folder) is None for folder in classes):
            labels.warn(f"The folders {some(classes, 3)} are no classes without --format folders.")
        labels.notice(f"The labels were read from {some(paths, 3)}.")
    elif has_folders:
        name = "folders"
        folders.read(files, labels)
        if not wanted:
            _refuse_unread_labels([path for path in files if path not in labels.used], labels)
    else:
        others = some(path for path in files if kind_of(path) in LABEL_SUFFIXES)
        raise next(iter(labels.unreadable.values()), None) or NoLabelsError(
            f"Found no {wanted + ' ' if wanted else ''}labels for the images in {labels.root}"
            f"{others and ' in ' + others}. Name them with --labels, put the images into a folder "
            "for each class, or give --format features to read tables without the images."
        )
    if unused := [path for path in files if path not in labels.used]:
        labels.notice(f"Passed over the files {some(unused)}.")
    return name


def read_label_file(path: Path, labels: ImageLabels) -> str:
    """Read a file that the user gave as the labels, and return its format."""
    name = labels.options.format or format_of(path, labels)
    paths = [path]
    if name == "folders":  # Beside class folders, a table may still give groups or a split.
        folders.read([], labels)
    if name == "yolo":  # Its boxes lie beside the names, or with the images.
        labels.files = sorted({*map(Path.absolute, labels.files + list_files(path.parent))})
        paths = yolo.find(paths, labels) or paths
    _, read = FORMATS.get(name, FORMATS["table"])
    read(paths, labels)
    return name


def format_of(path: Path, labels: ImageLabels) -> str:
    fits = (name for name, (find, _) in FORMATS.items() if name != "table" and find([path], labels))
    is_matrix = kind_of(path) == ".txt" and not re.fullmatch(yolo.NAME_FILES, path.name)
    return "table" if is_matrix else next(fits, "voc-xml" if kind_of(path) == ".xml" else "table")


def _find(files: list[Path], labels: ImageLabels, wanted: str | None) -> dict[str, list[Path]]:
    found = {}
    for name, (find, _) in FORMATS.items():
        # 'voc' also stands for a devkit without class lists.
        is_wanted = wanted in (None, name, name.removesuffix("-xml"))
        if is_wanted and (paths := find(files, labels)):
            found[name], files = paths, sorted(set(files).difference(paths))
            if name == "voc":
                break  # A devkit is beyond doubt, and its lists and XML files say the same.
    return found


def _refuse_unread_labels(files: list[Path], labels: ImageLabels) -> None:
    """Folders may be batches or days. They are no classes while a file may say otherwise."""
    folder_names = {part for name in labels.samples for part in name.split("/")[:-1]}
    if suspects := [path for path in files if _may_hold_labels(path, folder_names, labels)]:
        raise InputError(
            f"{some(suspects, 3)} may hold labels, but in no format that is understood. "
            f"{labels.unreadable.get(suspects[0], '')} Name the labels with --labels, or give "
            "--format folders if the folders are the classes."
        )


def _may_hold_labels(path: Path, folder_names: set[str], labels: ImageLabels) -> bool:
    is_named = bool(re.match(TELLING_NAMES, path.name))
    if path.parent.name in folder_names and path.stem.startswith(f"{path.parent.name}_"):
        return False  # About one folder, like Tiny ImageNet's boxes.
    if kind_of(path) not in LABEL_SUFFIXES or (is_named and path in labels.unreadable):
        return is_named
    words = re.findall(r"[^\s\"',;:<>|/\\=]+", text := start_of(path, 1 << 16))
    # A list of the classes is short, or has the folders' names.
    if is_named and len(words) >= min(len(labels.samples), 2000) and folder_names.isdisjoint(words):
        return True
    others = (word for word in set(words) - folder_names if not word.isdigit())
    images = list(filter(labels.index.candidates, others))
    is_plain_list = kind_of(path) == ".txt" and not re.search(r"\S[ \t,;]+\S", text)
    return (len(images) > 1 and not is_plain_list) or bool(labels.index.candidates(path.stem))
