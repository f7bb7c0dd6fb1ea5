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

TILE = 6  # descriptors that share each load of words: their sums fill twelve registers
# A vector is two registers, of int16 scores or of int32 coordinates.
WORDS_PER_VECTOR, AXES_PER_VECTOR = simd.REGISTER_BYTES, simd.REGISTER_BYTES // 2
MASK = 64  # words whose hits are the bits of one integer
CHUNK = 32  # entries of a descriptor that are compared at once
GROUPS, SHORTLIST = 32, 8  # a word's group is its index modulo GROUPS
FRACTION_BITS = 14  # of the fixed-point projection
# With words this long after projection, descriptors within the limit cannot overflow int16.
WORD_RADIUS, DESCRIPTOR_LIMIT = 100, 250
WORST_SCORE = -(2**15)


class WordIndex:
    """A uint8 (words, d) vocabulary, prepared for many searches."""

    def __init__(self, vocabulary: np.ndarray) -> None:
        check_instructions(_products, _project, _score_words, _distance, _compare, _search)
        self.size, self.length = vocabulary.shape
        words = _padded(vocabulary, 1, CHUNK)
        centre = words.sum(axis=0, dtype=np.int64) // self.size
        self._centre = centre[None].astype(np.uint8)
        # Whole numbers in float64: their sums and products are exact, in any order.
        centred = (words - centre).astype(np.float64)
        axes = principal_axes(centred, FRACTION_BITS)
        radius = np.sqrt(np.square(np.rint(centred @ axes.T / 2**FRACTION_BITS)).sum(axis=1).max())
        self._scale = min(WORD_RADIUS / max(radius, 1), 1.99)
        axes = np.rint(axes * self._scale)
        coordinates = np.rint(centred @ axes.T / 2**FRACTION_BITS).astype(np.int64)

        axes = _padded(axes.astype(np.int16), AXES_PER_VECTOR, 1)
        self._axes = _interleaved(axes, AXES_PER_VECTOR)
        self._origin = (axes @ centre - 2 ** (FRACTION_BITS - 1)).astype(np.int32)
        # Copies of the first word fill the last mask. They score worst, and lose every tie.
        self._words = _padded(words, MASK, 1)
        self._words[self.size :] = words[0]
        self._blocks = _interleaved(_padded(coordinates.astype(np.int8), MASK, 1), WORDS_PER_VECTOR)
        # The score is x·w − |w|²/2. The search adds 128 to x, which the bias takes out again.
        self._bias = np.full(len(self._words), WORST_SCORE, np.int16)
        bias = -np.square(coordinates).sum(axis=1) // 2 - 128 * coordinates.sum(axis=1)
        self._bias[: self.size] = bias.astype(np.int16)  # wraps, and the sum wraps back

    def nearest(self, descriptors: np.ndarray, thorough: bool = False) -> np.ndarray:
        """The quick search is enough for k-means words. Stored models rely on its every result."""
        if descriptors.shape[1] != self.length:
            raise InputError(
                f"descriptors must have shape (k, {self.length}) to match the vocabulary, "
                f"not {descriptors.shape}."
            )
        if self.length % CHUNK:
            descriptors = _padded(descriptors, 1, CHUNK)
        descriptors = np.ascontiguousarray(descriptors)
        projection = (self._axes, self._origin)
        scoring = (self._blocks, self._bias, self._centre, self._scale)
        scores = simd.aligned_zeros((TILE, len(self._words)), np.int16)
        return _search(descriptors, self._words, *projection, *scoring, scores, thorough)


def _padded(matrix: np.ndarray, row_multiple: int, column_multiple: int) -> np.ndarray:
    rows, columns = matrix.shape
    shape = (rows + -rows % row_multiple, columns + -columns % column_multiple)
    padded = simd.aligned_zeros(shape, matrix.dtype)
    padded[:rows, :columns] = matrix
    return padded


