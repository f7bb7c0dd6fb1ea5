"""Finding which rows of several files are one sample: by ids, wherever they stand, or by order."""

from collections import defaultdict
from itertools import product

import numpy as np

from mtmkl.datasets.matching import NameIndex, overlap, shortened
from mtmkl.datasets.multiview.block import DataBlock
from mtmkl.datasets.multiview.from_table import read_values
from mtmkl.datasets.options import ReadOptions
from mtmkl.datasets.parts import PART_NAMES, PART_OF_WORD
from mtmkl.datasets.tables.roles import could_be_ids, counts_up, is_row_count
from mtmkl.datasets.tables.table import TEXT, as_column, as_text
from mtmkl.datasets.wording import counted, some
from mtmkl.errors import InputError


def ids_of(block: DataBlock, options: ReadOptions) -> list[str]:
    return [] if block.file is None else shortened(block[block.file], options.id_pattern)


def link_all(blocks: list[DataBlock], options: ReadOptions) -> None:
    """Link each block to the one of its part that most plainly has ids and labels."""
    ranked = sorted(blocks, key=lambda block: (not block.keys, not block.labels))
    anchors = {b: next(a for a in ranked if a.subset in (b.subset, "")) for b in blocks}
    pairs = [(b, anchor) for b, anchor in anchors.items() if b.is_used and b is not anchor]
    for block, anchor in pairs:
        _link(block, anchor, options)
    for block, anchor in pairs:
        _check_link(block, anchor, blocks, options)


def _link(block: DataBlock, anchor: DataBlock, options: ReadOptions) -> None:
    """Choose the ids of both so that they match, and transpose the block if that is needed."""
    column_of = {anchor.names[c]: c for c in anchor.rest + anchor.keys if anchor.names[c]}
    distinct = [c for c in block.rest if block.columns[c].dtype == TEXT and could_be_ids(block, c)]
    named_alike = [c for c in block.keys + distinct if block.names[c] in column_of]
    known = set(ids_of(anchor, options) if block.file is None else ())
    keys = block.keys + [column for column in distinct if known.issuperset(block[column])]
    pairs = [(c, column_of[block.names[c]]) for c in named_alike] + [*product(keys, anchor.keys)]
    fits = {pair: _match(block, pair[0], anchor, pair[1], options.id_pattern) for pair in pairs}
    best = max(fits, key=fits.__getitem__, default=None)
    if not best or fits[best] <= 0.5:
        best = pairs[0] if named_alike and anchor.content == "labels" else None
        for key in anchor.keys:
            _find_header(block, anchor[key])
            if overlap(_header(block, anchor), anchor[key], options.id_pattern) > 0.5:
                transpose(block, options)
                best = (0, key)
                break
    for side, key in zip((block, anchor), best or (), strict=False):
        side.file, side.keys = key, side.take([key])


def _find_header(block: DataBlock, ids: list[str]) -> None:
    """Only the ids can tell a header of whole numbers from the counts below it."""
    first = [as_text(column.item(0)) for column in block.columns]
    if not any(block.names) and len(set(first) & set(ids)) > 0.8 * max(len(ids), len(first), 8):
        block.names, block.columns = first, [column[1:] for column in block.columns]
        block.lines, block.problems = block.lines[1:], []


def _header(block: DataBlock, anchor: DataBlock) -> list[str]:
    """The names that would be ids if the features are in rows. pandas numbers any columns."""
    names = [block.names[column] for column in block.rest]
    fits = len(names) == len(anchor) and (len(block) != len(anchor) or anchor.file is not None)
    is_data = block.content != "labels" and not block.labels and len(names) > 1
    return names if is_data and (fits or not counts_up(names)) else []


