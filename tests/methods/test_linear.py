"""The linear baseline."""

import numpy as np
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression

from mtmkl.evaluation.tasks import Multiclass, Regression
from mtmkl.kernels.views import Matrix, Table
from mtmkl.methods.auto.method import Auto
from mtmkl.methods.training import TrainingSet


def test_a_class_between_two_others_is_found_as_by_logistic_regression():
    rng = np.random.default_rng(0)
    y = np.arange(900) % 3
    X = rng.normal(size=(900, 4)) + 1.5 * y[:, None]
    signs = np.where(y[:300, None] == np.arange(3), 1, -1)
    model = Auto(is_linear=True).fit(TrainingSet([Table("X", X[:300])], signs, Multiclass()), {})
    right = np.mean(model.score([Table("X", X[300:])]).argmax(axis=1) == y[300:])
    assert right > LogisticRegression().fit(X[:300], y[:300]).score(X[300:], y[300:]) - 0.03


def test_on_squared_distances_it_is_linear_in_their_points():
    X = np.random.default_rng(1).normal(size=(90, 3))
    y = X[:, :1] + X[:, 1:2] ** 2
    view = Matrix.of("distances", ((X[:, None] - X) ** 2).sum(axis=2), is_distance=True)
    scores = (
        Auto(is_linear=True)
        .fit(TrainingSet([view[:60]], y[:60], Regression()), {})
        .score([view[60:]])
    )
    design = np.c_[X[60:], np.ones(30)]
    line = np.linalg.lstsq(design, scores)[0]
    assert_allclose(design @ line, scores, atol=1e-3)
    assert line[0, 0] > 0.5
