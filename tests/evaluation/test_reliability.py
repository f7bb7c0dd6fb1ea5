"""When a relation is called reliable."""

import numpy as np
import pytest

from mtmkl.evaluation.relations import judge_relations
from mtmkl.io.records import RelationCheck

NOISE = np.linspace(-0.01, 0.01, 101)


def judged(weights, effects, ap_lost):
    """Five splits' evidence on the edge a → b. Its control has weight 1, and b → a has 1.5."""
    evidence = [
        RelationCheck(
            *map(np.array, ([[0, 1]], [[0, 1.5], [weight, 0]], [weight], [1], [effect], [ap_lost])),
            resampled_ap_lost=np.array([ap_lost + NOISE]),
        )
        for weight, effect in zip(weights, effects, strict=True)
    ]
    return judge_relations(evidence, ["a", "b"]).iloc[0]


@pytest.mark.parametrize(
    ("weights", "effects", "ap_lost", "is_reliable"),
    [
        ([2, 2, 2, 2, 0.5], [1, 1, 1, 1, -1], 0, True),
        ([2, 2, 2, 0.5, 0.5], [1] * 5, 0.005, False),
        ([0.5] * 5, [-1] * 5, 0.02, True),
        ([2] * 5, [1, 1, 1, -1, -1], 0.02, False),
        ([2] * 5, [0.001] * 5, 0.02, False),
    ],
)
def test_it_needs_one_sign_and_either_weight_or_worth(weights, effects, ap_lost, is_reliable):
    assert judged(weights, effects, ap_lost)["reliable"] == is_reliable


def test_the_counts():
    row = judged([2, 2, 1.2, 0.5, 0], [-1, -1, -1, -1, 1], 0)
    assert (row["source"], row["target"]) == ("a", "b")
    counts = row[["splits_appearing", "splits_above_control", "splits_with_sign"]]
    assert counts.tolist() == [2, 3, 4]
