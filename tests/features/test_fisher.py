"""Fisher vectors against VLFeat, scikit-learn and their definitions."""

import numpy as np
import pytest
import vlfeat
from sklearn import mixture as scikit_learn
from sklearn.metrics.pairwise import cosine_similarity

from mtmkl.features import dense_sift
from mtmkl.features.extractor import Extractor, Feature, local_descriptors
from mtmkl.features.fisher import FisherEncoder, gradients, normalised, places
from mtmkl.features.local import COLOUR_UNIT, colour_statistics, root_sift
from mtmkl.features.mixture import GaussianMixture
from mtmkl.kernels.distances import distances

KINDS = ("fisher_sift", "fisher_colour")


def blotches(seed, shape=(70, 90)):
    rng = np.random.default_rng(seed)
    coarse = rng.integers(0, 200, (shape[0] // 7 + 1, shape[1] // 7 + 1, 3))
    large = coarse.repeat(7, axis=0).repeat(7, axis=1)[: shape[0], : shape[1]]
    return (large + rng.integers(0, 56, (*shape, 3))).astype(np.uint8)


def learnt(kind, images, tilings=("1x1", "2x2", "3x1")):
    feature = Feature(kind, 100, tilings, step=3, bin_sizes=(3, 4), axes=10)
    descriptors, positions = zip(
        *(local_descriptors(image, feature) for image in images), strict=True
    )
    where = places(np.concatenate(positions), images[0].shape)
    rng = np.random.default_rng(0)
    return feature, FisherEncoder.learn(np.concatenate(descriptors), where, feature.axes, 12, rng)


@pytest.mark.skipif(not vlfeat.LIBRARY, reason="needs libvlfeat")
@pytest.mark.parametrize(("count", "size", "d"), [(1, 1, 1), (700, 17, 8), (1500, 64, 21)])
def test_the_gradients_are_those_of_vlfeat(count, size, d):
    rng = np.random.default_rng(count)
    weights, variances = rng.dirichlet(np.full(size, 5)), rng.uniform(0.3, 2, (size, d))
    mixture = GaussianMixture(weights, rng.normal(size=(size, d)), variances)
    points = rng.normal(0.2, 1.3, (count, d)).astype(np.float32)
    ours = gradients(mixture, mixture.moments(points)).ravel() / count
    theirs = vlfeat.fisher_vector(points, mixture)
    assert np.linalg.norm(ours - theirs) < 2e-3 * np.linalg.norm(theirs)


def test_the_mixture_is_as_likely_as_that_of_scikit_learn():
    rng = np.random.default_rng(0)
    own = rng.integers(0, 40, 4000)
    points = rng.normal(0, 3, (40, 5))[own] + rng.normal(size=(4000, 5)) * (0.4 + own[:, None] / 40)
    points = points.astype(np.float32)
    peer = scikit_learn.GaussianMixture(20, covariance_type="diag", random_state=0).fit(points)
    theirs, ours = peer.score(points), GaussianMixture.learn(points, 20, rng)
    peer.weights_, peer.means_ = ours.weights, ours.means
    peer.precisions_cholesky_ = ours.variances**-0.5
    assert ours.weights.sum() == pytest.approx(1)
    assert peer.score(points) > theirs - 0.15


def test_root_sift_turns_the_hellinger_kernel_into_a_product():
    image = blotches(0)
    counts = dense_sift(image.astype(np.float32).sum(axis=2) / 3, 5, [4])[0].astype(float)
    assert np.allclose(root_sift(image, 5, [4]) ** 2, counts / counts.sum(1)[:, None], atol=1e-6)


@pytest.mark.parametrize("size", [3, 4])
def test_colour_statistics_are_those_of_the_cells(size):
    image = blotches(1, (23, 31))
    found = colour_statistics(image, 5, [size]).reshape(-1, 4, 4, 2, 3) * COLOUR_UNIT
    corners = dense_sift(image[..., 0], 5, [size])[1] - 1.5 * size - size // 2
    assert len(found) == len(corners) > 0
    for at, row, column in np.ndindex(found.shape[:3]):
        left, top = corners[at].astype(int) + size * np.array([column, row])
        cell = image[max(top, 0) : top + size, max(left, 0) : left + size].reshape(-1, 3)
        assert np.allclose(found[at, row, column], [cell.mean(0), cell.std(0)], atol=1e-3)


@pytest.mark.parametrize("kind", KINDS)
def test_a_cell_holds_the_vector_of_its_own_descriptors(kind):
    feature, encoder = learnt(kind, [blotches(0), blotches(1)])
    image = blotches(2)
    _, quarters, thirds = Extractor(feature, encoder.as_array())(image)
    descriptors, positions = local_descriptors(image, feature)
    x, y = positions.T
    cells = [
        (quarters.reshape(4, -1)[1], (x >= 45) & (y < 35)),
        (thirds.reshape(3, -1)[2], y >= 47),
    ]
    for stored, inside in cells:
        projected = (descriptors - encoder.centre) @ encoder.axes
        points = np.hstack([projected, places(positions, image.shape)])[inside]
        exact = normalised(encoder.mixture, encoder.mixture.moments(points)).ravel()
        assert np.linalg.norm(exact) == pytest.approx(1)
        assert cosine_similarity([stored], [exact]).item() > 0.99


def test_no_gaussian_gains_by_repetition():
    mixture = GaussianMixture(np.full(2, 0.5), np.array([[-9.0, 0], [9, 0]]), np.ones((2, 2)))
    rng = np.random.default_rng(0)
    points = (mixture.means.repeat([20000, 1000], axis=0) + rng.random((21000, 2))).astype("f4")
    parts = np.square(normalised(mixture, mixture.moments(points))).sum(axis=(0, 1, 3))
    assert parts == pytest.approx([0.5, 0.5], abs=0.01)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", KINDS)
def test_flat_and_tiny_images_give_numbers(kind):
    flat, tiny = np.full((40, 40, 3), 90, np.uint8), blotches(0, (5, 5))
    for training in (flat, blotches(0, (40, 40))):
        feature, encoder = learnt(kind, [training])
        extract = Extractor(feature, encoder.as_array())
        vectors = np.array([np.hstack(extract(image)) for image in (blotches(1), flat, tiny)])
        assert vectors[0].any()
        assert not vectors[2].any()
        assert np.isfinite(distances("cosine", vectors)).all()


def test_the_kernel_is_the_cosine_and_the_same_in_any_block():
    vectors = np.rint(np.random.default_rng(0).normal(0.5, 3, (30, 9000))).astype(np.int8)
    kernel = distances("cosine", vectors)
    assert np.allclose(kernel, cosine_similarity(vectors.astype(float)), atol=1e-7)
    assert np.array_equal(distances("cosine", vectors[3:4], vectors[10:]), kernel[3:4, 10:])
