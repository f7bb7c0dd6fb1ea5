"""Which gene sets matter."""

from mtmkl.evaluation.formatting import DECIMAL, WHOLE, Headings, format_p
from mtmkl.report.page import Block, Folded, Folder, Grid
from mtmkl.report.trust import Findings

SHOWN_SETS = 10
HEADINGS: Headings = {
    "set": "Set",
    "size": ("Genes", WHOLE),
    "score": ("Mean r²", "{:.3f}".format),
    "z": ("z", DECIMAL),
    "p": ("p", format_p),
    "q": ("q", format_p),
}
METHOD = (
    "A set's score is its genes' mean squared correlation with the targets, on ranks. It must beat "
    "both random sets of its size, allowing for the correlation between its genes, and its own "
    "scores with the targets permuted; z and p are those of the harder test, and q is Benjamini "
    "and Hochberg's false discovery rate. This tests the data, and not the model. Where all genes "
    "have signal, a set that does not stand out may still have some."
)


def gene_sets(found: Findings, files: Folder) -> list[Block]:
    if "gene_sets" not in found:
        return []
    table, links = files.table("gene_sets"), files.links("gene_sets")
    best = Grid("The sets with the lowest p.", table.head(SHOWN_SETS), HEADINGS, links=links)
    others = [Grid("Every set.", table, HEADINGS, links=links)] if len(table) > SHOWN_SETS else []
    return [best, Folded("All sets", others), found["gene_sets"]["coverage"], METHOD]
