"""From images to vocabularies and feature vectors. What an earlier run computed is kept."""

import hashlib
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from mtmkl.datasets.images import load_image
from mtmkl.errors import InputError
from mtmkl.features import vocabulary as k_means
from mtmkl.features.extractor import Extractor, Feature, local_descriptors
from mtmkl.features.fisher import SAMPLE_PER_GAUSSIAN, FisherEncoder, places
from mtmkl.io.storage import (
    Record,
    create_hdf5,
    create_rows,
    open_hdf5,
    read_json,
    read_strings,
    write_strings,
)
from mtmkl.launch.earlier import earlier_versions
from mtmkl.launch.fingerprints import digest, settings_fingerprint
from mtmkl.steps.runner import logger, progress

KEPT_VOCABULARY = (
    "The vocabulary was kept from an earlier run on other images, so a fresh run would differ a "
    "little. Set features.vocabulary.keep to false to learn it again."
)


@dataclass(frozen=True)
class Vocabulary(Record):
    """``work/vocabularies/{feature}.h5``"""

    words: np.ndarray
    """For a Fisher vector, `FisherEncoder.as_array`."""
    samples: list[str] = field(default_factory=list)
    """The images that it was learnt from."""
    checksums: list[str] = field(default_factory=list)
    fingerprint: str = ""
    """Of its settings."""
    drawn_from: str = ""
    """A hash of all the images that there were then."""
    is_kept: bool = False
    """Whether there are others now."""


def learn_vocabulary(
    images: Path, out: Path, feature: dict[str, Any], words: int, sample: dict[str, int]
) -> None:
    """Words or Gaussians, from a seeded subsample of the images; labels play no part."""
    listing, rng = read_json(images), np.random.default_rng(sample["seed"])
    names, checksums = listing["names"], listing["checksums"]
    chosen = np.sort(rng.permutation(len(names))[: sample["images"]]).tolist()
    used = feature, words, sample | {"keep": None}
    fingerprint, present = settings_fingerprint("features.learn_vocabulary", *used), set(checksums)
    for path in earlier_versions(out):
        with suppress(InputError):  # it is damaged
            earlier = Vocabulary.load(path)
            is_kept = earlier.drawn_from != digest(checksums)
            # No trace of a removed image stays, and a few first images do not stand for many.
            suits = present.issuperset(earlier.checksums) and 2 * len(earlier.samples) >= len(
                chosen
            )
            if earlier.fingerprint == fingerprint and (not is_kept or (sample["keep"] and suits)):
                logger.info(f"Note: {KEPT_VOCABULARY}" if is_kept else "The images are the same.")
                return replace(earlier, is_kept=is_kept).save(out)
    learnt = _learn(listing, chosen, Feature(**feature), words, sample, rng)
    source = [names[row] for row in chosen], [checksums[row] for row in chosen]
    return Vocabulary(learnt, *source, fingerprint, digest(checksums)).save(out)


def _learn(
    listing: dict[str, Any],
    chosen: list[int],
    settings: Feature,
    words: int,
    sample: dict[str, int],
    rng: np.random.Generator,
) -> np.ndarray:
    per_word = SAMPLE_PER_GAUSSIAN if settings.is_fisher else sample["descriptors_per_word"]
    per_image = -(-words * per_word // len(chosen))
    parts = []
    for row in progress(chosen, f"Sampling {settings.kind} descriptors"):
        image = _load(listing, row, settings)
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
    return learnt


def describe_images(
    images: Path, vocabulary: Path | None, out: Path, feature: dict[str, Any], rows: list[int]
) -> None:
    """Write one matrix for each tiling, for the images from ``rows[0]`` up to ``rows[1]``."""
    settings, listing = Feature(**feature), read_json(images)
    words = Vocabulary.load(vocabulary).words if vocabulary else None
    of_words = None if words is None else hashlib.sha256(words.tobytes()).hexdigest()
    fingerprint = settings_fingerprint("features.describe_images", feature, of_words)
    checksums = listing["checksums"][slice(*rows)]
    vectors = _earlier_vectors(out, fingerprint, set(checksums), settings)
    new = {own: row for row, own in enumerate(checksums, rows[0]) if own not in vectors}
    if new:
        extract = Extractor(settings, words)
        for checksum, row in progress(new.items(), f"{out.parent.name}, shard {out.stem}"):
            vectors[checksum] = extract(_load(listing, row, settings))
    logger.info("Described %d new images of %d", len(new), len(checksums))
    with create_hdf5(out, "features") as file:
        file.attrs.update(distance=settings.distance, fingerprint=fingerprint)
        write_strings(file, "samples", listing["names"][slice(*rows)])
        write_strings(file, "checksums", checksums)
        for level, tiling in enumerate(settings.tilings):
            matrix = np.array([vectors[checksum][level] for checksum in checksums])
            create_rows(file, tiling, matrix.shape, matrix.dtype)[:] = matrix


def _earlier_vectors(
    out: Path, fingerprint: str, wanted: Collection[str], settings: Feature
) -> dict[str, list[np.ndarray]]:
    """By their images' checksums, from any shard: added images move the others along."""
    found: dict[str, list[np.ndarray]] = {}
    for path in earlier_versions(out.with_stem("*")):
        with suppress(InputError), open_hdf5(path, "features") as file:
            if file.attrs.get("fingerprint") == fingerprint:
                checksums = read_strings(file, "checksums")
                rows = [row for row, own in enumerate(checksums) if own in wanted]
                levels = [file[tiling][()][rows] for tiling in settings.tilings if rows]
                found |= {checksums[row]: own for row, *own in zip(rows, *levels, strict=True)}
    return found


def _load(listing: dict[str, Any], row: int, settings: Feature) -> np.ndarray:
    path = Path(listing["root"], listing["names"][row])
    return load_image(path, settings.max_side, listing["grey_ranges"])
