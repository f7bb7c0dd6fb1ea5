"""How the second stage moves test items in each class's ranking (the paper's section 4.4).

Rank 1 is the highest score. A shift is the baseline's rank minus the method's: a rise is positive.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import numpy as np
import pandas as pd

MOST_GROUPS = 36
SHARE_COLUMNS = ["items", "share_rose", "share_fell", "median_shift", "median_rise", "median_fall"]


@dataclass(frozen=True)
class Rankings:
    """The test items of one split, or of several in a row. Arrays are (items, classes)."""

    items: np.ndarray
    labels: np.ndarray
    baseline_ranks: np.ndarray
    ranks: np.ndarray

    @classmethod
    def from_scores(
        cls, items: np.ndarray, labels: np.ndarray, baseline_scores: np.ndarray, scores: np.ndarray
    ) -> "Rankings":
        """Rank one split. Equal scores share the mean of their ranks."""
        before, after = (
            pd.DataFrame(values).rank(ascending=False).to_numpy()
            for values in (baseline_scores, scores)
        )
        return cls(items, labels, before, after)

    @classmethod
    def pooled(cls, splits: Sequence["Rankings"]) -> "Rankings":
        columns = zip(
            *((each.items, each.labels, each.baseline_ranks, each.ranks) for each in splits),
            strict=True,
        )
        return cls(*map(np.concatenate, columns))

    @cached_property
    def shifts(self) -> np.ndarray:
        return self.baseline_ranks - self.ranks


def round_group_size(n_ranks: int) -> int:
    """The smallest round size that gives a readable number of groups: 100 for 3,527 ranks."""
    sizes = (digit * 10**power for power in count(1) for digit in (2, 5, 10))
    return next(size for size in sizes if n_ranks <= MOST_GROUPS * size)


def shift_boxes(
    rankings: Rankings,
    classes: list[str],
    pairs: Sequence[tuple[str, str]],
    group_size: int | None = None,
) -> pd.DataFrame:
    """Box-plot figures of the target's shifts, in groups by the source's baseline rank.

    A remainder of less than half a group joins the last group. Whiskers reach the furthest shift
    within 1.5 interquartile ranges of the box.
    """
    n_ranks = int(np.ceil(rankings.baseline_ranks.max()))
    group_size = group_size or round_group_size(n_ranks)
    last_group = max(round(n_ranks / group_size), 1) - 1
    rows = []
    for source, target in pairs:
        source_ranks = rankings.baseline_ranks[:, classes.index(source)]
        group_of_item = np.minimum((source_ranks - 1) // group_size, last_group).astype(int)
        target_shifts = rankings.shifts[:, classes.index(target)]
        for group in np.unique(group_of_item):
            shifts = target_shifts[group_of_item == group]
            lower, median, upper = np.percentile(shifts, [25, 50, 75])
            reach = 1.5 * (upper - lower)
            within_reach = shifts[(shifts >= lower - reach) & (shifts <= upper + reach)]
            rows.append(
                {
                    "source": source,
                    "target": target,
                    "first_rank": group * group_size + 1,
                    "last_rank": n_ranks if group == last_group else (group + 1) * group_size,
                    "items": len(shifts),
                    "lower_whisker": min(within_reach.min(), lower),
                    "lower_quartile": lower,
                    "median": median,
                    "upper_quartile": upper,
                    "upper_whisker": max(within_reach.max(), upper),
                }
            )
    return pd.DataFrame(rows)


def shift_shares(rankings: Rankings, classes: Sequence[str]) -> pd.DataFrame:
    """Which share of items rose or fell in each class's ranking, and by how much.

    One row is for the items that have the class, one for those that lack it, and one more for
    those that lack it but have a ``given`` other class.
    """
    present, absent = (
        np.where(rankings.labels == sign, rankings.shifts, np.nan) for sign in (1, -1)
    )
    subsets = [present, absent, *(absent[given == 1] for given in rankings.labels.T)]
    figures = np.stack([_describe_shifts(subset) for subset in subsets], axis=1)
    table = pd.DataFrame(figures.reshape(-1, len(SHARE_COLUMNS)), columns=SHARE_COLUMNS)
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
                (name, truth, rankings.items[row], ranks[0][row], ranks[1][row])
                for row in np.argsort(-improvement, kind="stable")[:per_row]
                if improvement[row] > 0
            ]
    return pd.DataFrame(rows, columns=["class", "truth", "image", "baseline_rank", "rank"])


def _describe_shifts(shifts: np.ndarray) -> np.ndarray:
    """(classes, `SHARE_COLUMNS`), from shifts (items, classes) with NaN for those left out."""
    # NaN sorts last. A row more of it is what the median of nothing then reads.
    ordered = np.sort(np.vstack([shifts, np.full(shifts.shape[1], np.nan)]), axis=0)
    items, rose, fell = (each.sum(axis=0) for each in (~np.isnan(shifts), shifts > 0, shifts < 0))

    def median(first: np.ndarray | int, count: np.ndarray) -> np.ndarray:
        middle = np.where(count > 0, first + np.array([(count - 1) // 2, count // 2]), -1)
        return np.take_along_axis(ordered, middle, axis=0).mean(axis=0)

    shares = np.array([rose, fell]) / np.maximum(items, 1)
    medians = median(0, items), median(items - rose, rose), median(0, fell)
    return np.column_stack([items, *shares, *medians])
