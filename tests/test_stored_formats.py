"""Files that released versions wrote must open, whole, for ever. Never regenerate them."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import mtmkl
from mtmkl.features.extractor import Extractor, Feature
from mtmkl.kernels.distances import distances
from mtmkl.kernels.store import KernelStore
from mtmkl.steps.distances import read_table, read_vectors
from mtmkl.steps.features import Vocabulary
from mtmkl.steps.output_scales import ScaleSweep
from mtmkl.steps.records import Fit, Labels, Split, StageOne, Tuning
from mtmkl.steps.refit_record import Refit
from mtmkl.steps.relation_checks import RelationCheck
from mtmkl.storage import FORMAT_VERSION, read_json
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
    labels, fit = Labels.load(run / "labels.h5"), Fit.load(run / "fit.h5")
    assert (labels.classes, labels.labels.shape) == (["a", "b", "猫"], (48, 3))
    test = Split.load(run / "split.h5").test
    ap = map(mtmkl.evaluation.average_precision, labels.labels[test].T, fit.scores[test].T)
    np.testing.assert_allclose(list(ap), read_csv(run / "ap.csv")["ap"])
    assert StageOne.load(run / "stage1.h5").scores.shape == (48, 3)
    refit = Refit.load(run / "refit.h5")
    assert refit.weights.shape == (3, {"M_2mkl": 5, "M_tuned": 6}[refit.method])


def test_the_records_that_came_with_version_2():
    run = STORED / "version2"
    assert Tuning.load(run / "tuning.h5").weights.sum() == pytest.approx(1)
    assert RelationCheck.load(run / "relation_check.h5").edges.shape == (6, 2)
    assert ScaleSweep.load(run / "scale_sweep.h5").methods == ["M_ave", "M_2mkl"]


@pytest.mark.parametrize("task", ["multilabel", "multiclass"])
def test_models_give_the_scores_that_they_gave(run, task):
    expected = read_json(run / "predictions.json")[task]
    for kind, probabilities in (("scores", False), ("probabilities", True)):
        given = {"tables": {"extra": [[0.5, -1.0]]}, "probabilities": probabilities}
        scores = mtmkl.predict(run / f"model_{task}.h5", run / "0.png", **given)
        np.testing.assert_allclose(scores.iloc[0], expected[kind], atol=1e-4)
