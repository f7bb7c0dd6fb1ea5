"""Gene sets: reading a GMT file, and finding its genes among the columns of the data."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mtmkl.datasets.files import kind_of, read_text
from mtmkl.datasets.prefixes import positions_by_name
from mtmkl.datasets.wording import counted, some
from mtmkl.errors import InputError

FEWEST_GENES = 2  # of a set that is tested
LEAST_FOUND = 0.05  # fewer are coincidences, such as "C3" in both the mouse's and our symbols
GMT_LINE = "A GMT line has a set's name, a description and its genes, with tabs between."
# The gene in a column's name: all of it, or as in "rna_TP53", or in "TP53|7157" and "TP53 (7157)".
SPELLINGS = r"(.*)", r".*[_:.](\D.*)", r"(\D[^_|. ]*)[_|. ].*"


class GeneSets(dict[str, list[str]]):
    """As `views`, these may name columns that the data lacks. In a plain dict that is a typo."""


def read_gmt(path: str | Path) -> GeneSets:
    """Read gene sets from a GMT file, which may be compressed.

    Returns
    -------
    dict
        Each set's genes, by its name. `gene_set_importance` takes it, and so does an estimator's
        `views`, which passes over the genes and the sets that X lacks.
    """
    path, sets = Path(path), GeneSets()
    if kind_of(path) == ".gmx":
        raise InputError(f"{path} has a column for each set. Transpose it. {GMT_LINE}")
    for number, line in enumerate(read_text(path).split("\n"), 1):
        name, *cells = map(_unquoted, line.split("\t"))
        genes, place = list(dict.fromkeys(filter(None, cells[1:]))), f"{path}, line {number}"
        if not name and not any(cells):
            continue
        is_measurement = genes and re.fullmatch(r"-?\d*[.,]\d+", genes[0])
        if not name or not cells or is_measurement:
            raise InputError(f"{place}: {line[:60]!r} is no gene set. {GMT_LINE}")
        if name in sets:
            raise InputError(f"{place}: there is already a set {some([name])}. Rename one.")
        sets[name] = genes
    if not any(sets.values()):
        raise InputError(f"{path} has no genes, from line 1 on. {GMT_LINE}")
    return sets


def _unquoted(cell: str) -> str:
    """Not by the csv module, for which a stray quote in a description swallows the genes."""
    quoted = re.fullmatch(r'"(.*)"', cell := cell.strip())
    return quoted[1].replace('""', '"').strip() if quoted else cell


@dataclass(frozen=True)
class GeneMatch:
    genes: dict[str, list[str]]
    """The gene of each column, for the views that have any of the sets' genes."""
    description: str


def match_genes(
    sets: Mapping[str, Collection[str]], columns: Mapping[str, Sequence[str]]
) -> GeneMatch:
    """Find the sets' genes among each view's column names. To find almost none is an error."""
    wanted = dict.fromkeys(gene for genes in sets.values() for gene in genes)
    by_view = {view: _genes_of(names, wanted) for view, names in columns.items()}
    by_view = {view: genes for view, genes in by_view.items() if wanted.keys() & genes}
    found = wanted.keys() & {gene for genes in by_view.values() for gene in genes}
    testable = sum(len(found.intersection(genes)) >= FEWEST_GENES for genes in sets.values())
    share = f"{len(found):,} of the sets' {counted(len(wanted), 'gene')}"
    # A small panel has few of the sets' genes, but then many of its own are in the sets.
    widths = [len(columns[view]) for view in by_view]
    if not testable or len(found) < LEAST_FOUND * min(len(wanted), max(widths)):
        widest = max(columns.values(), key=len, default=[])
        raise InputError(
            f"The data has only {share}, too few to test the sets. They have names such as "
            f"{some(wanted, 4)}; the data has {some(widest, 4) or 'no named columns'}. "
            "Use sets with the same kind of identifier, and of the same species."
        )
    return GeneMatch(
        by_view,
        f"The data has {share}, in {some(by_view)}. Of {counted(len(sets), 'set')}, "
        f"{testable:,} can be tested, with at least {FEWEST_GENES} genes found.",
    )


def columns_of_sets(sets: GeneSets, names: Sequence[str]) -> dict[str, np.ndarray]:
    """The positions of each set's columns, for the sets that have any."""
    columns = positions_by_name(match_genes(sets, {"X": names}).genes["X"])
    found = {name: [at for gene in sets[name] for at in columns.get(gene, ())] for name in sets}
    return {name: np.array(positions) for name, positions in found.items() if positions}


def _genes_of(names: Sequence[str], wanted: Collection[str]) -> list[str]:
    """One spelling holds for a whole view: the one that finds most genes."""

    def gene(name: str, pattern: str) -> str:
        part = name not in wanted and re.fullmatch(pattern, name)
        return part[1] if part else name

    readings = ([gene(name, pattern) for name in names] for pattern in SPELLINGS)
    return max(readings, key=lambda genes: sum(gene in wanted for gene in genes))
