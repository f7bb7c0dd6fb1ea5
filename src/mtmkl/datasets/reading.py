"""Reading a data set, whatever its format."""

from pathlib import Path

from mtmkl.datasets.archives import is_archive, unpacked
from mtmkl.datasets.dataset import Dataset
from mtmkl.datasets.detection import format_of, read_label_file, read_labels
from mtmkl.datasets.files import kind_of, natural_order
from mtmkl.datasets.formats.labels import ImageLabels
from mtmkl.datasets.formats.table import names_images
from mtmkl.datasets.formats.voc import without_masks
from mtmkl.datasets.images import is_image
from mtmkl.datasets.listing import list_files
from mtmkl.datasets.numeric.arrays import ARRAY_SUFFIXES
from mtmkl.datasets.numeric.joining import add_to_images, join_blocks
from mtmkl.datasets.numeric.loading import data_files, load_data, load_extras
from mtmkl.datasets.options import DETECT, ReadOptions, flag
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
    parent = Path(options.unpack_to) if options.unpack_to else None
    return unpacked(path, parent) if is_archive(path) else path


def _read_file(data: Path, labels: Path | None, options: ReadOptions) -> Dataset:
    if is_image(data):
        raise InputError(f"{data} is one image. Give the folder with all the images.")
    if (
        labels is None
        and kind_of(data) not in ARRAY_SUFFIXES
        and options.format not in NUMERIC_FORMATS
    ):
        # A label file alone: its images lie beside it, or beside its folder.
        folder = data.absolute().parent
        folder = folder.parent if folder.name.lower() in ("annotations", "labels") else folder
        is_table = format_of(data, ImageLabels(folder, [], options)) == "table"
        if not is_table or options.format or names_images(data, options):
            if any(map(is_image, files := list_files(folder))):
                return _read_images(folder, files, data.absolute(), options)
            if not is_table:
                raise _no_images(folder)
    return join_blocks(load_data([data], labels, options) + load_extras(options), options)


def _read_folder(data: Path, labels: Path | None, options: ReadOptions) -> Dataset:
    files = list_files(data)
    if options.format not in NUMERIC_FORMATS and any(map(is_image, files)):
        return _read_images(data, files, labels, options)
    given = {Path(name).resolve() for name in (*options.features, *options.kernels, labels or "")}
    if not (tables := [path for path in data_files(data) if path.resolve() not in given]):
        raise _no_images(data)
    blocks = load_data(tables, labels, options)
    dataset = join_blocks(blocks + load_extras(options), options)
    used = given | {block.table.path.resolve() for block in blocks}
    if unused := [path for path in files if path.resolve() not in used]:
        dataset.report("notice", f"Passed over the files {some(unused, 20)}.")
    return dataset


def _no_images(folder: Path) -> InputError:
    cure = "Give the images' folder as the data, and labels that lie elsewhere with --labels."
    return InputError(f"{folder} holds no images and no feature tables. {cure}")


def _read_images(
    root: Path, files: list[Path], given: Path | None, options: ReadOptions
) -> Dataset:
    labels = ImageLabels(root, without_masks(list(filter(is_image, files))), options)
    extras = {Path(name).resolve() for name in (*options.features, *options.kernels)}
    labels.files = [p for p in files if not is_image(p) and not (extras and p.resolve() in extras)]
    if given is None or given.is_dir():
        elsewhere = given is not None and not given.samefile(root)
        sought = (
            [p for p in list_files(given) if not is_image(p)]
            if given and elsewhere
            else labels.files
        )
        labels.files = list({path.absolute(): path for path in labels.files + sought}.values())
        format_name = read_labels(sought, labels, may_be_folders=not elsewhere)
    else:
        format_name = read_label_file(given, labels)
    listed, dataset = list(labels.items), labels.to_images(format_name)
    if blocks := load_extras(options):
        is_plain = listed == sorted(listed) == sorted(listed, key=natural_order)
        dataset = add_to_images(dataset, blocks, options, is_plain)
    return dataset
