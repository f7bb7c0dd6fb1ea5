"""Finding the ids that two files share: in a column, an index or a header."""

from itertools import product

import numpy as np

from mtmkl.datasets.matching import NameIndex, extract
from mtmkl.datasets.numeric.block import Block
from mtmkl.datasets.numeric.from_table import holds_values
from mtmkl.datasets.options import ReadOptions
from mtmkl.datasets.tables.numbers import to_numbers
from mtmkl.datasets.tables.roles import Roles, could_be_ids, is_row_count
from mtmkl.datasets.tables.table import TEXT, Table
from mtmkl.errors import InputError

SAMPLE_IDS = 500


def shortened(ids: list[str], pattern: str | None) -> list[str]:
    return [extract(pattern, each) or each for each in ids] if pattern else ids


def ids_of(block: Block, options: ReadOptions) -> list[str]:
    return (
        []
        if block.roles.file is None
        else shortened(block.table[block.roles.file], options.id_pattern)
    )


def shared(ours: list[str], theirs: list[str], pattern: str | None) -> float:
    """The share of the shorter list's ids that the longer has."""
    fewer, more = sorted((sorted(set(shortened(ids, pattern))) for ids in (ours, theirs)), key=len)
    sample, index = fewer[:: 1 + len(fewer) // SAMPLE_IDS], NameIndex(more)
    return sum(bool(index.candidates(each)) for each in sample) / max(1, len(sample))


def link(block: Block, anchor: Block, options: ReadOptions) -> None:
    """Choose the ids of both so that they match, and turn the block round if that is needed."""
    table, known, pattern = block.table, anchor.table, options.id_pattern
    titles = {known.names[key] for key in anchor.keys} - {""}
    namesakes = [c for c in block.roles.rest if table.names[c] in titles and could_be_ids(table, c)]
    shares = {
        (ours, theirs): _match(block, ours, anchor, theirs, pattern)
        for theirs, ours in product(anchor.keys, dict.fromkeys(block.keys + namesakes))
    }
    named_alike = [
        pair for pair in shares if table.names[pair[0]] in titles & {known.names[pair[1]]}
    ]
    best = max(shares, key=lambda pair: (shares[pair], pair in named_alike), default=None)
    header = [table.names[column] for column in block.roles.rest]
    is_counted = header in ([str(n + first) for n in range(len(header))] for first in (0, 1))
    may_turn = block.content != "labels" and not block.roles.labels and len(header) > 1
    may_turn &= not is_counted or len(header) == len(anchor) != len(block)
    in_header = [
        key for key in anchor.keys if may_turn and shared(header, known[key], pattern) > 0.5
    ]
    if in_header and not (best and shares[best] > 0.5):
        turn(block, options)
        best = (0, in_header[0])
    elif not best or shares[best] <= 0.5:
        best = next(iter(named_alike), None) if anchor.content == "labels" else None
    if best:
        for each, key in zip((block, anchor), best, strict=True):
            each.roles.file, each.keys = key, each.roles.take([key])
    ids, theirs = ids_of(block, options), ids_of(anchor, options)
    if theirs and (ids or len(block) != len(anchor)) and not shared(ids, theirs, None):
        _refuse_unmatched(block, anchor, ids, header * may_turn, theirs)


def _match(block: Block, ours: int, anchor: Block, theirs: int, pattern: str | None) -> float:
    """Rows that pandas or R merely numbered must not match by luck."""
    own, other = block.table[ours], anchor.table[theirs]
    counts = is_row_count(block.table, ours), is_row_count(anchor.table, theirs)
    if not any(counts):
        return shared(own, other, pattern)
    rows, ids = (own, other) if counts[0] else (other, own)
    has_better = (block if counts[0] else anchor).roles.file is not None
    return 0.6 * (not all(counts) and not has_better and set(ids) <= set(rows))


def turn(block: Block, options: ReadOptions) -> None:
    """Make rows of the columns, so that the header gives the ids."""
    old, roles = block.table, block.roles
    rest = [c for c in roles.rest if holds_values(old, c) and (c or old.names[c] or not block.keys)]
    to_numbers(old, rest, options.decimal)
    ids = np.array([old.names[column] for column in rest], dtype=TEXT)
    names = old[block.keys[0]] if block.keys and block.keys[0] not in rest else [""] * len(old)
    rows = np.column_stack([old.columns[column] for column in rest])
    block.table = Table(old.path, ["", *names], [ids, *rows], problems=old.problems)
    block.roles, block.keys = Roles(file=0, rest=list(range(1, len(old) + 1))), [0]
    block.table.tell("its header holds the items' ids, so it was turned round.")
    if notes := sorted(set(roles.rest).difference(rest)):
        block.table.tell(f"passed over the columns {old.titles(notes)}.")


def _refuse_unmatched(
    block: Block, anchor: Block, ids: list[str], header: list[str], theirs: list[str]
) -> None:
    """Suggest a pattern if one would do: the first letters or fields, or the number at the end."""
    for ours in filter(None, (ids, header)):
        short = min(ours[-1], theirs[0], key=len)
        fields = [f"^[^{s}]+" + f"[{s}][^{s}]+" * short.count(s) for s in "-_. "]
        for pattern in (f"^.{{{len(short)}}}", *fields, "[0-9]+$"):
            if shared(ours, theirs, pattern) > 0.5 and len(set(shortened(theirs, pattern))) == len(
                set(theirs)
            ):
                raise InputError(
                    f"{block.table.path} has ids such as {ours[-1]!r}, and {anchor.table.path} "
                    f"such as {theirs[0]!r}. --id-pattern '{pattern}' would match them."
                )
    if ids:
        raise InputError(
            f"{block.table.path} and {anchor.table.path} share no id: they have {ids[0]!r} and "
            f"{theirs[0]!r}. Give --file-column or --id-pattern; or, to match the rows by their "
            "order, name the ids with --ignore-columns."
        )
