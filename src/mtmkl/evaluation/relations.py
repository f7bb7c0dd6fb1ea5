"""Three views of how classes relate: by their labels, their scores and their kernel weights."""

from collections.abc import Sequence
from itertools import combinations, permutations

import numpy as np
import pandas as pd

JOINT_KERNEL_NAME = "all outputs"


def output_kernel_name(source: str) -> str:
    """How a class's output kernel is named beside the feature kernels."""
    return f"output:{source}"


def cooccurrence(labels: np.ndarray, classes: Sequence[str]) -> pd.DataFrame:
    """P(class | given) for each ordered pair, beside P(class). Labels of 0 are left out."""
    present, judged = (labels == 1).astype(float), (labels != 0).astype(float)
    conditional = (present.T @ present) / np.maximum(judged.T @ present, 1)
    overall = present.sum(axis=0) / judged.sum(axis=0)
    rows = [
        (classes[row], classes[given], conditional[row, given], overall[row])
        for row, given in permutations(range(len(classes)), 2)
    ]
    return pd.DataFrame(rows, columns=["class", "given", "probability", "overall_probability"])


def score_correlations(scores: Sequence[np.ndarray], classes: Sequence[str]) -> pd.DataFrame:
    """Kendall's τ between the scores of each pair of classes, averaged over splits.

    ``scores`` holds one array (test items, classes) a split. Constant scores count as τ = 0.
    """
    from scipy.stats import kendalltau  # slow to import

    tau = np.zeros((len(classes), len(classes)))
    for split in scores:
        for first, second in combinations(np.flatnonzero(np.ptp(split, axis=0)), 2):
            tau[first, second] += kendalltau(split[:, first], split[:, second]).statistic
    return _ordered_pairs((tau + tau.T) / len(scores), classes, "tau")


def relations(output_weights: Sequence[np.ndarray], classes: Sequence[str]) -> pd.DataFrame:
    """The mean weight that each target gives to each source's output kernel, strongest first.

    ``output_weights`` holds one array (target, source) a split.
    """
    table = _ordered_pairs(np.mean(output_weights, axis=0).T, classes, "weight")
    return table.sort_values("weight", ascending=False, kind="stable", ignore_index=True)


def strongest(relations: pd.DataFrame, count: int) -> pd.DataFrame:
    """The relations of largest weight. One of weight zero is no relation."""
    return relations[relations["weight"] > 0].sort_values("weight", ascending=False, kind="stable")[
        :count
    ]


def strongest_pairs(relations: pd.DataFrame, count: int) -> list[tuple[str, str]]:
    """The strongest (source, target) pairs, of which no two have the same target or classes.

    If every weight is zero, the first pair stands for them all.
    """
    pairs: list[tuple[str, str]] = []
    ranked = strongest(relations, len(relations))
    if ranked.empty:
        ranked = relations.head(1)
    for source, target in zip(ranked["source"], ranked["target"], strict=True):
        if (target, source) not in pairs and all(target != taken for _, taken in pairs):
            pairs.append((source, target))
    return pairs[:count]


def _ordered_pairs(matrix: np.ndarray, classes: Sequence[str], value: str) -> pd.DataFrame:
    rows = [
        (classes[source], classes[target], matrix[source, target])
        for source, target in permutations(range(len(classes)), 2)
    ]
    return pd.DataFrame(rows, columns=["source", "target", value])
