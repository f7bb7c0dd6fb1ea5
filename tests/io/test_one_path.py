"""With the same table and views, `mtmkl run` and the automatic estimators give one model."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics.pairwise import linear_kernel, rbf_kernel
from table_runs import TARGETS, VIEWS, patients

import mtmkl

pytestmark = pytest.mark.filterwarnings("ignore:.* samples are unlike")
slow = pytest.mark.slow


def run(folder, *arguments, settings=()):
    (folder / "settings.json").write_text(json.dumps(dict(settings)))
    command = [sys.executable, "-m", "mtmkl", "run", *arguments, "--out", "out", "--cores", "1"]
    forwarded = ["--", "model.h5", "--configfile", "settings.json"]
    done = subprocess.run([*command, *forwarded], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-4000:]
    return mtmkl.load(folder / "out" / "model.h5")


def assert_same_predictions(from_run, estimator, new):
    if isinstance(estimator, mtmkl.AutoMKLRegressor):
        assert_allclose(from_run.predict(new), estimator.predict(new), atol=0.01)
        return
    order = [list(from_run.classes_).index(name) for name in estimator.classes_]
    assert_allclose(from_run.predict_proba(new)[:, order], estimator.predict_proba(new), atol=1e-4)
    predicted = from_run.predict(new)
    assert_array_equal(
        predicted[:, order] if predicted.ndim == 2 else predicted, estimator.predict(new)
    )


def messy(task, count, seed):
    """With text, missing values and missing views."""
    table, rng = patients(task, count, seed), np.random.default_rng(seed)
    table.insert(3, "body_site", np.where(table["body_a"] > rng.normal(size=count), "arm", "Leg"))
    table.loc[rng.random(count) < 0.1, ["body_b", "body_site"]] = np.nan
    table.loc[rng.random(count) < 0.1, VIEWS["blood"]] = np.nan
    return table


@pytest.mark.parametrize(
    ("task", "settings"),
    [
        ("multiclass", {}),
        pytest.param("multiclass", {"preset": "compare"}, marks=slow),
        pytest.param("multilabel", {}, marks=slow),
        pytest.param("regression", {}, marks=slow),
        pytest.param("multiclass", {"landmarks": 60}, marks=slow),
        pytest.param("regression", {"landmarks": 60}, marks=slow),
    ],
)
def test_a_table_with_40_repeated_rows_in_150(tmp_path, task, settings):
    table, targets = messy(task, 110, 0), TARGETS[task]
    pd.concat([table, table[:40].rename(lambda id: f"{id}b")]).to_csv(tmp_path / "table.csv")
    from_run = run(
        tmp_path, "table.csv", "--task", task, "--label-columns", *targets, settings=settings
    )

    table = pd.read_csv(tmp_path / "table.csv", index_col="id")
    kind = mtmkl.AutoMKLRegressor if task == "regression" else mtmkl.AutoMKLClassifier
    estimator = kind("groups", settings.get("landmarks", "auto"))
    estimator.fit(table.drop(columns=targets), table[targets].squeeze())
    assert list(estimator.view_shares_.index) == list(VIEWS)
    assert_same_predictions(from_run, estimator, messy(task, 100, 1).drop(columns=targets))


@slow
def test_kernels_that_lack_some_samples(tmp_path):
    table = patients("multiclass", 150)
    table["label"] = table["label"].map({"cat": 2, "dog": 10, "猫": 10})
    values, kernels = table.drop(columns="label").apply(lambda x: (x - x.mean()) / x.std()), {}
    for name, kernel_of in (("blood", linear_kernel), ("body", rbf_kernel)):
        kernels[name] = pd.DataFrame(kernel_of(values[VIEWS[name]]), table.index, table.index)
    kernels["blood"].iloc[::7] = kernels["blood"].iloc[:, ::7] = np.nan
    old = {name: kernel.iloc[:100, :100] for name, kernel in kernels.items()}
    for name, kernel in old.items():
        kernel.to_csv(tmp_path / f"{name}.csv")
    table["label"][:100].to_csv(tmp_path / "labels.csv")

    from_run = run(tmp_path, "labels.csv", "--kernels", "blood.csv", "body.csv")
    estimator = mtmkl.AutoMKLClassifier().fit(old, table["label"][:100])
    new = {name: kernel.iloc[100:, :100] for name, kernel in kernels.items()}
    assert_same_predictions(from_run, estimator, new)
