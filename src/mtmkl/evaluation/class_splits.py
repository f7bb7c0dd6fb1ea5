"""Splits of single-label data with a set number of training samples a class.

One split has one test set, and nested training sets of any size. Samples of one group never lie
on both sides.
"""

import numpy as np
import pandas as pd

from mtmkl.evaluation.splits import RareClassError

# With fewer, no fold could be held out without losing the class.
FEWEST_TRAINING_GROUPS = 2


def draw_class_split(
    labels: np.ndarray,
    rng: np.random.Generator,
    train_per_class: float = np.inf,
    test_per_class: float = np.inf,
    test_fraction: float = 0.0,
    groups: np.ndarray | None = None,
    given_test: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Set aside ``test_fraction`` of each class (one sample at least), and queue the rest.

    What the largest training size leaves over is tested too, up to ``test_per_class``. The mask
    ``given_test`` is instead taken as the test set, whole. Returns each sample's place in its
    class's queue for training, from 0 (∞ if it has none), and the test samples' positions.
    """
    order = rng.permutation(len(labels))
    groups = np.arange(len(labels)) if groups is None else groups
    samples = pd.DataFrame({"label": labels[order], "group": groups[order]}, index=order)
    if given_test is None:
        reserved = samples["group"].isin(_test_groups(samples, test_fraction, test_per_class))
    else:
        reserved = pd.Series(given_test[order], index=order)

    # Groups take turns, so that even a short queue holds several.
    queue = samples[~reserved]
    turn = queue.groupby(["label", "group"]).cumcount()
    place = queue.iloc[np.argsort(turn.to_numpy(), kind="stable")].groupby("label").cumcount()
    place = place[place < train_per_class]
    training = samples.loc[place.index]
    spread = training.groupby("label")["group"].nunique().reindex(np.unique(labels), fill_value=0)
    if spread.min() < FEWEST_TRAINING_GROUPS:
        raise RareClassError(
            int(spread.idxmin()),
            f"has {spread.min()} training samples (or groups of them), and needs "
            f"{FEWEST_TRAINING_GROUPS}. Give it more, or leave it out.",
        )

    tested = samples[reserved]
    if given_test is None:
        tested = samples[~samples["group"].isin(training["group"])]
        tested = tested[tested.groupby("label").cumcount() < test_per_class]
    places = place.reindex(range(len(labels))).fillna(np.inf).to_numpy(dtype=float)
    return places, np.sort(tested.index)


def _test_groups(samples: pd.DataFrame, fraction: float, most: float) -> list[int]:
    """Serve the rarest class first, and never take a group that training cannot spare."""
    members = {
        group: samples["label"].to_numpy()[rows]
        for group, rows in samples.groupby("group").indices.items()
    }
    counts = np.bincount(samples["label"])
    wanted = np.clip(np.round(fraction * counts), 1, most)
    spare = np.bincount(samples.drop_duplicates()["label"]) - FEWEST_TRAINING_GROUPS
    chosen = []
    for label in np.argsort(counts, kind="stable"):
        for group in samples["group"][samples["label"] == label].unique():
            if wanted[label] > 0 and group in members and (spare[members[group]] > 0).all():
                brought = members.pop(group)
                spare[np.unique(brought)] -= 1
                np.subtract.at(wanted, brought, 1)
                chosen.append(group)
    return chosen
