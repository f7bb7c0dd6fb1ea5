"""From feature, kernel and label files to blocks whose roles are settled."""

import os
import re
from collections import Counter
from itertools import combinations
from pathlib import Path

from mtmkl.datasets.files import kind_of, natural_order, plain_name, start_of
from mtmkl.datasets.listing import list_files
from mtmkl.datasets.numeric.arrays import ARRAY_SUFFIXES
from mtmkl.datasets.numeric.block import UNLABELLED, Block, Content
from mtmkl.datasets.numeric.from_arrays import LABEL_ARRAYS, array_blocks
from mtmkl.datasets.numeric.from_table import add_matrices, guess_labels, table_block
from mtmkl.datasets.numeric.linking import ids_of, link
from mtmkl.datasets.options import ReadOptions
from mtmkl.datasets.parts import PART_NAMES, PART_OF_WORD, PART_WORD, split_off_parts
from mtmkl.datasets.tables import words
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
    return sorted(filter(is_data, files), key=lambda path: natural_order(str(path)))


def is_label_file(name: str) -> bool:
    return words.plain(name) in LABEL_ARRAYS or words.in_name(name)[-1] in ("label", "labels")


def names_and_parts(files: list[Path]) -> list[tuple[str, str]]:
    """Each file's name without its suffix and part, and the part: 'rna' and 'train'."""
    common = Path(os.path.commonpath([path.absolute().parent for path in files]))
    stems = [p.name if p.suffix[1:] in PART_OF_WORD else p.stem for p in map(plain_name, files)]
    paths = [
        p.absolute().with_name(s).relative_to(common) for p, s in zip(files, stems, strict=True)
    ]
    split = split_off_parts([path.as_posix() for path in paths])
    uses = Counter(name.rpartition("/")[2] for name in {name for name, _ in split})
    return [
        (
            name if uses[leaf := name.rpartition("/")[2]] > 1 else leaf,
            "" if part is None else PART_NAMES[part],
        )
        for name, part in split
    ]


def load_data(files: list[Path], labels: Path | None, options: ReadOptions) -> list[Block]:
    named = dict(zip(files, names_and_parts(files), strict=True))
    files_in, blocks = Counter(part for _, part in named.values()), list[Block]()
    for path, (name, part) in sorted(named.items(), key=lambda each: each[1][1] != "train"):
        content: Content = "unlabelled" if labels else "any"
        if len(files) > 1 and is_label_file(name.rpartition("/")[2]):
            content = "labels"
        elif not labels and max(files_in.values()) == 1 and ("" not in files_in or len(files) == 1):
            content = "everything"
        if content != "labels" or not labels:
            for block in _load(
                path, name, content, options, blocks[0] if part and blocks else None
            ):
                block.shelf = part or block.shelf
                blocks.append(block)
    _stack_tables(blocks, options)
    blocks += _load(labels, "labels", "labels", options) if labels else []
    is_alone = len({block.name for block in blocks}) == 1
    for block in [] if any(block.roles.labels for block in blocks) else blocks:
        if options.label_columns and is_alone and block.roles.rest:
            block.roles.labels = block.roles.take(
                block.table.choose(options.label_columns, "--label-columns")
            )
        elif block.roles.rest and not options.label_columns:
            guess_labels(block, is_alone)
    if not any(block.roles.labels for block in blocks):
        raise InputError(
            f"No column or array of {some(files)} is named as the labels. "
            "Name it with --label-columns, or name a file with --labels."
        )
    return blocks


def load_extras(options: ReadOptions) -> list[Block]:
    """The files of the options ``features`` and ``kernels``."""
    return [
        block
        for content in UNLABELLED[1:]
        for path in map(Path, getattr(options, content))
        for block in _load(path, plain_name(path).stem, content, options)
    ]


def _load(
    path: Path, name: str, content: Content, options: ReadOptions, like: Block | None = None
) -> list[Block]:
    if not path.is_file():
        raise InputError(f"{path} is not a file.")
    if kind_of(path) in ARRAY_SUFFIXES:
        return array_blocks(path, name, content, options)
    table = read_table(path, options)
    if like and content == "everything" and any(table.names) and not options.views:
        # A test part has the training part's label columns, or none at all.
        titles = {like.table.names[column] for column in like.roles.labels}
        table.labels, content = [c for c, title in enumerate(table.names) if title in titles], "any"
    return [table_block(table, name, content, options)]


def _stack_tables(blocks: list[Block], options: ReadOptions) -> None:
    """Tables with the same columns are one table, unless they describe the same items."""
    tables = [block for block in blocks if block.roles.rest and block.content != "labels"]
    if len({frozenset(block.table.names) for block in tables}) != 1 or any(b.shelf for b in tables):
        return

    def described(block: Block) -> dict[object, tuple]:
        ids = ids_of(block, options) or [f"{row} of {len(block)}" for row in range(len(block))]
        labels = [block.table[column] for column in block.roles.labels]
        return {row[0]: row[1:] for row in zip(ids, *labels, strict=True)}

    for ours, theirs in combinations(map(described, tables[:4]), 2):
        both = ours.keys() & theirs.keys()
        if (
            not both
            or any(ours[item] != theirs[item] for item in both)
            or options.group_column == "file"
        ):
            for block in tables:
                block.shelf, block.name = (
                    block.name + block.table.path.name.removeprefix(block.name.rpartition("/")[2]),
                    "features",
                )
            hint = "If each is a person or site, give --group-column file."
            tables[0].table.tell(
                f"it is one table with {some(b.shelf for b in tables[1:])}. {hint}"
            )
            return


def settle(blocks: list[Block], options: ReadOptions) -> None:
    """Compare the blocks to find their ids, and then make their views and kernels."""
    anchors = sorted((b for b in blocks if b.keys), key=lambda block: not block.roles.labels)
    for block in blocks:
        anchor = next((each for each in anchors if each.shelf in (block.shelf, "")), block)
        is_used = (
            block.has_numbers
            or block.roles.labels
            or (block.roles.group, block.roles.split) != (None, None)
        )
        if anchor is not block and is_used:
            link(block, anchor, options)
    is_alone = len({block.name for block in blocks if block.has_numbers}) == 1
    titles = {
        words.plain(b.table.names[c])
        for b in blocks
        if b.content == "labels"
        for c in b.roles.labels
    }
    for block in blocks:
        add_matrices(
            block, is_alone, {name for name in titles if name[1:] and not name.isdigit()}, options
        )