def _match(
    block: DataBlock, ours: int, anchor: DataBlock, theirs: int, pattern: str | None
) -> float:
    """Rows that pandas or R merely numbered must not match by chance."""
    own, other = block[ours], anchor[theirs]
    counts = is_row_count(block, ours), is_row_count(anchor, theirs)
    if not any(counts):
        are_few = 4 * min(len(set(own)), len(set(other))) < min(len(own), len(other))  # Groups.
        return 0 if are_few else overlap(own, other, pattern)
    rows, ids = (own, other) if counts[0] else (other, own)
    has_better = (block if counts[0] else anchor).file is not None
    return 0.6 * (not all(counts) and not has_better and set(ids) <= set(rows))


def transpose(block: DataBlock, options: ReadOptions) -> None:
    """Make rows of the columns, so that the header gives the ids."""
    samples = read_values(block, block.rest, options)
    if block.file is None and len(block) < len(samples) <= len(block) + len(block.empty_lines):
        block.restore_empty_rows(len(samples))  # Those of the samples that a kernel lacks.
    texts = [c for c, own in enumerate(block.columns) if own.dtype == TEXT or c in block.keys[:1]]
    names = block[texts[0]] if texts else [""] * len(block)
    block.tell("its header holds the samples' ids, so it was transposed.")
    if notes := sorted(set(block.rest).difference(samples, texts[:1])):
        block.tell(f"passed over the columns {block.titles(notes)}.")
    rows = np.column_stack([block.columns[column] for column in samples])
    block.columns = [as_column([block.names[column] for column in samples]), *rows]
    block.names, block.lines, block.rest = ["", *names], (), list(range(1, len(rows) + 1))
    block.file, block.keys, block.group, block.split = 0, [0], None, None
    block.types, block.index, block.last_attribute = {}, None, None
    block.take(c for c in block.rest if block.names[c] in options.ignore_columns)


def _check_link(
    block: DataBlock, anchor: DataBlock, others: list[DataBlock], options: ReadOptions
) -> None:
    """Refuse ids that match none. Suggest a pattern: the first letters or fields, or a number."""
    ids, theirs = ids_of(block, options), ids_of(anchor, options)
    if not theirs or overlap(ids, theirs):
        return
    if not block.labels and any(overlap(ids, other.names) > 0.5 for other in others):
        block.rest = []  # It describes the columns of another file.
        return
    doubtful = [block[key] for key in block.keys[:1] if not counts_up(block[key])]
    header = _header(block, anchor) if ids or len(block) != len(anchor) else []
    for ours in filter(None, (ids, *doubtful, header)):
        short = min(ours[-1], theirs[0], key=len)
        fields = [f"^[^{s}]+" + f"[{s}][^{s}]+" * short.count(s) for s in "-_. "]
        for pattern in (f"^.{{{len(short)}}}", *fields, "[0-9]+$"):
            stay_apart = len(set(shortened(theirs, pattern))) == len(set(theirs))
            if stay_apart and overlap(ours, theirs, pattern) > 0.5:
                raise InputError(
                    f"{block.path} has ids such as {ours[-1]!r}, and {anchor.path} such as "
                    f"{theirs[0]!r}. --id-pattern '{pattern}' would match them."
                )
    if ids:
        raise InputError(
            f"{block.path} and {anchor.path} share no id: they have {ids[0]!r} and "
            f"{theirs[0]!r}. Give --file-column or --id-pattern; or, to match the rows by their "
            "order, name the ids with --ignore-columns."
        )


def name_samples(blocks: list[DataBlock], options: ReadOptions) -> None:
    """Set each block's ``samples``: first within each part or file, and then across them."""
    blocks.sort(key=lambda b: (not b.subset, PART_OF_WORD.get(b.subset, 3), not b.has_numbers))
    subsets = defaultdict(list)
    for block in blocks:
        if block.is_used:
            subsets[block.subset].append(block)
        else:
            block.tell("it has no features and no labels, and is passed over.")
    whole = subsets.pop("", [])
    names_on = {subset: name_rows(own, [], options) for subset, own in subsets.items()}
    names = [name for own in names_on.values() for name in own]
    if recur := len(set(names)) < len(names):
        prefixes = {subset: subset + ("/" if subset in PART_NAMES else ":") for subset in subsets}
        names = [prefixes[subset] + name for subset, own in names_on.items() for name in own]
        for block in blocks:
            block.samples = [prefixes[block.subset] + sample for sample in block.samples]
    for block in (block for block in whole if recur and block.file is not None):
        if any(other.file is not None for own in subsets.values() for other in own):
            raise block.error(f"its ids recur in {some(subsets)}. Give each a file of its own.")
        block.file = None
    name_rows(whole, names, options)


