"""The nearest visual word of each descriptor.

Descriptors and words are projected onto the vocabulary's leading principal axes and rounded to
bytes. Every word is scored there, and the best few are compared exactly. All of the search is
integer or strict IEEE arithmetic, so every processor picks the same words.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from mtmkl import simd
from mtmkl.errors import InputError
from mtmkl.features.principal_axes import principal_axes
from mtmkl.features.word_search import (
    AXES_PER_VECTOR,
    BLOCK,
    FRACTION_BITS,
    WORD_RADIUS,
    WORST_SCORE,
    check_processor,
    search,
)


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


class WordIndex:
    """A uint8 (words, d) vocabulary, prepared for many searches."""

    def __init__(self, vocabulary: np.ndarray) -> None:
        check_processor()
        self.size, self.length = vocabulary.shape
        self._words = _padded(vocabulary, 1, BLOCK)
        centre = self._words.sum(axis=0, dtype=np.int64) // self.size
        self._centre = centre[None].astype(np.uint8)
        # Whole numbers in float64: their sums and products are exact, in any order.
        centred = (self._words - centre).astype(np.float64)
        axes = principal_axes(centred, FRACTION_BITS)
        radius = np.sqrt(np.square(np.rint(centred @ axes.T / 2**FRACTION_BITS)).sum(axis=1).max())
        self._scale = min(WORD_RADIUS / max(radius, 1), 1.99)
        axes = np.rint(axes * self._scale)
        coordinates = np.rint(centred @ axes.T / 2**FRACTION_BITS).astype(np.int64)

        self._pairs = len(axes) // 2
        axes = _padded(axes.astype(np.int16), AXES_PER_VECTOR, 1)
        self._axes = _interleaved(axes, AXES_PER_VECTOR)
        self._origin = (axes @ centre - 2 ** (FRACTION_BITS - 1)).astype(np.int32)
        self._blocks = _interleaved(_padded(coordinates.astype(np.int8), BLOCK, 1), BLOCK)
        # The score is x·w − |w|²/2. The search adds 128 to x, which the bias takes out again.
        self._bias = np.full(len(self._blocks) * BLOCK, WORST_SCORE, np.int16)
        bias = -np.square(coordinates).sum(axis=1) // 2 - 128 * coordinates.sum(axis=1)
        self._bias[: self.size] = bias.astype(np.int16)  # wraps, and the sum wraps back

    def nearest(self, descriptors: np.ndarray, thorough: bool = False) -> np.ndarray:
        """The quick search is enough for k-means words. Stored models rely on its every result."""
        if descriptors.shape[1] != self.length:
            raise InputError(
                f"descriptors must have shape (k, {self.length}) to match the vocabulary, "
                f"not {descriptors.shape}."
            )
        if self.length % BLOCK:
            descriptors = _padded(descriptors, 1, BLOCK)
        descriptors = np.ascontiguousarray(descriptors)
        projection = (self._axes, self._origin, self._pairs)
        scoring = (self._blocks, self._bias, self._centre, self._scale)
        return search(descriptors, self._words, *projection, *scoring, thorough)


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


def _padded(matrix: np.ndarray, row_multiple: int, column_multiple: int) -> np.ndarray:
    rows, columns = matrix.shape
    shape = (rows + -rows % row_multiple, columns + -columns % column_multiple)
    padded = simd.aligned_zeros(shape, matrix.dtype)
    padded[:rows, :columns] = matrix
    return padded


def _interleaved(matrix: np.ndarray, rows: int) -> np.ndarray:
    """(block of rows, pair of columns, row, 2): the order in which `multiply_pairs` reads."""
    arranged = matrix.reshape(len(matrix) // rows, rows, -1, 2).transpose(0, 2, 1, 3)
    out = simd.aligned_zeros(arranged.shape, matrix.dtype)
    out[:] = arranged
    return out
