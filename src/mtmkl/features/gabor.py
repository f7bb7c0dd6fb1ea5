"""Normalised Gabor energy on a grid, after the V1 model of Pinto, Cox and DiCarlo (2008)."""

from functools import cache

import numpy as np
from PIL import Image
from scipy import fft, ndimage

from mtmkl.features.cells import Tilings

SIDE = 96
MARGIN = 16
GRID = 12
FREQUENCIES = (1 / 3, 1 / 5, 1 / 8, 1 / 13)
"""In cycles a pixel."""
ANGLES = tuple(np.pi * step / 8 for step in range(8))
# A Gaussian envelope this many wavelengths wide passes one octave.
ENVELOPE = 3 / np.pi * np.sqrt(np.log(2) / 2)
# Energy below this is noise, and normalisation must not blow it up.
FAINT = 0.01


@cache
def _transfer_functions() -> np.ndarray:
    """(filters, size, size): a Gabor filter's spectrum is a Gaussian around its frequency."""
    axis = fft.fftfreq(SIDE + 2 * MARGIN)
    filters = []
    for frequency in FREQUENCIES:
        for angle in ANGLES:
            # Spectra of sampled filters wrap around.
            down = (axis[:, None] - frequency * np.sin(angle) + 0.5) % 1 - 0.5
            right = (axis - frequency * np.cos(angle) + 0.5) % 1 - 0.5
            filters.append(np.exp(-2 * (np.pi * ENVELOPE / frequency) ** 2 * (down**2 + right**2)))
    return np.array(filters, dtype=np.float32)


def gabor_energy(square: np.ndarray) -> np.ndarray:
    """(filters, SIDE, SIDE): the magnitude of each complex response, frequency by frequency."""
    spectrum = fft.fft2(np.pad(square - square.mean(), MARGIN, mode="symmetric"))
    responses = fft.ifft2(spectrum * _transfer_functions(), overwrite_x=True)
    return np.abs(responses[:, MARGIN:-MARGIN, MARGIN:-MARGIN])


def gabor(grey: np.ndarray, tilings: Tilings = ((1, 1),)) -> list[np.ndarray]:
    """A single vector, whatever the tilings: 32 filters on a 12 × 12 grid over the image."""
    square = np.asarray(Image.fromarray(grey).resize((SIDE, SIDE), Image.Resampling.BICUBIC))
    cell = SIDE // GRID
    pooled = gabor_energy(square).reshape(-1, GRID, cell, GRID, cell).mean(axis=(2, 4))
    energy = ndimage.uniform_filter((pooled**2).sum(axis=0), 3, mode="nearest")
    surroundings = np.sqrt(energy.clip(0))
    return [(pooled / (surroundings + FAINT)).astype(np.float32).ravel()]
