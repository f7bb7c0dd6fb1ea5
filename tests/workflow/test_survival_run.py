"""The tutorial of docs/survival.md, as it is written."""

import json
import re
import shlex
import subprocess

import numpy as np
import pandas as pd
import pytest
from runs import MTMKL
from sksurv.metrics import concordance_index_censored

import mtmkl
from mtmkl.launch import WORKFLOW_ROOT

PAGE = (WORKFLOW_ROOT / "docs" / "survival.md").read_text()


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, flags=re.DOTALL)


def command(line):
    subprocess.run([*MTMKL, *shlex.split(line)[1:]], check=True)


@pytest.fixture
def names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(blocks("python")[0], found := {})
    return found


def test_the_tutorial(names, tmp_path):
    for line in blocks("sh")[0].splitlines():
        command(line)
    exec(blocks("python")[1], names)
    out = tmp_path / "results" / "quick"
    found = json.loads((out / "findings.json").read_text())
    rows, gains, sets = (
        pd.read_csv(out / "tables" / f"{name}.csv")
        for name in ("predictions", "added_value", "gene_sets")
    )
    again = concordance_index_censored(rows["event"] == 1, rows["truth"], rows["prediction"])[0]
    assert found["model"]["score"] == pytest.approx(again, abs=1e-3) and found["beats_chance"]
    assert list(gains["view"][gains["gain_low"] > 0]) == ["data_mrna"] and len(gains) == 2
    assert list(sets["set"][sets["q"] < 0.05]) == ["PATHWAY_0"]
    page = (out / "report.html").read_text()
    for text in "“data_mrna” adds to them", "Integrated Brier score", "Kaplan–Meier curves of":
        assert text in page

    # The command and the estimator give one model.
    X = names["X"].join(pd.DataFrame(names["methylation"].T).add_prefix("m")).round(2)
    views = {"methylation": slice(402, 802), "mrna": slice(0, 400)}
    model = mtmkl.AutoMKLSurvival(views, covariates=["age", "stage"]).fit(X, names["y"])
    np.testing.assert_allclose(pd.read_csv("risks.csv")["OS_MONTHS"], model.predict(X), atol=0.02)

    command("mtmkl evaluate results/quick/model.h5 study --out judged")
    judged = json.loads((tmp_path / "judged" / "findings.json").read_text())
    assert judged["model"]["score"] == pytest.approx(model.score(X, names["y"]), abs=0.005)
    assert judged["commonest_error"]["brier"] < judged["commonest_error"]["brier_kaplan_meier"]


@pytest.mark.slow
def test_a_comparison_on_landmarks(names, tmp_path):
    command("mtmkl run study --covariates AGE --preset compare -- --config landmarks=100 splits=1")
    found = json.loads((tmp_path / "results" / "compare" / "findings.json").read_text())
    assert (found["task"], found["landmarks"], found["beats_chance"]) == ("survival", 100, True)
