"""pandas input is matched by its labels, and the search over C rates what the user meant."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import average_precision_score, f1_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import KFold

import mtmkl
from mtmkl import InputError, MKLClassifier, MultiTaskMKL
from mtmkl.estimators.targets import folds_of

RNG = np.random.default_rng(0)
IDS = pd.Index(RNG.permutation(1000)[:80])
LEVELS = pd.MultiIndex.from_product([["hue", "edge"], ["a", "b"]])
FRAME = pd.DataFrame(RNG.normal(size=(80, 4)), IDS, LEVELS)
Y = pd.Series(np.where(FRAME["hue", "a"] > 0, "up", "down"), IDS)
SIGNS = np.sign(FRAME.to_numpy()[:, :3] + RNG.normal(0, 0.5, (80, 3))).astype(int)
CLASSIFIERS = [
    MKLClassifier,
    MultiTaskMKL,
    mtmkl.ObscureClassifier,
    mtmkl.LPBetaClassifier,
    mtmkl.AutoMKLClassifier,
]


def shuffled(table, seed, axes=(0, 1)):
    for axis in axes:
        table = table.sample(frac=1, axis=axis, random_state=seed + axis)
    return table


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_columns_and_targets_are_matched_by_name(kind):
    expected = kind(views="groups").fit(FRAME, Y).decision_function(FRAME)
    model = kind(views="groups").fit(FRAME, shuffled(Y, 0, [0]))
    assert_allclose(model.decision_function(FRAME.iloc[:, ::-1]), expected)
    assert model.score(FRAME, shuffled(Y, 1, [0])) == model.score(FRAME, Y) > 0.8
    with pytest.raises(InputError, match=r"columns that it had in training.*size"):
        model.predict(FRAME.rename(columns={"edge": "size"}))
    with pytest.raises(InputError, match="rows of X and y cannot be matched by name: only one"):
        model.fit(FRAME, Y.rename({IDS[0]: 1000}))


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_kernels_are_matched_by_their_ids(kind):
    kernels = {view: pd.DataFrame(rbf_kernel(FRAME[view]), IDS, IDS) for view in ("hue", "edge")}
    train, new = (
        {view: K.iloc[rows, :60] for view, K in kernels.items()} for rows in np.s_[:60, 60:]
    )
    arrays = [[kernel.to_numpy() for kernel in part.values()] for part in (train, new)]
    expected = kind().fit(arrays[0], Y.to_numpy()[:60]).decision_function(arrays[1])
    # As read from a CSV file: the header's ids are text.
    train["edge"] = shuffled(train["edge"], 0).rename(columns=str)
    new = {"hue": shuffled(new["hue"], 2, [1]), "edge": shuffled(new["edge"], 4)}
    model = kind().fit(train, shuffled(Y.iloc[:60], 6, [0]))
    assert_allclose(model.decision_function(new), expected, atol=1e-6)
    with pytest.raises(InputError, match="cannot be matched by name"):
        model.predict({view: K.rename(columns={IDS[0]: -1}) for view, K in new.items()})


def test_targets_without_ids_go_by_order():
    expected = MKLClassifier(views="groups").fit(FRAME, Y).dual_coef_
    numbered = FRAME.set_axis(np.random.default_rng(1).permutation(80) + 1000)
    model = MKLClassifier(views="groups").fit(numbered, Y.reset_index(drop=True))
    assert_allclose(model.dual_coef_, expected)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("unknown", [0, 0.2])
@pytest.mark.parametrize("scoring", [None, "average_precision", "f1_macro"])
def test_the_search_rates_the_known_labels_with_their_weights(classes, unknown, scoring):
    rng, X, folds = np.random.default_rng(1), FRAME.to_numpy(), KFold(2)
    y = pd.DataFrame(SIGNS * (rng.random(SIGNS.shape) >= unknown), columns=list("xyz")).iloc[
        :, :classes
    ]
    weights, kernel = rng.uniform(0.2, 5, 80), rbf_kernel(X)
    exact = {"normalize": False, "tol": 1e-6}
    model = MKLClassifier([1, 10], cv=folds, scoring=scoring, **exact).fit([kernel], y, weights)
    train, rows = next(folds.split(X))
    alone = MKLClassifier(1, **exact).fit([kernel[train][:, train]], y.iloc[train], weights[train])
    scores, truth, weights = (
        alone.decision_function([kernel[rows][:, train]]),
        y.to_numpy()[rows],
        weights[rows],
    )
    expected = np.average((truth * scores >= 0).all(axis=1), weights=weights * truth.any(axis=1))
    if scoring:
        rate, guesses = (
            (f1_score, scores > 0) if scoring == "f1_macro" else (average_precision_score, scores)
        )
        columns = zip(truth.T, guesses.T, truth.T != 0, strict=True)
        expected = np.mean(
            [rate(t[known] > 0, s[known], sample_weight=weights[known]) for t, s, known in columns]
        )
    assert model.cv_scores_[0, 0] == pytest.approx(expected)


def test_score_passes_over_unknown_labels():
    y = SIGNS * (np.random.default_rng(1).random(SIGNS.shape) > 0.2)
    model = MultiTaskMKL(views="groups").fit(FRAME, y)
    is_right = ((model.predict(FRAME) == y) | (y == 0)).all(axis=1)
    assert model.score(FRAME, y) == pytest.approx(is_right[y.any(axis=1)].mean())


def test_the_two_stage_search_counts_a_weight_as_repeated_rows():
    scores, weights = RNG.normal(size=80), RNG.integers(1, 4, 80)
    ap = mtmkl.evaluation.average_precision
    for method in ("voc2009", "voc2010"):
        repeated = ap(SIGNS[:, 0].repeat(weights), scores.repeat(weights), method)
        assert ap(SIGNS[:, 0], scores, method, weights) == pytest.approx(repeated)
    plain, weighted = (
        MultiTaskMKL([1e-3], outputs="paper", views="groups").fit(FRAME, SIGNS, given).cv_scores_
        for given in (None, weights)
    )
    assert not np.allclose(plain, weighted, atol=1e-3)


@pytest.mark.parametrize("kind", [MultiTaskMKL, mtmkl.LPBetaClassifier])
def test_a_number_of_folds_keeps_groups_whole(kind):
    groups = np.arange(80) // 8
    folds = folds_of(3, SIGNS, SIGNS, groups, 0)
    assert all(len(set(folds[groups == group])) == 1 for group in groups)
    assert kind(views="groups").fit(FRAME, Y, groups=groups).score(FRAME, Y) > 0.8
