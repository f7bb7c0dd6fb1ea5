"""Learn visual words by k-means."""

import numpy as np

from mtmkl.features.words import WordIndex
from mtmkl.jit import compiled


def learn_vocabulary(
    descriptors: np.ndarray, size: int, rounds: int, rng: np.random.Generator
) -> np.ndarray:
    """Lloyd's algorithm on uint8 descriptors, in integers. Returns uint8 (size, d).

    There are fewer words if there are fewer distinct descriptors.
    """
    descriptors = np.ascontiguousarray(descriptors)
    # Flat regions give many equal descriptors, and equal words would stay equal for ever.
    as_records = descriptors.view(f"V{descriptors.shape[1]}").ravel()
    distinct = rng.permutation(np.unique(as_records, return_index=True)[1])
    words = descriptors[distinct[:size]]
    for _ in range(rounds):
        sums, counts = _sum_by_word(descriptors, WordIndex(words).nearest(descriptors), len(words))
        used = counts > 0
        words[used] = (sums[used] + counts[used, None] // 2) // counts[used, None]
        words[~used] = descriptors[rng.choice(distinct, np.count_nonzero(~used), replace=False)]
    return words


@compiled
def _sum_by_word(
    descriptors: np.ndarray, nearest: np.ndarray, size: int
) -> tuple[np.ndarray, np.ndarray]:
    sums = np.zeros((size, descriptors.shape[1]), np.int64)
    counts = np.zeros(size, np.int64)
    for row, word in enumerate(nearest):
        counts[word] += 1
        for column in range(descriptors.shape[1]):
            sums[word, column] += descriptors[row, column]
    return sums, counts
