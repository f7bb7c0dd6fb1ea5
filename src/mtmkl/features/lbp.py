"""Uniform, rotation-invariant local binary patterns (Ojala, Pietikäinen and Mäenpää, 2002)."""

import numpy as np

from mtmkl.features.cells import Tilings, cell_histograms

RINGS = ((8, 1), (16, 2))
"""The number of neighbours and their distance in pixels, for each scale."""
# Interpolating among equal pixels must not make a neighbour darker by rounding.
TIE = 1e-6


def uniform_patterns(grey: np.ndarray, neighbours: int, radius: int) -> np.ndarray:
    """Each pixel's count of neighbours that are no darker than it.

    Where those do not form one arc of the ring, the code is ``neighbours + 1``.
    """
    margin = radius + 1
    padded = np.pad(grey, margin, mode="edge")
    threshold = grey - np.float32(TIE)
    angles = 2 * np.pi * np.arange(neighbours) / neighbours
    offsets = np.round(margin + radius * np.column_stack([np.sin(angles), np.cos(angles)]), 5)
    bright = np.stack([_shifted(padded, y, x, grey.shape) >= threshold for y, x in offsets])
    changes = (bright[1:] != bright[:-1]).sum(axis=0, dtype=np.uint8)
    return np.where(changes <= 2, bright.sum(axis=0, dtype=np.uint8), np.uint8(neighbours + 1))


def lbp(grey: np.ndarray, tilings: Tilings) -> list[np.ndarray]:
    """One vector a tiling: for each cell, the counts of 10 patterns at radius 1 and 18 at 2."""
    rings = [(uniform_patterns(grey, count, radius), count + 2) for count, radius in RINGS]
    votes = np.ones_like(grey)
    return [
        np.hstack([cell_histograms(codes, votes, bins, tiling) for codes, bins in rings]).ravel()
        for tiling in tilings
    ]


def _shifted(padded: np.ndarray, top: float, left: float, shape: tuple[int, ...]) -> np.ndarray:
    """The window whose corner lies between pixels, by bilinear interpolation."""
    row, column = int(top), int(left)
    window = padded[row : row + shape[0] + 1, column : column + shape[1] + 1]
    window = window[:-1] + np.float32(top - row) * (window[1:] - window[:-1])
    return window[:, :-1] + np.float32(left - column) * (window[:, 1:] - window[:, :-1])
