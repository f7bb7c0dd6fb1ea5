"""Comparing methods on the latest samples, which need not be like the earlier ones."""

import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from experiments import experiment
from runs import MTMKL

from mtmkl.datasets.parts import TEST
from mtmkl.errors import InputError
from mtmkl.evaluation.splitting import draw_split


def split_in_time(y, task):
    run = experiment([], y, task)
    return draw_split(replace(run.data, order=np.arange(len(y))), 1, run.rules)


def test_a_rising_target_is_tested_on_its_latest_values():
    split = split_in_time(np.arange(100.0)[:, None], "regression")
    assert np.flatnonzero(split.parts == TEST).tolist() == list(range(70, 100))


def test_a_test_part_in_which_no_class_varies_is_refused():
    y = np.resize([1, -1, -1], (100, 2))
    y[70:] = -1
    with pytest.raises(InputError, match=r"does not vary in the test part.*--order-column"):
        split_in_time(y, "multilabel")


@pytest.mark.slow
def test_a_class_that_dies_out_is_left_out_of_the_means(tmp_path):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 3))
    y = X + X[:, :1] / 2 + rng.normal(size=X.shape) / 2 > 0.4
    y[130:, 2] = False
    labels = pd.DataFrame(y.astype(int)).add_prefix("label_")
    table = pd.DataFrame(X).add_prefix("x").join(labels)
    table.assign(date=pd.date_range("2020", periods=200)).to_csv(tmp_path / "t.csv", index=False)
    settings = "--config", "splits=2", "results={output_scales: [0.5, 1]}"
    command = [*MTMKL, "run", "t.csv", "--preset=compare", "--out=out", "--", *settings]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0 and "Warning" not in done.stdout + done.stderr, done.stderr

    ap, means, checks = (
        pd.read_csv(tmp_path / f"out/tables/{name}.csv")
        for name in ("ap", "mean_ap", "relation_checks")
    )
    assert ap["ap"].isna().equals(ap["class"] == "label_2")
    assert means["B_ave"].iloc[-1] == pytest.approx(ap.query("method == 'B_ave'")["ap"].mean())
    assert checks["ap_lost"].isna().equals(checks["target"] == "label_2")
