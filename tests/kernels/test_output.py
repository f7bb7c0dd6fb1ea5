"""Equation 1, dense and as a factor."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics.pairwise import rbf_kernel

from mtmkl.kernels.output import low_rank_output_kernel, output_kernel


def test_the_output_kernel_is_a_gaussian_of_width_one():
    new, train = np.random.default_rng(0).normal(size=(2, 30, 1))
    expected = rbf_kernel(new, train, gamma=1)
    assert_allclose(output_kernel(new[:, 0], train[:, 0]), expected, atol=3e-7)


@pytest.mark.parametrize(("spread", "largest_rank"), [(0, 1), (0.01, 4), (0.6, 20), (30, 400)])
def test_the_factor_is_exact_to_float32_rounding(spread, largest_rank):
    scores = np.random.default_rng(0).normal(-1, spread, 400).astype(np.float32)
    factor = low_rank_output_kernel(scores).factor
    assert len(factor) <= largest_rank
    assert abs(factor.T @ factor - output_kernel(scores, dtype=np.float64)).max() < 6e-8
