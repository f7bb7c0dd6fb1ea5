"""`estimator.save` and `mtmkl.load`."""

import os
import pickle
import subprocess
import sys
from dataclasses import fields, is_dataclass
from pkgutil import resolve_name

import h5py
import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from released import VIEWS, estimator_cases, scores_of
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import KFold
from table_runs import TARGETS, patients

import mtmkl
from mtmkl.io import parts
from mtmkl.io.storage import FORMAT_VERSION

CASES = {name: rest for name, *rest in estimator_cases()}
_, X, Y, NEW = CASES["classifier"]
CASES |= {
    "auto": (mtmkl.AutoMKLClassifier(VIEWS), X, Y, NEW),
    "auto_given": (mtmkl.AutoMKLRegressor(), *CASES["paper_given"][1:]),
    "splitter": (mtmkl.MKLClassifier([1, 2], views=VIEWS, cv=KFold(3)), X, Y, NEW),
    "workflow": (mtmkl.WorkflowMethod("average", views=VIEWS, settings={"splits": 1}), X, Y, NEW),
}


@pytest.mark.parametrize("name", CASES)
def test_an_estimator_comes_back_whole(tmp_path, name):
    estimator, X, y, new = CASES[name]
    estimator.fit(X, y).save(tmp_path / "model.h5")
    loaded = mtmkl.load(str(tmp_path / "model.h5"))
    assert repr(loaded) == repr(estimator)
    assert_array_equal(scores_of(loaded, new), scores_of(estimator, new))
    assert_array_equal(loaded.predict(new), estimator.predict(new))
    for public in (key for key in vars(estimator) if key.endswith("_")):
        assert_array_equal(getattr(loaded, public), getattr(estimator, public))
    with h5py.File(tmp_path / "model.h5") as file:
        assert dict(file.attrs) == {"format": "mtmkl model", "format_version": FORMAT_VERSION}
        assert b"mtmkl." not in file["trained/nodes"][()].tobytes()


@pytest.mark.parametrize("task", TARGETS)
def test_predict_takes_a_saved_automatic_estimator(tmp_path, task):
    old, new = (patients(task, seed=seed).assign(site=["a", "b"] * 60) for seed in (0, 1))
    kind = mtmkl.AutoMKLRegressor if task == "regression" else mtmkl.AutoMKLClassifier
    estimator = kind("groups").fit(old.drop(columns=TARGETS[task]), old[TARGETS[task]].squeeze())
    estimator.save(tmp_path / "model.h5")
    new = new.drop(columns=TARGETS[task])
    expected = getattr(estimator, "predict_proba", estimator.predict)(new)
    found = mtmkl.predict(tmp_path / "model.h5", tables=new, probabilities=True)
    assert list(found) == list(getattr(estimator, "classes_", TARGETS[task]))
    assert_allclose(found, expected, rtol=1e-9)
    assert b"p0-0" not in (tmp_path / "model.h5").read_bytes()  # no id


def test_the_command_takes_one_too(tmp_path):
    estimator = mtmkl.AutoMKLClassifier(VIEWS).fit(X, Y)
    estimator.save(tmp_path / "model.h5")
    NEW.rename_axis("id").to_csv(tmp_path / "new.csv")
    command = ["predict", "model.h5", "new.csv", "--probabilities", "--out", "scores.csv"]
    subprocess.run([sys.executable, "-m", "mtmkl", *command], cwd=tmp_path, check=True)
    found = pd.read_csv(tmp_path / "scores.csv")[estimator.classes_]
    assert_allclose(found, estimator.predict_proba(NEW), atol=1e-4)


def test_predict_takes_one_on_kernels_and_points_others_to_load(tmp_path):
    estimator, kernels, y, new = CASES["auto_given"]
    estimator.fit(kernels, y).save(path := tmp_path / "model.h5")
    found = mtmkl.predict(path, tables=dict(zip(["kernel_0", "kernel_1"], new, strict=True)))
    assert_allclose(found, estimator.predict(new), atol=1e-5)
    mtmkl.MKLClassifier(views=VIEWS).fit(X, Y).save(path)
    with pytest.raises(mtmkl.InputError, match=r"a fitted MKLClassifier.*mtmkl\.load"):
        mtmkl.predict(path, tables=NEW)


def test_a_failed_save_leaves_the_old_file(tmp_path):
    (path := tmp_path / "model.h5").write_text("old")
    with pytest.raises(NotFittedError):
        mtmkl.AutoMKLClassifier().save(path)
    with pytest.raises(mtmkl.InputError, match="importable by name"):
        mtmkl.MKLClassifier(views=VIEWS, kernel=lambda a, b: a @ b.T).fit(X, Y).save(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def squared_kernel(rows, columns):
    return (rows @ columns.T) ** 2


def test_a_function_of_the_users_must_be_allowed(tmp_path):
    estimator = mtmkl.MKLClassifier(views=VIEWS, kernel=squared_kernel).fit(X, Y)
    estimator.save(path := tmp_path / "model.h5")
    with pytest.raises(mtmkl.InputError, match=r"allow=\[squared_kernel\]"):
        mtmkl.load(path)
    loaded = mtmkl.load(path, allow=[squared_kernel])
    assert_array_equal(loaded.decision_function(NEW), estimator.decision_function(NEW))


@pytest.mark.parametrize("compress", [None, 0, 3, "gzip", "bz2", "xz"])
def test_pickle_and_joblib_files_open(tmp_path, compress):
    estimator, path = mtmkl.AutoMKLClassifier(VIEWS).fit(X, Y), tmp_path / "model"
    if compress is None:
        path.write_bytes(pickle.dumps(estimator))
    else:
        joblib.dump(estimator, path, compress)
    assert_array_equal(mtmkl.load(path).predict_proba(NEW), estimator.predict_proba(NEW))


@pytest.mark.parametrize("function", [os.mkdir, pd.read_pickle, np.load, eval, getattr])
@pytest.mark.parametrize("dump", [lambda it, path: path.write_bytes(pickle.dumps(it)), joblib.dump])
def test_a_pickle_runs_no_other_code(tmp_path, function, dump):
    class Call:
        def __reduce__(self):
            return function, (str(tmp_path / "made"),)

    # joblib hides an array of objects in a pickle of its own.
    dump(np.array([Call()], object), tmp_path / "model")
    with pytest.raises(mtmkl.InputError, match="not part of mtmkl"):
        mtmkl.load(tmp_path / "model")
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize("content", [b"", b"id,label\n", pickle.dumps([1, 2])[:-3]])
def test_other_files_are_refused(tmp_path, content):
    (tmp_path / "model").write_bytes(content)
    with pytest.raises(mtmkl.InputError, match="neither a model"):
        mtmkl.load(tmp_path / "model")


@pytest.mark.parametrize("tag", parts.PARTS)
def test_the_table_of_parts_names_every_field(tag):
    kind = resolve_name(parts.PARTS[tag][0])
    assert parts.place_of(kind) == parts.PARTS[tag][0]
    if tag.islower() and (is_dataclass(kind) or issubclass(kind, tuple)):
        names = getattr(kind, "_fields", None) or [field.name for field in fields(kind)]
        assert set(parts.fields_of(tag).values()) == set(names) - {"source"}
