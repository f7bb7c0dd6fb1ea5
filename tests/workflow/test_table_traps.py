"""One small table with near-duplicates, a wild cell and categories, from a run to its model."""

import json
import os
import shutil
import subprocess
import sys

import h5py
import numpy as np
import pandas as pd
import pytest
from runs import MTMKL

import mtmkl
from mtmkl.cli import main
from mtmkl.io.model.model import Model
from mtmkl.io.records import Assessment
from mtmkl.launch import PACKAGE

BURSTS = np.arange(160) // 2


def run(folder, *words, target="all", env=None):
    command = [*MTMKL, "run", *words, "--out=out", "--cores=1", "--", target]
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stderr


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(80, 8))[BURSTS] + rng.normal(0, 0.01, (160, 8))
    ids = pd.Index([f"secret{row}" for row in range(160)], name="id")
    soil = rng.choice(["Wet", "Dry"], 80)[BURSTS]
    is_ill = (soil == "Wet") ^ (BURSTS == 0)
    frame = pd.DataFrame(values, ids, list("abcdefgh"))
    return frame.assign(soil=soil, label=np.where(is_ill, "ill", "well"))


@pytest.fixture(scope="module")
def out(table, tmp_path_factory):
    folder, wild = tmp_path_factory.mktemp("traps"), table.copy()
    wild.loc["secret7", "a"] = 1e40
    wild.to_csv(folder / "t.csv")
    run(folder, "t.csv")
    return folder / "out"


def test_no_fold_cuts_near_duplicates_and_the_report_says_so(out):
    folds = Assessment.load(out / "work/assessment.h5").folds
    assert set(BURSTS[::2][(folds[:, ::2] != folds[:, 1::2]).any(axis=0)]) <= {3}  # the wild cell's
    found = json.loads((out / "findings.json").read_text())
    assert found["near_duplicates"]["share_of_test_items"] == 0
    assert "each was held out with its copies" in found["summary"][-1]


def test_a_wild_cell_hides_no_suspect(out):
    suspects = pd.read_csv(out / "tables/suspects.csv")["item"]
    assert set(suspects) == {"secret0", "secret1"}


def test_the_model_holds_no_id(out):
    def has_id(_, node):
        return (isinstance(node, h5py.Dataset) and b"secret" in node[()].tobytes()) or None

    with h5py.File(out / "model.h5") as file:
        assert not file.visititems(has_id)


@pytest.mark.slow
def test_unless_they_name_a_kernels_columns_and_then_the_run_says_so(table, tmp_path):
    kernel = table.iloc[:, :8] @ table.iloc[:, :8].T
    kernel.to_csv(tmp_path / "k.csv")
    table["label"].to_csv(tmp_path / "y.csv")
    said = run(tmp_path, "k.csv", "--labels=y.csv", target="model")
    assert "model.h5 holds the ids of all 160 samples" in said
    scores = [
        mtmkl.predict(tmp_path / "out/model.h5", tables={"k": matrix[:5]})
        for matrix in (kernel, kernel.iloc[:, ::-1])
    ]
    pd.testing.assert_frame_equal(*scores)


def test_commands_know_respelt_levels_and_name_new_and_wild_values(out, table, tmp_path, capsys):
    new = table.assign(soil=table["soil"].str.lower(), label=table["label"].str.upper(), h=-999)
    new.loc[new.index[:3], "soil"] = "Icy"
    new.to_csv(tmp_path / "new.csv")
    for command in ("predict", "evaluate"):
        more = ["--json"] if command == "evaluate" else []
        assert main([command, str(out / "model.h5"), str(tmp_path / "new.csv"), *more]) == 0
        printed, said = capsys.readouterr()
        assert "'soil' has 3 values that training never saw: 'Icy'" in said
        assert "far outside the training range: 160 in 'h'" in said
    assert json.loads(printed)["model"]["score"] > 0.9


def test_no_command_replaces_its_input_or_a_model(out, table, tmp_path, capsys):
    (tmp_path / "new").mkdir()
    table.to_csv(data := tmp_path / "new" / "t.csv")
    model, other = (shutil.copy(out / "model.h5", tmp_path / name) for name in ("m", "other.csv"))
    (link := tmp_path / "link.csv").symlink_to(data)
    assert main(["evaluate", str(model), str(data), "--out", str(tmp_path / "judged")]) == 0
    guesses = tmp_path / "judged/tables/best_guesses.csv"
    before = [path.read_bytes() for path in (data, model, other, guesses)]
    for words in [
        *(["predict", model, data.parent, "--out", path] for path in (data, link, model, other)),
        ["evaluate", model, data, "--labels", guesses, "--out", tmp_path / "judged"],
    ]:
        assert main(list(map(str, words))) == 1
        assert "would write over" in capsys.readouterr().err
    assert [path.read_bytes() for path in (data, model, other, guesses)] == before


@pytest.mark.slow
def test_with_nowhere_to_keep_a_cache(table, tmp_path):
    """Files stand where the folders would be, since permissions do not stop root."""
    install = tmp_path / "install"
    shutil.copytree(PACKAGE, install / "mtmkl", ignore=shutil.ignore_patterns("__pycache__"))
    for package in list(install.rglob("__init__.py")):
        package.with_name("__pycache__").touch()
    (install / "mtmkl" / "_workflow").symlink_to(PACKAGE.parents[1])
    (home := tmp_path / "home").touch()
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "PYTHONPATH": str(install)}
    fit = "from mtmkl import MKLClassifier as M; M(views='columns').fit([[0], [1]], [0, 1])"
    subprocess.run([sys.executable, "-c", fit], env=env, check=True)
    table.to_csv(tmp_path / "t.csv")
    run(tmp_path, "t.csv", env=env)
    assert (tmp_path / "out" / "report.html").is_file()


@pytest.mark.slow
def test_a_runs_own_reading_can_be_edited_and_given_back(tmp_path):
    rng = np.random.default_rng(0)
    days = pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.integers(0, 300, 80), unit="D")
    table = pd.DataFrame({"seen": days.strftime("%d/%m/%Y"), "ward": rng.integers(1, 4, 80)})
    table.assign(label=np.where(days.month > 5, "late", "early")).to_csv(
        tmp_path / "t.csv", index=False
    )
    (tmp_path / "settings.yaml").write_text("{folds: 2}")

    def run(*options):
        command = [*MTMKL, "run", "t.csv", "--out=out", *options, "--", "check", "model"]
        subprocess.run([*command, "--configfile=settings.yaml"], cwd=tmp_path, check=True)
        return Model(tmp_path / "out/model.h5")

    assert run().columns("t") == ["seen", "ward"]
    reading = tmp_path / "out/reading.yaml"
    edited = reading.read_text().replace("type: number", "type: category") + "# My note\n"
    reading.write_text(edited)
    model = run("--reading=out/reading.yaml")
    assert (model.columns("t")[1:], reading.read_text()) == (["ward=1", "ward=2", "ward=3"], edited)
    new = pd.DataFrame({"seen": ["10/02/2021", "02/10/2021"], "ward": 1})
    tags = mtmkl.predict(tmp_path / "out/model.h5", tables=new, tags=True)["tags"]
    assert list(tags) == ["early", "late"]
