"""Region covariance (Tuzel, Porikli and Meer, 2006), mapped to the tangent space at the identity.

The Euclidean distance between two vectors is the log-Euclidean one between the matrices.
"""

import numpy as np

from mtmkl.features.cells import Tilings, cell_of_pixels
from mtmkl.features.phog import central_differences
from mtmkl.jit import compiled_fast

MEASUREMENT_COUNT = 9
# About the variance of 8-bit rounding: keeps the logarithm of a flat or empty cell finite.
VARIANCE_FLOOR = 1e-5


def pixel_measurements(grey: np.ndarray) -> np.ndarray:
    """(height, width, 9): position, brightness, derivatives, edge strength and edge angle."""
    height, width = grey.shape
    down, right = central_differences(grey)
    down_twice, right_twice = central_differences(down)[0], central_differences(right)[1]
    down, right = np.abs(down), np.abs(right)
    planes = np.broadcast_arrays(
        np.arange(height, dtype=np.float32)[:, None] / height,
        np.arange(width, dtype=np.float32) / width,
        grey,
        down,
        right,
        np.abs(down_twice),
        np.abs(right_twice),
        np.sqrt(down * down + right * right),
        np.arctan2(down, right),
    )
    return np.stack(planes, axis=-1)


def region_covariance(grey: np.ndarray, tilings: Tilings) -> list[np.ndarray]:
    """One vector a tiling: for each cell, the 45 distinct entries of log(covariance)."""
    measurements = pixel_measurements(grey).reshape(-1, MEASUREMENT_COUNT)
    rows, columns = np.triu_indices(MEASUREMENT_COUNT)
    mirrored_twice = np.where(rows == columns, 1.0, np.sqrt(2.0))
    vectors = []
    for tiling in tilings:
        cells = cell_of_pixels(grey.shape, tiling).ravel()
        variances, axes = np.linalg.eigh(_covariances(measurements, cells, tiling[0] * tiling[1]))
        logarithms = (axes * np.log(variances + VARIANCE_FLOOR)[:, None]) @ axes.mT
        vectors.append((logarithms[:, rows, columns] * mirrored_twice).astype(np.float32).ravel())
    return vectors


@compiled_fast
def _covariances(measurements: np.ndarray, cells: np.ndarray, cell_count: int) -> np.ndarray:
    """Only the lower triangles are filled, which is all that ``eigh`` reads."""
    counts = np.zeros(cell_count)
    sums = np.zeros((cell_count, MEASUREMENT_COUNT))
    products = np.zeros((cell_count, MEASUREMENT_COUNT, MEASUREMENT_COUNT))
    for pixel in range(cells.size):
        cell = cells[pixel]
        counts[cell] += 1
        for row in range(MEASUREMENT_COUNT):
            value = np.float64(measurements[pixel, row])
            sums[cell, row] += value
            for column in range(row + 1):
                products[cell, row, column] += value * measurements[pixel, column]
    for cell in np.flatnonzero(counts):
        for row in range(MEASUREMENT_COUNT):
            for column in range(row + 1):
                products[cell, row, column] -= sums[cell, row] * sums[cell, column] / counts[cell]
                products[cell, row, column] /= counts[cell]
    return products
