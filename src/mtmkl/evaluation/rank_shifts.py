"""How the second stage moves test samples in each class's ranking (the paper's section 4.4).

Rank 1 is the highest score. A shift is the baseline's rank minus the method's: a rise is positive.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

SHIFT_COLUMNS = ["items", "share_rose", "share_fell", "median_shift", "median_rise", "median_fall"]


@dataclass(frozen=True)
class Rankings:
    """The test samples of one split, or of several in a row. Arrays are (samples, classes)."""

    samples: np.ndarray
    labels: np.ndarray
    baseline_ranks: np.ndarray
    ranks: np.ndarray

    @cached_property
    def shifts(self) -> np.ndarray:
        return self.baseline_ranks - self.ranks


def ranks_of(scores: Sequence[np.ndarray]) -> np.ndarray:
    """Each split's scores are ranked on their own. Equal ones share the mean of their ranks."""
    return np.vstack([pd.DataFrame(split).rank(ascending=False) for split in scores])


def shift_summary(rankings: Rankings, classes: Sequence[str]) -> pd.DataFrame:
    """Which fraction of samples rose or fell in each class's ranking, and by how much.

    One row is for the samples that have the class, one for those that lack it, and one more for
    those that lack it but have a ``given`` other class.
    """
    present, absent = (
        np.where(rankings.labels == sign, rankings.shifts, np.nan) for sign in (1, -1)
    )
    subsets = [present, absent, *(absent[given == 1] for given in rankings.labels.T)]
    figures = np.stack([_describe_shifts(subset) for subset in subsets], axis=1)
    table = pd.DataFrame(figures.reshape(-1, len(SHIFT_COLUMNS)), columns=SHIFT_COLUMNS)
    table.insert(0, "class", np.repeat(np.array(classes, dtype=object), len(subsets)))
    table.insert(1, "truth", (["present"] + ["absent"] * (len(subsets) - 1)) * len(classes))
    table.insert(2, "given", [None, None, *classes] * len(classes))
    return table[table["items"] > 0].astype({"items": int}).reset_index(drop=True)


def largest_shifts(
    rankings: Rankings, classes: list[str], shown: Sequence[str], per_row: int
) -> pd.DataFrame:
    """For each class shown, the positives that rose most and the negatives that fell most."""
    rows = []
    for name in shown:
        column = classes.index(name)
        for truth, sign in (("present", 1), ("absent", -1)):
            improvement = sign * rankings.shifts[:, column] * (rankings.labels[:, column] == sign)
            ranks = rankings.baseline_ranks[:, column], rankings.ranks[:, column]
            rows += [
                (name, truth, rankings.samples[row], ranks[0][row], ranks[1][row])
                for row in np.argsort(-improvement, kind="stable")[:per_row]
                if improvement[row] > 0
            ]
    return pd.DataFrame(rows, columns=["class", "truth", "image", "baseline_rank", "rank"])


def _describe_shifts(shifts: np.ndarray) -> np.ndarray:
    """(classes, `SHIFT_COLUMNS`), from shifts (samples, classes) with NaN for those left out."""
    # NaN sorts last. A row more of it is what the median of nothing then reads.
    ordered = np.sort(np.vstack([shifts, np.full(shifts.shape[1], np.nan)]), axis=0)
    samples, rose, fell = (mask.sum(axis=0) for mask in (~np.isnan(shifts), shifts > 0, shifts < 0))

    def median(first: np.ndarray | int, count: np.ndarray) -> np.ndarray:
        middle = np.where(count > 0, first + np.array([(count - 1) // 2, count // 2]), -1)
        return np.take_along_axis(ordered, middle, axis=0).mean(axis=0)

    fractions = np.array([rose, fell]) / np.maximum(samples, 1)
    medians = median(0, samples), median(samples - rose, rose), median(0, fell)
    return np.column_stack([samples, *fractions, *medians])
