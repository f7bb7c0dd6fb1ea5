"""Reading a data set, whatever its format."""

from pathlib import Path

import numpy as np

from mtmkl.datasets.archives import contents
from mtmkl.datasets.dataset import Dataset
from mtmkl.datasets.detection import format_of, read_label_file, read_labels
from mtmkl.datasets.files import kind_of, list_files, natural_order
from mtmkl.datasets.formats.labels import ImageLabels, NoLabelsError
from mtmkl.datasets.formats.masks import find_masks
from mtmkl.datasets.formats.table import names_images
from mtmkl.datasets.images import is_image
from mtmkl.datasets.join.samples import add_to_images, join_tables
from mtmkl.datasets.join.views import stacked
from mtmkl.datasets.load.arrays import ARRAY_SUFFIXES
from mtmkl.datasets.load.loader import UNREAD, Loader, refusal
from mtmkl.datasets.options import COVARIATES, DETECT, NO_ORDER, ReadOptions, flag
from mtmkl.datasets.record import record
from mtmkl.datasets.roles.arrays import add_column
from mtmkl.datasets.roles.columns import find_roles
from mtmkl.datasets.roles.files import data_files, load_extras
from mtmkl.datasets.roles.orientation import oriented
from mtmkl.datasets.roles.structure import add_structure
from mtmkl.datasets.roles.tables import read_tables
from mtmkl.datasets.table import Table
from mtmkl.datasets.wording import counted, some
from mtmkl.errors import InputError

NUMERIC_FORMATS = ("features", "kernels")
FEWEST_IMAGES = 8
WHERE_TO_LOOK = "Give the images' folder as the data, and labels that lie elsewhere with --labels."
Read = tuple[Dataset, list[Table]]


def read_dataset(
    data: Path, labels: Path | None = None, options: ReadOptions | Loader = DETECT
) -> Dataset:
    """Read the labels of images, or feature tables, or kernels. No image is decoded yet.

    ``data`` is a folder, an archive or a file; ``labels`` is needed if the labels lie elsewhere.
    Images are sorted by name and classes alphabetically; a table's rows keep their order.
    """
    loader = options if isinstance(options, Loader) else Loader(options)
    options = loader.options
    try:
        data = _existing(Path(data), options)
        labels = None if labels is None else _existing(Path(labels), options)
        dataset, tables = (_read_folder if data.is_dir() else _read_file)(data, labels, loader)
    except OSError as error:
        raise InputError(f"{error.filename or data} cannot be read: {error.strerror}.") from error
    except MemoryError as error:
        raise InputError(f"{data} does not fit in the memory. Use less of it.") from error
    add_structure(dataset, tables, options)
    results = {
        "group_column": dataset.groups,
        "split_column": dataset.parts,
        "order_column": NO_ORDER if options.order_column == NO_ORDER else dataset.order,
        "batch_column": dataset.batch,
    }
    for option, result in results.items():
        if getattr(options, option) is not None and result is None:
            raise InputError(
                f"No table has the column {getattr(options, option)!r}, which {flag(option)} "
                "names. A table of images and that column can be added with --features."
            )
    found = {
        c for c in options.covariates for own in tables if set(own.find(c)) & {*own.covariates}
    }
    if absent := [name for name in options.covariates if name not in found]:
        raise InputError(f"No table has the column {some(absent)}, which --covariates names.")
    loader.reading.refuse_strays()
    dataset.reading = record(tables, options)
    dataset.problems = list(dict.fromkeys(dataset.problems))
    return dataset


def _existing(path: Path, options: ReadOptions) -> Path:
    if not (path := path.expanduser()).exists():
        raise InputError(f"{path} does not exist.")
    return contents(path, options.unpack_to)