def name_rows(blocks: list[DataBlock], known: list[str], options: ReadOptions) -> list[str]:
    """Match by id where a block has ids, and else by order. Returns the names of all samples."""
    names, with_ids = dict.fromkeys(known), [block for block in blocks if block.file is not None]
    for block in with_ids:
        index, first_row, where = NameIndex(names), dict[str, int](), str(block.path)
        ids = ids_of(block, options)
        block.samples = [i if i in names or not names else index.find(i, where) or i for i in ids]
        for row, sample in enumerate(block.samples):
            if not sample:
                raise block.error("the id is empty.", row)
            if (first := first_row.setdefault(sample, row)) != row and block.has_numbers:
                cure = "If that column says which rows belong together, give --group-column."
                raise block.error(f"{sample!r} is also in {block.place(first)}. {cure}", row)
        names |= dict.fromkeys(block.samples)
    orders = [b.samples for b in with_ids if b.has_numbers] or [b.samples for b in with_ids]
    by_order = [block for block in blocks if block.file is None]
    _keep_empty_rows(by_order, len(known or next(iter(orders), [])))
    for block in by_order:
        order = known or next(iter(orders), [str(row + 1) for row in range(len(blocks[0]))])
        if not known and any(other != order for other in orders):
            raise block.error("it has no ids, and the files with ids differ in order. Add ids.")
        is_series = block.names == [""] and block.path.suffix == ".csv" and block[0][0] == "0"
        if is_series and len(block) == len(order) + 1:
            block.tell("its 0 is taken for the header that pandas writes.", 0, "warning")
            block.columns, block.lines = [block.columns[0][1:]], block.lines[1:]
        if len(block) != len(order):
            counts = f"{counted(len(block), 'row')} for {counted(len(order), 'sample')}"
            empty = [
                f" {b.path}, line {b.empty_lines[0]} is empty." for b in by_order if b.empty_lines
            ]
            cure = "Give every file the same rows, or ids."
            raise block.error(f"it has {counts}.{''.join(empty)} {cure}")
        if known or orders or block is not blocks[0]:
            block.tell(f"its rows were matched by their order, from {order[0]!r} on.")
        block.samples, names = order, names | dict.fromkeys(order)
    return list(names)


def _keep_empty_rows(blocks: list[DataBlock], count: int) -> None:
    """Without ids, a row's place is its name, so an empty row is a sample with no values."""
    for block in blocks:
        if any(is_row_count(block, key) for key in block.keys):
            block.empty_lines = []  # Its rows are numbered, and these have no number.
    up_to_last = [len(b) + sum(line < b.lines[-1] for line in b.empty_lines) for b in blocks]
    if not count and any(block.content == "new" for block in blocks):
        count = min(len(block) + len(block.empty_lines) for block in blocks)
    for block, least in zip(blocks, up_to_last, strict=True):
        if block.empty_lines:  # Spreadsheets pad a table with empty rows, which need not count.
            block.restore_empty_rows(max(least, count or max(up_to_last)))
    # Blank lines are skipped, unless the files would line up with them as well, and otherwise.
    steps = {block: np.diff(block.lines) for block in blocks if len(block.lines) > 1}
    if len({(len(own), own.sum()) for own in steps.values()}) == 1:
        (first, ours), *others = steps.items()
        for block, theirs in others:
            for row in np.flatnonzero(ours != theirs)[:1].tolist():
                cure = "Remove blank lines, or write a sample without values as empty cells."
                longer = first if ours[row] > theirs[row] else block
                raise longer.error(f"the blank line after it may be a sample. {cure}", row)
