"""Each statement that a report once got wrong, and the pages of all tasks."""

import re
from dataclasses import replace

import numpy as np
import pytest
from made_up_runs import MadeUpRun
from PIL import Image

from mtmkl.launch.config import load_config
from mtmkl.report.evaluation import evaluate, evaluation_files
from mtmkl.report.registry import TABLES
from mtmkl.results.scope import Comparison

AWKWARD = ["NA", "007", "$x$", "=1+1"]


def summary(run):
    return " ".join(run.write("suspects").findings["summary"])


@pytest.mark.parametrize(("as_in_paper", "baseline"), [(False, "B_2mkl"), (True, "B_ave")])
def test_what_weighting_gains_is_no_credit_to_the_second_stage(tmp_path, as_in_paper, baseline):
    run = MadeUpRun(tmp_path, {"M_2mkl": 1, "B_2mkl": 1, "B_ave": 3})
    run.write("class_gain", "class_tests", resamples=100, paper_comparison=as_in_paper)
    assert run.findings["classes_help"] is as_in_paper
    assert {*run.table("class_gain")["baseline"], *run.table("class_tests")["baseline"]} == {
        baseline
    }


def test_a_twin_that_is_not_listed_is_compared_with_but_not_tabulated(tmp_path):
    run = MadeUpRun(tmp_path, {"M_2mkl": 1, "B_ave": 1, "B_2mkl": 3})
    run.methods.remove("B_2mkl")
    assert set(run.write("ap").table("ap")["method"]) == {"M_2mkl", "B_ave"}
    assert run.findings["classes_help"] is True


def test_a_high_ap_on_common_classes_is_not_called_good(tmp_path):
    run = MadeUpRun(tmp_path, {"B_ave": 1})
    run.data.labels[:] = np.where(run.rng.random((200, 3)) < 0.87, 1, -1)
    run.assess(run.noisy(1) * [0.01, 0.01, -1])
    assert "worse than chance on “cow”" in summary(run)
    found = run.findings
    assert found["model"]["score"] > 0.85 < found["model"]["chance"]
    assert (found["beats_chance"], found["classes_help"]) == (False, None)
    assert found["summary"][0].startswith("The model is not clearly better than chance")


def test_tags_that_miss_a_rare_class_are_mentioned(tmp_path):
    run = MadeUpRun(tmp_path, {"B_ave": 1})
    run.data.labels[:, 0] = np.where(np.arange(200) < 11, 1, -1)
    scores = run.noisy(0.1)
    scores[1:11, 0] = -0.2
    run.assess(scores)
    assert "find 1 of the 11 items of “cat”" in summary(run)
    assert run.findings["classes"]["too_few"] == ["cat"]


