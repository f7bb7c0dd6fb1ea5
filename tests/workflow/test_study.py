"""The default run on two cohorts: one model, one score, and the batch named."""

import json
import re
import subprocess

import numpy as np
import pandas as pd
import pytest
from runs import MTMKL
from sklearn.metrics import balanced_accuracy_score, r2_score, roc_auc_score

import mtmkl


def run(folder, *words):
    command = [*MTMKL, "run", "data", "--out=out", "--cores=1", *words]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def finished(folder, files, *words):
    (folder / "data").mkdir()
    for name, table in files.items():
        table.to_csv(folder / "data" / name)
    done = run(folder, *words)
    assert done.returncode == 0, done.stderr[-3000:]
    return folder / "out"


@pytest.fixture(scope="module")
def cohorts():
    rng, ids = np.random.default_rng(0), pd.Index([f"s{row}" for row in range(160)], name="id")
    is_second = np.arange(160) % 2
    label = np.where(rng.random(160) < 0.1 + 0.6 * is_second, "case", "control")
    values = (rng.normal(size=(160, 6)) + 2 * is_second[:, None]).round(3)
    labels = {
        "label": label,
        "batch": np.where(is_second, "=B", "A"),
        "age": rng.integers(20, 90, 160),
    }
    return pd.DataFrame(values, ids, list("abcdef")), pd.DataFrame(labels, ids)


@pytest.fixture(scope="module")
def out(cohorts, tmp_path_factory):
    files = dict(zip(["rna.csv", "labels.csv"], cohorts, strict=True))
    return finished(tmp_path_factory.mktemp("study"), files)


@pytest.fixture(scope="module")
def found(out):
    return json.loads((out / "findings.json").read_text(encoding="utf-8"))


def test_the_headline_follows_from_the_predictions_and_is_pythons(out, found, cohorts):
    model, cases = (
        found["model"],
        pd.read_csv(out / "tables/predictions.csv").query("`class` == 'case'"),
    )
    assert model["score"] == pytest.approx(
        balanced_accuracy_score(cases["truth"], cases["predicted"])
    )
    assert model["auc"] == pytest.approx(roc_auc_score(cases["truth"], cases["prediction"]))
    assert list(cases["prediction"] > model["threshold"]) == list(cases["predicted"] == 1)
    wrong = pd.concat(pd.read_csv(out / f"tables/{name}.csv") for name in ("mistakes", "suspects"))
    assert set(wrong["item"]) == set(cases["item"][cases["truth"] != cases["predicted"]])

    in_python = mtmkl.cross_evaluate(mtmkl.AutoMKLClassifier(), cohorts[0], cohorts[1]["label"])
    expected = model["score"], model["low"], model["high"]
    assert (in_python.score, in_python.low, in_python.high) == pytest.approx(expected)


def test_the_batch_is_named_first_and_no_skill_is_claimed(out, found, cohorts):
    labels, (batch,) = cohorts[1], found["confounders"]
    alone = balanced_accuracy_score(labels["label"] == "case", labels["batch"] == "=B")
    assert (batch["column"], batch["score_alone"]) == ("batch", pytest.approx(alone))
    assert abs(batch["score_within"] - 0.5) < 0.1 < found["model"]["score"] - 0.6
    assert found["by_batch"]["score"] < 0.55 and not found["beats_chance"]
    assert "“batch”" in found["summary"][0] and "cannot be believed" in found["summary"][-1]
    assert set(pd.read_csv(out / "figures/sample_map.csv")["batch"]) == {"A", "'=B"}


def test_the_page_has_a_methods_paragraph_and_links_to_files_that_exist(out):
    page = (out / "report.html").read_text(encoding="utf-8")
    for phrase in ("5-fold cross-validation, repeated 3 times", f"mtmkl {mtmkl.__version__}"):
        assert phrase in page
    links = set(re.findall(r'href="([^#"]+)"', page))
    assert {"figures/curves.pdf", "tables/class_scores.tex", "tables/mistakes.csv"} <= links
    assert all((out / link).is_file() for link in links)


def test_only_two_methods_are_fitted_and_the_others_are_a_preset_away(out):
    assert list(pd.read_csv(out / "tables/methods.csv")["method"]) == ["auto", "linear"]
    assert not (out / "work/fits").exists()
    assert "--preset compare" in run(out.parent, "--", "tables/accuracy.csv").stderr


@pytest.mark.slow
@pytest.mark.parametrize("words", [[], ["--preset=compare"], ["--split-column=part"]])
def test_series_are_tested_on_later_rows_or_on_the_users_own(tmp_path, words):
    series = np.random.default_rng(0).normal(size=(150, 6)).cumsum(axis=0).round(3)
    dates = pd.date_range("2024-01-01", periods=150, name="date")
    table = pd.DataFrame(series, dates, [*"abcde", "target"])
    if has_split := "--split-column=part" in words:
        table["part"] = np.where(np.arange(150) < 100, "train", "test")
    out = finished(tmp_path, {"t.csv": table}, *words)
    found = json.loads((out / "findings.json").read_text(encoding="utf-8"))
    predicted = pd.read_csv(out / "tables/predictions.csv")
    assert list(predicted["truth"]) == list(table["target"][100 if has_split else 60 :])
    assert found["model"]["score"] == pytest.approx(
        r2_score(predicted["truth"], predicted["prediction"])
    )
    assert not found["beats_chance"] and not found["views_that_matter"]
    assert (
        pd.read_csv(out / "tables/methods.csv")["score_low"].max() < found["model"]["chance"] + 0.1
    )
