"""Reading a data set, whatever its format."""

from pathlib import Path

from mtmkl.datasets.archives import contents
from mtmkl.datasets.dataset import Dataset
from mtmkl.datasets.detection import format_of, read_label_file, read_labels
from mtmkl.datasets.files import kind_of, list_files, natural_order
from mtmkl.datasets.formats.labels import ImageLabels, NoLabelsError
from mtmkl.datasets.formats.table import names_images
from mtmkl.datasets.formats.voc import without_masks
from mtmkl.datasets.images import is_image
from mtmkl.datasets.multiview.arrays import ARRAY_SUFFIXES
from mtmkl.datasets.multiview.joining import add_to_images, join_blocks
from mtmkl.datasets.multiview.loading import data_files, load_blocks, load_extras
from mtmkl.datasets.options import DETECT, ReadOptions, flag
from mtmkl.datasets.wording import some
from mtmkl.errors import InputError

NUMERIC_FORMATS = ("features", "kernels")
FEWEST_IMAGES = 8
WHERE_TO_LOOK = "Give the images' folder as the data, and labels that lie elsewhere with --labels."


def read_dataset(data: Path, labels: Path | None = None, options: ReadOptions = DETECT) -> Dataset:
    """Read the labels of images, or feature tables, or kernels. No image is opened yet.

    ``data`` is a folder, an archive or a file; ``labels`` is needed if the labels lie elsewhere.
    Images are sorted by name and classes alphabetically; a table's rows keep their order.
    """
    try:
        data = _existing(Path(data), options)
        labels = None if labels is None else _existing(Path(labels), options)
        dataset = (_read_folder if data.is_dir() else _read_file)(data, labels, options)
    except OSError as error:
        raise InputError(f"{error.filename or data} cannot be read: {error.strerror}.") from error
    except MemoryError as error:
        raise InputError(f"{data} does not fit in the memory. Use less of it.") from error
    for option, result in (("group_column", dataset.groups), ("split_column", dataset.parts)):
        if getattr(options, option) is not None and result is None:
            raise InputError(
                f"No table has the column {getattr(options, option)!r}, which {flag(option)} "
                "names. A table of images and that column can be added with --features."
            )
    dataset.problems = list(dict.fromkeys(dataset.problems))
    return dataset


def _existing(path: Path, options: ReadOptions) -> Path:
    if not (path := path.expanduser()).exists():
        raise InputError(f"{path} does not exist.")
    return contents(path, options.unpack_to)


def _read_file(data: Path, labels: Path | None, options: ReadOptions) -> Dataset:
    if is_image(data):
        raise InputError(f"{data} is one image. Give the folder with all the images.")
    if not labels and kind_of(data) not in ARRAY_SUFFIXES and options.format not in NUMERIC_FORMATS:
        # A label file alone: its images lie beside it, or beside its folder.
        folder = data.absolute().parent
        folder = folder.parent if folder.name.lower() in ("annotations", "labels") else folder
        is_table = format_of(data, ImageLabels(folder, [], options)) == "table"
        is_large = data.stat().st_size > 1 << 24  # Not worth reading twice.
        if not is_table or options.format or (not is_large and names_images(data, options)):
            if any(map(is_image, files := list_files(folder))):
                return _read_images(folder, files, data.absolute(), options)
            if not is_table:
                raise InputError(f"{folder} holds no images. {WHERE_TO_LOOK}")
    return join_blocks(load_blocks([data], labels, options) + load_extras(options), options)


def _read_folder(data: Path, labels: Path | None, options: ReadOptions) -> Dataset:
    files = list_files(data)
    if options.format in NUMERIC_FORMATS or not (images := sum(map(is_image, files))):
        return _read_tables(data, files, labels, options)
    try:
        return _read_images(data, files, labels, options)
    except NoLabelsError:
        if images >= FEWEST_IMAGES or not data_files(data):
            raise
    return _read_tables(data, files, labels, options)  # A few images are plots of the tables.


def _read_tables(
    data: Path, files: list[Path], labels: Path | None, options: ReadOptions
) -> Dataset:
    given = {Path(name).resolve() for name in (*options.features, *options.kernels, labels or "")}
    if not (tables := [path for path in data_files(data) if path.resolve() not in given]):
        raise InputError(f"{data} holds no images and no feature tables. {WHERE_TO_LOOK}")
    blocks = load_blocks(tables, labels, options)
    dataset = join_blocks(blocks + load_extras(options), options)
    used = given | {path.resolve() for block in blocks for path in (block.path, *block.read_with)}
    if unused := [path for path in files if path.resolve() not in used]:
        dataset.report("notice", f"Passed over the files {some(unused, 20)}.")
    return dataset


def _read_images(
    root: Path, files: list[Path], given: Path | None, options: ReadOptions
) -> Dataset:
    labels = ImageLabels(root, without_masks(list(filter(is_image, files))), options)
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
    if blocks := load_extras(options):
        is_plain = listed == sorted(listed) == sorted(listed, key=natural_order)
        dataset = add_to_images(dataset, blocks, options, is_plain)
    return dataset
