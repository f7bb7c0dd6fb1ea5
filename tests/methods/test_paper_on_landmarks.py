"""The paper's methods on landmarks against the same methods on exact kernels."""

from dataclasses import replace

import numpy as np
import pytest

from mtmkl.evaluation.tasks import Multilabel
from mtmkl.kernels.views import Table
from mtmkl.methods.method import method_named, select
from mtmkl.methods.paper import landmarks as on_landmarks
from mtmkl.methods.training import Settings, TrainingSet


def made_up(rows, landmarks, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 9))
    hidden = np.column_stack([X[:, 0] * X[:, 1], X[:, 3], X[:, 3] + X[:, 0]])
    y = np.sign(hidden + rng.normal(0, 0.3, hidden.shape)) * (rng.random(hidden.shape) < 0.8)
    views = [Table(str(at), X[:, at : at + 3]) for at in (0, 3, 6)]
    settings = Settings(Cs=[0.1, 1], tol=1e-4, stage1_C=1, landmarks=landmarks)
    return TrainingSet(
        views, y.astype(np.int8), Multilabel(), None, np.arange(rows) % 3, None, settings
    )


@pytest.mark.parametrize("name", ["B_ave", "B_2mkl", "M_ave", "M_1.5mkl"])
def test_with_every_sample_a_landmark_it_is_the_exact_method(name):
    fits = (method_named(name).fit(made_up(100, count), {"C": 1}) for count in (100, None))
    (ours, exact), new = fits, made_up(50, None, 1).views
    assert ours.gaps.max() <= 1e-4
    np.testing.assert_allclose(ours.class_weights, exact.class_weights, atol=0.02)
    np.testing.assert_allclose(ours.score(new), exact.score(new), atol=0.06)


def test_a_sample_chooses_C_and_all_samples_are_fitted(monkeypatch):
    monkeypatch.setattr(on_landmarks, "SEARCH_SAMPLES", 300)
    test = made_up(500, None, 1)
    training = replace(made_up(3000, 100), validation=test.samples(np.arange(500)))
    training = replace(training, settings=replace(training.settings, stage1_C=None))
    chosen = select(method_named("M_2mkl"), training)
    cv_scores = test.task.score(test.y, chosen.fit.score(test.views))
    np.testing.assert_allclose(chosen.search.cv_scores.max(axis=1), cv_scores)
    assert cv_scores.min() > 0.85
    assert chosen.fit.coefficients.shape == (6, 3, 100)
    assert (chosen.fit.weights[:, 2] < chosen.fit.weights[:, :2].max(axis=1) / 2).all()  # noise
