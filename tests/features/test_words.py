import os
import platform
import subprocess
import sys
import zlib

import llvmlite.binding
import numpy as np
import pytest
from scipy.spatial.distance import cdist
from textures import texture

from mtmkl import InputError
from mtmkl.features import dense_sift, nearest_words
from mtmkl.features.vocabulary import learn_vocabulary
from mtmkl.features.word_search import WordIndex
from mtmkl.kernels import chi2_distances


def exact(descriptors, words):
    return cdist(descriptors, words, "sqeuclidean").argmin(axis=1)


def sift(seed, channels=1, side=200):
    pictures = (texture((side, side), (seed, channel)) for channel in range(channels))
    return np.hstack([dense_sift(picture)[0] for picture in pictures])


@pytest.mark.parametrize("channels", [1, 3])
def test_nearly_all_words_are_the_exact_ones(channels):
    words = learn_vocabulary(sift(0, channels, 400), 1000, 3, np.random.default_rng(0))
    descriptors = sift(1, channels)
    assert (nearest_words(descriptors, words) == exact(descriptors, words)).mean() >= 0.97


def uneven_points(count, rng):
    """Points near a subspace, half of them with noise that its axes cannot see."""
    axes = np.random.default_rng(0).integers(-3, 4, (40, 384))
    noise = rng.integers(-20, 21, (count, 384)) * rng.integers(0, 2, (count, 1))
    return np.clip(128 + rng.integers(-4, 5, (count, 40)) @ axes + noise, 0, 255).astype(np.uint8)


@pytest.mark.parametrize("kind", ["sampled", "uneven", "tight clusters", "other channels"])
def test_vocabularies_that_k_means_did_not_make(kind):
    rng = np.random.default_rng(1)
    descriptors, words = (rng.permutation(sift(seed, 3))[:1000] for seed in (0, 1))
    if kind == "uneven":
        descriptors, words = uneven_points(1000, rng), uneven_points(1000, rng)
    elif kind == "tight clusters":
        words = (words[:40].repeat(25, axis=0) + rng.integers(-3, 4, words.shape)).clip(0, 255)
    elif kind == "other channels":
        descriptors[:, :128] = words[:800, 128:] = words[800:, :128] = 0
    assert (nearest_words(descriptors, words) == exact(descriptors, words)).mean() >= 0.97


def test_the_quick_search_keeps_the_released_words_even_where_they_are_not_the_nearest():
    rng = np.random.default_rng(1)
    descriptors, words = uneven_points(1000, rng), uneven_points(1000, rng)
    found = WordIndex(words).nearest(descriptors)
    assert (found != exact(descriptors, words)).any()
    assert zlib.crc32(found.astype("<i4").tobytes()) == 570565927


@pytest.mark.parametrize("seed", range(12))
def test_any_shape_of_unstructured_data(seed):
    rng = np.random.default_rng(seed)
    rows, words, length = rng.integers(1, [200, 400, 200])
    # Words in a narrow range put most descriptors far outside the vocabulary.
    vocabulary = rng.integers(0, rng.choice([8, 256]), (words, length))
    descriptors = rng.integers(0, 256, (rows, length))
    assert (nearest_words(descriptors, vocabulary) == exact(descriptors, vocabulary)).mean() >= 0.97


def test_each_word_finds_itself_and_ties_go_to_the_first():
    words = np.unique(sift(0), axis=0)[:333]
    np.testing.assert_array_equal(nearest_words(words, np.vstack([words, words])), range(333))
    assert nearest_words(words[:0], words).shape == (0,)


@pytest.mark.parametrize(
    ("descriptors", "cause"),
    [(np.ones((2, 5)), r"\(k, 4\)"), (-np.ones((2, 4)), "0 to 255"), (np.eye(4) / 3, "fractions")],
)
def test_bad_input_is_named(descriptors, cause):
    with pytest.raises(InputError, match=cause):
        nearest_words(descriptors, np.eye(4))


def test_k_means_finds_separate_clusters_despite_many_equal_points():
    rng = np.random.default_rng(0)
    centres = np.array([[0] * 32, [100] * 32, [200] * 32])
    points = np.vstack(
        [np.zeros((900, 32)), *(c + rng.integers(-3, 4, (50, 32)) for c in centres[1:])]
    )
    words = learn_vocabulary(points.astype(np.uint8), 12, 10, rng)
    assert len(np.unique(words, axis=0)) == 12
    assert cdist(centres, words, "chebyshev").min(axis=1).max() <= 3
    assert len(learn_vocabulary(np.zeros((9, 32), np.uint8), 12, 2, rng)) == 1


ON_ANOTHER_PROCESSOR = """
import sys
import numpy as np
from mtmkl.features import dense_sift, nearest_words, word_search
from mtmkl.kernels import chi2_distances

given = np.load(sys.argv[1])
descriptors = dense_sift(given["image"])[0]
found = nearest_words(descriptors, given["words"])
quick = word_search.WordIndex(given["words"]).nearest(descriptors)
np.savez(sys.argv[2], descriptors, found, quick, chi2_distances(descriptors[:50]))
print(word_search._score_words.inspect_asm(word_search._score_words.signatures[0]))
"""
PATHS = {
    "portable": ("", None),
    "avx2": ("+avx2,+fma", "ymm"),
    "avx512bw": ("+avx2,+fma,+avx512f,+avx512bw", "zmm"),
}


@pytest.mark.slow
@pytest.mark.parametrize("path", PATHS)
def test_every_path_gives_the_same_bits(path, tmp_path):
    features, register = PATHS[path]
    host = llvmlite.binding.get_host_cpu_features()
    if features and not (platform.machine() == "x86_64" and host.get(path)):
        pytest.skip(f"this processor has no {path}")
    image, words = texture((150, 150), 7), sift(0, side=300)[::5]
    np.savez(tmp_path / "given", image=image, words=words)
    numba = {
        "NUMBA_CPU_NAME": "generic",
        "NUMBA_CPU_FEATURES": features,
        "NUMBA_CACHE_DIR": str(tmp_path),
    }
    command = [sys.executable, "-c", ON_ANOTHER_PROCESSOR, tmp_path / "given.npz", tmp_path / "out"]
    assembly = subprocess.check_output(command, env=os.environ | numba, text=True)
    instructions = [line for line in assembly.splitlines() if "pmaddubsw" in line]
    assert any(register in line for line in instructions) if register else not instructions

    descriptors = dense_sift(image)[0]
    found = nearest_words(descriptors, words), WordIndex(words).nearest(descriptors)
    here = descriptors, *found, chi2_distances(descriptors[:50])
    for ours, theirs in zip(here, np.load(tmp_path / "out.npz").values(), strict=True):
        np.testing.assert_array_equal(ours, theirs)
