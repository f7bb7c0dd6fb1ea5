"""Files that released versions wrote must open, whole, for ever. Never regenerate them."""

import json
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from released import scores_of

import mtmkl
from mtmkl.features.extractor import Extractor, Feature
from mtmkl.io.records import Assessment, Labels, RelationCheck, ScaleSweep, Split, Stage1, load_fits
from mtmkl.io.storage import FORMAT_VERSION, open_hdf5, read_fields, read_json
from mtmkl.kernels.distances import distances
from mtmkl.kernels.store import KernelStore
from mtmkl.steps.distances import read_stored_table, read_vectors
from mtmkl.steps.features import Vocabulary
from mtmkl.tables.csv_files import read_csv

# Each folder is a run on 48 generated images of 3 classes, with a table of 2 columns beside them.
STORED = Path(__file__).parents[1] / "stored"
EXPECTED = {
    f"{file.parent.name}/{name}": scores
    for file in sorted(STORED.glob("*/new_scores.json"))
    for name, scores in read_json(file).items()
}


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
    first_row = [0.13, -0.13] if run.name < "version3" else [1.422, 0.55]
    assert read_stored_table(run / "tables.h5", "table1")[0].tolist() == first_row


def as_h5py_reads(group):
    values = {key: group[key][()] for key in group if key not in ("names", "scalars")}
    values |= {
        key: group[key].asstr()[()].tolist() for key in values if values[key].dtype.kind == "S"
    }
    values |= {key: json.loads(text[()].tobytes()) for key, text in group.get("names", {}).items()}
    return values | dict(group["scalars"].attrs if "scalars" in group else {})


def assert_whole(record, file, **field_of_key):
    """Each value in the file is in the record's field of that name, or of the name given here."""
    with h5py.File(file) as opened:
        values = as_h5py_reads(opened.get("0000", opened.get("M_2mkl", opened)))
    for names in {"samples", "classes"}.difference(vars(record)):  # for readers with h5py alone
        values.pop(names, None)
    assert len(values) > 2
    for key, value in values.items():
        np.testing.assert_equal(getattr(record, field_of_key.get(key, key)), value, key)


def test_records(run):
    labels, (fit,) = Labels.load(run / "labels.h5"), load_fits([run / "fit.h5"])
    assert (labels.classes, labels.labels.shape) == (["a", "b", "猫"], (48, 3))
    assert_whole(labels, run / "labels.h5", items="samples")
    assert_whole(split := Split.load(run / "split.h5"), run / "split.h5")
    renamed = {"validation_ap": "cv_scores", "ratings": "cv_scores", "train_items": "train_samples"}
    if run.name != "version2":  # whose output scale is in its weights
        assert_whole(fit, run / "fit.h5", **renamed)
    test = split.test
    ap = map(mtmkl.evaluation.average_precision, labels.labels[test].T, fit.scores[test].T)
    np.testing.assert_allclose(list(ap), read_csv(run / "ap.csv")["ap"])


@pytest.mark.parametrize(
    ("name", "kind", "array", "first_values"),
    [
        ("version1/stage1.h5", "stageone", "scores", [0.5645, 0.6489]),
        ("version1/refit.h5", "refit", "weights", [0.0999, 0.9696]),
        ("version2/refit.h5", "refit", "held_out_scores", [0.6274, -0.0021]),
        ("version2/tuning.h5", "tuning", "scores", [0.4635, -0.0028]),
    ],
)
def test_work_files_that_runs_no_longer_write_still_open(name, kind, array, first_values):
    with open_hdf5(STORED / name, kind) as file:
        np.testing.assert_equal(values := read_fields(file), as_h5py_reads(file))
    np.testing.assert_allclose(values[array][0, :2], first_values, atol=1e-4)


def test_the_records_that_came_with_versions_2_and_3():
    for kind, name in ((RelationCheck, "relation_check"), (ScaleSweep, "scale_sweep")):
        assert_whole(kind.load(file := STORED / f"version2/{name}.h5"), file)
    assessment = Assessment.load(STORED / "version3/assessment.h5")
    # Its scores with near-duplicates held out together are today's `scores`.
    first = assessment.scores[0, 0], assessment.scores_apart[0, 0], assessment.predictions[0, 0]
    np.testing.assert_allclose(first, [1.0187, 1.0357, 0.9527], atol=1e-4)


def test_the_records_of_version_4():
    for kind, name in ((Assessment, "assessment"), (Stage1, "stage1")):
        assert_whole(kind.load(file := STORED / f"version4/{name}.h5"), file)


@pytest.mark.parametrize("task", ["multilabel", "multiclass"])
def test_models_give_the_scores_that_they_gave(run, task):
    expected = read_json(run / "predictions.json")[task]
    for kind, probabilities in (("scores", False), ("probabilities", True)):
        given = {"tables": {"extra": [[0.5, -1.0]]}, "probabilities": probabilities}
        scores = mtmkl.predict(run / f"model_{task}.h5", run / "0.png", **given)
        np.testing.assert_allclose(scores.iloc[0], expected[kind], atol=1e-4)


@pytest.mark.filterwarnings("ignore:.* samples are unlike")
@pytest.mark.parametrize(("file", "expected"), EXPECTED.items())
def test_each_kind_of_fit_gives_the_scores_that_it_gave(file, expected):
    """So a part that is renamed or dropped without a migration fails here."""
    rows = pd.read_csv(STORED / "version3" / "new_rows.csv", index_col="id")
    if "methods" in file:
        scores = mtmkl.predict(STORED / file, tables=rows)
    else:
        scores = scores_of(mtmkl.load(STORED / file), rows)
    np.testing.assert_allclose(scores, expected, rtol=1e-5, atol=1e-4)
