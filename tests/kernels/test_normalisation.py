"""Unit variance in feature space, checked on explicit features."""

import numpy as np
import pytest

from mtmkl.kernels.normalisation import unit_variance_scale


@pytest.mark.parametrize("counts", [None, np.arange(30) % 3])
def test_the_scale_undoes_the_total_variance_of_the_features(counts):
    features = np.random.default_rng(0).normal(5, 2, (30, 4))
    rows = features if counts is None else np.repeat(features, counts, axis=0)
    scale = unit_variance_scale(features @ features.T, counts)
    assert scale == pytest.approx(1 / rows.var(axis=0).sum())


@pytest.mark.parametrize("value", [0, 0.1, 1e9])
def test_a_constant_kernel_keeps_its_scale(value):
    assert unit_variance_scale(np.full((7, 7), value, np.float32)) == 1
