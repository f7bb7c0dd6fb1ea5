"""Detecting the format of a data set, and reading it."""

from pathlib import Path

from mtmkl.datasets.collecting import ImageLabels
from mtmkl.datasets.dataset import Dataset
from mtmkl.datasets.files import list_files
from mtmkl.datasets.formats import folders, voc
from mtmkl.datasets.images import is_image
from mtmkl.datasets.options import DETECT, ReadOptions


def read_dataset(data: Path, labels: Path | None = None, options: ReadOptions = DETECT) -> Dataset:
    files = list_files(data)
    found = ImageLabels(data, [path for path in files if is_image(path)], options)
    if lists := voc.class_lists(files):
        voc.read_devkit(lists, found)
        return found.to_dataset("voc")
    folders.read_folders(found)
    return found.to_dataset("folders")
