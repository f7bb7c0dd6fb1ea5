"""A small synthetic image set in VOC's layout, with planted relations between its classes.

Each object is a patch with its own outline and texture, on a cluttered background. Colours are
random, so that only shape and texture tell the classes apart. The sizes and frequencies are
chosen so that hard classes can learn from easy ones: the set shows the method, and proves nothing.
"""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

CLASSES = ("ball", "basket", "bee", "flower", "moon", "sun", "tiger", "zebra")
SIDE = 96

# A function of a point (x, y) in an object's own frame, where the object's radius is 1.
Field = Callable[[np.ndarray, np.ndarray], np.ndarray]


def _disc(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return 1 - np.hypot(x, y)


# Each is positive inside.
OUTLINES: dict[str, Field] = {
    "disc": _disc,
    "box": lambda x, y: np.minimum(1 - abs(x), 0.8 - abs(y)),
    "oval": lambda x, y: _disc(x / 1.15, y / 0.8),
    "petals": lambda x, y: _disc(x, y) + 0.2 * np.cos(6 * np.arctan2(y, x)),
    "crescent": lambda x, y: np.minimum(_disc(x, y), -_disc(1.3 * x - 0.9, 1.3 * y)),
}


class Look(NamedTuple):
    outline: str
    texture: Field  # its sign picks one of the object's two colours
    radius: float  # pixels


LOOKS = {
    "ball": Look("disc", lambda x, y: np.cos(13 * np.hypot(x, y)), 17),
    "basket": Look("box", lambda x, y: np.sin(3 * x) * np.sin(3 * y), 16),
    "bee": Look("oval", lambda x, y: np.sin(5 * (x + y)), 8),
    "flower": Look("petals", lambda x, y: np.cos(9 * x) + np.cos(9 * y) - 0.5, 21),
    "moon": Look("crescent", lambda x, y: np.sin(10 * y), 10),
    "sun": Look("disc", lambda x, y: np.sin(9 * np.arctan2(y, x)), 21),
    # These two look alike: only the waviness of the stripes differs.
    "tiger": Look("oval", lambda x, y: np.sin(12 * x + 0.6 * np.sin(7 * y)), 19),
    "zebra": Look("oval", lambda x, y: np.sin(12 * x), 19),
}


def generate_demo(folder: Path, n_images: int = 600, seed: int = 0) -> None:
    """Write ``JPEGImages`` and ``ImageSets/Main`` of a VOC devkit into ``folder``."""
    images, image_sets = Path(folder, "JPEGImages"), Path(folder, "ImageSets", "Main")
    images.mkdir(parents=True, exist_ok=True)
    image_sets.mkdir(parents=True, exist_ok=True)

    objects_of = {}
    for number in range(1, n_images + 1):
        rng = np.random.default_rng([seed, number])
        name = f"demo_{number:05d}"
        objects_of[name] = _choose_objects(rng)
        _paint(objects_of[name], rng).save(images / f"{name}.jpg", quality=92)

    (image_sets / "trainval.txt").write_text("".join(f"{name}\n" for name in objects_of))
    for kind in CLASSES:
        lines = (f"{name} {1 if kind in held else -1:2d}\n" for name, held in objects_of.items())
        (image_sets / f"{kind}_trainval.txt").write_text("".join(lines))


def _choose_objects(rng: np.random.Generator) -> list[str]:
    objects = [kind for kind in ("ball", "basket", "tiger", "zebra") if rng.random() < 0.15]
    has_flower = rng.random() < 0.45
    if has_flower:
        objects.append("flower")
    # A bee is small and easily missed, but never without a flower.
    if rng.random() < 0.5 and has_flower:
        objects.append("bee")
    # No image has both, and the moon is much the harder to see.
    sky = rng.choice(["sun", "moon", "empty"], p=[0.65, 0.15, 0.2])
    return objects if sky == "empty" else [*objects, str(sky)]


def _paint(objects: list[str], rng: np.random.Generator) -> Image.Image:
    clouds = Image.fromarray(rng.integers(90, 170, (3, 3, 3), dtype=np.uint8))
    canvas = np.array(clouds.resize((SIDE, SIDE), Image.Resampling.BICUBIC), dtype=float)
    for _ in range(rng.integers(3, 8)):
        # Scraps with a borrowed texture make every class hard, not only the small ones.
        one, another = (LOOKS[kind] for kind in rng.choice(CLASSES, 2, replace=False))
        scrap = Look(one.outline, another.texture, rng.uniform(6, 14))
        _stamp(canvas, scrap, rng.uniform(0, SIDE, 2), rng.uniform(0, np.pi), rng)

    # Objects take the corners first, so that they seldom hide each other.
    corners = rng.permutation([(0.27, 0.27), (0.27, 0.73), (0.73, 0.27), (0.73, 0.73)])
    places = [*corners, (0.5, 0.5), (0.5, 0.15), (0.5, 0.85)]
    for kind, place in zip(objects, places, strict=False):
        centre = SIDE * np.array(place) + rng.normal(0, 3, 2)
        _stamp(canvas, LOOKS[kind], centre, rng.normal(0, 0.45), rng)

    canvas += rng.normal(0, 7, (SIDE, SIDE, 1))
    return Image.fromarray(canvas.clip(0, 255).astype(np.uint8))


def _stamp(
    canvas: np.ndarray, look: Look, centre: np.ndarray, angle: float, rng: np.random.Generator
) -> None:
    radius = look.radius * rng.uniform(0.7, 1.2)
    low, high = (np.clip(centre + side * 1.5 * radius, 0, SIDE).astype(int) for side in (-1, 1))
    rows, columns = np.ogrid[low[1] : high[1], low[0] : high[0]]
    patch = canvas[low[1] : high[1], low[0] : high[0]]
    point = ((columns - centre[0]) + 1j * (rows - centre[1])) * np.exp(1j * angle) / radius
    inside = OUTLINES[look.outline](point.real, point.imag)
    coverage = np.clip(inside * radius + 0.5, 0, 1)[..., None]
    lightness = np.clip(2 * look.texture(point.real, point.imag) + 0.5, 0, 1)[..., None]
    dark, light = rng.uniform(10, 110, 3), rng.uniform(150, 250, 3)
    opacity = rng.uniform(0.25, 1)
    patch += opacity * coverage * (dark + lightness * (light - dark) - patch)
