"""Dense SIFT, as VLFeat's fast mode defines it (a flat window, with ``vl_phow``'s smoothing).

A pixel's eight orientation bins are one vector. They are pooled only at the lattice of points
that descriptors read, and the triangular pooling window is split into two short ones: pixels
are spread over their neighbouring lattice points, then the lattice is filtered.
"""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from mtmkl import simd
from mtmkl.errors import InputError
from mtmkl.jit import compiled

ORIENTATIONS = 8
BINS_A_SIDE = 4
LENGTH = BINS_A_SIDE * BINS_A_SIDE * ORIENTATIONS
LANES = 8
BIN_SIZE_PER_SIGMA = 6
WINDOW_IN_BINS = 1.5
CLAMP = 0.2
EPSILON = float(np.finfo(np.float32).eps)


def dense_sift(
    gray: ArrayLike, step: int = 6, bin_sizes: Sequence[int] = (4, 6, 8)
) -> tuple[np.ndarray, np.ndarray]:
    """SIFT descriptors on a regular grid, at several scales.

    Parameters
    ----------
    gray : array of shape (height, width)
        One channel, in any unit; gradients below 1e-4 count as flat.
    step : int
        Pixels between neighbouring descriptors.
    bin_sizes : sequence of int
        The side of one of a descriptor's 4 × 4 spatial bins, for each scale.

    Returns
    -------
    descriptors : uint8 array of shape (k, 128)
        Ordered by scale, then row, then column. A scale that does not fit the image gives none.
    positions : float32 array of shape (k, 2)
        The (x, y) of each descriptor's centre.
    """
    image = np.ascontiguousarray(gray, dtype=np.float32)
    if image.ndim != 2:
        raise InputError(f"gray must have shape (height, width), not {image.shape}.")
    if not np.isfinite(image).all():
        raise InputError("gray holds NaN or infinity.")
    if len(bin_sizes) == 0 or any(size < 1 or size != int(size) for size in (step, *bin_sizes)):
        raise InputError("step and bin_sizes must be whole numbers of pixels, at least 1.")
    step, bin_sizes = int(step), [int(size) for size in bin_sizes]
    return describe(image, step, bin_sizes), grid_positions(image.shape, step, bin_sizes)


def describe(image: np.ndarray, step: int, bin_sizes: Sequence[int]) -> np.ndarray:
    """The descriptors of `dense_sift`, for a contiguous float32 image that needs no checks."""
    grids = [grid_shape(image.shape, step, size) for size in bin_sizes]
    descriptors = np.empty((sum(rows * columns for rows, columns in grids), LENGTH), np.uint8)
    start = 0
    for size, (rows, columns) in zip(bin_sizes, grids, strict=True):
        if rows and columns:
            out = descriptors[start : start + rows * columns].reshape(rows, columns, LENGTH)
            _describe_scale(image, step, size, out)
            start += rows * columns
    return descriptors


def grid_positions(shape: tuple[int, ...], step: int, bin_sizes: Sequence[int]) -> np.ndarray:
    """The (x, y) centres of the descriptors of an image of this shape."""
    scales = []
    for size in bin_sizes:
        y, x = np.indices(grid_shape(shape, step, size), np.float32).reshape(2, -1)
        scales.append(np.column_stack([x, y]) * step + size * (BINS_A_SIDE - 1) / 2)
    return np.concatenate(scales)


