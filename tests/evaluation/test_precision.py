from fractions import Fraction

import numpy as np
import pytest

from mtmkl import InputError
from mtmkl.evaluation import average_precision


def by_the_definition(y, scores, method):
    """The VOC definition in exact arithmetic, one threshold at a time."""
    judged = [(score, label) for score, label in zip(scores, y, strict=True) if label != 0]
    n_positives = sum(label == 1 for _, label in judged)
    curve = []
    for threshold in {score for score, _ in judged}:
        retrieved = [label for score, label in judged if score >= threshold]
        hits = retrieved.count(1)
        curve.append((Fraction(hits, int(n_positives)), Fraction(hits, len(retrieved))))
    levels = (
        [Fraction(step, 10) for step in range(11)]
        if method == "voc2009"
        else [Fraction(step + 1, int(n_positives)) for step in range(n_positives)]
    )
    best = [max(precision for recall, precision in curve if recall >= level) for level in levels]
    return float(sum(best) / len(best))


def test_a_ranking_worked_out_on_paper():
    y, scores = [1, -1, 1, -1, -1, 1], [6, 5, 4, 3, 2, 1]
    # Precision 1 up to recall 1/3, 2/3 up to 2/3, then 1/2.
    assert average_precision(y, scores) == pytest.approx((4 * 1 + 3 * 2 / 3 + 4 / 2) / 11)
    assert average_precision(y, scores, "voc2010") == pytest.approx((1 + 2 / 3 + 1 / 2) / 3)


def test_a_recall_of_exactly_three_tenths_counts():
    y = [1] * 3 + [-1] * 10 + [1] * 7
    assert average_precision(y, -np.arange(20)) == pytest.approx((4 * 1 + 7 * 0.5) / 11)


def test_constant_scores_give_the_share_of_positives():
    assert average_precision([1, 1, -1, -1, -1, 0], np.zeros(6)) == pytest.approx(0.4)


@pytest.mark.parametrize("method", ["voc2009", "voc2010"])
def test_random_rankings_with_ties_match_the_definition_in_any_row_order(method):
    rng = np.random.default_rng(0)
    for _ in range(100):
        y = np.append(rng.choice([1, -1, 0], rng.integers(0, 40)), [1, -1])
        scores = rng.integers(0, rng.integers(1, 30), len(y))
        order = rng.permutation(len(y))
        found = average_precision(y, scores, method)
        assert found == pytest.approx(by_the_definition(y, scores, method))
        assert found == average_precision(y[order], scores[order], method)


@pytest.mark.parametrize(
    ("y", "scores", "message"),
    [
        ([-1, -1], [0, 1], "at least one positive"),
        ([1, 0, 0], [0, 1, 2], "0/1 labels"),
        ([1, 2], [0, 1], "only 1"),
        ([1, -1], [0, np.nan], "NaN"),
        ([1, -1], [0], "shape"),
    ],
)
def test_bad_input_is_refused(y, scores, message):
    with pytest.raises(InputError, match=message):
        average_precision(y, scores)
