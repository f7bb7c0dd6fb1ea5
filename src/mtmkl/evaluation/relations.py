"""How classes relate, by their labels, scores and kernel weights, and which relations hold up."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mtmkl.evaluation import bootstrap
from mtmkl.io.records import RelationCheck

JOINT_KERNEL_NAME = "all outputs"
# Kendall's τ: how many signs, and products of two signs, one split may take.
MOST_SIGNS, MOST_PRODUCTS = 2e8, 4e10
RELIABLE_FRACTION = 0.8  # of the splits
LEAST_EFFECT = 0.02  # standard deviations; a smaller one passes the tests only by chance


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

    ``scores`` holds one array (test samples, classes) a split. Constant scores count as τ = 0.
    """
    return _ordered_pairs(np.mean(list(map(_kendall, scores)), axis=0), classes, "tau")


def _kendall(scores: np.ndarray) -> np.ndarray:
    """τ-b of all columns at once. If that is too much work, from some of the pairs of samples."""
    n_samples, n_classes = scores.shape
    affordable = min(MOST_SIGNS / n_classes, MOST_PRODUCTS / n_classes**2)
    lags = n_samples if n_samples**2 / 2 <= affordable else 2 + int(affordable / n_samples)
    shuffled = np.random.default_rng(0).permutation(scores)
    concordance = np.zeros((n_classes, n_classes))
    for lag in range(1, lags):
        signs = np.sign(shuffled[lag:] - shuffled[:-lag]).astype(np.float32)
        concordance += signs.T @ signs
    untied = np.sqrt(np.maximum(concordance.diagonal(), 1))
    return concordance / np.outer(untied, untied)


def relations(output_weights: Sequence[np.ndarray], classes: Sequence[str]) -> pd.DataFrame:
    """The mean weight that each target gives to each source's output kernel, strongest first.

    ``output_weights`` holds one array (target, source) a split.
    """
    table = _ordered_pairs(np.mean(output_weights, axis=0).T, classes, "weight")
    return table.sort_values("weight", ascending=False, kind="stable", ignore_index=True)


def strongest(relations: pd.DataFrame, count: int) -> pd.DataFrame:
    """The first rows of a table of `relations`. One of weight zero is no relation."""
    return relations[relations["weight"] > 0].head(count)


def strongest_pairs(relations: pd.DataFrame, count: int) -> list[tuple[str, str]]:
    """The strongest (source, target) pairs, of which no two have the same target or classes.

    If every weight is zero, the first pair stands for them all.
    """
    pairs: list[tuple[str, str]] = []
    ranked = relations.head(max((relations["weight"] > 0).sum(), 1))
    for source, target in zip(ranked["source"], ranked["target"], strict=True):
        if (target, source) not in pairs and all(target != taken for _, taken in pairs):
            pairs.append((source, target))
        if len(pairs) == count:
            break
    return pairs


def judge_relations(evidence: Sequence[RelationCheck], classes: Sequence[str]) -> pd.DataFrame:
    """One row an edge. A reliable one keeps its sign in most splits, and passes one of two tests.

    Its weight beats the control's in most splits, or AP is clearly lost without it. Each test
    alone misses real relations: a kernel that is well fitted needs little weight, and a source
    that others can stand in for costs no AP.
    """
    sources, targets = evidence[0].edges.T
    all_weights, weights, controls, effects, losses = (
        np.array([getattr(split, name) for split in evidence])
        for name in ("all_weights", "weight", "control_weight", "effect", "ap_lost")
    )
    own = all_weights[:, targets, sources]
    stronger = (all_weights.reshape(len(evidence), 1, -1) > own[..., None]).sum(axis=2)
    appears = (stronger < len(sources)) & (own > 0)
    beats_control, agrees = weights > controls, effects * effects.mean(axis=0) > 0
    resampled = bootstrap.mean_of_splits([split.resampled_ap_lost for split in evidence])
    intervals = list(map(bootstrap.interval, losses.mean(axis=0), resampled))
    least_lost, most_lost = np.reshape(intervals, (-1, 2)).T
    passes = (beats_control.mean(axis=0) >= RELIABLE_FRACTION) | (least_lost > 0)
    passes &= abs(effects.mean(axis=0)) >= LEAST_EFFECT
    return pd.DataFrame(
        {
            "source": [classes[source] for source in sources],
            "target": [classes[target] for target in targets],
            "weight": weights.mean(axis=0),
            "control_weight": controls.mean(axis=0),
            "effect": effects.mean(axis=0),
            "ap_lost": losses.mean(axis=0),
            "ap_lost_low": least_lost,
            "ap_lost_high": most_lost,
            "splits": len(evidence),
            "splits_appearing": appears.sum(axis=0),
            "splits_above_control": beats_control.sum(axis=0),
            "splits_with_sign": agrees.sum(axis=0),
            "reliable": passes & (agrees.mean(axis=0) >= RELIABLE_FRACTION),
        }
    )


def _ordered_pairs(matrix: np.ndarray, classes: Sequence[str], value: str) -> pd.DataFrame:
    sources, targets = np.nonzero(~np.eye(len(classes), dtype=bool))
    names = np.array(list(classes), dtype=object)
    return pd.DataFrame(
        {"source": names[sources], "target": names[targets], value: matrix[sources, targets]}
    )