def _interleaved(matrix: np.ndarray, rows: int) -> np.ndarray:
    """(block of rows, pair of columns, vector): the order in which `_products` reads."""
    arranged = matrix.reshape(len(matrix) // rows, rows, -1, 2).transpose(0, 2, 1, 3)
    out = simd.aligned_zeros(arranged.shape, matrix.dtype)
    out[:] = arranged
    return out.reshape(*out.shape[:2], -1).view(np.int32)


@compiled
def _search(
    descriptors: np.ndarray,
    words: np.ndarray,
    axes: np.ndarray,
    origin: np.ndarray,
    blocks: np.ndarray,
    bias: np.ndarray,
    centre: np.ndarray,
    scale: float,
    scores: np.ndarray,
    thorough: bool,
) -> np.ndarray:
    count, length = descriptors.shape
    wide = np.zeros((TILE, length), np.int16)
    wide_pairs = wide.view(np.int32)
    packed = np.empty((TILE, len(origin) // 2), np.int32)
    squared_lengths = np.empty(TILE, np.int64)
    lane_best = np.empty((TILE, WORDS_PER_VECTOR), np.int16)
    thresholds = np.empty(TILE, np.int16)
    hits = np.empty((scores.size + 1, 2), np.uint64)
    best = np.empty(TILE, np.int64)
    nearest = np.empty(count, np.int32)
    for first in range(0, count, TILE):
        rows = min(TILE, count - first)
        for at in range(0, rows * length, CHUNK):
            values = simd.load(descriptors, first * length + at, CHUNK)
            simd.store(wide, at, simd.convert(values, np.int16))
            simd.prefetch(descriptors, (first + TILE) * length + at)
        _project(wide_pairs, axes, origin, packed, squared_lengths)
        _score_words(packed, blocks, bias, scores, lane_best)
        _shortlist_thresholds(lane_best, thresholds)
        for row in range(TILE):
            if squared_lengths[row] > DESCRIPTOR_LIMIT**2:  # Its scores may have overflowed.
                thresholds[row] = WORST_SCORE
        _compare(wide, words, hits, _find_hits(scores, thresholds, hits), best)
        if thorough:
            for row in range(TILE):
                to_word, word = divmod(best[row], 2**32)
                to_centre = _distance(wide, row, centre, 0)
                distances = to_word * scale * scale, to_centre * scale * scale
                least = _least_score(scores[row, word], squared_lengths[row], *distances)
                thresholds[row] = min(thresholds[row], least)
            _compare(wide, words, hits, _find_hits(scores, thresholds, hits), best)
        for row in range(rows):
            nearest[first + row] = best[row] % 2**32
    return nearest


@compiled
def _products(
    tile: np.ndarray, left: type, blocks: np.ndarray, right: type, block: int, start: simd.Vector
) -> tuple:
    """``start`` plus each row of a tile times a block. They hold pairs of these two types."""
    sum0 = sum1 = sum2 = sum3 = sum4 = sum5 = start
    for pair in range(blocks.shape[1]):
        at = (block * blocks.shape[1] + pair) * AXES_PER_VECTOR
        weights = simd.reinterpret(simd.load(blocks, at, AXES_PER_VECTOR), right)
        sum0 += multiply_pairs(_spread(tile[0, pair], left), weights)
        sum1 += multiply_pairs(_spread(tile[1, pair], left), weights)
        sum2 += multiply_pairs(_spread(tile[2, pair], left), weights)
        sum3 += multiply_pairs(_spread(tile[3, pair], left), weights)
        sum4 += multiply_pairs(_spread(tile[4, pair], left), weights)
        sum5 += multiply_pairs(_spread(tile[5, pair], left), weights)
    return sum0, sum1, sum2, sum3, sum4, sum5


@compiled
def _spread(four_bytes: int, dtype: type) -> simd.Vector:
    return simd.reinterpret(simd.splat(four_bytes, AXES_PER_VECTOR), dtype)


@compiled
def _project(
    tile: np.ndarray, axes: np.ndarray, origin: np.ndarray, out: np.ndarray, squares: np.ndarray
) -> None:
    """Pairs of coordinates as bytes, twice over: spreading 32 bits over a vector is free."""
    squares[:] = 0
    for block in range(len(axes)):
        at = block * AXES_PER_VECTOR
        start = 0 - simd.load(origin, at, AXES_PER_VECTOR)
        for row, total in enumerate(_products(tile, np.int16, axes, np.int16, block, start)):
            values = total >> FRACTION_BITS
            sizes = simd.maximum(values, 0 - values)
            too_long = DESCRIPTOR_LIMIT**2 + 1
            squares[row] += simd.sum_lanes(simd.where_greater(128, sizes, sizes * sizes, too_long))
            pairs = simd.reinterpret(simd.convert(values + 128, np.uint8), np.uint16)
            simd.store(out, row * out.shape[1] + at // 2, simd.convert(pairs, np.int32) * 0x10001)


@compiled
def _score_words(
    tile: np.ndarray, blocks: np.ndarray, bias: np.ndarray, out: np.ndarray, lane_best: np.ndarray
) -> None:
    lane_best[:] = WORST_SCORE
    for block in range(len(blocks)):
        start = simd.load(bias, block * WORDS_PER_VECTOR, WORDS_PER_VECTOR)
        for row, total in enumerate(_products(tile, np.uint8, blocks, np.int8, block, start)):
            simd.store(out, row * out.shape[1] + block * WORDS_PER_VECTOR, total)
            best = simd.load(lane_best, row * WORDS_PER_VECTOR, WORDS_PER_VECTOR)
            simd.store(lane_best, row * WORDS_PER_VECTOR, simd.maximum(best, total))


@compiled
def _shortlist_thresholds(lane_best: np.ndarray, out: np.ndarray) -> None:
    """For each row, a score that at least SHORTLIST words reach: that of so many groups' best."""
    for at in range(0, lane_best.size, WORDS_PER_VECTOR):  # a group has one lane, or two
        last = simd.load(lane_best, at + WORDS_PER_VECTOR - GROUPS, GROUPS)
        simd.store(lane_best, at, simd.maximum(simd.load(lane_best, at, GROUPS), last))
    for _ in range(SHORTLIST):
        for row in range(TILE):  # innermost, so that no row waits for its last round
            left = simd.load(lane_best, row * WORDS_PER_VECTOR, GROUPS)
            out[row] = best = simd.max_lane(left)
            left = simd.where_greater(best, left, left, WORST_SCORE)
            simd.store(lane_best, row * WORDS_PER_VECTOR, left)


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
def _find_hits(scores: np.ndarray, thresholds: np.ndarray, hits: np.ndarray) -> np.uintp:
    """List (first word × 8 + row, mask) for the scores that reach their threshold; count them."""
    count = np.uintp(0)
    for row in range(TILE):
        threshold = simd.splat(thresholds[row], MASK)
        for at in range(0, scores.shape[1], MASK):
            mask = lanes_at_least(simd.load(scores, row * scores.shape[1] + at, MASK), threshold)
            hits[count, 0], hits[count, 1] = at * 8 + row, mask
            count += np.uintp(mask != 0)  # without a branch, which would be a coin toss
    return count


@compiled
def _compare(
    tile: np.ndarray, words: np.ndarray, hits: np.ndarray, count: np.uintp, best: np.ndarray
) -> None:
    """Each row's least (squared distance × 2³² + word) among the hits: ties go to the first."""
    best[:] = 2**63 - 1
    hit, one = np.uintp(0), np.uintp(1)
    while hit < count:  # Turn masks into words, which can be fetched from memory all at once.
        place, mask = hits[hit, 0], hits[hit, 1]
        # A mask's further words join the end of the list, again without a branch.
        hits[count, 0], hits[count, 1] = place, mask & (mask - one)
        count += np.uintp(mask & (mask - one) != 0)
        word = np.intp(place) // 8 + np.intp(trailing_zeros(mask))  # type: ignore[call-arg]
        for at in range(0, words.shape[1], 64):
            simd.prefetch(words, word * words.shape[1] + at)
        hits[hit, 1] = word
        hit += one
    for pair in range(count):
        row, word = np.intp(hits[pair, 0]) % 8, np.intp(hits[pair, 1])
        best[row] = min(best[row], _distance(tile, row, words, word) * 2**32 + word)


@compiled
def _distance(tile: np.ndarray, row: int, words: np.ndarray, word: int) -> int:
    """Exact, and squared."""
    length, squares = tile.shape[1], simd.splat(np.int32(0), 16)
    for at in range(0, length, CHUNK):
        values = simd.convert(simd.load(words, word * length + at, CHUNK), np.int16)
        difference = values - simd.load(tile, row * length + at, CHUNK)
        squares += multiply_pairs(difference, difference)
    return simd.sum_lanes(squares)