def _read_file(data: Path, labels: Path | None, loader: Loader) -> Read:
    options = loader.options
    if is_image(data):
        raise InputError(f"{data} is one image. Give the folder with all the images.")
    if not labels and kind_of(data) not in ARRAY_SUFFIXES and options.format not in NUMERIC_FORMATS:
        # A label file alone: its images lie beside it, or beside its folder.
        folder = data.absolute().parent
        folder = folder.parent if folder.name.lower() in ("annotations", "labels") else folder
        is_table = format_of(data, ImageLabels(folder, [], loader)) == "table"
        if not is_table or options.format or names_images(data, loader):
            if any(map(is_image, files := list_files(folder))):
                return _read_images(folder, files, data.absolute(), loader)
            if not is_table:
                raise InputError(f"{folder} holds no images. {WHERE_TO_LOOK}")
    return join_tables(tables := read_tables([data], labels, loader), options), tables


def _read_folder(data: Path, labels: Path | None, loader: Loader) -> Read:
    files = list_files(data)
    if loader.options.format in NUMERIC_FORMATS or not (images := sum(map(is_image, files))):
        return _read_tables(data, files, labels, loader)
    try:
        return _read_images(data, files, labels, loader)
    except NoLabelsError:
        if images >= FEWEST_IMAGES or not data_files(data):
            raise
    return _read_tables(data, files, labels, loader)  # A few images are plots of the tables.


def _read_tables(data: Path, files: list[Path], labels: Path | None, loader: Loader) -> Read:
    options = loader.options
    named = (*options.features, *options.kernels, labels, options.reading)
    given = {Path(name).resolve() for name in named if name}
    refused = [str(refusal(path)) for path in files if kind_of(path) in UNREAD][:3]
    try:
        if not (found := [path for path in data_files(data) if path.resolve() not in given]):
            raise InputError(f"{data} holds no images and no feature tables. {WHERE_TO_LOOK}")
        dataset = join_tables(tables := read_tables(found, labels, loader), options)
    except InputError as error:
        raise InputError(" ".join(dict.fromkeys([*refused, str(error)]))) from error
    used = given | {path.resolve() for table in tables for path in (table.path, *table.read_with)}
    if unused := [p for p in files if used.isdisjoint([p.resolve(), *p.resolve().parents])]:
        dataset.report("notice", " ".join([f"Passed over the files {some(unused, 20)}.", *refused]))
    return dataset, tables


def _read_images(root: Path, files: list[Path], given: Path | None, loader: Loader) -> Read:
    options, images = loader.options, list(filter(is_image, files))
    masks = find_masks(images)
    labels = ImageLabels(root, [path for path in images if path not in masks], loader)
    if masks:
        labels.notice(
            f"Left out {counted(len(masks), 'mask')} of other images: {some(sorted(masks), 3)}."
        )
    extras = {Path(name).resolve() for name in (*options.features, *options.kernels)}
    labels.files = [p for p in files if not is_image(p) and not (extras and p.resolve() in extras)]
    if given is None or given.samefile(root):
        format_name = read_labels(labels.files, labels, may_be_folders=True)
    elif given.is_dir():
        sought = [path for path in list_files(given) if not is_image(path)]
        labels.files = list({path.absolute(): path for path in labels.files + sought}.values())
        format_name = read_labels(sought, labels, may_be_folders=False)
    else:
        format_name = read_label_file(given, labels)
    listed, dataset = list(labels.samples), labels.to_images(format_name)
    extra = [
        t if t.arrays else oriented(t, [dataset.names], options)
        for t in load_extras(loader)
        if t.is_wanted
    ]
    for table in (table for table in extra if not table.arrays):
        find_roles(table, options)
    # A label file's covariates are a table like any other.
    tables = extra + [_covariates_of(table) for table in labels.tables if table.covariates]
    if tables:
        add_to_images(
            dataset, tables, options, listed == sorted(listed) == sorted(listed, key=natural_order)
        )
    return dataset, labels.tables + extra


def _covariates_of(labels: Table) -> Table:
    """Its samples are the images' names already."""
    table = stacked([(labels, labels.covariates, range(len(labels)))])
    table.name, table.content, table.problems = COVARIATES, "features", []
    table.covariates, table.features = ([*range(len(table.names))] for _ in range(2))
    table.keys = [add_column(table, "file", np.array(labels.samples, object))]
    table.ids = table.keys[0]
    return table
