"""GMT files as people save them, and their genes among the data's columns."""

import gzip

import pytest

from mtmkl import InputError, read_gmt
from mtmkl.datasets.gene_sets import match_genes

PLAIN = "Réponse, late\tna\tTP53\tMDM2\n007\t\tMDM2\tNA\tBAX\n"
SETS = {"Réponse, late": ["TP53", "MDM2"], "007": ["MDM2", "NA", "BAX"]}
SAVED = {
    "plain.gmt": PLAIN.encode(),
    "windows.gmt": PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
    "unicode.txt": PLAIN.encode("utf-16"),
    "packed.gmt.gz": gzip.compress(PLAIN.encode()),
    "padded.gmt": PLAIN.replace("\n", " \t\t\n\t\t\n\n").encode(),
    "repeats.gmt": PLAIN.replace("BAX", "BAX\tMDM2").encode(),
    "excel.gmt": PLAIN.replace("Réponse, late", '"Réponse, late"').encode("cp1252"),
    "stray.gmt": PLAIN.replace("\tna", '\t"5 cm').encode(),
}


@pytest.mark.parametrize("name", SAVED)
def test_every_way_to_save_gives_the_same_sets(name, tmp_path):
    (tmp_path / name).write_bytes(SAVED[name])
    assert read_gmt(str(tmp_path / name)) == SETS


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.gmt", "A\tna\tX\n\nA\tna\tY\n", "line 3: there is already a set 'A'"),
        ("a.gmt", "A,na,X,Y\n", "line 1: 'A,na,X,Y' is no gene set"),
        ("a.gmt", "A\tna\tX\n\tna\tY\n", "line 2: .* is no gene set"),
        ("a.tsv", "gene\ts1\ts2\nTP53\t0.5\t1.5\n", "line 2: .* is no gene set"),
        ("a.gmt", "A\tX\nB\tY\n", "has no genes"),
        ("a.gmx", "A\tB\tC\nna\tna\tna\nX\tY\tZ\n", "a column for each set"),
    ],
)
def test_a_file_that_is_no_gmt_is_refused(name, text, message, tmp_path):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        read_gmt(tmp_path / name)


@pytest.mark.parametrize("spelling", ["{}", "rna_{}", "rna:{}", "{}|7157", "{} (7157)", "{}.12"])
def test_genes_are_found_in_longer_names(spelling):
    genes = ["TP53", "MDM2", "HLA-A"]
    match = match_genes(SETS, {"clinical": ["age"], "rna": list(map(spelling.format, genes))})
    assert match.genes == {"rna": genes}
    assert "2 of the sets' 4 genes, in 'rna'. Of 2 sets, 1 can be tested" in match.description


def test_a_few_coincidences_are_an_error_with_both_spellings_but_a_small_panel_is_not():
    sets = {"all": [*(f"ABC{at}" for at in range(200)), "C3", "F2"]}
    with pytest.raises(InputError, match=r"only 2 of the sets' 202 genes.*'ABC0'.*'Abc0'"):
        match_genes(sets, {"mouse": [gene.capitalize() for gene in sets["all"]]})
    assert match_genes(sets, {"panel": ["C3", "F2", "MYC"]}).genes == {"panel": ["C3", "F2", "MYC"]}


def test_numbered_columns_are_not_taken_for_entrez_ids():
    with pytest.raises(InputError, match="only 0 of"):
        match_genes({"set": ["1", "2"]}, {"table": ["x_1", "x_2", "x_3"]})
