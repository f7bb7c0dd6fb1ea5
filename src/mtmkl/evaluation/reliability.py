"""Which relations between classes hold up across splits and against a shuffled control."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

RELIABLE_SHARE = 0.8  # of the splits


class Evidence(NamedTuple):
    """What one split says about the same e edges."""

    edges: np.ndarray
    """(e, 2): source and target."""
    weights: np.ndarray
    """(target, source), for all classes."""
    control_weight: np.ndarray
    """(e,): the largest weight that the target gave to any shuffled source."""
    effect: np.ndarray
    """(e,): how far the source moves the target's score, in standard deviations of that score."""
    ap_lost: np.ndarray
    """(e,): the target's test AP, less that of a refit without the source."""


def judge_relations(evidence: Sequence[Evidence], classes: Sequence[str]) -> pd.DataFrame:
    """One row an edge. A reliable one beats the control, with one sign, in most splits."""
    sources, targets = evidence[0].edges.T
    all_weights = np.array([split.weights for split in evidence])
    weights = all_weights[:, targets, sources]
    controls, effects, losses = (
        np.array([getattr(split, name) for split in evidence])
        for name in ("control_weight", "effect", "ap_lost")
    )
    stronger = (all_weights.reshape(len(evidence), 1, -1) > weights[..., None]).sum(axis=2)
    appears = (stronger < len(sources)) & (weights > 0)
    beats_control, agrees = weights > controls, effects * effects.mean(axis=0) > 0
    return pd.DataFrame(
        {
            "source": [classes[each] for each in sources],
            "target": [classes[each] for each in targets],
            "weight": weights.mean(axis=0),
            "control_weight": controls.mean(axis=0),
            "effect": effects.mean(axis=0),
            "ap_lost": losses.mean(axis=0),
            "ap_lost_error": pd.DataFrame(losses).sem(),
            "splits": len(evidence),
            "splits_appearing": appears.sum(axis=0),
            "splits_above_control": beats_control.sum(axis=0),
            "splits_with_sign": agrees.sum(axis=0),
            "reliable": (beats_control & agrees).mean(axis=0) >= RELIABLE_SHARE,
        }
    )
