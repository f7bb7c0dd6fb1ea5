"""Each statement that a report once got wrong, and the pages of all tasks."""

import re
from dataclasses import replace

import numpy as np
import pytest
from made_up_runs import MadeUpRun
from PIL import Image

from mtmkl.datasets.parts import VALIDATION
from mtmkl.evaluation.metrics import Metric
from mtmkl.evaluation.tasks import HeldOutPredictions, Regression, regression, task_named
from mtmkl.io.records import Labels
from mtmkl.launch.config import load_config
from mtmkl.report.evaluation import evaluate, evaluation_files
from mtmkl.report.registry import TABLES
from mtmkl.tables.run import run_on_new_data
from mtmkl.tables.scope import Comparison
from mtmkl.task_specs import TASKS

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


@pytest.mark.parametrize(("validation", "disagree"), [(0, False), (90, True)])
def test_the_page_says_when_the_verdict_hangs_on_the_validation_samples(
    tmp_path, validation, disagree
):
    run = MadeUpRun(tmp_path, {"M_2mkl": 1, "B_ave": 2}, splits=5)
    for split in run.splits:
        split.parts[split.train[:validation]] = VALIDATION
    run.write(*TABLES, "rank_shift", paper_comparison=True)
    (test,) = run.table("t_tests").query("scope == 'overall'").itertuples()
    assert test.t_corrected == pytest.approx(test.t / (1 + 5 * 100 / 100) ** 0.5)
    train_only = test.t / (1 + 5 * 100 / (100 - validation)) ** 0.5
    assert test.t_corrected_train_only == pytest.approx(train_only)
    page = run.report().read_text(encoding="utf-8")
    assert f"it gives {test.p_corrected_train_only:.3f}." in page
    assert test.corrections_disagree == ("the verdict hangs on that" in page) == disagree
    assert "Median of all" in page and "Median rise" in page


def test_an_ablation_that_is_not_listed_is_compared_with_but_not_tabulated(tmp_path):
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


def test_predicted_labels_that_miss_a_rare_class_are_mentioned(tmp_path):
    run = MadeUpRun(tmp_path, {"B_ave": 1})
    run.data.labels[:, 0] = np.where(np.arange(200) < 11, 1, -1)
    scores = run.noisy(0.1)
    scores[1:11, 0] = -0.2
    run.assess(scores)
    assert "find 1 of the 11 samples of “cat”" in summary(run)
    assert run.findings["classes"]["too_few"] == ["cat"]


