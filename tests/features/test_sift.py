import colorsys
import zlib

import numpy as np
import pytest
import vlfeat
from textures import texture

from mtmkl import InputError
from mtmkl.features import dense_sift
from mtmkl.features.colour import CHANNELS, COLOUR_SETS, colour_planes
from mtmkl.features.extractor import Extractor, Feature
from mtmkl.features.local import colour_sift


@pytest.mark.skipif(vlfeat.LIBRARY is None, reason="VLFeat (libvlfeat-dev) is not installed")
@pytest.mark.parametrize(
    ("shape", "step", "bin_sizes"),
    [((97, 130), 6, (4, 6, 8)), ((64, 41), 5, (3, 7)), ((25, 25), 1, (8,)), ((50, 77), 8, (2, 4))],
)
def test_descriptors_are_vlfeats_up_to_rounding(shape, step, bin_sizes):
    image = texture(shape)
    ours, positions = dense_sift(image, step, bin_sizes)
    theirs, their_positions = vlfeat.dense_sift(image, step, bin_sizes)
    np.testing.assert_array_equal(positions, their_positions)
    difference = np.abs(ours.astype(int) - theirs)
    assert difference.max() <= 1
    assert difference.mean() < 0.002


@pytest.mark.parametrize(
    ("shape", "step", "bin_sizes", "released"),
    [
        ((97, 130), 6, (4, 6, 8), 3632582283),
        ((64, 41), 5, (3, 7), 1402346608),
        ((30, 300), 2, (1, 2), 1510732049),
    ],
)
def test_descriptors_keep_the_bits_that_stored_models_rely_on(shape, step, bin_sizes, released):
    noise = np.random.default_rng(0).integers(0, 256, shape)
    assert zlib.crc32(dense_sift(noise, step, bin_sizes)[0].tobytes()) == released


def test_a_colour_descriptor_is_its_channels_side_by_side():
    channels = [texture((50, 70), seed) for seed in range(3)]
    expected = np.hstack([dense_sift(channel)[0] for channel in channels])
    np.testing.assert_array_equal(colour_sift(np.dstack(channels), 6, (4, 6, 8), "rgb"), expected)


def test_brightness_and_contrast_do_not_matter():
    image = texture((60, 70)).astype(float)
    difference = dense_sift(image)[0].astype(int) - dense_sift(0.3 * image + 40)[0]
    assert np.abs(difference).max() <= 1


def test_a_ramp_fills_one_orientation():
    descriptors, _ = dense_sift(np.tile(np.arange(40.0), (40, 1)))
    by_orientation = descriptors.reshape(-1, 8).sum(axis=0)
    assert by_orientation[0] > 0.99 * by_orientation.sum()


def test_flat_and_tiny_images():
    descriptors, _ = dense_sift(np.full((40, 40), 77))
    assert len(descriptors) == 25 + 16 + 9
    assert not descriptors.any()
    descriptors, positions = dense_sift(np.ones((12, 300)))
    assert (descriptors.shape, positions.shape) == ((0, 128), (0, 2))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [((np.ones((9, 9, 3)),), "shape"), ((np.full((9, 9), np.nan),), "NaN"), (([[1]], 0), "step")],
)
def test_bad_input_is_named(arguments, cause):
    with pytest.raises(InputError, match=cause):
        dense_sift(*arguments)


def test_hsv_agrees_with_the_standard_library():
    image = np.random.default_rng(0).integers(0, 256, (1, 200, 3), dtype=np.uint8)
    ours = np.transpose([CHANNELS[name](*colour_planes(image))[0] for name in COLOUR_SETS["hsv"]])
    expected = [colorsys.rgb_to_hsv(*pixel / 255) for pixel in image[0]]
    np.testing.assert_allclose(ours / 255, expected, atol=1e-5)


def test_normalised_colours_are_flat_on_a_grey_picture_with_black():
    grey = np.repeat(texture((40, 40))[..., None] // 32 * 32, 3, axis=2)
    assert not colour_sift(grey, 6, [4], "normalised_rgb").any()


def test_pyramid_cells_run_along_rows_and_add_up_to_the_whole():
    image = np.zeros((120, 120, 3), np.uint8)
    image[:40, 80:] = texture((40, 40))[..., None]
    feature = Feature("grey", 120, ["1x1", "2x2", "3x1"], step=4, bin_sizes=[4])
    descriptors = colour_sift(image, feature.step, feature.bin_sizes, feature.kind)
    flat_and_textured = np.array([np.zeros(128), descriptors[descriptors.any(1)].mean(0)], np.uint8)
    whole, quarters, bands = Extractor(feature, flat_and_textured)(image)
    assert whole.sum() == len(descriptors)
    np.testing.assert_array_equal(quarters.reshape(4, 2).sum(axis=0), whole)
    assert np.flatnonzero(quarters.reshape(4, 2)[:, 1]).tolist() == [1]
    assert bands.reshape(3, 2)[:, 1].argmax() == 0
