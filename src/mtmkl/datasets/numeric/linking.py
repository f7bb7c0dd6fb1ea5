"""Finding the ids that two files share: in a column, an index or a header."""

from itertools import product

import numpy as np

from mtmkl.datasets.matching import extract, spellings
from mtmkl.datasets.numeric.block import Block
from mtmkl.datasets.numeric.from_table import read_values
from mtmkl.datasets.options import ReadOptions
from mtmkl.datasets.tables.roles import could_be_ids, counts_up, is_row_count
from mtmkl.datasets.tables.table import TEXT, as_column, as_text
from mtmkl.errors import InputError


def shortened(ids: list[str], pattern: str | None) -> list[str]:
    return [extract(pattern, each) or each for each in ids] if pattern else ids


def ids_of(block: Block, options: ReadOptions) -> list[str]:
    return [] if block.file is None else shortened(block[block.file], options.id_pattern)


def shared(ours: list[str], theirs: list[str], pattern: str | None = None) -> float:
    """The share of the shorter list's ids that the longer has."""
    fewer, more = sorted((set(shortened(ids, pattern)) for ids in (ours, theirs)), key=len)
    if 2 * len(fewer & more) <= len(fewer):
        fewer, more = ({spellings(each)[-1] for each in ids} for ids in (fewer, more))
    return len(fewer & more) / max(1, len(fewer))


def link_all(blocks: list[Block], options: ReadOptions) -> None:
    """Link each block to the one of its part that most plainly has ids and labels."""
    ranked = sorted(blocks, key=lambda block: (not block.keys, not block.labels))
    anchors = {b: next(a for a in ranked if a.shelf in (b.shelf, "")) for b in blocks if b.is_used}
    pairs = [(block, anchor) for block, anchor in anchors.items() if block is not anchor]
    for block, anchor in pairs:
        _link(block, anchor, options)
    for block, anchor in pairs:
        _check_link(block, anchor, blocks, options)


def _link(block: Block, anchor: Block, options: ReadOptions) -> None:
    """Choose the ids of both so that they match, and turn the block round if that is needed."""
    column_of = {anchor.names[c]: c for c in anchor.rest + anchor.keys if anchor.names[c]}
    distinct = [c for c in block.rest if block.columns[c].dtype == TEXT and could_be_ids(block, c)]
    named_alike = [c for c in block.keys + distinct if block.names[c] in column_of]
    known = set(ids_of(anchor, options) if block.file is None else ())
    keys = block.keys + [column for column in distinct if known.issuperset(block[column])]
    pairs = [(c, column_of[block.names[c]]) for c in named_alike] + [*product(keys, anchor.keys)]
    shares = {pair: _match(block, pair[0], anchor, pair[1], options.id_pattern) for pair in pairs}
    best = max(shares, key=shares.__getitem__, default=None)
    if not best or shares[best] <= 0.5:
        best = pairs[0] if named_alike and anchor.content == "labels" else None
        for key in anchor.keys:
            _find_header(block, anchor[key])
            if shared(_header(block, anchor), anchor[key], options.id_pattern) > 0.5:
                turn(block, options)
                best = (0, key)
                break
    for each, key in zip((block, anchor), best or (), strict=False):
        each.file, each.keys = key, each.take([key])


def _find_header(block: Block, ids: list[str]) -> None:
    """Only the ids can tell a header of whole numbers from the counts below it."""
    first = [as_text(column.item(0)) for column in block.columns]
    if not any(block.names) and len(set(first) & set(ids)) > 0.8 * max(len(ids), len(first), 8):
        block.names, block.columns = first, [column[1:] for column in block.columns]
        block.lines, block.problems = block.lines[1:], []


def _header(block: Block, anchor: Block) -> list[str]:
    """The names that would be ids if the features are in rows. pandas numbers any columns."""
    names = [block.names[column] for column in block.rest]
    fits = len(names) == len(anchor) and (len(block) != len(anchor) or anchor.file is not None)
    is_data = block.content != "labels" and not block.labels and len(names) > 1
    return names if is_data and (fits or not counts_up(names)) else []


def _match(block: Block, ours: int, anchor: Block, theirs: int, pattern: str | None) -> float:
    """Rows that pandas or R merely numbered must not match by luck."""
    own, other = block[ours], anchor[theirs]
    counts = is_row_count(block, ours), is_row_count(anchor, theirs)
    if not any(counts):
        are_few = 4 * min(len(set(own)), len(set(other))) < min(len(own), len(other))  # Groups.
        return 0 if are_few else shared(own, other, pattern)
    rows, ids = (own, other) if counts[0] else (other, own)
    has_better = (block if counts[0] else anchor).file is not None
    return 0.6 * (not all(counts) and not has_better and set(ids) <= set(rows))


def turn(block: Block, options: ReadOptions) -> None:
    """Make rows of the columns, so that the header gives the ids."""
    items = read_values(block, block.rest, options)
    texts = [c for c, own in enumerate(block.columns) if own.dtype == TEXT or c in block.keys[:1]]
    names = block[texts[0]] if texts else [""] * len(block)
    block.tell("its header holds the items' ids, so it was turned round.")
    if notes := sorted(set(block.rest).difference(items, texts[:1])):
        block.tell(f"passed over the columns {block.titles(notes)}.")
    rows = np.column_stack([block.columns[column] for column in items])
    block.columns = [as_column([block.names[column] for column in items]), *rows]
    block.names, block.lines, block.rest = ["", *names], (), list(range(1, len(rows) + 1))
    block.file, block.keys, block.group, block.split = 0, [0], None, None
    block.take(c for c in block.rest if block.names[c] in options.ignore_columns)


def _check_link(block: Block, anchor: Block, others: list[Block], options: ReadOptions) -> None:
    """Refuse ids that match none. Suggest a pattern: the first letters or fields, or a number."""
    ids, theirs = ids_of(block, options), ids_of(anchor, options)
    if not theirs or shared(ids, theirs):
        return
    if not block.labels and any(shared(ids, other.names) > 0.5 for other in others):
        block.rest = []  # It describes the columns of another file.
        return
    doubtful = [block[key] for key in block.keys[:1] if not counts_up(block[key])]
    header = _header(block, anchor) if ids or len(block) != len(anchor) else []
    for ours in filter(None, (ids, *doubtful, header)):
        short = min(ours[-1], theirs[0], key=len)
        fields = [f"^[^{s}]+" + f"[{s}][^{s}]+" * short.count(s) for s in "-_. "]
        for pattern in (f"^.{{{len(short)}}}", *fields, "[0-9]+$"):
            stay_apart = len(set(shortened(theirs, pattern))) == len(set(theirs))
            if stay_apart and shared(ours, theirs, pattern) > 0.5:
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