def test_a_score_that_rests_on_near_copies_does_not_beat_chance(tmp_path):
    run = MadeUpRun(tmp_path, {"auto": 0.3}, task="multiclass")
    run.assess(run.noisy(0.3), clusters=np.arange(200) // 4, clustered_scores=run.noisy(1000))
    assert re.match(r"The model scores 100%, but only [23]\d% without", summary(run))
    assert run.findings["beats_chance"] is False
    assert re.search(r"lies between [12]\d% and [34]\d%", run.findings["summary"][1])
    leaked = [np.isin(split.test // 4, split.train // 4).mean() for split in run.splits]
    assert run.findings["near_duplicates"]["share_of_test_items"] == pytest.approx(np.mean(leaked))


def test_near_copies_within_the_training_part_cast_no_doubt(tmp_path):
    run = MadeUpRun(tmp_path, {"auto": 0.3}, task="multiclass", splits=1)
    clusters, train = np.arange(200), run.splits[0].train
    clusters[train] = train[np.arange(len(train)) // 4 * 4]
    run.assess(run.noisy(0.3), clusters=clusters, clustered_scores=run.noisy(1000))
    assert "No test item was found to have a near-copy" in summary(run)
    assert run.findings["beats_chance"] is True


def test_a_score_that_more_training_items_would_change_says_so(tmp_path):
    run = MadeUpRun(tmp_path, {"auto": 0.9}, task="regression")
    run.assess(run.noisy(0.3))
    assert re.search(r"from \d+ items; cross-validated on all 200, it scores 0\.9", summary(run))
    assert "only a little" not in run.findings["summary"][0]


def test_quick_asks_m_auto_and_takes_the_relations_from_m_tuned():
    comparison = Comparison.of(load_config({"preset": "quick", "data": "."}), "multilabel")
    assert (comparison.method, comparison.twin, comparison.related) == (
        "M_auto",
        "B_auto",
        "M_tuned",
    )


def test_a_run_in_which_no_class_uses_another_says_so(tmp_path):
    run = MadeUpRun(tmp_path, {"M_2mkl": 1, "B_2mkl": 1})
    run.change_fits("M_2mkl", output_weights=np.zeros((3, 3)))
    page = run.write(*TABLES, "relation_graph", "rank_shift").report().read_text(encoding="utf-8")
    assert "No class uses the output of another." in page
    assert "<polyline" not in page


@pytest.mark.parametrize(
    ("task", "method", "classes"),
    [
        ("multilabel", "B_ave", ["only"]),
        ("multiclass", "silp", AWKWARD),
        ("regression", "auto", AWKWARD),
    ],
)
def test_each_task_has_a_whole_page(tmp_path, task, method, classes):
    run = MadeUpRun(tmp_path, {method: 0.5, "linear": 3}, classes, task, items=80, splits=1)
    run.data = replace(run.data, groups=np.arange(80) // 2)
    run.image_root = tmp_path
    for name in run.data.items:
        Image.new("RGB", (8, 6)).save(tmp_path / name)
    page = re.sub(r"base64,[^\"]*", "", run.write().report().read_text(encoding="utf-8"))
    assert not re.search(r"\b(nan|inf|None)\b", page)
    for phrase in ("clearly less", "--pretrained", "1 file skipped, 1 warning", "&lt;i&gt;red"):
        assert phrase in page
    found = run.findings
    assert (found["beats_chance"], found["classes_help"]) == (True, None)
    assert found["views_that_matter"] == ["colour"]
    assert run.table("class_scores")["class"].tolist() == classes


def test_new_data_is_evaluated_though_it_lacks_a_class(tmp_path):
    truth = np.int8([[1, -1, -1], [-1, 1, -1]] * 20)
    probabilities = np.where(truth == 1, 0.8, 0.1)
    probabilities[0] = 0.01, 0.98, 0.01
    given = list(map(str, range(40))), ["a", "b", "c"], "multiclass", truth, probabilities
    found = evaluate(tmp_path, *given, warnings=["2 items were trained on."])
    assert found == evaluate(None, *given, warnings=found["warnings"])
    assert "Warning: 2 items were trained on." in (tmp_path / "report.html").read_text("utf-8")
    assert found["model"]["score"] == pytest.approx(39 / 40)
    assert [each["recall"] for each in found["class_scores"]] == [0.95, 1, None]
    assert (tmp_path / "tables/suspects.csv").read_text().splitlines()[1:] == ["0,a,1,0.01"]
    written = {str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*.*")}
    assert written == set(evaluation_files("multiclass", has_images=False))


@pytest.mark.parametrize(
    ("task", "truth"),
    [("multilabel", [[1, -1]]), ("multiclass", [[1, -1]]), ("regression", [[2.0, np.nan]])],
)
def test_one_item_proves_nothing(tmp_path, task, truth):
    found = evaluate(tmp_path, ["x"], ["a", "b"], task, np.array(truth), np.array([[0.9, 0.1]]))
    assert found["beats_chance"] is False
    assert "nan" not in " ".join(found["summary"])


@pytest.mark.slow
@pytest.mark.parametrize(("task", "method"), [("multilabel", "M_2mkl"), ("multiclass", "auto")])
def test_a_thousand_classes_give_small_figures_and_a_small_page(tmp_path, task, method):
    classes = [f"class {number}" for number in range(1000)]
    noise = {method: 0.5} | ({"B_2mkl": 1} if task == "multilabel" else {})
    run = MadeUpRun(
        tmp_path, noise, classes, task, items=60 if task == "multilabel" else 2000, splits=1
    )
    assert run.write().report().stat().st_size < 5e6
    for figure in tmp_path.glob("figures/*.png"):
        with Image.open(figure) as image:
            assert max(image.size) / image.info["dpi"][0] < 16, figure  # inches
