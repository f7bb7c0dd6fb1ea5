"""Dense SIFT, as VLFeat's fast mode defines it (a flat window, with ``vl_phow``'s smoothing).

A pixel's eight orientation bins are one vector. They are pooled only at the lattice of points
that descriptors read, and the triangular pooling window is split into two short ones: pixels
are spread over their neighbouring lattice points, then the lattice is filtered.
Each stage keeps only the rows that the next one still needs, in a ring that stays in the cache.
"""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mtmkl import simd
from mtmkl.errors import InputError
from mtmkl.jit import compiled

ORIENTATIONS = 8
BINS_A_SIDE = 4
LENGTH = BINS_A_SIDE * BINS_A_SIDE * ORIENTATIONS
LANES = simd.REGISTER_BYTES // 2  # two registers, so that neither waits for its last result
STRIP = 2 * LANES  # floats that are filtered at once
BATCH = 8  # descriptors that are normalised together
BIN_SIZE_PER_SIGMA = 6
WINDOW_IN_BINS = 1.5
CLAMP = 0.2
EPSILON = float(np.finfo(np.float32).eps)
# Row i marks orientation i and the next, around the circle.
NEIGHBOURS = np.float32(np.eye(ORIENTATIONS) + np.roll(np.eye(ORIENTATIONS), 1, axis=1))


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
    return describe([image], step, bin_sizes), grid_positions(image.shape, step, bin_sizes)


def describe(channels: Sequence[np.ndarray], step: int, bin_sizes: Sequence[int]) -> np.ndarray:
    """The descriptors of contiguous float32 channels that need no checks, side by side."""
    grids = [grid_shape(channels[0].shape, step, size) for size in bin_sizes]
    ends = np.cumsum([rows * columns for rows, columns in grids])
    descriptors = np.empty((ends[-1], len(channels) * LENGTH), np.uint8)
    scales = list(zip(bin_sizes, grids, np.split(descriptors, ends[:-1]), strict=True))
    for number, channel in enumerate(channels):
        for size, grid, out in scales:
            spacing = math.gcd(step, size)
            fractions = tuple(np.float32(offset / spacing) for offset in range(spacing))
            settings = step, size, fractions, _gaussian(size), _bin_weights(size)
            if out.size:
                _describe_scale(channel, *settings, out.reshape(*grid, -1), number * LENGTH)
    return descriptors


def grid_positions(shape: tuple[int, ...], step: int, bin_sizes: Sequence[int]) -> np.ndarray:
    """The (x, y) centres of the descriptors of an image of this shape."""
    scales = []
    for size in bin_sizes:
        y, x = (np.arange(count) * step for count in grid_shape(shape, step, size))
        centres = (np.float32(side + size * (BINS_A_SIDE - 1) / 2) for side in (x, y))
        scales.append(np.stack(np.meshgrid(*centres, copy=False), axis=-1).reshape(-1, 2))
    return np.concatenate(scales)


