"""Each class's support vectors as a list. With many classes most coefficients are zero."""

from typing import NamedTuple

import numpy as np

from mtmkl.jit import compiled


class Support(NamedTuple):
    samples: np.ndarray
    """(classes, n), of which the first ``counts`` are in use."""
    values: np.ndarray
    """(classes, n): the coefficients of those samples."""
    counts: np.ndarray
    slots: np.ndarray
    """(classes, n): where each sample is in the list, or −1."""


@compiled
def support_of(coefficients: np.ndarray) -> Support:
    """From (classes, n)."""
    samples, slots = np.empty(coefficients.shape, np.uint32), np.empty(coefficients.shape, np.int32)
    values, counts = np.empty_like(coefficients), np.empty(len(coefficients), np.int64)
    for label in range(len(coefficients)):
        count = 0
        for sample in range(coefficients.shape[1]):
            value = coefficients[label, sample]
            samples[label, count], values[label, count] = sample, value
            slots[label, sample] = count if value != 0 else -1
            count += value != 0
        counts[label] = count
    return Support(samples, values, counts, slots)


@compiled
def set_coefficient(support: Support, label: int, sample: int, value: float) -> None:
    samples, values, counts, slots = support
    if slots[label, sample] < 0:
        slots[label, sample], samples[label, counts[label]] = counts[label], sample
        counts[label] += 1
    values[label, slots[label, sample]] = value
