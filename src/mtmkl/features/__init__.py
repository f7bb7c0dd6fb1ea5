"""From pixels to feature vectors."""

from mtmkl.features.sift import dense_sift
from mtmkl.features.vocabulary import nearest_words

__all__ = ["dense_sift", "nearest_words"]
