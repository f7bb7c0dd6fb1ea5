"""Scores under resampling, the level of chance, and the verdicts' error rates."""

from itertools import permutations

import numpy as np
import pytest
from scipy.special import stdtrit
from sklearn.metrics import r2_score, recall_score

from mtmkl.evaluation import average_precision
from mtmkl.evaluation.metrics import chance_aps
from mtmkl.evaluation.scoreboard import LEVEL, Scoreboard
from mtmkl.evaluation.tasks import Multiclass, Multilabel, Regression


def test_resampled_recall_and_r2_are_scikit_learns_with_weights():
    rng = np.random.default_rng(0)
    values = 1e6 + rng.normal(size=(2000, 3))
    scores, counts = values + rng.normal(size=values.shape), rng.poisson(1, (2000, 1))
    expected = r2_score(values, scores, sample_weight=counts[:, 0], multioutput="raw_values")
    found = Regression().resampled_scores(values, scores, counts)
    assert found[:, 0] == pytest.approx(expected, abs=0.006)  # first order, of a move of 0.04
    y, guess = values.argmax(axis=1), scores.argmax(axis=1)
    expected = recall_score(y, guess, sample_weight=counts[:, 0], average=None)
    found = Multiclass().resampled_scores(2 * np.eye(3)[y] - 1, scores, counts)
    assert found[:, 0] == pytest.approx(expected)


@pytest.mark.parametrize("method", ["voc2009", "voc2010"])
def test_chance_is_the_mean_over_all_rankings(method):
    y = np.array([1, 1, -1, -1, -1, 0])
    exact = np.mean([average_precision(y[:5], order, method) for order in permutations(range(5))])
    assert chance_aps(y[:, None], method) == pytest.approx([exact], abs=0.04)


def ridge_board(seed, groups, signal, splits=3):
    """Labels and features both vary by group, which a test on single samples takes for skill."""
    rng = np.random.default_rng(seed)
    units = np.arange(120) % groups
    hidden, features = (
        rng.normal(size=(groups, size))[units] + 0.5 * rng.normal(size=(120, size))
        for size in (2, 6)
    )
    features[:, :2] += signal * hidden
    y = np.where(hidden > 0, 1, -1)
    tests = [np.isin(units, rng.permutation(groups)[: groups // 3]) for _ in range(splits)]
    scores = {
        name: [
            features[test, :used] @ np.linalg.lstsq(features[~test, :used], y[~test])[0]
            for test in tests
        ]
        for name, used in (("all", 6), ("one", 1))
    }
    return Scoreboard(Multilabel(), y, units, list(map(np.flatnonzero, tests)), scores)


@pytest.mark.parametrize("groups", [120, 15])
def test_noise_seldom_beats_chance_and_signal_does(groups):
    assert sum(ridge_board(seed, groups, 0).p_of_chance("all") < LEVEL for seed in range(60)) <= 3
    assert sum(ridge_board(seed, groups, 3).p_of_chance("all") < LEVEL for seed in range(10)) >= 9


def test_more_splits_of_the_same_samples_are_not_more_evidence():
    board = ridge_board(0, 120, 1, splits=1)
    scores = {name: 10 * splits for name, splits in board.scores.items()}
    repeated = Scoreboard(board.task, board.truth, board.units, 10 * board.tests, scores)
    assert repeated.gain("all", "one").p == pytest.approx(board.gain("all", "one").p)
    assert repeated.p_of_chance("all") == pytest.approx(board.p_of_chance("all"))
    assert repeated.overlap == 1
    halves = [np.arange(60), np.arange(60, 120)]
    assert Scoreboard(board.task, board.truth, board.units, halves, {}).overlap == 2


def test_ten_right_answers_are_no_proof_of_perfection():
    truth = 2 * np.eye(2)[np.arange(10) % 2] - 1
    board = Scoreboard(Multiclass(), truth, np.arange(10), [np.arange(10)], {"m": [truth]})
    # Price and Bonett's: each recall is 6/7, of 7.
    margin = stdtrit(9, 0.975) * np.sqrt(2 * 6 / 7 * 1 / 7 / 7) / 2
    assert board.score("m").with_interval == pytest.approx((1, 6 / 7 - margin, 1))


@pytest.mark.parametrize("share_a_label", [False, True])
def test_four_groups_are_few_only_if_each_has_one_label(share_a_label):
    groups, rows = np.arange(120) % 4, np.arange(120)
    truth = 2 * np.eye(2)[groups % 2 if share_a_label else rows // 60] - 1
    board = Scoreboard(Multiclass(), truth, groups, [rows], {"m": [truth]})
    assert board.beats_chance("m") != share_a_label
