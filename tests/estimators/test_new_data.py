"""What new rows may hold: other spellings, wild values, and an order of their own."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from mtmkl import (
    AutoMKLClassifier,
    AutoMKLRegressor,
    InputError,
    MKLClassifier,
    MKLRegressor,
    WorkflowMethod,
    view_importance,
)

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(400, 6)), columns=list("abcdef"))
Y = X["a"] + X["b"] + RNG.normal(0, 0.3, 400)
VIEWS = {"left": ["a", "c", "d"], "right": ["b", "e", "f"]}
OLD, NEW = slice(200), slice(200, None)


@pytest.mark.parametrize("kind", [AutoMKLRegressor, MKLRegressor])
def test_a_default_index_beside_a_shuffled_one_is_not_matched_by_position(kind):
    model, shuffled = kind(views=VIEWS), X.sample(frac=1, random_state=0)
    for arguments in [
        (shuffled, Y),
        (X, Y[shuffled.index]),
        (X.sample(frac=1, replace=True, random_state=0), Y),
        (shuffled, Y[shuffled.index], pd.Series(np.ones(400))),
    ]:
        with pytest.raises(InputError, match=r"default index.*y\.loc\[X\.index\]"):
            model.fit(*arguments)
    assert model.fit(shuffled, Y.loc[shuffled.index]).score(X, Y) > 0.9
    with pytest.raises(InputError, match="default index"):
        model.score(shuffled, Y)


def test_a_kernels_shuffled_columns_are_not_matched_by_position():
    kernel = X @ X.T
    model = MKLRegressor().fit({"k": kernel}, Y)
    with pytest.raises(InputError, match="default index"):
        model.predict({"k": kernel.sample(frac=1, axis=1, random_state=0)})


@pytest.mark.parametrize("kind", [AutoMKLRegressor, MKLRegressor])
def test_targets_are_scored_by_name(kind):
    targets = pd.DataFrame({"u": Y, "v": X["c"]})
    model = kind(views=VIEWS).fit(X, targets)
    assert model.score(X, targets[["v", "u"]]) == model.score(X, targets)


@pytest.mark.parametrize("missing", [0, 0.1])
def test_the_order_of_the_targets_changes_nothing(missing):
    rng = np.random.default_rng(0)
    wide, targets = rng.normal(size=(160, 300)), rng.normal(size=(160, 130))
    targets[:, -1] = wide[:, 7] + rng.normal(0, 0.2, 160)
    targets[rng.random(targets.shape) < missing] = np.nan
    last, first = (
        AutoMKLRegressor(second_stage=False)
        .fit(wide[:80], targets[:80, ::step])
        .predict(wide[80:])[:, ::step]
        for step in (1, -1)
    )
    assert_allclose(last, first, atol=1e-3)
    if not missing:
        assert np.corrcoef(last[:, -1], targets[80:, -1])[0, 1] ** 2 > 0.9


@pytest.mark.parametrize(
    "model",
    [
        AutoMKLClassifier(),
        AutoMKLClassifier("columns"),
        AutoMKLClassifier(landmarks=100),
        MKLClassifier(views=VIEWS),
        WorkflowMethod("average", views=VIEWS, settings={"splits": 1}),
        WorkflowMethod("linear", views=VIEWS, settings={"splits": 1}),
    ],
)
def test_a_wild_value_in_a_useless_column_is_named_and_decides_nothing(model):
    usual = model.fit(X[OLD], Y[OLD] > 0).predict(X[NEW])
    for wild in (-999, 40, 1e40):
        with pytest.warns(UserWarning, match="far outside the training range: 200 in 'f'"):
            assert (model.predict(X[NEW].assign(f=wild)) == usual).mean() > 0.93


def test_a_wild_count_decides_nothing_either():
    counts = np.random.default_rng(0).poisson(0.03, (400, 200)).astype(float)
    counts[:, 0], counts[:, -1] = 3 * (Y > 0), 0
    model = AutoMKLClassifier().fit(sparse.csr_array(counts[OLD]), Y[OLD] > 0)
    counts[:, -2:] = 9999
    with pytest.warns(UserWarning, match="200 in column 199"):
        assert model.score(sparse.csr_array(counts[NEW]), Y[NEW] > 0) > 0.95


@pytest.mark.filterwarnings("ignore:.*far outside")
@pytest.mark.parametrize("views", [None, "columns"])
def test_a_trend_is_still_extrapolated(views):
    model = AutoMKLRegressor(views).fit(X, Y)
    assert model.predict(X[:5].assign(a=20, b=0)).min() > 10


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("levels", "respelt"),
    [(["Wet", "Dry"], ["wet ", "DRY"]), (["01", "02"], [1, 2]), (["1.50", "A"], [1.5, "a"])],
)
def test_a_level_that_is_spelt_otherwise_is_the_same(levels, respelt):
    side = (Y > 0).to_numpy(int)
    old, new = (X[["c"]].assign(k=np.array(words, object)[side]) for words in (levels, respelt))
    model = AutoMKLClassifier().fit(old[OLD], side[OLD])
    assert_array_equal(model.predict_proba(new[NEW]), model.predict_proba(old[NEW]))


def test_a_new_level_is_named_and_levels_that_differ_in_case_stay_apart():
    table = X[["c"]].assign(gene=np.where(Y > 0, "AA", "Aa"))
    model = AutoMKLClassifier().fit(table, Y > 0)
    assert model.score(table, Y > 0) == 1
    table.loc[:2, "gene"] = "aa"
    with pytest.warns(UserWarning, match="'gene' has 3 values that training never saw: 'aa'"):
        model.predict(table)


@pytest.mark.parametrize("landmarks", [None, 80])
@pytest.mark.parametrize("unit", [1e40, 1e-40])
def test_the_unit_of_a_target_changes_nothing(unit, landmarks):
    targets = np.c_[Y, Y + X["c"]]
    usual, scaled = (
        AutoMKLRegressor(VIEWS, landmarks).fit(X[OLD], targets[OLD] * [factor, 1]).predict(X[NEW])
        / [factor, 1]
        for factor in (1, unit)
    )
    assert_allclose(scaled, usual, atol=0.01)
    assert view_importance(AutoMKLRegressor(VIEWS), X[OLD], Y[OLD] * unit)["matters"].all()


@pytest.mark.parametrize("unit", [1e40, 1e-50])
def test_a_kernel_beyond_float32_is_refused(unit):
    with pytest.raises(InputError, match="beyond float32"):
        AutoMKLClassifier().fit([X @ X.T * unit], Y > 0)
