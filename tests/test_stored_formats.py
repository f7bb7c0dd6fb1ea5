"""Files that released versions wrote must open, whole, for ever. Never regenerate them."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from released import scores_of

import mtmkl
from mtmkl.features.extractor import Extractor, Feature
from mtmkl.kernels.distances import distances
from mtmkl.kernels.store import KernelStore
from mtmkl.records import Labels, RelationCheck, ScaleSweep, Split, load_fits
from mtmkl.steps.distances import read_table, read_vectors
from mtmkl.steps.features import Vocabulary
from mtmkl.storage import FORMAT_VERSION, open_hdf5, read_fields, read_json
from mtmkl.tables.csv_files import read_csv

# Each folder is a run on 48 generated images of 3 classes, with a table of 2 columns beside them.
STORED = Path(__file__).parent / "stored"


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def run(request):
    return STORED / f"version{request.param}"


def test_features_and_stores(run):
    words = Vocabulary.load(run / "vocabulary.h5").words
    counts = read_vectors(run / "features.h5", "1x1")
    extract = Extractor(Feature("grey", 320, ["1x1"], 6, [4, 8]), words)
    np.testing.assert_array_equal(extract(np.asarray(Image.open(run / "0.png")))[0], counts[0])
    stored = KernelStore(run / "store.h5").read(np.arange(48))
    np.testing.assert_allclose(stored, distances("chi2", counts), atol=1e-5)
    assert read_table(run / "tables.h5", "table1").shape == (48, 2)


def test_records(run):
    labels, (fit,) = Labels.load(run / "labels.h5"), load_fits([run / "fit.h5"])
    assert (labels.classes, labels.labels.shape) == (["a", "b", "猫"], (48, 3))
    test = Split.load(run / "split.h5").test
    ap = map(mtmkl.evaluation.average_precision, labels.labels[test].T, fit.scores[test].T)
    np.testing.assert_allclose(list(ap), read_csv(run / "ap.csv")["ap"])


@pytest.mark.parametrize(
    ("name", "kind", "array", "shape"),
    [
        ("version1/stage1.h5", "stageone", "scores", (48, 3)),
        ("version1/refit.h5", "refit", "weights", (3, 5)),
        ("version2/refit.h5", "refit", "weights", (3, 6)),
        ("version2/tuning.h5", "tuning", "scores", (48, 3)),
    ],
)
def test_work_files_that_runs_no_longer_write_still_open(name, kind, array, shape):
    with open_hdf5(STORED / name, kind) as file:
        assert read_fields(file)[array].shape == shape


def test_the_records_that_came_with_version_2():
    run = STORED / "version2"
    assert RelationCheck.load(run / "relation_check.h5").edges.shape == (6, 2)
    assert ScaleSweep.load(run / "scale_sweep.h5").methods == ["M_ave", "M_2mkl"]


@pytest.mark.parametrize("task", ["multilabel", "multiclass"])
def test_models_give_the_scores_that_they_gave(run, task):
    expected = read_json(run / "predictions.json")[task]
    for kind, probabilities in (("scores", False), ("probabilities", True)):
        given = {"tables": {"extra": [[0.5, -1.0]]}, "probabilities": probabilities}
        scores = mtmkl.predict(run / f"model_{task}.h5", run / "0.png", **given)
        np.testing.assert_allclose(scores.iloc[0], expected[kind], atol=1e-4)


@pytest.mark.filterwarnings("ignore:.* items are unlike")
@pytest.mark.parametrize(
    ("name", "expected"), read_json(STORED / "version3/new_scores.json").items()
)
def test_each_kind_of_fit_gives_the_scores_that_it_gave(name, expected):
    """These files name our classes and fields, so a rename without a migration fails here."""
    file = STORED / "version3" / name
    rows = pd.read_csv(STORED / "version3" / "new_rows.csv", index_col="id")
    if file.suffix == ".h5":
        scores = mtmkl.predict(file, tables=rows)
    else:
        scores = scores_of(pickle.loads(file.read_bytes()), rows)
    np.testing.assert_allclose(scores, expected, rtol=1e-5, atol=1e-4)
