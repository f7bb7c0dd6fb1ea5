import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from mtmkl.evaluation.significance import paired_test
from mtmkl.report.multiclass import MulticlassResults
from mtmkl.report.page import render
from mtmkl.report.wording import verdict
from mtmkl.steps.records import Fit


@pytest.mark.parametrize(
    ("differences", "answer"),
    [
        ([10, 11, 10, 11], "Yes"),
        ([10, 20, 10, 30, 5], "Probably"),
        ([10, -8, 5], "No clear gain"),
        ([10], "Perhaps"),
        ([0, 0], "No"),
        ([-10, -11, 1], "No"),
    ],
)
def test_the_answer_is_as_sure_as_the_tests(differences, answer):
    assert verdict(paired_test(differences, test_to_train=2), "it").startswith(f"{answer}:")


@pytest.mark.parametrize(
    ("noise", "n_splits", "phrases"),
    [
        ({"B_ave": 3, "M_2mkl": 0.3}, 6, ["<h1>Yes", "6 of 6 splits", "fell clearly for none"]),
        ({"B_ave": 0.3, "M_2mkl": 3}, 6, ["<h1>No:", "0 of 6 splits", "rose clearly for no class"]),
        ({"B_ave": 3, "M_2mkl": 0.3}, 1, ["<h1>Perhaps", "one split allows no test"]),
        ({"B_ave": 0, "M_2mkl": 0}, 3, ["<h1>No:", "the same in every split"]),
        ({"B_ave": 3, "B_2mkl": 0.1, "M_2mkl": 1}, 3, ["<h1>No: the second stage added nothing"]),
        ({"B_ave": 1}, 2, ["<h1>This run does not compare"]),
    ],
)
def test_the_page_leads_with_what_the_scores_show(made_up_run, noise, n_splits, phrases):
    page = made_up_run(noise, n_splits=n_splits).tabulate().report().read_text(encoding="utf-8")
    lead = page.partition("</header>")[0]
    for phrase in [*phrases, "1 file skipped, 1 warning"]:
        assert phrase in lead
    assert not re.search(r"\b(nan|None)\b", page)


def test_the_multiclass_finding_chooses_its_method_on_validation_data():
    columns = ["method", "accuracy", "validation_accuracy"]
    rows = [("average", 0.5, 0.9), ("silp", 0.4, 0.7), ("lp_beta", 0.8, 0.6)]
    runs = pd.DataFrame(rows, columns=columns).assign(
        split=1, train_per_class=5, train_items=50, test_items=100, seconds=1.0
    )
    weights = pd.DataFrame({"kernel": ["phog", "lbp"], "weight": [0.25, 0.75]})
    weights = weights.assign(method="silp", **{"class": None})
    tables = {"accuracy": runs, "mean_accuracy": runs, "weights": weights}
    results = MulticlassResults(tables, pictures={}, fixed_test_set=False)
    page = render("150 images", results.finding(), results.sections())
    assert "<h1>No: learning the kernel weights did not help." in page
    assert re.search("SILP reached .* 40.0%, against 50.0%", page)
    assert "the most weight went to lbp (75%)" in page


def test_a_run_in_which_no_class_uses_another_says_so(made_up_run):
    run = made_up_run({"B_ave": 1, "M_2mkl": 1})
    for path in run.fits["M_2mkl"]:
        replace(Fit.load(path), output_weights=np.zeros((3, 3))).save(path)
    run.tabulate().shift_ranks([])
    run.draw("relation_graph")
    page = run.report().read_text(encoding="utf-8")
    assert "cat uses no other class" in page
    assert "<polyline" not in page
    assert "strongest relations:" not in page
