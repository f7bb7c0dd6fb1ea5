"""The compiled loops of the word search, on the arrays that a `WordIndex` prepares."""

import numpy as np

from mtmkl import simd
from mtmkl.features.integer_products import (
    check_instructions,
    lanes_at_least,
    lowest_bit,
    multiply_pairs,
)
from mtmkl.jit import compiled

BLOCK = 32  # words scored by one vector
TILE = 4  # descriptors that share each load of a block
AXES_PER_VECTOR = 16
SHORTLIST = 8
FRACTION_BITS = 14  # of the fixed-point projection
# With words this long after projection, descriptors within the limit cannot overflow int16.
WORD_RADIUS, DESCRIPTOR_LIMIT = 100, 250
WORST_SCORE = -(2**15)


def check_processor() -> None:
    """Fall back on portable code if the processor's instructions give other bits."""
    check_instructions(_project, _score_words, _closest, search)


@compiled
def search(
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
                lower = _rival_threshold(scores[row, word], squared_lengths[row], *distances)
                if lower < threshold:
                    found = _words_above(scores[row], lower, len(words), candidates)
                    word = _closest(wide[row], words, candidates, found)[0]
            nearest[first + row] = word
    return nearest


@compiled
def _spread_shorts(two_shorts: int) -> simd.Vector:
    return simd.reinterpret(simd.splat(two_shorts, 16), np.int16)


@compiled
def _spread_bytes(four_bytes: int) -> simd.Vector:
    return simd.reinterpret(simd.splat(four_bytes, 16), np.uint8)


@compiled
def _project(pairs: np.ndarray, axes: np.ndarray, origin: np.ndarray, out: np.ndarray) -> None:
    """Project a tile of descriptors, given as int16 pairs."""
    for block in range(len(axes)):
        at = block * AXES_PER_VECTOR
        sum0 = sum1 = sum2 = sum3 = 0 - simd.load(origin, at, AXES_PER_VECTOR)
        for pair in range(axes.shape[1]):
            weights = simd.load(axes, (block * axes.shape[1] + pair) * 32, 32)
            sum0 += multiply_pairs(_spread_shorts(pairs[0, pair]), weights)
            sum1 += multiply_pairs(_spread_shorts(pairs[1, pair]), weights)
            sum2 += multiply_pairs(_spread_shorts(pairs[2, pair]), weights)
            sum3 += multiply_pairs(_spread_shorts(pairs[3, pair]), weights)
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
            sum0 += multiply_pairs(_spread_bytes(packed[pair, 0]), words)
            sum1 += multiply_pairs(_spread_bytes(packed[pair, 1]), words)
            sum2 += multiply_pairs(_spread_bytes(packed[pair, 2]), words)
            sum3 += multiply_pairs(_spread_bytes(packed[pair, 3]), words)
        simd.store(out, block * BLOCK, sum0)
        simd.store(out, block * BLOCK + len(bias), sum1)
        simd.store(out, block * BLOCK + 2 * len(bias), sum2)
        simd.store(out, block * BLOCK + 3 * len(bias), sum3)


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
def _rival_threshold(score: int, squared_length: int, to_word: float, to_centre: float) -> int:
    """The least score of a word that may still be nearer. The distances are exact and squared."""
    on_axes = max(squared_length - 2 * score, 0)
    off_axes = max(to_word - on_axes, 0)
    # Off the axes, a rival is rarely much nearer than this word, unless it has no part there.
    rival = max(min(0.72 * off_axes, to_centre - squared_length), 0)
    rounding = np.sqrt(on_axes) / 2 + 2
    return max(int(score - (off_axes - rival) / 2 - rounding), WORST_SCORE)


@compiled
def _words_above(scores: np.ndarray, least: int, words: int, out: np.ndarray) -> int:
    """List the words that score at least this, in order of index; return how many."""
    found, threshold = 0, simd.splat(np.int16(least), BLOCK)
    for at in range(0, len(scores), BLOCK):
        hits = lanes_at_least(simd.load(scores, at, BLOCK), threshold)
        while hits:
            out[found] = at + lowest_bit(hits)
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
