"""From feature, kernel and label files to blocks whose roles are settled."""

import os
import re
from collections import Counter
from dataclasses import replace
from itertools import combinations
from pathlib import Path

from mtmkl.datasets.files import kind_of, list_files, natural_order, plain_name, start_of
from mtmkl.datasets.multiview.arrays import ARRAY_SUFFIXES, PICKLE_SUFFIXES
from mtmkl.datasets.multiview.block import UNLABELLED, Content, DataBlock
from mtmkl.datasets.multiview.from_arrays import LABEL_ARRAYS, array_blocks
from mtmkl.datasets.multiview.from_table import find_roles, guess_labels
from mtmkl.datasets.multiview.linking import ids_of
from mtmkl.datasets.options import ReadOptions
from mtmkl.datasets.parts import PART_OF_WORD, PART_WORD, split_off_parts
from mtmkl.datasets.tables import words
from mtmkl.datasets.tables.arff import mulan_labels
from mtmkl.datasets.tables.reading import TABLE_SUFFIXES, read_table
from mtmkl.datasets.wording import some
from mtmkl.errors import InputError

PLAIN_SUFFIXES = {"", ".txt", ".dat", ".data", ".train", ".test"}
"""Such a file in a folder is data only if it is named as labels, or mostly holds numbers."""


def data_files(folder: Path) -> list[Path]:
    def is_data(path: Path) -> bool:
        if kind_of(path) not in PLAIN_SUFFIXES or is_label_file(PART_WORD.sub("", path.stem)):
            return kind_of(path) in PLAIN_SUFFIXES | ARRAY_SUFFIXES | TABLE_SUFFIXES
        cells = re.split(r"[\s,;:]+", start_of(path, 1 << 20).partition("\n")[2][:4096])
        return 3 * sum(map(words.is_number, cells)) > len(cells)

    files = [path for path in list_files(folder) if "submission" not in path.name.lower()]
    files = sorted(filter(is_data, files), key=lambda path: natural_order(str(path)))
    return [path for path in files if kind_of(path) not in PICKLE_SUFFIXES] or files


def is_label_file(name: str) -> bool:
    *others, last = words.in_name(leaf := name.rpartition("/")[2])
    is_both = {"features", "with", "and", "no", "without"}.intersection(others)
    return words.plain(leaf) in LABEL_ARRAYS or (last in ("label", "labels") and not is_both)


def names_and_parts(files: list[Path]) -> dict[Path, tuple[str, str]]:
    """Each file's name without its suffix and part, and the part: 'rna' and 'train'."""
    common = os.path.commonpath([path.absolute().parent for path in files])
    paths = [p.absolute().parent.relative_to(common) / plain_name(p) for p in files]
    paths = [path if path.suffix[1:] in PART_OF_WORD else path.with_suffix("") for path in paths]
    named = dict(zip(files, split_off_parts([path.as_posix() for path in paths]), strict=True))
    leaves = {name: name.rpartition("/")[2] for name, _ in named.values()}
    uses = Counter(leaves.values())
    return {f: (n if uses[leaves[n]] > 1 else leaves[n], part) for f, (n, part) in named.items()}


def _once_each(files: list[Path], keep_split: bool) -> list[Path]:
    """Mulan's sets come both whole and in parts."""
    named = names_and_parts(files)
    doubled = {name for name, part in named.values() if part}
    dropped = {f for f, (n, part) in named.items() if n in doubled and bool(part) != keep_split}
    is_doubled = all((name, "") in named.values() for name in doubled)
    return [path for path in files if not (is_doubled and path in dropped)]


def load_blocks(files: list[Path], labels: Path | None, options: ReadOptions) -> list[DataBlock]:
    if labels and kind_of(labels) == ".xml":
        options, labels = replace(options, label_columns=mulan_labels(labels)), None
    named, blocks = names_and_parts(_once_each(files, options.keep_split)), list[DataBlock]()
    files_in = Counter(part for _, part in named.values())
    is_whole = len(named) == 1 or (max(files_in.values()) == 1 and "" not in files_in)
    for path, (name, part) in sorted(named.items(), key=lambda entry: entry[1][1] != "train"):
        content: Content = "unlabelled" if labels else "everything" if is_whole else "any"
        empty = DataBlock(path, name=name, subset=part, content=content)
        if len(named) > 1 and is_label_file(name):
            blocks += [] if labels else load_file(replace(empty, content="labels"), options)
        else:
            blocks += load_file(empty, options, blocks[0] if part and blocks else None)
    _stack_tables(blocks, options)
    if labels:
        blocks += load_file(DataBlock(labels, name="labels", content="labels"), options)
    is_alone, chosen = len({block.name for block in blocks}) == 1, options.label_columns
    for block in [] if any(block.labels for block in blocks) else blocks:
        if block.rest and chosen and is_alone:
            block.labels = block.take(block.choose(chosen, "--label-columns"))
        elif block.rest and not chosen:
            guess_labels(block, is_alone)
    if not any(block.labels for block in blocks):
        cure = "Name it with --label-columns, or name a file with --labels."
        raise InputError(f"No column or array of {some(files)} is named as the labels. {cure}")
    return blocks


def load_extras(options: ReadOptions) -> list[DataBlock]:
    """The files of the options ``features`` and ``kernels``."""
    given = [(Path(name), kind) for kind in UNLABELLED[1:] for name in getattr(options, kind)]
    empty = [DataBlock(path, name=plain_name(path).stem, content=kind) for path, kind in given]
    return [block for own in empty for block in load_file(own, options)]


def load_file(
    empty: DataBlock, options: ReadOptions, like: DataBlock | None = None
) -> list[DataBlock]:
    """The blocks of a file, of which ``empty`` has the path, name, part and expected content."""
    if not empty.path.is_file():
        raise InputError(f"{empty.path} is not a file.")
    if kind_of(empty.path) in ARRAY_SUFFIXES:
        return array_blocks(empty, options)
    block = replace(empty, **vars(read_table(empty.path, options)))
    if like and block.content == "everything" and any(block.names) and not options.views:
        # A test part has the training part's label columns, or none at all.
        titles = {like.names[column] for column in like.labels}
        block.labels = [column for column, title in enumerate(block.names) if title in titles]
        block.content = "any"
    find_roles(block, options)
    return [block]


def _stack_tables(blocks: list[DataBlock], options: ReadOptions) -> None:
    """Tables with the same columns are one table, unless they describe the same samples."""
    tables = [block for block in blocks if block.rest and block.content != "labels"]
    if len({frozenset(block.names) for block in tables}) != 1 or any(b.subset for b in tables):
        return

    def described(block: DataBlock) -> dict[object, tuple]:
        ids = ids_of(block, options) or [f"{row} of {len(block)}" for row in range(len(block))]
        return {row[0]: row for row in zip(ids, *(block[c] for c in block.labels), strict=True)}

    for ours, theirs in combinations(map(described, tables[:4] if tables[1:] else []), 2):
        both = ours.keys() & theirs.keys()
        if not both or options.group_column == "file" or any(ours[i] != theirs[i] for i in both):
            for block in tables:
                block.subset = str(Path(block.name).with_name(block.path.name))
                block.name = "features"
            hint = "If each is a person or site, give --group-column file."
            tables[0].tell(f"it is one table with {some(b.subset for b in tables[1:])}. {hint}")
            return
