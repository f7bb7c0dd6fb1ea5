"""One kind of image feature: its settings, and the vectors that it gives an image."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mtmkl.features import sift
from mtmkl.features.colour import CHANNELS, COLOUR_SETS, colour_planes
from mtmkl.features.descriptors import DESCRIPTORS
from mtmkl.features.fisher import FisherEncoder
from mtmkl.features.local import LOCAL_DESCRIPTORS
from mtmkl.features.pretrained import Embedder
from mtmkl.features.pyramid import count_words
from mtmkl.features.words import WordIndex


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


def colour_sift(image: np.ndarray, feature: Feature) -> np.ndarray:
    """The descriptors of an RGB image, with those of the colour set's channels side by side."""
    planes = colour_planes(image)
    channels = (CHANNELS[name](*planes) for name in COLOUR_SETS[feature.kind])
    return np.hstack([sift.describe(each, feature.step, feature.bin_sizes) for each in channels])


def local_descriptors(image: np.ndarray, feature: Feature) -> tuple[np.ndarray, np.ndarray]:
    """What a feature's vocabulary is learnt from and applied to, and the (x, y) of each."""
    positions = sift.grid_positions(image.shape[:2], feature.step, feature.bin_sizes)
    if feature.is_fisher:
        return LOCAL_DESCRIPTORS[feature.kind](image, feature.step, feature.bin_sizes), positions
    return colour_sift(image, feature), positions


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
        if self._encode:
            return self._encode(
                *local_descriptors(image, self._feature), image.shape, self._tilings
            )
        if self._index is None:
            return self._describe(image)
        descriptors, positions = local_descriptors(image, self._feature)
        words = self._index.nearest(descriptors)
        counts = (
            count_words(words, positions, image.shape, tiling, self._index.size)
            for tiling in self._tilings
        )
        return [each.astype(np.min_scalar_type(len(words))) for each in counts]

    def _describe(self, image: np.ndarray) -> list[np.ndarray]:
        grey = CHANNELS["grey"](*colour_planes(image)) / 255
        vectors = DESCRIPTORS[self._feature.kind].describe(grey, self._tilings)
        # A mean over the cells, so that no level outweighs the others in a sum of distances.
        return [
            vector * (rows * columns) ** -0.5
            for vector, (rows, columns) in zip(vectors, self._tilings, strict=True)
        ]
