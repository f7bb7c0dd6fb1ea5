"""Three views of how classes relate: by their labels, their scores and their kernel weights."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

JOINT_KERNEL_NAME = "all outputs"
# Kendall's τ: how many signs, and products of two signs, one split may take.
MOST_SIGNS, MOST_PRODUCTS = 2e8, 4e10


def output_kernel_name(source: str) -> str:
    """How a class's output kernel is named beside the feature kernels."""
    return f"output:{source}"


def cooccurrence(labels: np.ndarray, classes: Sequence[str]) -> pd.DataFrame:
    """P(class | given) for each ordered pair, beside P(class). Labels of 0 are left out."""
    present, judged = (labels == 1).astype(float), (labels != 0).astype(float)
    conditional = (present.T @ present) / np.maximum(judged.T @ present, 1)
    overall = present.sum(axis=0) / judged.sum(axis=0)
    table = _ordered_pairs(conditional, classes, "probability")
    table["overall_probability"] = overall.repeat(len(classes) - 1)
    return table.rename(columns={"source": "class", "target": "given"})


def score_correlations(scores: Sequence[np.ndarray], classes: Sequence[str]) -> pd.DataFrame:
    """Kendall's τ between the scores of each pair of classes, averaged over splits.

    ``scores`` holds one array (test items, classes) a split. Constant scores count as τ = 0.
    """
    return _ordered_pairs(np.mean(list(map(_kendall, scores)), axis=0), classes, "tau")


def _kendall(scores: np.ndarray) -> np.ndarray:
    """τ-b of all columns at once. If that is too much work, from a sample of the pairs of items."""
    n_items, n_classes = scores.shape
    affordable = min(MOST_SIGNS / n_classes, MOST_PRODUCTS / n_classes**2)
    lags = n_items if n_items**2 / 2 <= affordable else 2 + int(affordable / n_items)
    shuffled = np.random.default_rng(0).permutation(scores)
    agreement = np.zeros((n_classes, n_classes))
    for lag in range(1, lags):
        signs = np.sign(shuffled[lag:] - shuffled[:-lag]).astype(np.float32)
        agreement += signs.T @ signs
    untied = np.sqrt(np.maximum(agreement.diagonal(), 1))
    return agreement / np.outer(untied, untied)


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
        if len(pairs) == count:
            break
    return pairs


def _ordered_pairs(matrix: np.ndarray, classes: Sequence[str], value: str) -> pd.DataFrame:
    sources, targets = np.nonzero(~np.eye(len(classes), dtype=bool))
    names = np.array(list(classes), dtype=object)
    return pd.DataFrame(
        {"source": names[sources], "target": names[targets], value: matrix[sources, targets]}
    )
