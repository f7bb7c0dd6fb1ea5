import numpy as np
import pytest
from scipy import linalg, ndimage
from skimage import feature, filters

from mtmkl.features import covariance, gabor
from mtmkl.features.extractor import DESCRIPTORS
from mtmkl.features.lbp import RINGS, lbp, uniform_patterns
from mtmkl.features.phog import phog

PYRAMID = [(1, 1), (2, 2), (4, 4), (8, 8)]


def texture(height, width):
    noise = np.random.default_rng(0).random((height, width))
    return ndimage.gaussian_filter(noise, 0.7).astype(np.float32)


def test_phog_agrees_with_scikit_image():
    grey = texture(48, 64)
    theirs = feature.hog(grey, 20, (12, 16), (1, 1), block_norm="L1").reshape(16, 20)
    ours = phog(grey, [(4, 4)], degrees=180, smoothing=0)[0].reshape(16, 20)
    np.testing.assert_allclose(ours / ours.sum(axis=1, keepdims=True), theirs, atol=1e-4)


def test_only_signed_phog_tells_an_image_from_its_negative():
    grey = texture(40, 40)
    signed, negative = (phog(image, [(1, 1)])[0] for image in (grey, 1 - grey))
    np.testing.assert_allclose(np.roll(signed, 20), negative, rtol=1e-3)
    assert not np.allclose(signed, negative, rtol=1e-2)
    np.testing.assert_allclose(signed[:20] + signed[20:], phog(grey, [(1, 1)], 180)[0], rtol=1e-5)


@pytest.mark.filterwarnings("ignore:Applying `local_binary_pattern`")
@pytest.mark.parametrize(("neighbours", "radius"), RINGS)
def test_lbp_agrees_with_scikit_image_away_from_the_border(neighbours, radius):
    grey = texture(40, 50)
    theirs = feature.local_binary_pattern(grey, neighbours, radius, "uniform")
    ours = uniform_patterns(grey, neighbours, radius)
    assert (ours == theirs)[2:-2, 2:-2].mean() > 0.999


def test_a_flat_image_has_one_pattern_a_ring():
    counts = lbp(np.full((9, 9), 0.7, np.float32), [(1, 1)])[0]
    assert np.flatnonzero(counts).tolist() == [8, 10 + 16]


@pytest.mark.parametrize(("frequency", "angle"), [(0, 0), (1, 3), (2, 6)])
def test_gabor_energy_agrees_with_scikit_image(frequency, angle):
    square = texture(gabor.SIDE, gabor.SIDE)
    responses = filters.gabor(
        square - square.mean(), gabor.FREQUENCIES[frequency], gabor.ANGLES[angle], n_stds=5
    )
    theirs = np.hypot(*responses)
    ours = gabor.gabor_energy(square)[frequency * len(gabor.ANGLES) + angle]
    np.testing.assert_allclose(ours, theirs, atol=0.01 * theirs.max())


def test_covariance_distance_is_the_log_euclidean_one():
    images = [texture(20, 30), texture(20, 30) ** 3]
    logarithms = []
    for image in images:
        top_right = covariance.pixel_measurements(image)[:10, 15:].reshape(-1, 9)
        spread = np.cov(top_right.T, bias=True) + covariance.VARIANCE_FLOOR * np.eye(9)
        logarithms.append(linalg.logm(spread))
    first, second = (covariance.region_covariance(image, [(2, 2)])[0][45:90] for image in images)
    expected = np.linalg.norm(logarithms[0] - logarithms[1])
    assert np.linalg.norm(first - second) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("name", DESCRIPTORS)
@pytest.mark.parametrize("shape", [(1, 1), (1, 40), (3, 2), (31, 57)])
def test_any_image_gives_finite_vectors_of_one_length(name, shape):
    descriptor = DESCRIPTORS[name]
    tilings = PYRAMID[: descriptor.levels]
    lengths = [vector.shape for vector in descriptor.describe(texture(64, 64), tilings)]
    assert len(lengths) == descriptor.levels
    for grey in (texture(*shape), np.zeros(shape, np.float32), np.ones(shape, np.float32)):
        vectors = descriptor.describe(grey, tilings)
        assert [vector.shape for vector in vectors] == lengths
        for vector in vectors:
            assert vector.dtype == np.float32
            assert np.isfinite(vector).all()
            assert descriptor.distance == "euclidean" or vector.min() >= 0
