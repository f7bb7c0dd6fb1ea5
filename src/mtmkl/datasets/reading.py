"""Reading a data set, whatever its format."""

from dataclasses import replace
from pathlib import Path

from mtmkl.datasets.archives import is_archive, unpacked
from mtmkl.datasets.collecting import ImageLabels
from mtmkl.datasets.dataset import Dataset
from mtmkl.datasets.detection import LabelFiles, detect, format_of_file, table_part
from mtmkl.datasets.files import kind_of, list_files, natural_order
from mtmkl.datasets.formats import coco, folders, voc, yolo
from mtmkl.datasets.images import is_image
from mtmkl.datasets.numeric.joining import add_to_images, join_blocks
from mtmkl.datasets.numeric.loading import (
    holds_arrays,
    is_label_file,
    load_data_files,
    load_extra_files,
)
from mtmkl.datasets.options import DETECT, ReadOptions, flag
from mtmkl.datasets.tables.cells import TABLE_SUFFIXES
from mtmkl.datasets.tables.labels import read_image_table
from mtmkl.datasets.tables.roles import holds_features
from mtmkl.datasets.tables.table import read_table
from mtmkl.datasets.wording import some
from mtmkl.errors import InputError

NUMERIC_FORMATS = ("features", "kernels")


def read_dataset(data: Path, labels: Path | None = None, options: ReadOptions = DETECT) -> Dataset:
    """Read the labels of images, or feature tables, or kernels. No image is opened yet.

    ``data`` is a folder, an archive or a file; ``labels`` is needed if the labels lie elsewhere.
    Images are sorted by name and classes alphabetically; a table's rows keep their order.
    """
    try:
        data = _existing(Path(data), options)
        labels = None if labels is None else _existing(Path(labels), options)
        dataset = (
            _read_folder(data, labels, options)
            if data.is_dir()
            else _read_file(data, labels, options)
        )
    except OSError as error:
        raise InputError(f"{error.filename or data} cannot be read: {error.strerror}.") from error
    for option, result in (("group_column", dataset.groups), ("split_column", dataset.parts)):
        if getattr(options, option) is not None and result is None:
            raise InputError(
                f"No table has the column {getattr(options, option)!r}, which {flag(option)} "
                "names. A table of images and that column can be added with --features."
            )
    return replace(dataset, problems=list(dict.fromkeys(dataset.problems)))


def _existing(path: Path, options: ReadOptions) -> Path:
    path = path.expanduser()
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    if is_archive(path):
        return unpacked(path, Path(options.unpack_to) if options.unpack_to else None)
    return path


def _read_file(data: Path, labels: Path | None, options: ReadOptions) -> Dataset:
    if is_image(data):
        raise InputError(f"{data} is one image. Give the folder with all the images.")
    if labels is None and not holds_arrays(data) and options.format not in NUMERIC_FORMATS:
        is_table = format_of_file(data, options.encoding) == "table"
        if not is_table or options.format or not holds_features(read_table(data, options), options):
            # A label file alone: its images lie beside it, or beside its folder.
            folder = data.absolute().parent
            if folder.name.lower() in ("annotations", "labels"):
                folder = folder.parent
            files = list_files(folder)
            if any(map(is_image, files)):
                return _read_images(folder, files, data.absolute(), options)
            if not is_table:
                raise _no_images(folder)
    return _read_numbers([data], labels, options)


def _read_folder(data: Path, labels: Path | None, options: ReadOptions) -> Dataset:
    files = list_files(data)
    if options.format not in NUMERIC_FORMATS and any(map(is_image, files)):
        return _read_images(data, files, labels, options)
    others = {Path(name).resolve() for name in (*options.features, *options.kernels, labels or "")}
    numeric = [
        path
        for path in files
        if holds_arrays(path)
        or kind_of(path) in TABLE_SUFFIXES
        or (kind_of(path) == ".txt" and is_label_file(path))
        if path.resolve() not in others
    ]
    if not numeric:
        raise _no_images(data)
    return _read_numbers(
        sorted(numeric, key=lambda path: natural_order(str(path))), labels, options
    )


def _no_images(folder: Path) -> InputError:
    return InputError(
        f"{folder} holds no images and no feature tables. Give the images' folder as the data, "
        "and labels that lie elsewhere with --labels."
    )


def _read_numbers(files: list[Path], labels: Path | None, options: ReadOptions) -> Dataset:
    return join_blocks(load_data_files(files, labels, options) + load_extra_files(options), options)


def _read_images(
    root: Path, files: list[Path], given: Path | None, options: ReadOptions
) -> Dataset:
    labels = ImageLabels(root, voc.without_masks(list(filter(is_image, files))), options)
    label_files = files
    if given is None:
        source = detect(files, labels, may_be_folders=True)
    elif given.is_dir():
        label_files = list_files(given)
        source = detect(label_files, labels, may_be_folders=given.samefile(root))
    else:
        source = LabelFiles(options.format or format_of_file(given, options.encoding), [given])

    if source.format == "yolo":
        _read_yolo(files, label_files, given, labels)
    elif source.format == "coco":
        coco.read_coco(source.files, labels)
    elif source.format == "voc":
        voc.read_devkit(source.files, labels)
    elif source.format == "voc-xml":
        voc.read_annotations(source.files, labels)
    else:
        if source.format == "folders":
            folders.read_folders(labels)
        # Beside class folders, a table may still give groups or a split.
        for path in source.files:
            read_image_table(read_table(path, options), labels, table_part(path))
    if given is None and source.format in ("table", "coco"):
        labels.notice(f"The labels were read from {some(source.files)}.")

    listed = list(labels.items)
    dataset = labels.to_dataset(source.format)
    if blocks := load_extra_files(options):
        order_is_plain = listed == sorted(listed) == sorted(listed, key=natural_order)
        dataset = add_to_images(dataset, blocks, options, order_is_plain)
    return dataset


def _read_yolo(
    data_files: list[Path], label_files: list[Path], given: Path | None, labels: ImageLabels
) -> None:
    if given is not None and given.is_file():
        # The user pointed at the list of names; the boxes lie beside it, or with the images.
        beside = list_files(given.parent)
        has_boxes = any(yolo.holds_boxes(path) for path in beside if path.suffix == ".txt")
        label_files = beside if has_boxes else data_files
        searched = [[given], beside]
    else:
        folder = (given or labels.root).absolute()
        above = [sorted(parent.iterdir()) for parent in folder.parents[:2]]
        searched = [label_files, data_files, *above]
    candidates = [[path for path in files if yolo.may_hold_names(path)] for files in searched]
    yolo.read_yolo(label_files, candidates, labels)
