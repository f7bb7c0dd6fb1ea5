"""From feature, kernel and label files to blocks."""

from collections import Counter
from pathlib import Path

import numpy as np

from mtmkl.datasets.files import kind_of
from mtmkl.datasets.numeric.arrays import ARRAY_SUFFIXES, PICKLE_SUFFIXES, load_arrays
from mtmkl.datasets.numeric.block import Block, short_name, without_part
from mtmkl.datasets.numeric.from_arrays import LABEL_ARRAYS, array_blocks
from mtmkl.datasets.numeric.from_table import table_block
from mtmkl.datasets.options import ReadOptions
from mtmkl.datasets.parts import part_in_name
from mtmkl.datasets.tables import words
from mtmkl.datasets.tables.roles import Content
from mtmkl.datasets.tables.table import read_table
from mtmkl.errors import InputError
from mtmkl.kernels.checks import check_finite, check_kernel


def holds_arrays(path: Path) -> bool:
    return kind_of(path) in ARRAY_SUFFIXES | PICKLE_SUFFIXES


def is_label_file(path: Path) -> bool:
    return words.plain(without_part(short_name(path))) in LABEL_ARRAYS


def load_data_files(files: list[Path], labels: Path | None, options: ReadOptions) -> list[Block]:
    """The files of a data set without images: several views, a train and a test file, or both."""
    parts = [part_in_name(short_name(path)) for path in files]
    if None in parts or len(set(parts)) < 2:
        parts = [None] * len(files)
    files_in = Counter(parts)
    blocks = []
    for path, part in zip(files, parts, strict=True):
        content: Content = "any"
        if labels is not None:
            content = "unlabelled"
        elif files_in[part] == 1:
            content = "everything"
        elif is_label_file(path):
            content = "labels"
        blocks += load_file(path, content, options, part)
    return blocks + (load_file(labels, "labels", options) if labels else [])


def load_extra_files(options: ReadOptions) -> list[Block]:
    """The files of the options ``features`` and ``kernels``."""
    features = [load_file(Path(name), "features", options) for name in options.features]
    kernels = [load_file(Path(name), "kernels", options) for name in options.kernels]
    return [block for blocks in features + kernels for block in blocks]


def load_file(
    path: Path, content: Content, options: ReadOptions, part: int | None = None
) -> list[Block]:
    if not path.is_file():
        raise InputError(f"{path} is not a file.")
    rename = str if part is None else without_part
    if holds_arrays(path):
        arrays = {rename(name): array for name, array in load_arrays(path).items()}
        blocks = array_blocks(path, arrays, content, options)
    else:
        blocks = [
            table_block(read_table(path, options), content, rename(short_name(path)), options)
        ]
    for block in blocks:
        if part is not None:
            block.part = part
        if content in ("unlabelled", "features", "kernels"):
            block.roles.labels = []
        _check_numbers(block)
    return blocks


def _check_numbers(block: Block) -> None:
    for name, view in block.views.items():
        check_finite(view, f"{block.table.path}: the view {name!r}")
    for name, kernel in block.kernels.items():
        title = f"{block.table.path}: the kernel {name!r}"
        if kernel.shape != (len(block), len(block)):
            raise InputError(f"{title} has the shape {kernel.shape}, but a kernel is square.")
        block.kernels[name] = np.ascontiguousarray(kernel)
        check_kernel(block.kernels[name], title)