def grid_shape(shape: tuple[int, ...], step: int, bin_size: int) -> tuple[int, int]:
    span = bin_size * (BINS_A_SIDE - 1)
    rows, columns = (max(0, (side - 1 - span) // step + 1) for side in shape)
    return rows, columns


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
def _describe_scale(
    image: np.ndarray,
    step: int,
    bin_size: int,
    fractions: tuple,
    gaussian: np.ndarray,
    weights: np.ndarray,
    out: np.ndarray,
    first_entry: int,
) -> None:
    """Fill LENGTH entries of each descriptor in the grid ``out``.

    The lattice starts a bin outside the image, where the edge pixels repeat. ``fractions`` go to
    the next point from each pixel between two; a tuple's length is known when compiling.
    """
    (height, width), spacing, radius = image.shape, len(fractions), len(gaussian) - 1
    stride, reach = step // spacing, bin_size // spacing
    # From the first bin of the first descriptor to the last of the last, plus a bin's reach.
    rows = (out.shape[0] - 1) * stride + (BINS_A_SIDE + 1) * reach + 1
    columns = (out.shape[1] - 1) * stride + (BINS_A_SIDE + 1) * reach + 1
    triangle = (1 - np.arange(reach) / reach).astype(np.float32)
    pixels, smooth = _ring(2 * radius + 1, width), _ring(3, width + LANES)
    lattice = _ring(2 * reach, columns * ORIENTATIONS)
    pooled = _ring((BINS_A_SIDE - 1) * reach + 1, columns * ORIENTATIONS)
    scratch = _ring(1, max(width + 2 * radius, columns * ORIENTATIONS, BATCH * LENGTH))
    x_scales = np.full(width + LANES, 0.5, np.float32)
    x_scales[0] = x_scales[width - 1] = 1
    sectors = np.zeros(max(bin_size + width + LANES, columns * spacing), np.int32)
    votes = np.zeros(len(sectors), np.int64)
    norms, loaded = np.empty(BATCH), -radius
    for y in range((rows - 1) * spacing):
        row = min(max(y - bin_size, 0), height - 1)
        while loaded <= min(row + 1, height - 1) + radius:
            _copy_row(image, min(max(loaded, 0), height - 1), pixels, _start(pixels, loaded))
            if loaded >= radius:
                _smooth_row(pixels, loaded - radius, width, gaussian, scratch, smooth)
            loaded += 1
        _vote(smooth, row, height, width, x_scales, bin_size, sectors, votes)
        _spread_votes(sectors, votes, fractions, y, columns, lattice)
        done = (y + 1) // spacing - 2 * reach
        if (y + 1) % spacing or done < 0:
            continue
        # Point (reach, reach) of the lattice is point (0, 0) of the pooled one.
        count, centre = columns * ORIENTATIONS, reach * ORIENTATIONS
        middle, target = _start(lattice, done + reach), _start(pooled, done)
        _filter(lattice, middle, lattice.shape[1], triangle, scratch, 0, count)
        _filter(scratch, centre, ORIENTATIONS, triangle, pooled, target, count - 2 * centre)
        top = done - (BINS_A_SIDE - 1) * reach
        if top >= 0 and top % stride == 0:
            _assemble(pooled, top, stride, reach, weights, scratch, norms, out, first_entry)


@compiled
def _ring(rows: int, length: int) -> np.ndarray:
    """Rows of zeros, each on a cache line and with room to write a whole last strip."""
    length += STRIP + -length % LANES
    buffer = np.zeros(rows * length + LANES, np.float32)
    start = -np.intp(buffer.ctypes.data // 4) % LANES
    return buffer[start : start + rows * length].reshape(rows, length)


@compiled
def _start(ring: np.ndarray, row: int) -> int:
    """The offset at which a ring holds this row of the whole."""
    return row % len(ring) * ring.shape[1]


@compiled
def _copy_row(image: np.ndarray, row: int, out: np.ndarray, start: int) -> None:
    for x in range(image.shape[1]):
        out.flat[np.uintp(start + x)] = image[np.uintp(row), x]
    for x in range(0, image.shape[1], 16):
        simd.prefetch(image, (row + 2) * image.shape[1] + x)


@compiled
def _filter(
    ring: np.ndarray, centre: int, jump: int, taps: np.ndarray, out: np.ndarray, at: int, count: int
) -> None:
    """Filter ``count`` values from ``centre`` on, with symmetric taps that lie ``jump`` apart."""
    for x in range(0, count, STRIP):
        total, before, after = taps[0] * simd.load(ring, centre + x, STRIP), centre, centre
        for tap in range(1, len(taps)):
            before += ring.size - jump if before < jump else -jump
            after += jump - ring.size if after + jump >= ring.size else jump
            pair = simd.load(ring, before + x, STRIP) + simd.load(ring, after + x, STRIP)
            total += taps[tap] * pair
        simd.store(out, at + x, total)


@compiled
def _smooth_row(
    pixels: np.ndarray, row: int, width: int, taps: np.ndarray, line: np.ndarray, out: np.ndarray
) -> None:
    """A separable blur that repeats the image's edges. So does its result, by one pixel."""
    radius = len(taps) - 1
    _filter(pixels, _start(pixels, row), pixels.shape[1], taps, line, radius, width)
    for x in range(radius):
        line[0, x], line[0, radius + width + x] = line[0, radius], line[0, radius + width - 1]
    _filter(line, radius, 1, taps, out, _start(out, row) + LANES, width)
    row %= len(out)
    out[row, LANES - 1], out[row, LANES + width] = out[row, LANES], out[row, LANES + width - 1]


@compiled
def _vote(
    smooth: np.ndarray,
    y: int,
    height: int,
    width: int,
    x_scales: np.ndarray,
    margin: int,
    sectors: np.ndarray,
    votes: np.ndarray,
) -> None:
    """Each gradient of a row lies between an even and an odd orientation: its vote for the two.

    Differences are central, but one-sided at the edges.
    """
    here = _start(smooth, y) + LANES
    above = _start(smooth, max(y - 1, 0)) + LANES
    below = _start(smooth, min(y + 1, height - 1)) + LANES
    y_scale = 0.5 if 0 < y < height - 1 else 1.0
    for x in range(0, width, LANES):
        dx = simd.load(smooth, here + x + 1, LANES) - simd.load(smooth, here + x - 1, LANES)
        dy = simd.load(smooth, below + x, LANES) - simd.load(smooth, above + x, LANES)
        angle, magnitude = _to_polar(dx * simd.load(x_scales, x, LANES), dy * y_scale)
        sector = simd.convert(simd.where_greater(0, angle, -1, angle), np.int32) & 7
        even = _nearness(angle, (sector + 1) & 6) * magnitude
        odd = _nearness(angle, (sector & 6) + 1) * magnitude
        simd.store(sectors, margin + x, sector * ORIENTATIONS)
        simd.store(votes, margin + x, simd.reinterpret(simd.interleave(even, odd), np.int64))
    for x in range(margin):
        sectors[x], votes[x] = sectors[margin], votes[margin]
    for x in range(margin + width, len(votes)):
        sectors[x], votes[x] = sectors[margin + width - 1], votes[margin + width - 1]


@compiled
def _to_polar(dx: Any, dy: Any) -> tuple[simd.Vector, simd.Vector]:
    """Angles in eighths of a turn, by the cubic approximation of arctan that VLFeat uses."""
    run, rise = simd.absolute(dx), simd.absolute(dy) + EPSILON
    ratio = (run - rise) / (run + rise)
    eighths = 1 + (0.1821 * 4 / np.pi * ratio * ratio - 0.9675 * 4 / np.pi) * ratio
    eighths = simd.where_greater(0, dx, 4 - eighths, eighths)
    squared = dx * dx + dy * dy
    magnitude = simd.where_greater(1e-8, squared, 0, simd.square_root(squared))
    return simd.where_greater(0, dy, 8 - eighths, eighths), magnitude


@compiled
def _nearness(angle: simd.Vector, orientation: simd.Vector) -> simd.Vector:
    """1 at the angle, falling to 0 one orientation away, around the circle."""
    apart = simd.absolute(angle - simd.convert(orientation, np.float32))
    return simd.maximum(simd.absolute(apart - 4) - 3, 0)


@compiled
def _spread_votes(
    sectors: np.ndarray, votes: np.ndarray, fractions: tuple, y: int, columns: int, ring: np.ndarray
) -> None:
    """Spread each pixel of a row over its four lattice points."""
    spacing = len(fractions)
    upper, lower = _start(ring, y // spacing), _start(ring, y // spacing + 1)
    downward = fractions[y % spacing]
    from_left = zero = simd.splat(np.float32(0), ORIENTATIONS)
    for column in range(columns):
        total = to_right = zero
        for offset in range(spacing):
            x = np.uintp(column * spacing + offset)
            repeated = simd.reinterpret(simd.splat(votes[x], 4), np.float32)
            histogram = repeated * simd.load(NEIGHBOURS, sectors[x], ORIENTATIONS)
            total = total + histogram if offset else histogram
            part = histogram * fractions[offset] if offset else zero
            to_right = to_right + part if offset > 1 else part
        point, from_left = from_left + (total - to_right), to_right
        at, to_lower = column * ORIENTATIONS, zero  # A row on the lattice clears the next.
        if downward:
            to_lower = point * downward
            point, to_lower = point - to_lower, simd.load(ring, lower + at, ORIENTATIONS) + to_lower
        simd.store(ring, upper + at, simd.load(ring, upper + at, ORIENTATIONS) + point)
        simd.store(ring, lower + at, to_lower)


@compiled
def _assemble(
    pooled: np.ndarray,
    top: int,
    stride: int,
    reach: int,
    weights: np.ndarray,
    bins: np.ndarray,
    norms: np.ndarray,
    out: np.ndarray,
    first_entry: int,
) -> None:
    """Gather a row of descriptors' bins; normalise, clamp, normalise again and quantise.

    Each of these goes through a batch, so that no descriptor waits for its own norm.
    """
    zero = simd.splat(np.float32(0), ORIENTATIONS)
    starts = (
        _start(pooled, top),
        _start(pooled, top + reach),
        _start(pooled, top + 2 * reach),
        _start(pooled, top + 3 * reach),
    )
    for first in range(0, out.shape[1], BATCH):
        batch = range(min(BATCH, out.shape[1] - first))
        for member in batch:
            squares = zero
            for row in range(BINS_A_SIDE):
                for column in range(BINS_A_SIDE):
                    at = starts[row] + ((first + member) * stride + column * reach) * ORIENTATIONS
                    values = simd.load(pooled, at, ORIENTATIONS) * weights[row, column]
                    at = member * LENGTH + (row * BINS_A_SIDE + column) * ORIENTATIONS
                    simd.store(bins, at, values)
                    squares += values * values
            norms[member] = np.sqrt(simd.sum_lanes(squares)) + EPSILON
        for member in batch:
            squares, scale = zero, 1 / norms[member]
            for at in range(0, LENGTH, ORIENTATIONS):
                values = simd.load(bins, member * LENGTH + at, ORIENTATIONS)
                values = simd.minimum(values * scale, CLAMP)
                simd.store(bins, member * LENGTH + at, values)
                squares += values * values
            norms[member] = np.sqrt(simd.sum_lanes(squares)) + EPSILON
        for member in batch:
            start = (top // stride * out.shape[1] + first + member) * out.shape[2] + first_entry
            for at in range(0, LENGTH, 32):
                levels = simd.load(bins, member * LENGTH + at, 32) * (512 / norms[member])
                levels = simd.convert(simd.minimum(levels, 255), np.int32)
                simd.store(out, start + at, simd.convert(levels, np.uint8))
