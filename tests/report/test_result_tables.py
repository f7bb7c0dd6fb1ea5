import pytest

from mtmkl.evaluation import average_precision
from mtmkl.evaluation.paper import VOC_CLASSES
from mtmkl.steps.records import Fit, Split
from mtmkl.tables.csv_files import read_csv

NOISE = {"B_ave": 2.0, "M_2mkl": 1.0}


def test_ap_is_measured_on_the_test_items_of_the_fits_own_split(made_up_run):
    run = made_up_run(NOISE).tabulate()
    ap = read_csv(run.table("ap"))
    assert list(ap) == ["split", "method", "class", "C", "ap"]
    test, scores = Split.load(run.splits[2]).test, Fit.load(run.fits["M_2mkl"][2]).scores
    found = ap.set_index(["split", "method", "class"])["ap"][3, "M_2mkl", "dog"]
    assert found == pytest.approx(average_precision(run.truth[test, 1], scores[test, 1]))


def test_weights_and_relations_agree_on_who_uses_whom(made_up_run):
    run = made_up_run(NOISE, n_splits=1).tabulate()
    weights = read_csv(run.table("weights")).query("method == 'M_2mkl' and `class` == 'cat'")
    assert dict(zip(weights["kernel"], weights["weight"], strict=True)) == {
        "colour": 0.1,
        "<u>shape": 0.3,
        "output:dog": 0.9,
        "output:cow": 0,
    }
    assert read_csv(run.table("relations")).iloc[0].tolist() == ["dog", "cat", 0.9]


def test_the_papers_means_stand_only_beside_voc_classes(made_up_run):
    voc, other = (made_up_run(NOISE, names, 1).tabulate() for names in (VOC_CLASSES, "ab"))
    assert "| paper (VOC2009) | 0.4909 | **0.5002** |" in (voc.folder / "mean_ap.md").read_text()
    assert read_csv(other.table("mean_ap"))["split"].tolist() == ["1", "average"]


@pytest.mark.parametrize(
    ("wanted", "shown"),
    [
        ([["cat", "cow"], ["cat", "unicorn"]], [["cat", "cow"]]),
        ([["cat", "unicorn"]], [["dog", "cat"], ["cow", "dog"]]),
    ],
)
def test_rank_shift_pairs_fall_back_to_the_strongest(made_up_run, caplog, wanted, shown):
    run = made_up_run(NOISE).tabulate()
    run.shift_ranks(wanted)
    pairs = read_csv(run.table("rank_shift"))[["source", "target"]].drop_duplicates()
    assert pairs.to_numpy().tolist() == shown
    assert "no class is named 'unicorn'" in caplog.text
