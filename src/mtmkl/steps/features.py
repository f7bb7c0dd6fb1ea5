"""From images to vocabularies and feature vectors."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from mtmkl.datasets.images import GreyRanges, load_image
from mtmkl.errors import InputError
from mtmkl.features import vocabulary as k_means
from mtmkl.features.extractor import Extractor, Feature, local_descriptors
from mtmkl.features.fisher import SAMPLE_PER_GAUSSIAN, FisherEncoder, places
from mtmkl.io.storage import Record, create_hdf5, create_rows, read_json
from mtmkl.steps.runner import logger, progress


@dataclass(frozen=True)
class Vocabulary(Record):
    """``work/vocabularies/{feature}.h5``"""

    words: np.ndarray
    """For a Fisher vector, `FisherEncoder.as_array`."""


def learn_vocabulary(
    images: Path, out: Path, feature: dict[str, Any], words: int, sample: dict[str, int]
) -> None:
    """Words or Gaussians, from a seeded subsample of the images; labels play no part."""
    settings, (paths, greys) = Feature(**feature), _image_paths(images)
    rng = np.random.default_rng(sample["seed"])
    chosen = np.sort(rng.permutation(len(paths))[: sample["images"]])
    per_word = SAMPLE_PER_GAUSSIAN if settings.is_fisher else sample["descriptors_per_word"]
    per_image = -(-words * per_word // len(chosen))
    parts = []
    for index in progress(chosen.tolist(), f"Sampling {settings.kind} descriptors"):
        image = load_image(paths[index], settings.max_side, greys)
        descriptors, positions = local_descriptors(image, settings)
        some = rng.permutation(len(descriptors))[:per_image]
        parts.append((descriptors[some], places(positions[some], image.shape)))
    pool, pool_places = map(np.concatenate, zip(*parts, strict=True))
    if len(pool) == 0:
        section = settings.kind.replace("_", ".") + "." if settings.is_fisher else ""
        raise InputError(
            f"The images are too small for SIFT, which needs {3 * min(settings.bin_sizes) + 1} "
            f"pixels a side. Lower features.{section}bin_sizes."
        )
    if settings.is_fisher:
        encoder = FisherEncoder.learn(pool, pool_places, settings.axes, words, rng)
        learnt, size = encoder.as_array(), len(encoder.mixture.weights)
    else:
        learnt = k_means.learn_vocabulary(pool, words, sample["rounds"], rng)
        size = len(learnt)
    logger.info("%d %s words from %d descriptors", size, settings.kind, len(pool))
    Vocabulary(learnt).save(out)


def describe_images(
    images: Path, vocabulary: Path | None, out: Path, feature: dict[str, Any], rows: list[int]
) -> None:
    """Write one matrix for each tiling, for the images from ``rows[0]`` up to ``rows[1]``."""
    settings = Feature(**feature)
    extract = Extractor(settings, Vocabulary.load(vocabulary).words if vocabulary else None)
    paths, greys = _image_paths(images)
    shard = progress(paths[slice(*rows)], f"{out.parent.name}, shard {out.stem}")
    vectors = [extract(load_image(path, settings.max_side, greys)) for path in shard]
    with create_hdf5(out, "features") as file:
        file.attrs["distance"] = settings.distance
        for tiling, level in zip(settings.tilings, zip(*vectors, strict=True), strict=True):
            matrix = np.array(level)
            create_rows(file, tiling, matrix.shape, matrix.dtype)[:] = matrix


def _image_paths(images: Path) -> tuple[list[Path], GreyRanges | None]:
    listing = read_json(images)
    return [Path(listing["root"], name) for name in listing["names"]], listing.get("grey_ranges")
