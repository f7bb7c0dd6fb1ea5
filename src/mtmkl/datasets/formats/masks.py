"""Segmentation masks that lie among the photographs. They are no samples."""

import re
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path

import numpy as np

from mtmkl.datasets.images import load_image
from mtmkl.errors import InputError

MASK_ENDING = re.compile(r"(?i)[-_. ](masks?|seg|segmentation|gt)([-_ ]?\d+)?$")
MASK_FOLDER = re.compile(
    r"(?i)(^|[-_ ])(masks?|segmentation\w*|seg|gt|ground.?truths?|trimaps|labels)$"
)


def find_masks(images: list[Path]) -> set[Path]:
    """Those that are named after another image: x_mask.png, masks/x.png, or x.png beside x.jpg."""
    namesakes, doubtful = defaultdict(list), defaultdict(list)
    for path in images:
        namesakes[path.stem].append(path)
    masks = {
        p for p in images if (stem := MASK_ENDING.sub("", p.stem)) != p.stem and stem in namesakes
    }
    stems_in_folders = Counter((path.parent, path.stem) for path in images)
    for path in images:
        is_beside = path.suffix.lower() == ".png" and stems_in_folders[path.parent, path.stem] > 1
        if is_beside or any(map(MASK_FOLDER.search, path.parts[-3:-1])):
            others = [own for own in namesakes[path.stem][:4] if own != path]
            for other in sorted(others, key=lambda own: own.suffix == path.suffix)[:1]:
                doubtful[path.parent, path.suffix].append((path, other))
    if any("JPEGImages" in path.parts for path in images):  # A VOC devkit.
        masks.update(path for path in images if path.parent.name.startswith("Segmentation"))
    # A class may be called 'mask', so the pixels decide.
    for pairs in doubtful.values():
        if all(_is_flat(mask) > _is_flat(image) for mask, image in pairs[:3]):
            masks.update(mask for mask, _ in pairs)
    return masks


def _is_flat(path: Path) -> bool:
    """Whether a few grey levels make up most of an image."""
    with suppress(InputError):
        counts = np.bincount(load_image(path).max(axis=2).ravel())
        return bool(np.sort(counts)[-6:].sum() > 0.85 * counts.sum())
    return False
