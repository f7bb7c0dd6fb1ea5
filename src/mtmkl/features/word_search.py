"""The search for the nearest visual word.

Descriptors and words are projected onto the vocabulary's leading principal axes and rounded to
bytes. Every word is scored there, and the best few are compared exactly. All of the search is
integer or strict IEEE arithmetic, so every processor picks the same words.
"""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from mtmkl import simd
from mtmkl.errors import InputError
from mtmkl.features.integer_products import check_instructions, lanes_at_least, multiply_pairs
from mtmkl.features.principal_axes import principal_axes
from mtmkl.jit import compiled

BLOCK = 32  # words scored by one vector
TILE = 4  # descriptors that share each load of a block
AXES_PER_VECTOR = 16
SHORTLIST = 8
FRACTION_BITS = 14  # of the fixed-point projection
# With words this long after projection, descriptors within the limit cannot overflow int16.
WORD_RADIUS, DESCRIPTOR_LIMIT = 100, 250
WORST_SCORE = -(2**15)


class WordIndex:
    """A uint8 (words, d) vocabulary, prepared for many searches."""

    def __init__(self, vocabulary: np.ndarray) -> None:
        check_instructions(_project, _score_words, _closest, _search)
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
        return _search(descriptors, self._words, *projection, *scoring, thorough)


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


@compiled
def _search(
    descriptors: np.ndarray,
    words: np.ndarray,
    axes: np.ndarray,
    origin: np.ndarray,
    pairs: int,
    blocks: np.ndarray,
    bias: np.ndarray,
    centre: np.ndarray,
    scale: float,
    thorough: bool,
) -> np.ndarray:
    count, length = descriptors.shape
    nearest = np.empty(count, np.int32)
    wide = np.zeros((TILE, length), np.int16)
    coordinates = np.empty((TILE, len(origin)), np.int32)
    packed = np.empty((pairs, TILE), np.uint32)
    squared_lengths = np.empty(TILE, np.int64)
    scores = np.empty((TILE, len(bias)), np.int16)
    candidates = np.empty(len(bias) + 1, np.int32)
    every_word = np.arange(len(words)).astype(np.int32)
    for first in range(0, count, TILE):
        rows = min(TILE, count - first)
        for at in range(0, rows * length, BLOCK):
            values = simd.load(descriptors, first * length + at, BLOCK)
            simd.store(wide, at, simd.convert(values, np.int16))
        _project(wide.view(np.int32), axes, origin, coordinates)
        _pack(coordinates, packed, squared_lengths)
        _score_words(packed, blocks, bias, scores)
        for row in range(rows):
            if squared_lengths[row] > DESCRIPTOR_LIMIT**2:
                nearest[first + row] = _closest(wide[row], words, every_word, len(words))[0]
                continue
            threshold = _shortlist_threshold(scores[row])
            found = _words_above(scores[row], threshold, len(words), candidates)
            word, distance = _closest(wide[row], words, candidates, found)
            if thorough:
                to_centre = _closest(wide[row], centre, every_word, 1)[1]
                distances = distance * scale * scale, to_centre * scale * scale
                lower = _least_score(scores[row, word], squared_lengths[row], *distances)
                if lower < threshold:
                    found = _words_above(scores[row], lower, len(words), candidates)
                    word = _closest(wide[row], words, candidates, found)[0]
            nearest[first + row] = word
    return nearest


@compiled
def _spread(four_bytes: int, dtype: type) -> simd.Vector:
    return simd.reinterpret(simd.splat(four_bytes, 16), dtype)


@compiled
def _project(pairs: np.ndarray, axes: np.ndarray, origin: np.ndarray, out: np.ndarray) -> None:
    """Project a tile of descriptors, given as int16 pairs."""
    for block in range(len(axes)):
        at = block * AXES_PER_VECTOR
        sum0 = sum1 = sum2 = sum3 = 0 - simd.load(origin, at, AXES_PER_VECTOR)
        for pair in range(axes.shape[1]):
            weights = simd.load(axes, (block * axes.shape[1] + pair) * 32, 32)
            sum0 += multiply_pairs(_spread(pairs[0, pair], np.int16), weights)
            sum1 += multiply_pairs(_spread(pairs[1, pair], np.int16), weights)
            sum2 += multiply_pairs(_spread(pairs[2, pair], np.int16), weights)
            sum3 += multiply_pairs(_spread(pairs[3, pair], np.int16), weights)
        for row, total in enumerate((sum0, sum1, sum2, sum3)):
            simd.store(out, row * out.shape[1] + at, total >> FRACTION_BITS)


