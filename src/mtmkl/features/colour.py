"""Colour channels for SIFT (van de Sande, Gevers and Snoek 2010), on a scale of about 0 to 255."""

import math
from collections.abc import Callable

import numpy as np

from mtmkl.jit import compiled

Channel = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


def _value(red: np.ndarray, green: np.ndarray, blue: np.ndarray) -> np.ndarray:
    return np.maximum(np.maximum(red, green), blue)


def _chroma(red: np.ndarray, green: np.ndarray, blue: np.ndarray) -> np.ndarray:
    return _value(red, green, blue) - np.minimum(np.minimum(red, green), blue)


def _saturation(red: np.ndarray, green: np.ndarray, blue: np.ndarray) -> np.ndarray:
    return 255 * _chroma(red, green, blue) / np.maximum(_value(red, green, blue), 1)


def _hue(red: np.ndarray, green: np.ndarray, blue: np.ndarray) -> np.ndarray:
    value, chroma = _value(red, green, blue), np.maximum(_chroma(red, green, blue), 1)
    sixths = np.select(
        [value == red, value == green],
        [(green - blue) / chroma, 2 + (blue - red) / chroma],
        4 + (red - green) / chroma,
    )
    return np.where(sixths < 0, sixths + 6, sixths) * (255 / 6)


def _normalised(channel: Channel) -> Channel:
    """The channel of the chromaticity, which the brightness does not change. Black is grey."""

    def compute(red: np.ndarray, green: np.ndarray, blue: np.ndarray) -> np.ndarray:
        total = red + green + blue
        with np.errstate(invalid="ignore"):
            ratios = channel(red, green, blue) / total
        ratios[total == 0] = channel(*np.ones(3, np.float32)) / 3
        return np.multiply(ratios, 255, out=ratios)

    return compute


CHANNELS: dict[str, Channel] = {
    "grey": lambda red, green, blue: (red + green + blue) / 3,
    "red": lambda red, green, blue: red,
    "green": lambda red, green, blue: green,
    "blue": lambda red, green, blue: blue,
    "red_green": lambda red, green, blue: (red - green) / math.sqrt(2),
    "yellow_blue": lambda red, green, blue: (red + green - 2 * blue) / math.sqrt(6),
    "hue": _hue,
    "saturation": _saturation,
    "value": _value,
}
CHANNELS |= {
    f"normalised_{name}": _normalised(CHANNELS[name])
    for name in ("red", "green", "blue", "red_green", "yellow_blue")
}

COLOUR_SETS = {
    "grey": ("grey",),
    "rgb": ("red", "green", "blue"),
    "normalised_rgb": ("normalised_red", "normalised_green", "normalised_blue"),
    "opponent": ("grey", "red_green", "yellow_blue"),
    "normalised_opponent": ("grey", "normalised_red_green", "normalised_yellow_blue"),
    "hsv": ("hue", "saturation", "value"),
}


def colour_planes(image: np.ndarray) -> np.ndarray:
    """A uint8 (height, width, 3) image as float32 red, green and blue planes."""
    return _planes(np.ravel(image)).reshape(3, *image.shape[:2])


@compiled
def _planes(values: np.ndarray) -> np.ndarray:
    planes = np.empty((3, len(values) // 3), np.float32)
    for pixel in range(planes.shape[1]):
        for channel in range(3):
            planes[channel, pixel] = values[np.uintp(3 * pixel + channel)]
    return planes
