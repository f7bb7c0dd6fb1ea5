"""Which relations between classes hold up across splits and against a shuffled control."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mtmkl.evaluation import bootstrap
from mtmkl.records import RelationCheck

RELIABLE_SHARE = 0.8  # of the splits
LEAST_EFFECT = 0.02  # standard deviations; a smaller one passes the tests only by luck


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
    passes = (beats_control.mean(axis=0) >= RELIABLE_SHARE) | (least_lost > 0)
    passes &= abs(effects.mean(axis=0)) >= LEAST_EFFECT
    return pd.DataFrame(
        {
            "source": [classes[each] for each in sources],
            "target": [classes[each] for each in targets],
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
            "reliable": passes & (agrees.mean(axis=0) >= RELIABLE_SHARE),
        }
    )
