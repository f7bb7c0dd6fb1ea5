"""Pyramids of histograms of oriented gradients (Bosch, Zisserman and Munoz, 2007).

Every pixel votes with its gradient's length. The original counts only pixels on Canny edges,
which takes two thresholds and leaves a faint image with no votes at all.
"""

import numpy as np
from scipy import ndimage

from mtmkl.features.cells import Tilings, cell_histograms

DEGREES_PER_BIN = 9


def central_differences(grey: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The change downwards and rightwards across each pixel; zero on the border."""
    down, right = np.zeros_like(grey), np.zeros_like(grey)
    down[1:-1] = grey[2:] - grey[:-2]
    right[:, 1:-1] = grey[:, 2:] - grey[:, :-2]
    return down, right


def phog(
    grey: np.ndarray, tilings: Tilings, degrees: int = 360, smoothing: float = 0.8
) -> list[np.ndarray]:
    """One vector a tiling: for each cell, the gradient mass in bins of 9°.

    With ``degrees=180`` an edge from dark to light and its reverse fall in the same bin.
    ``smoothing`` is the width of a Gaussian that keeps JPEG blocks from voting for the axes.
    """
    down, right = central_differences(ndimage.gaussian_filter(grey, smoothing, mode="nearest"))
    bin_count = degrees // DEGREES_PER_BIN
    bins = np.floor(np.degrees(np.arctan2(down, right)) / DEGREES_PER_BIN).astype(np.int32)
    bins %= bin_count
    length = np.sqrt(down * down + right * right)
    return [cell_histograms(bins, length, bin_count, tiling).ravel() for tiling in tilings]
