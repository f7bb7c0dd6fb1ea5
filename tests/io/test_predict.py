"""``predict`` and ``evaluate`` with models that were trained on tables."""

import io
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import f1_score, r2_score, roc_auc_score
from table_runs import TARGETS, VIEWS, patients

import mtmkl
from mtmkl import InputError
from mtmkl.cli import main
from mtmkl.datasets import files

COLUMNS = [*VIEWS["body"], *VIEWS["blood"]]
NEW = patients("multilabel", 200, seed=1)
# A few of any new samples are further out than the training ones.
pytestmark = pytest.mark.filterwarnings("ignore:.* samples are unlike")


@pytest.fixture
def model(run_of):
    return run_of("multilabel").model_of("B_auto")


@pytest.fixture
def command(capsys):
    def run(*words):
        status = main([str(word) for word in words])
        return status, *capsys.readouterr()

    return run


def shuffled(frame):
    return frame.sample(frac=1, random_state=0).sample(frac=1, axis=1, random_state=1)


def test_rows_are_matched_by_id_and_columns_by_name(model):
    expected = mtmkl.predict(
        model, tables={name: NEW[own].to_numpy() for name, own in VIEWS.items()}
    )
    apart = {"blood": shuffled(NEW[VIEWS["blood"]]), "body": NEW[VIEWS["body"][::-1]]}
    for tables in (apart, shuffled(NEW)):
        assert_allclose(mtmkl.predict(model, tables=tables).loc[NEW.index], expected, atol=1e-5)
    assert roc_auc_score(NEW["half"], expected["half"]) > 0.9


def test_files_give_what_frames_give(model, command, tmp_path):
    (tmp_path / "views").mkdir()
    shuffled(NEW).to_csv(tmp_path / "one.csv")
    shuffled(NEW[VIEWS["body"]]).to_csv(tmp_path / "views" / "body.csv")
    NEW[VIEWS["blood"]].to_csv(tmp_path / "views" / "blood.tsv", sep="\t")
    for place in ("one.csv", "views"):
        status, out, _ = command("predict", model, tmp_path / place)
        scores = pd.read_csv(io.StringIO(out), index_col="item")
        assert status == 0
        assert_allclose(scores.loc[NEW.index], mtmkl.predict(model, tables=NEW), atol=1e-4)


def test_a_missing_view_is_named_and_the_others_still_count(model):
    with pytest.warns(UserWarning, match="'blood'.* missing"):
        scores = mtmkl.predict(model, tables=NEW[VIEWS["body"]])
    assert roc_auc_score(NEW["half"], scores["half"]) > 0.8
    some_lack_it = {"body": NEW[VIEWS["body"]], "blood": NEW[VIEWS["blood"]][50:]}
    mixed = mtmkl.predict(model, tables=some_lack_it)
    assert_allclose(mixed[:50], scores[:50], atol=1e-5)
    assert_allclose(mixed[50:], mtmkl.predict(model, tables=NEW[50:]), atol=1e-5)


def test_a_missing_column_is_refused_by_name(model):
    with pytest.raises(InputError, match="blood_b"):
        mtmkl.predict(model, tables=NEW.drop(columns="blood_b"))


def test_far_and_seen_samples_are_marked(run_of, model):
    far, seen = NEW[COLUMNS][:1].rename(lambda _: "far") * 20, run_of("multilabel").table[:2]
    with pytest.warns(UserWarning, match="2 of 203 samples are among the training samples"):
        notes = mtmkl.predict(model, tables=pd.concat([far, seen, NEW]), notes=True)["note"]
    assert notes["far"] == "is unlike all the training items"
    assert set(notes[seen.index]) == {"was among the training items"}
    assert (notes[NEW.index] == "").mean() > 0.95


def test_thresholds_find_more_of_a_rare_class(model):
    plain, chosen = (
        mtmkl.predict(model, tables=NEW, **{option: True})["tags"].str.contains("rare")
        for option in ("tags", "thresholds")
    )
    assert (chosen & NEW["rare"]).sum() > (plain & NEW["rare"]).sum()
    assert f1_score(NEW["rare"], chosen) > f1_score(NEW["rare"], plain)


