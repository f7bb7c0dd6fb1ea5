"""Local descriptors on dense SIFT's grid: uint8 rows for words, float32 for Fisher vectors."""

from collections.abc import Callable, Sequence

import numpy as np

from mtmkl.features import sift
from mtmkl.features.colour import CHANNELS, COLOUR_SETS, colour_planes
from mtmkl.jit import compiled

CELLS = sift.BINS_A_SIDE
# It gives colour statistics about the spread of RootSIFT, and so of the position beside them.
COLOUR_UNIT = 4 * 255


def colour_sift(image: np.ndarray, step: int, bin_sizes: Sequence[int], colours: str) -> np.ndarray:
    """The descriptors of an RGB image, with those of the colour set's channels side by side."""
    planes = colour_planes(image)
    channels = [CHANNELS[name](*planes) for name in COLOUR_SETS[colours]]
    return sift.describe(channels, step, bin_sizes)


def root_sift(image: np.ndarray, step: int, bin_sizes: Sequence[int]) -> np.ndarray:
    """The square roots of L1-normalised grey SIFT (Arandjelović and Zisserman 2012)."""
    return _normalised_roots(colour_sift(image, step, bin_sizes, "grey"))


def colour_statistics(image: np.ndarray, step: int, bin_sizes: Sequence[int]) -> np.ndarray:
    """The mean and deviation of red, green and blue in each of SIFT's 4 × 4 spatial bins."""
    totals = _running_totals(image)
    scales = [
        _cell_statistics(totals, step, size, *sift.grid_shape(image.shape[:2], step, size))
        for size in bin_sizes
    ]
    return np.concatenate(scales)


LOCAL_DESCRIPTORS: dict[str, Callable[[np.ndarray, int, Sequence[int]], np.ndarray]] = {
    "fisher_sift": root_sift,
    "fisher_colour": colour_statistics,
}


@compiled
def _normalised_roots(descriptors: np.ndarray) -> np.ndarray:
    roots = np.empty(descriptors.shape, np.float32)
    for row in range(len(descriptors)):
        scale = np.float32(1 / max(descriptors[row].sum(), 1))
        for at in range(sift.LENGTH):
            roots[row, at] = np.sqrt(np.float32(descriptors[row, at]) * scale)
    return roots


@compiled
def _running_totals(image: np.ndarray) -> np.ndarray:
    """At (y, x): the sums of the channels, then of their squares, above and left of that pixel."""
    height, width, _ = image.shape
    totals = np.zeros((height + 1, width + 1, 6))
    for y in range(height):
        for channel in range(3):
            plain = squared = 0.0
            for x in range(width):
                value = float(image[y, x, channel])
                plain, squared = plain + value, squared + value * value
                totals[y + 1, x + 1, channel] = totals[y, x + 1, channel] + plain
                totals[y + 1, x + 1, channel + 3] = totals[y, x + 1, channel + 3] + squared
    return totals


@compiled
def _cell_statistics(
    totals: np.ndarray, step: int, size: int, rows: int, columns: int
) -> np.ndarray:
    """A cell is a square around a bin's centre, cut off at the image's edge."""
    height, width = totals.shape[0] - 1, totals.shape[1] - 1
    out = np.empty((rows, columns, CELLS, CELLS, 6), np.float32)
    for row, column, cell_row, cell_column in np.ndindex(rows, columns, CELLS, CELLS):
        y = row * step + cell_row * size - size // 2
        x = column * step + cell_column * size - size // 2
        top, bottom = np.uintp(max(y, 0)), np.uintp(min(y + size, height))
        left, right = np.uintp(max(x, 0)), np.uintp(min(x + size, width))
        area = float((bottom - top) * (right - left))
        scale = np.float32(1 / (area * COLOUR_UNIT))
        for channel in range(3):
            plain = _box(totals, top, bottom, left, right, channel)
            squared = _box(totals, top, bottom, left, right, channel + 3)
            spread = np.sqrt(np.float32(max(area * squared - plain * plain, 0)))
            out[row, column, cell_row, cell_column, channel] = np.float32(plain) * scale
            out[row, column, cell_row, cell_column, channel + 3] = spread * scale
    return out.reshape(rows * columns, CELLS * CELLS * 6)


@compiled
def _box(totals: np.ndarray, top: int, bottom: int, left: int, right: int, at: int) -> float:
    below = totals[bottom, right, at] - totals[bottom, left, at]
    return below - totals[top, right, at] + totals[top, left, at]