@compiled
def _pack(coordinates: np.ndarray, packed: np.ndarray, squared_lengths: np.ndarray) -> None:
    """Pairs of coordinates as bytes, twice over: spreading 32 bits over a vector is free."""
    for row in range(TILE):
        largest = squared_length = 0
        for pair in range(len(packed)):
            first, second = coordinates[row, 2 * pair], coordinates[row, 2 * pair + 1]
            largest = max(largest, abs(first), abs(second))
            squared_length += first * first + second * second
            packed[pair, row] = ((first + 128) | (second + 128) << 8) * 0x10001
        squared_lengths[row] = squared_length if largest < 128 else DESCRIPTOR_LIMIT**2 + 1


@compiled
def _score_words(packed: np.ndarray, blocks: np.ndarray, bias: np.ndarray, out: np.ndarray) -> None:
    for block in range(len(blocks)):
        sum0 = sum1 = sum2 = sum3 = simd.load(bias, block * BLOCK, BLOCK)
        for pair in range(len(packed)):
            words = simd.load(blocks, (block * len(packed) + pair) * 64, 64)
            sum0 += multiply_pairs(_spread(packed[pair, 0], np.uint8), words)
            sum1 += multiply_pairs(_spread(packed[pair, 1], np.uint8), words)
            sum2 += multiply_pairs(_spread(packed[pair, 2], np.uint8), words)
            sum3 += multiply_pairs(_spread(packed[pair, 3], np.uint8), words)
        for row, total in enumerate((sum0, sum1, sum2, sum3)):
            simd.store(out, row * len(bias) + block * BLOCK, total)


@compiled
def _shortlist_threshold(scores: np.ndarray) -> int:
    """A score that at least SHORTLIST words reach."""
    lane_best = simd.splat(np.int16(WORST_SCORE), BLOCK)
    for at in range(0, len(scores), BLOCK):
        lane_best = simd.maximum(lane_best, simd.load(scores, at, BLOCK))
    # Each lane's best is a different word, so enough words reach the SHORTLIST-th best lane.
    threshold = lane_best
    for _ in range(SHORTLIST):
        threshold = simd.splat(simd.max_lane(lane_best), BLOCK)
        lane_best = simd.where_greater(threshold, lane_best, lane_best, WORST_SCORE)
    return simd.max_lane(threshold)


@compiled
def _least_score(score: int, squared_length: int, to_word: float, to_centre: float) -> int:
    """The least score of a word that may still be nearer. The distances are exact and squared."""
    on_axes = max(squared_length - 2 * score, 0)
    off_axes = max(to_word - on_axes, 0)
    # Off the axes, another word is rarely much nearer than this one, unless it has no part there.
    other = max(min(0.72 * off_axes, to_centre - squared_length), 0)
    rounding = np.sqrt(on_axes) / 2 + 2
    return max(int(score - (off_axes - other) / 2 - rounding), WORST_SCORE)


@compiled
def _words_above(scores: np.ndarray, least: int, words: int, out: np.ndarray) -> int:
    """List the words that score at least this, in order of index; return how many."""
    found, threshold = 0, simd.splat(np.int16(least), BLOCK)
    for at in range(0, len(scores), BLOCK):
        hits = lanes_at_least(simd.load(scores, at, BLOCK), threshold)
        while hits:
            out[found] = at + np.intp(trailing_zeros(hits))  # type: ignore[call-arg]
            found += out[found] < words
            hits &= hits - np.uint64(1)
    return found


@compiled
def _closest(
    descriptor: np.ndarray, words: np.ndarray, candidates: np.ndarray, count: int
) -> tuple[int, int]:
    """The first of the candidates at the least exact distance, and that distance squared."""
    closest, least = 0, 2**31
    for position in range(count):
        word = candidates[position]
        squares = simd.splat(np.int32(0), 16)
        for at in range(0, len(descriptor), BLOCK):
            values = simd.convert(simd.load(words, word * len(descriptor) + at, BLOCK), np.int16)
            difference = values - simd.load(descriptor, at, BLOCK)
            squares += multiply_pairs(difference, difference)
        distance = simd.sum_lanes(squares)
        closest = word if distance < least else closest
        least = min(least, distance)
    return closest, least