def test_mistaken_arguments_get_one_line(model, command, tmp_path):
    table = tmp_path / "new.csv"
    NEW.to_csv(table)
    before = table.read_bytes()
    for words, cause in [
        ([model, table, "--out", tmp_path], "--out is a folder"),
        ([model, table, "--out", table], "would write over"),
        ([tmp_path, table], "is a folder"),
        ([table, table], "is damaged"),
        ([model, tmp_path / "none.csv"], "none.csv"),
    ]:
        status, _, error = command("predict", *words)
        assert (status, error.count("\n")) == (1, 1)
        assert cause in error
    assert table.read_bytes() == before


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_gets_one_line(model, command, tmp_path):
    NEW[:3].to_csv(tmp_path / "new.csv")
    status, _, error = command("predict", model, tmp_path / "new.csv", "--out", "/dev/full")
    assert (status, error.count("\n")) == (1, 1)
    assert "No space left" in error


def evaluated(command, model, table, folder, *words):
    table.to_csv(folder / "new.csv")
    status, out, error = command("evaluate", model, folder / "new.csv", "--json", *words)
    assert status == 0, error
    return pd.DataFrame(json.loads(out)["class_scores"]).set_index("class")


def test_evaluate_agrees_with_scikit_learn(run_of, model, command, tmp_path):
    classes, found = TARGETS["multilabel"], evaluated(command, model, shuffled(NEW), tmp_path)
    expected = roc_auc_score(NEW[classes], mtmkl.predict(model, tables=NEW), average=None)
    assert_allclose(found.loc[classes, "auc"], expected, atol=1e-3)

    model, new = run_of("regression").model_of("auto"), patients("regression", 50, seed=1)
    expected = r2_score(new[["u", "v"]], mtmkl.predict(model, tables=new), multioutput="raw_values")
    found = evaluated(command, model, shuffled(new), tmp_path)
    assert_allclose(found.loc[["u", "v"], "r2"], expected, atol=1e-3)

    model, new = run_of("multiclass").model_of("auto"), patients("multiclass", 50, seed=1)
    new = new[new["label"] != "dog"]
    is_right = mtmkl.predict(model, tables=new, tags=True)["tags"] == new["label"]
    found = evaluated(command, model, new, tmp_path)
    assert_allclose(found.loc[["cat", "猫"], "recall"], is_right.groupby(new["label"]).mean())


def test_an_archive_is_its_contents_and_is_unpacked_where_asked(
    model, command, tmp_path, monkeypatch
):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    NEW.to_csv(table := tmp_path / "new.csv")
    archive = shutil.make_archive(tmp_path / "packed", "zip", tmp_path, table.name)
    for name in ("predict", "evaluate"):
        found = command(name, model, archive, "--unpack-to", tmp_path / name)
        assert found[:2] == (0, command(name, model, table)[1])
        assert len(list((tmp_path / name).glob("*/new.csv"))) == 1
    assert not (tmp_path / "cache").exists()


def test_evaluate_replaces_only_its_own_files(model, command, tmp_path):
    out = tmp_path / "evaluation"
    for rows in (60, 40):
        evaluated(command, model, NEW[:rows], tmp_path, "--out", out)
        assert pd.read_csv(out / "tables" / "predictions.csv")["item"].nunique() == rows
    (out / "report.html").write_text("mine")
    status, _, error = command("evaluate", model, tmp_path / "new.csv", "--out", out)
    assert (status, (out / "report.html").read_text()) == (1, "mine")
    assert "report.html" in error


def test_evaluate_passes_over_samples_without_a_label(run_of, command, tmp_path):
    model, new = run_of("multiclass").model_of("auto"), patients("multiclass", 60, seed=1)
    expected = evaluated(command, model, new[10:], tmp_path)
    gaps = new.assign(label=np.where(np.arange(60) < 10, "", new["label"]))
    pd.testing.assert_frame_equal(evaluated(command, model, gaps, tmp_path), expected)


def test_evaluate_reads_a_table_once(model, command, tmp_path, monkeypatch):
    read, read_bytes = [], files.read_bytes
    monkeypatch.setattr(
        files, "read_bytes", lambda path, most=None: read.append(most) or read_bytes(path, most)
    )
    evaluated(command, model, NEW, tmp_path)
    assert read.count(None) == 1
