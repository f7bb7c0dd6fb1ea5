"""Visual words: learn them by k-means, and find each descriptor's nearest."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from mtmkl.errors import InputError
from mtmkl.features.word_search import WordIndex
from mtmkl.jit import compiled


def learn_vocabulary(
    descriptors: np.ndarray, size: int, rounds: int, rng: np.random.Generator
) -> np.ndarray:
    """Lloyd's algorithm on uint8 descriptors, in integers. Returns uint8 (size, d).

    There are fewer words if there are fewer distinct descriptors.
    """
    descriptors = np.ascontiguousarray(descriptors)
    # Flat regions give many equal descriptors, and equal words would stay equal for ever.
    as_records = descriptors.view(f"V{descriptors.shape[1]}").ravel()
    distinct = rng.permutation(np.unique(as_records, return_index=True)[1])
    words = descriptors[distinct[:size]]
    for _ in range(rounds):
        sums, counts = _sum_by_word(descriptors, WordIndex(words).nearest(descriptors), len(words))
        used = counts > 0
        words[used] = (sums[used] + counts[used, None] // 2) // counts[used, None]
        words[~used] = descriptors[rng.choice(distinct, np.count_nonzero(~used), replace=False)]
    return words


@compiled
def _sum_by_word(
    descriptors: np.ndarray, nearest: np.ndarray, size: int
) -> tuple[np.ndarray, np.ndarray]:
    sums = np.zeros((size, descriptors.shape[1]), np.int64)
    counts = np.zeros(size, np.int64)
    for row, word in enumerate(nearest):
        counts[word] += 1
        for column in range(descriptors.shape[1]):
            sums[word, column] += descriptors[row, column]
    return sums, counts


def nearest_words(descriptors: ArrayLike, vocabulary: ArrayLike) -> np.ndarray:
    """The index of each descriptor's nearest word, by Euclidean distance.

    The search is approximate: on SIFT it finds the very nearest word 99 times in 100, and a
    close runner-up otherwise. It looks further where the vocabulary fits a descriptor badly.
    The result is the same on every processor.

    Parameters
    ----------
    descriptors : array of shape (k, d)
        Values from 0 to 255; floats are rounded.
    vocabulary : array of shape (words, d)
        Likewise.

    Returns
    -------
    int32 array of shape (k,)
    """
    words = _as_bytes(vocabulary, "vocabulary")
    if words.size == 0:
        raise InputError("vocabulary is empty.")
    index = _cached_index(words.tobytes(), words.shape)
    return index.nearest(_as_bytes(descriptors, "descriptors"), thorough=True)


@lru_cache(maxsize=8)
def _cached_index(words: bytes, shape: tuple[int, ...]) -> WordIndex:
    return WordIndex(np.frombuffer(words, np.uint8).reshape(shape))


def _as_bytes(values: ArrayLike, name: str) -> np.ndarray:
    array = np.asarray(values)
    if array.ndim != 2:
        raise InputError(f"{name} must have shape (rows, d), not {array.shape}.")
    if array.dtype == np.uint8:
        return array
    array = np.rint(array)
    if not ((array >= 0) & (array <= 255)).all():
        raise InputError(f"{name} must hold values from 0 to 255.")
    if array.size and array.max() <= 1 and not np.array_equal(array, values):
        raise InputError(f"{name} holds fractions of 1: scale it to run from 0 to 255.")
    return array.astype(np.uint8)
