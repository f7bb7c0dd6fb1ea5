import numpy as np
import pytest
from sklearn.metrics.pairwise import additive_chi2_kernel

from mtmkl import InputError
from mtmkl.kernels import chi2_distances


@pytest.mark.parametrize("seed", range(12))
def test_agrees_with_scikit_learn_at_any_size_scale_and_sparsity(seed):
    rng = np.random.default_rng(seed)
    rows, columns, bins = rng.integers(1, [80, 80, 700])
    scale, density = 10.0 ** rng.integers(-12, 12), rng.choice([0.02, 0.3, 1])
    X, Y = (
        scale * rng.lognormal(0, 2, (count, bins)) * (rng.random((count, bins)) < density)
        for count in (rows, columns)
    )
    for other in (Y, None):
        mass = np.add.outer(X.sum(axis=1), (X if other is None else Y).sum(axis=1))
        error = np.abs(chi2_distances(X, other) + additive_chi2_kernel(X, other))
        assert (error <= 2e-6 * mass).all()


def test_worked_values_and_exact_symmetry():
    distances = chi2_distances([[1, 0, 3], [0, 0, 1], [0, 0, 0]])
    np.testing.assert_allclose(distances, [[0, 2, 4], [2, 0, 1], [4, 1, 0]], rtol=1e-6)
    distances = chi2_distances(np.random.default_rng(0).random((70, 9)))
    np.testing.assert_array_equal(distances, distances.T)
    assert chi2_distances(np.ones((0, 3)), np.ones((2, 3))).shape == (0, 2)


@pytest.mark.parametrize(
    ("Y", "cause"),
    [([[1, -1]], "Y holds negative"), ([[1, np.nan]], "NaN"), ([[1]], r"\(k, 2\)"), ([1], "shape")],
)
def test_bad_input_is_named(Y, cause):
    with pytest.raises(InputError, match=cause):
        chi2_distances([[1, 1]], Y)