def grid_shape(shape: tuple[int, ...], step: int, bin_size: int) -> tuple[int, int]:
    span = bin_size * (BINS_A_SIDE - 1)
    rows, columns = (max(0, (side - 1 - span) // step + 1) for side in shape)
    return rows, columns


def _describe_scale(image: np.ndarray, step: int, bin_size: int, out: np.ndarray) -> None:
    spacing = math.gcd(step, bin_size)
    stride, reach = step // spacing, bin_size // spacing
    # From the first bin of the first descriptor to the last of the last, plus a bin's reach.
    rows, columns = (
        (count - 1) * stride + (BINS_A_SIDE + 1) * reach + 1 for count in out.shape[:2]
    )
    lattice = simd.aligned_zeros((rows, columns, ORIENTATIONS), np.float32)
    fractions = tuple(np.float32(offset / spacing) for offset in range(spacing))
    _spread_gradients(_smooth(image, _gaussian(bin_size)), fractions, bin_size, lattice)
    _pool(lattice, reach)
    _assemble(lattice, stride, reach, _bin_weights(bin_size), out)


@cache
def _gaussian(bin_size: int) -> np.ndarray:
    """The centre and one side of the smoothing filter."""
    sigma = bin_size / BIN_SIZE_PER_SIGMA
    side = np.exp(-0.5 * (np.arange(math.ceil(3 * sigma) + 1) / sigma) ** 2)
    return (side / (2 * side.sum() - side[0])).astype(np.float32)


@cache
def _bin_weights(bin_size: int) -> np.ndarray:
    """The mean of the Gaussian window over each spatial bin: this makes the window "flat"."""
    centres = bin_size * (np.arange(BINS_A_SIDE) - (BINS_A_SIDE - 1) / 2)
    offsets = np.arange(1 - bin_size, bin_size) - centres[:, None]
    means = np.exp(-0.5 * (offsets / (WINDOW_IN_BINS * bin_size)) ** 2).mean(axis=1)
    return np.outer(means, means).astype(np.float32)


@compiled
def _smooth(image: np.ndarray, taps: np.ndarray) -> np.ndarray:
    """A separable blur that repeats the image's edges."""
    height, width = image.shape
    radius = len(taps) - 1
    smooth = np.empty((height, width), np.float32)
    padded = np.empty(width + 2 * radius, np.float32)
    middle = padded[radius : radius + width]
    for y in range(height):
        _scale(middle, taps[0], image[y])
        for tap in range(1, radius + 1):
            _add_pair(middle, taps[tap], image[max(y - tap, 0)], image[min(y + tap, height - 1)])
        padded[:radius] = middle[0]
        padded[radius + width :] = middle[width - 1]
        _scale(smooth[y], taps[0], middle)
        for tap in range(1, radius + 1):
            _add_pair(smooth[y], taps[tap], padded[radius - tap :], padded[radius + tap :])
    return smooth


@compiled
def _scale(out: np.ndarray, weight: float, values: np.ndarray) -> None:
    for x in range(len(out)):
        out[x] = weight * values[x]


@compiled
def _add_pair(out: np.ndarray, weight: float, first: np.ndarray, second: np.ndarray) -> None:
    for x in range(len(out)):
        out[x] += weight * (first[x] + second[x])


@compiled
def _gradient_row(image: np.ndarray, y: int, dx: np.ndarray, dy: np.ndarray) -> None:
    """Central differences, one-sided at the edges."""
    height, width = image.shape
    row, above, below = image[y], image[max(y - 1, 0)], image[min(y + 1, height - 1)]
    half = np.float32(0.5)
    scale = half if 0 < y < height - 1 else np.float32(1)
    for x in range(width):
        dy[x] = scale * (below[x] - above[x])
    for x in range(width - 2):
        dx[x + 1] = half * (row[x + 2] - row[x])
    dx[0] = row[1] - row[0]
    dx[width - 1] = row[width - 1] - row[width - 2]


@compiled
def _to_polar(dx: np.ndarray, dy: np.ndarray, angle: np.ndarray, magnitude: np.ndarray) -> None:
    """Angles in eighths of a turn, by the cubic approximation of arctan that VLFeat uses."""
    for x in range(0, len(dx), LANES):
        along, across = simd.load(dx, x, LANES), simd.load(dy, x, LANES)
        run, rise = simd.absolute(along), simd.absolute(across) + EPSILON
        ratio = (run - rise) / (run + rise)
        eighths = 1 + (0.1821 * 4 / np.pi * ratio * ratio - 0.9675 * 4 / np.pi) * ratio
        eighths = simd.where_greater(0, along, 4 - eighths, eighths)
        simd.store(angle, x, simd.where_greater(0, across, 8 - eighths, eighths))
        squared = along * along + across * across
        simd.store(magnitude, x, simd.where_greater(1e-8, squared, 0, simd.square_root(squared)))


@compiled
def _spread_gradients(
    image: np.ndarray, fractions: tuple, margin: int, lattice: np.ndarray
) -> None:
    """Spread each pixel's gradient over its two orientations and four lattice points.

    The lattice starts ``margin`` pixels outside the image, where the edge pixels repeat.
    ``fractions`` go to the next point from each pixel between two. A tuple's length is known when
    compiling, which unrolls the innermost loop.
    """
    height, width = image.shape
    (rows, columns, _), spacing = lattice.shape, len(fractions)
    dx = np.zeros(-(-width // LANES) * LANES, np.float32)
    angle = np.zeros(max(margin + len(dx), columns * spacing), np.float32)
    dy, magnitude = dx.copy(), angle.copy()
    orientations = simd.load(np.arange(ORIENTATIONS).astype(np.float32), 0, ORIENTATIONS)
    zero = simd.splat(np.float32(0), ORIENTATIONS)
    for y in range((rows - 1) * spacing):
        _gradient_row(image, min(max(y - margin, 0), height - 1), dx, dy)
        _to_polar(dx, dy, angle[margin:], magnitude[margin:])
        for values in (angle, magnitude):
            values[:margin] = values[margin]
            values[margin + width :] = values[margin + width - 1]
        upper, lower = lattice[y // spacing], lattice[y // spacing + 1]
        downward = fractions[y % spacing]
        from_left = zero
        for column in range(columns):
            total, to_right = zero, zero
            for offset in range(spacing):
                x = np.uintp(column * spacing + offset)
                # 1 at the gradient's angle, falling to 0 one bin away, around the circle.
                nearness = simd.absolute(simd.absolute(angle[x] - orientations) - 4) - 3
                histogram = simd.maximum(nearness, 0) * magnitude[x]
                total = total + histogram if offset else histogram
                to_right = to_right + histogram * fractions[offset] if offset else zero
            point, from_left = from_left + (total - to_right), to_right
            at = column * ORIENTATIONS
            to_lower = point * downward
            simd.store(upper, at, simd.load(upper, at, ORIENTATIONS) + (point - to_lower))
            simd.store(lower, at, simd.load(lower, at, ORIENTATIONS) + to_lower)


@compiled
def _pool(lattice: np.ndarray, reach: int) -> None:
    """Filter with a triangle in place; point (reach, reach) ends up at (0, 0)."""
    rows, columns, _ = lattice.shape
    flat = lattice.reshape(rows, columns * ORIENTATIONS)
    pooled = np.empty(columns * ORIENTATIONS, np.float32)
    for row in range(reach, rows - reach):
        _scale(pooled, np.float32(1), flat[row])
        for tap in range(1, reach):
            _add_pair(pooled, np.float32(1 - tap / reach), flat[row - tap], flat[row + tap])
        out = flat[row - reach, : (columns - 2 * reach) * ORIENTATIONS]
        _scale(out, np.float32(1), pooled[reach * ORIENTATIONS :])
        for tap in range(1, reach):
            left, right = (reach - tap) * ORIENTATIONS, (reach + tap) * ORIENTATIONS
            _add_pair(out, np.float32(1 - tap / reach), pooled[left:], pooled[right:])


@compiled
def _assemble(
    lattice: np.ndarray, stride: int, reach: int, weights: np.ndarray, out: np.ndarray
) -> None:
    """Gather each descriptor's bins; normalise, clamp, normalise again and quantise."""
    bins = np.empty(LENGTH, np.float32)
    zero = simd.splat(np.float32(0), ORIENTATIONS)
    for row in range(out.shape[0]):
        for column in range(out.shape[1]):
            squares = zero
            for bin_row in range(BINS_A_SIDE):
                y = row * stride + bin_row * reach
                for bin_column in range(BINS_A_SIDE):
                    x = column * stride + bin_column * reach
                    at = (y * lattice.shape[1] + x) * ORIENTATIONS
                    values = simd.load(lattice, at, ORIENTATIONS) * weights[bin_row, bin_column]
                    simd.store(bins, (bin_row * BINS_A_SIDE + bin_column) * ORIENTATIONS, values)
                    squares += values * values
            scale = 1 / (np.sqrt(simd.sum_lanes(squares)) + EPSILON)
            squares = zero
            for at in range(0, LENGTH, ORIENTATIONS):
                values = simd.minimum(simd.load(bins, at, ORIENTATIONS) * scale, CLAMP)
                simd.store(bins, at, values)
                squares += values * values
            scale = 512 / (np.sqrt(simd.sum_lanes(squares)) + EPSILON)
            start = (row * out.shape[1] + column) * LENGTH
            for at in range(0, LENGTH, 32):
                levels = simd.convert(simd.minimum(simd.load(bins, at, 32) * scale, 255), np.int32)
                simd.store(out, start + at, simd.convert(levels, np.uint8))
