"""One kind of image feature: its settings, and the vectors that it gives an image."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from mtmkl.features import sift
from mtmkl.features.cells import Tilings, cell_of_positions
from mtmkl.features.colour import CHANNELS, COLOUR_SETS, colour_planes
from mtmkl.features.covariance import region_covariance
from mtmkl.features.fisher import FisherEncoder
from mtmkl.features.gabor import gabor
from mtmkl.features.lbp import lbp
from mtmkl.features.local import LOCAL_DESCRIPTORS, colour_sift
from mtmkl.features.phog import phog
from mtmkl.features.pretrained import Embedder
from mtmkl.features.word_search import WordIndex


@dataclass(frozen=True)
class Descriptor:
    """One that needs no vocabulary."""

    describe: Callable[[np.ndarray, Tilings], list[np.ndarray]]
    """From a float32 grey image in [0, 1] and tilings (rows, columns) to one vector a tiling."""
    distance: Literal["chi2", "euclidean"]
    """χ² is for histograms, which come as raw sums: the caller normalises them."""
    levels: int
    """How many of a pyramid's tilings, from the coarsest, the caller should ask for."""


DESCRIPTORS: dict[str, Descriptor] = {
    "phog360": Descriptor(partial(phog, degrees=360), "chi2", levels=4),
    "phog180": Descriptor(partial(phog, degrees=180), "chi2", levels=4),
    "covariance": Descriptor(region_covariance, "euclidean", levels=3),
    "lbp": Descriptor(lbp, "chi2", levels=3),
    "gabor": Descriptor(gabor, "euclidean", levels=1),
}


@dataclass(frozen=True)
class Feature:
    """SIFT words, a Fisher vector, a descriptor that needs no vocabulary, or a model's vector."""

    kind: str
    """A key of `COLOUR_SETS`, `LOCAL_DESCRIPTORS` or `DESCRIPTORS`, or "pretrained"."""
    max_side: int
    tilings: Sequence[str] = ()
    """Each as "ROWSxCOLUMNS"."""
    step: int = 0
    bin_sizes: Sequence[int] = ()
    model: str | None = None
    """A pretrained model's name on Hugging Face, or its folder."""
    revision: str | None = None
    """What tells one state of the model's files from another."""
    axes: int = 0
    """How many principal axes a Fisher vector's descriptors keep."""

    @property
    def is_fisher(self) -> bool:
        return self.kind in LOCAL_DESCRIPTORS

    @property
    def distance(self) -> str:
        if self.model:
            return "euclidean"
        if self.is_fisher:
            return "cosine"
        return "chi2" if self.kind in COLOUR_SETS else DESCRIPTORS[self.kind].distance


def local_descriptors(image: np.ndarray, feature: Feature) -> tuple[np.ndarray, np.ndarray]:
    """What a feature's vocabulary is learnt from and applied to, and the (x, y) of each."""
    positions = sift.grid_positions(image.shape[:2], feature.step, feature.bin_sizes)
    describe = LOCAL_DESCRIPTORS.get(feature.kind) or partial(colour_sift, colours=feature.kind)
    return describe(image, feature.step, feature.bin_sizes), positions


class Extractor:
    """Turns a uint8 RGB image into one vector for each of a feature's tilings."""

    def __init__(self, feature: Feature, vocabulary: np.ndarray | None = None) -> None:
        self._feature = feature
        self._index = self._encode = None
        if vocabulary is not None and feature.is_fisher:
            self._encode = FisherEncoder.from_array(vocabulary)
        elif vocabulary is not None:
            self._index = WordIndex(vocabulary)
        self._embed = Embedder(feature.model, feature.revision) if feature.model else None
        sides = (tiling.split("x") for tiling in feature.tilings)
        self._tilings = [(int(rows), int(columns)) for rows, columns in sides]

    def __call__(self, image: np.ndarray) -> list[np.ndarray]:
        if self._embed:
            return [self._embed(image)]
        if self._feature.kind in DESCRIPTORS:
            return self._describe(image)
        descriptors, positions = local_descriptors(image, self._feature)
        if self._encode:
            return self._encode(descriptors, positions, image.shape, self._tilings)
        assert self._index is not None
        words, size, histograms = self._index.nearest(descriptors), self._index.size, []
        for rows, columns in self._tilings:
            bins = cell_of_positions(positions, image.shape, (rows, columns)) * size + words
            counts = np.bincount(bins, minlength=rows * columns * size)
            histograms.append(counts.astype(np.min_scalar_type(len(words))))
        return histograms

    def _describe(self, image: np.ndarray) -> list[np.ndarray]:
        grey = CHANNELS["grey"](*colour_planes(image)) / 255
        vectors = DESCRIPTORS[self._feature.kind].describe(grey, self._tilings)
        # A mean over the cells, so that no level outweighs the others in a sum of distances.
        return [
            vector * (rows * columns) ** -0.5
            for vector, (rows, columns) in zip(vectors, self._tilings, strict=True)
        ]