def test_a_score_that_rests_on_near_duplicates_does_not_beat_chance(tmp_path):
    run = MadeUpRun(tmp_path, {"auto": 0.3}, task="multiclass")
    run.assess(run.noisy(1000), clusters=np.arange(200) // 4, scores_apart=run.noisy(0.3))
    assert re.match(
        r"The model has balanced accuracy 1.00 .*, but only 0.[23]\d without", summary(run)
    )
    assert run.findings["beats_chance"] is False
    assert re.search(r"95% CI 0.[12]\d to 0.[34]\d", run.findings["summary"][1])
    leaked = [np.isin(split.test // 4, split.train // 4).mean() for split in run.splits]
    assert run.findings["near_duplicates"]["share_of_test_items"] == pytest.approx(np.mean(leaked))


def test_near_duplicates_within_the_training_part_cast_no_doubt(tmp_path):
    run = MadeUpRun(tmp_path, {"auto": 0.3}, task="multiclass", splits=1)
    clusters, train = np.arange(200), run.splits[0].train
    clusters[train] = train[np.arange(len(train)) // 4 * 4]
    run.assess(run.noisy(1000), clusters=clusters, scores_apart=run.noisy(0.3))
    assert "each was held out with its copies" in summary(run)
    assert run.findings["beats_chance"] is True


def test_a_score_that_more_training_samples_would_change_says_so(tmp_path):
    run = MadeUpRun(tmp_path, {"auto": 0.9}, task="regression")
    run.assess(run.noisy(0.3))
    assert re.search(r"from \d+ samples; cross-validated on all 200, it scores 0\.9", summary(run))


def test_compare_asks_m_auto_and_takes_the_relations_from_m_tuned():
    comparison = Comparison.of(load_config({"preset": "compare", "data": "."}), "multilabel")
    assert (comparison.method, comparison.ablation, comparison.related) == (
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
    run = MadeUpRun(tmp_path, {method: 0.5, "linear": 3}, classes, task, samples=80, splits=1)
    run.data = replace(run.data, groups=np.arange(80) // 2)
    run.image_root = tmp_path
    for name in run.data.samples:
        Image.new("RGB", (8, 6)).save(tmp_path / name)
    page = re.sub(r"base64,[^\"]*", "", run.write().report().read_text(encoding="utf-8"))
    assert not re.search(r"\b(nan|inf|None)\b", page)
    for phrase in ("clearly less", "--pretrained", "1 file skipped, 1 warning", "&lt;i&gt;red"):
        assert phrase in page
    found = run.findings
    assert (found["beats_chance"], found["classes_help"]) == (True, None)
    assert found["views_that_matter"] == ["colour"]
    assert run.table("class_scores")["class"].tolist() == classes


class Dosage(Regression):
    name = "dosage"
    metric = Metric("hit_rate", "Hit rate", "the fraction of doses that are within 1")
    column_noun, entry_noun = "drug", "dose"
    scores_caption = "Errors are in milligrams."

    def score(self, y, scores):
        return (abs(y - scores) < 1).mean(axis=0)

    def describe_error(self, error, column_count):
        return f"Of {column_count} drugs, the hardest is {error['class']}."


def test_a_new_task_needs_only_its_class_and_its_row(tmp_path, monkeypatch):
    # The methods learn their tasks as they are imported, so the settings are checked beforehand.
    config = load_config({"regression": {"methods": ["auto", "linear"]}})
    monkeypatch.setattr("made_up_runs.load_config", lambda given: config)
    monkeypatch.setattr(regression, "Dosage", Dosage, raising=False)
    monkeypatch.setitem(TASKS, "dosage", TASKS["regression"]._replace(code="regression:Dosage"))
    run = MadeUpRun(tmp_path, {"auto": 0.7, "linear": 3}, task="regression", splits=1)
    run.data = replace(run.data, task="dosage")
    run.data.labels[0, 0] = 50
    page = run.write().report().read_text(encoding="utf-8")

    test, found = run.splits[0].test, run.findings
    hit_rate = (abs(run.data.labels - run.fits[0].scores)[test] < 1).mean()
    assert (found["task"], found["model"]["measure"]) == ("dosage", "hit_rate")
    assert found["model"]["score"] == pytest.approx(hit_rate)
    assert found["summary"][0].startswith(f"The model has hit rate {hit_rate:.2f}")
    for phrase in (
        *("200 samples, 3 drugs", "doses that are within 1", "Hit rate", "in milligrams"),
        *("Of 3 drugs, the hardest is", "The doses that are most likely wrong"),
    ):
        assert phrase in page


def on_new_data(task, classes, truth, predictions):
    data = Labels(list(map(str, range(len(truth)))), classes, truth, task=task)
    return run_on_new_data(
        task_named(task), data, HeldOutPredictions("m", predictions, predictions)
    )


def test_new_data_is_evaluated_though_it_lacks_a_class(tmp_path):
    truth = np.int8([[1, -1, -1], [-1, 1, -1]] * 20)
    probabilities = np.where(truth == 1, 0.8, 0.1)
    probabilities[0] = 0.01, 0.98, 0.01
    run = on_new_data("multiclass", ["a", "b", "c"], truth, probabilities)
    found = evaluate(run, tmp_path, warnings=["2 samples were trained on."])
    assert found == evaluate(run, None, warnings=found["warnings"])
    assert "Warning: 2 samples were trained on." in (tmp_path / "report.html").read_text("utf-8")
    assert found["model"]["score"] == pytest.approx(39 / 40)
    assert [row["recall"] for row in found["class_scores"]] == [0.95, 1, None]
    assert (tmp_path / "tables/suspects.csv").read_text().splitlines()[1:] == ["0,a,1,0.01"]
    written = {str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*.*")}
    assert written == set(evaluation_files("multiclass", has_images=False))


@pytest.mark.parametrize(
    ("task", "truth"),
    [("multilabel", [[1, -1]]), ("multiclass", [[1, -1]]), ("regression", [[2.0, np.nan]])],
)
def test_one_sample_proves_nothing(tmp_path, task, truth):
    run = on_new_data(task, ["a", "b"], np.array(truth), np.array([[0.9, 0.1]]))
    found = evaluate(run, tmp_path)
    assert found["beats_chance"] is False
    assert "nan" not in " ".join(found["summary"])


@pytest.mark.slow
@pytest.mark.parametrize(("task", "method"), [("multilabel", "M_2mkl"), ("multiclass", "auto")])
def test_a_thousand_classes_give_small_figures_and_a_small_page(tmp_path, task, method):
    classes = [f"class {number}" for number in range(1000)]
    noise = {method: 0.5} | ({"B_2mkl": 1} if task == "multilabel" else {})
    run = MadeUpRun(
        tmp_path, noise, classes, task, samples=60 if task == "multilabel" else 2000, splits=1
    )
    assert run.write().report().stat().st_size < 5e6
    for figure in tmp_path.glob("figures/*.png"):
        with Image.open(figure) as image:
            assert max(image.size) / image.info["dpi"][0] < 16, figure  # inches
