import numpy as np
import pytest
from made_up_runs import MadeUpRun
from scipy import stats
from sklearn import metrics

from mtmkl.evaluation import average_precision
from mtmkl.report.registry import TABLES
from mtmkl.tables.by_split import VOC_CLASSES

NOISE = {"M_2mkl": 1.0, "B_ave": 2.0, "B_2mkl": 2.0}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    run = MadeUpRun(tmp_path_factory.mktemp("run"), NOISE)
    run.data.labels[:20, 1] = 0
    run.assess(run.noisy(1), thresholds=np.array([0.2, 0.3, 0.4]))
    return run.write(*TABLES, resamples=100)


def test_ap_is_measured_on_the_test_samples_of_the_fits_own_split(run):
    ap = run.table("ap")
    assert list(ap) == ["split", "method", "class", "C", "ap"]
    test, scores = run.splits[2].test, run.fits[-3].scores
    found = ap.set_index(["split", "method", "class"])["ap"][3, "M_2mkl", "dog"]
    assert found == pytest.approx(average_precision(run.data.labels[test, 1], scores[test, 1]))


def test_means_tests_and_gains_pair_splits_and_classes_whatever_the_order_of_the_fits(tmp_path):
    run = MadeUpRun(tmp_path, {"M_2mkl": 1, "B_2mkl": 2}, ["NA", "overall", "cat"], splits=5)
    tests = {split.number: split.test for split in run.splits}
    ap = [
        list(map(average_precision, run.data.labels[test].T, fit.scores[test].T))
        for fit in run.fits
        for test in [tests[fit.split]]
    ]
    after, before = np.reshape(ap, (5, 2, 3)).swapaxes(0, 1)
    run.rng.shuffle(run.fits)
    run.write("mean_ap", "t_tests", "class_gain")

    assert run.table("mean_ap")["M_2mkl"][:5].tolist() == pytest.approx(after.mean(axis=1))
    overall = run.table("t_tests").query("scope == 'overall'")["t"].item()
    assert overall == pytest.approx(stats.ttest_rel(after.mean(1), before.mean(1)).statistic)
    gains = run.table("class_gain")
    assert gains["class"].tolist() == run.data.classes
    assert gains["p"].tolist() == pytest.approx(stats.ttest_rel(after, before).pvalue)
    assert gains["gain_percent"].tolist() == pytest.approx(100 * (after / before - 1).mean(axis=0))


def test_weights_and_relations_agree_on_who_uses_whom(run):
    weights = run.table("weights").query("split == 1 and method == 'M_2mkl' and `class` == 'cat'")
    assert dict(zip(weights["kernel"], weights["weight"], strict=True)) == {
        "colour": 0.1,
        "<u>shape": 0.3,
        "output:dog": 0.9,
        "output:cow": 0,
    }
    assert run.table("relations").iloc[0].tolist() == ["dog", "cat", pytest.approx(0.9)]


def test_every_sample_has_a_prediction_and_an_unknown_label_stays_blank(run):
    table = run.table("predictions")
    assert list(table) == ["item", "class", "truth", "prediction", "predicted"]
    assert list(run.table("suspects")) == list(table)[:4]
    dogs = table[table["class"] == "dog"]
    assert dogs["item"].tolist() == run.data.samples
    np.testing.assert_array_equal(dogs["prediction"], run.assessment.predictions[:, 1])
    assert dogs["truth"].fillna(0.5).tolist() == ((run.data.labels[:, 1] + 1) / 2).tolist()


def test_the_class_scores_are_scikit_learns(run):
    y, p = run.data.labels[20:, 1] == 1, run.assessment.predictions[20:, 1]
    row = run.table("class_scores").iloc[1]
    assert row["auc"] == pytest.approx(metrics.roc_auc_score(y, p))
    for prefix, predicted in (("", p > 0.5), ("tuned_", p >= 0.3)):
        assert row[f"{prefix}precision"] == pytest.approx(metrics.precision_score(y, predicted))
        assert row[f"{prefix}recall"] == pytest.approx(metrics.recall_score(y, predicted))


def test_a_regressions_errors_are_scikit_learns(tmp_path):
    run = MadeUpRun(tmp_path, {"auto": 0.5}, task="regression")
    run.data.labels[:20, 0] = np.nan
    row = run.write(*TABLES).table("class_scores").iloc[0]
    pair = run.data.labels[20:, 0], run.assessment.predictions[20:, 0]
    scorers = metrics.r2_score, metrics.root_mean_squared_error, metrics.mean_absolute_error
    assert row[["r2", "rmse", "mae"]].tolist() == pytest.approx([score(*pair) for score in scorers])
    assert run.table("mean_r2")["auto"].iloc[-1] == pytest.approx(run.findings["model"]["score"])


def test_the_confusion_the_best_guesses_and_the_recalls_tell_one_story(tmp_path):
    run = MadeUpRun(tmp_path, {"auto": 2}, task="multiclass")
    guesses = run.write("best_guesses", "confusion", "class_scores").table("best_guesses")
    expected = metrics.confusion_matrix(
        guesses["class"], guesses["predicted"], labels=run.data.classes, normalize="true"
    )
    assert run.table("confusion")["share"].tolist() == pytest.approx(expected.ravel())
    assert run.table("class_scores")["recall"].tolist() == pytest.approx(expected.diagonal())


def test_the_papers_means_stand_only_beside_voc_classes(tmp_path):
    for classes, rows in ((VOC_CLASSES, 3), ("ab", 2)):
        run = MadeUpRun(tmp_path, {"B_ave": 2, "M_2mkl": 1}, classes, splits=1)
        run.write("mean_ap", paper_means=True, paper_comparison=True)
        assert run.table("mean_ap")["split"].tolist() == ["1", "average", "paper (VOC2009)"][:rows]
        has_paper = "| paper (VOC2009) | 0.4909 | **0.5002** |" in run.files[1].read_text()
        assert has_paper == (rows == 3)


@pytest.mark.parametrize(
    ("wanted", "shown"),
    [
        ([["cat", "cow"], ["cat", "unicorn"]], [["cat", "cow"]]),
        ([["cat", "unicorn"]], [["dog", "cat"], ["cow", "dog"]]),
    ],
)
def test_rank_shift_pairs_fall_back_to_the_strongest(tmp_path, caplog, wanted, shown):
    table = MadeUpRun(tmp_path, NOISE).write("rank_shift", pairs=wanted).table("rank_shift")
    assert table[["source", "target"]].drop_duplicates().to_numpy().tolist() == shown
    assert "no class is named 'unicorn'" in caplog.text
