"""From class folders, and from a table of numbers, to the report and the model."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import yaml
from PIL import Image
from sklearn.metrics import r2_score
from table_runs import TableRun, patients

import mtmkl
from mtmkl.launch import WORKFLOW_ROOT
from mtmkl.tables.csv_files import read_csv

COUNTS = {"level": 9, "tilted up": 14, "upright": 20}
METHODS = ["average", "obscure", "obscure_dual", "silp", "lp_beta"]
FIGURES = ["accuracy", "block_norm", "confusion", "convergence", "kernel_weights", "training_time"]


@pytest.mark.slow
def test_class_folders_give_the_tables_the_figures_and_a_model(tmp_path):
    rng, (down, right) = np.random.default_rng(0), np.mgrid[:32, :32]
    for (name, count), phase in zip(COUNTS.items(), (down, down + right, right), strict=True):
        (tmp_path / "images" / name).mkdir(parents=True)
        for number in range(count):
            stripes = 128 + 60 * np.sin(0.7 * phase + number) + rng.normal(0, 15, phase.shape)
            Image.fromarray(stripes.astype(np.uint8)).save(
                tmp_path / "images" / name / f"{number}.png"
            )
    out = tmp_path / "the results"
    config = {
        "preset": "caltech",
        "data": str(tmp_path / "images"),
        "out": str(out),
        "splits": 1,
        "features": {"colour_sets": [], "descriptors": ["phog180"], "tilings": ["1x1", "2x2"]},
        "multiclass": {"train_per_class": [6]},
    }
    (tmp_path / "tiny.yaml").write_text(yaml.safe_dump(config))
    snakemake = [
        sys.executable,
        "-m",
        "snakemake",
        "-s",
        WORKFLOW_ROOT / "Snakefile",
        "--cores",
        "1",
    ]
    run = subprocess.run(
        [*snakemake, "--configfile", "tiny.yaml"], cwd=tmp_path, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr[-3000:]

    runs = read_csv(out / "tables" / "accuracy.csv")
    assert list(runs)[:5] == ["split", "method", "train_per_class", "accuracy", "seconds"]
    assert runs["method"].tolist() == METHODS
    assert (runs["accuracy"] == 1).all()
    assert (runs[["train_items", "test_items"]] == [18, 25]).all(axis=None)
    assert read_csv(out / "tables" / "weights.csv")["kernel"].nunique() == 3
    figures = {path.name for path in (out / "figures").iterdir()}
    assert {f"{name}.{kind}" for name in FIGURES for kind in ("csv", "pdf", "png")} <= figures
    kept = read_csv(out / "figures" / "block_norm.csv").set_index("block_norm")["kernels"]
    assert 1 <= kept[1] <= kept[2] == 3
    guesses = read_csv(out / "tables" / "best_guesses.csv")
    assert guesses["predicted"].value_counts().to_dict() == COUNTS
    assert json.loads((out / "findings.json").read_bytes())["beats_chance"] is True
    assert "tilted up" in (out / "figures" / "confusion.csv").read_text()
    assert "OBSCURE" in (out / "report.html").read_text(encoding="utf-8")

    upright = tmp_path / "images" / "upright"
    samples = upright / "0.png", shutil.make_archive(tmp_path / "packed", "zip", upright)
    command = ["predict", out / "model.h5", *samples, "--unpack-to", tmp_path / "unpacked"]
    command += ["--out", tmp_path / "scores.csv"]
    subprocess.run([sys.executable, "-m", "mtmkl", *command], check=True)
    best = read_csv(tmp_path / "scores.csv")[list(COUNTS)].idxmax(axis=1)
    assert best.tolist() == ["upright"] * (1 + COUNTS["upright"])


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.* unlike all the training samples")
def test_a_table_of_numbers_gives_a_regression_in_its_own_units(tmp_path):
    run, out = TableRun.make(tmp_path, "regression", {"splits": 1}, "all"), tmp_path / "out"
    found = json.loads((out / "findings.json").read_bytes())
    assert (found["beats_chance"], found["classes_help"]) == (True, None)
    assert sorted(found["views_that_matter"]) == ["blood", "body"]
    assert "R², the share of the variation" in (out / "report.html").read_text(encoding="utf-8")

    cells = read_csv(out / "tables/predictions.csv").pivot(index="item", columns="class")
    np.testing.assert_allclose(cells["truth"], run.table[["u", "v"]], rtol=1e-6)
    held_out = r2_score(cells["truth"], cells["prediction"])
    assert found["model"]["cross_validated"] == pytest.approx(held_out)
    new = patients("regression", 500, seed=1)
    predicted = mtmkl.predict(out / "model.h5", tables=new.drop(columns=["u", "v"]))
    assert r2_score(new[["u", "v"]], predicted) == pytest.approx(held_out, abs=0.05)
