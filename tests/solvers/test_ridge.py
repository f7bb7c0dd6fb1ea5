"""Ridge regression's closed-form held-out scores, against refitting scikit-learn's Ridge."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge

from mtmkl.solvers.held_out import fit_ridge


def refitted(features, y, weights, rows, C):
    rows = rows & (y != 0)
    return Ridge(alpha=1 / (2 * C)).fit(features[rows], y[rows], weights[rows]).predict(features)


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_scores_are_those_of_refits_without_the_group(seed, grouped):
    rng = np.random.default_rng(seed)
    features, weights = rng.normal(size=(40, 12)), rng.choice([0, 1, 1, 2.5], 40)
    labels = rng.choice([1, -1, -1, 0], (40, 2))
    groups = rng.integers(14, size=40) if grouped else np.arange(40)
    kernel = features @ features.T - 3 * seed  # indefinite, but the same problem
    fit = fit_ridge(kernel, labels, 0.7, groups if grouped else None, weights)
    for task, y in enumerate(labels.T):
        assert_allclose(
            kernel @ fit.coefficients[task] + fit.intercepts[task],
            refitted(features, y, weights, groups >= 0, 0.7),
        )
        for group in np.unique(groups):
            expected = refitted(features, y, weights, groups != group, 0.7)[groups == group]
            assert_allclose(fit.scores[groups == group, task], expected, atol=1e-8)


def test_more_samples_than_one_strip_of_the_inverse():
    rng = np.random.default_rng(0)
    features, y = rng.normal(size=(1100, 5)), rng.choice([1, -1], 1100)
    fit = fit_ridge((features @ features.T).astype(np.float32), y[:, None], 1.0)
    for sample in (0, 600, 1099):
        expected = refitted(features, y, np.ones(1100), np.arange(1100) != sample, 1.0)[sample]
        assert fit.scores[sample, 0] == pytest.approx(expected, abs=1e-3)


def test_a_class_with_one_sign_or_none_scores_a_constant():
    fit = fit_ridge(np.eye(6) + 1, np.array([[-1, 0]] * 6))
    assert_allclose(fit.scores, [[-1, 0]] * 6, atol=1e-12)
