import pickle

import numpy as np
import pandas as pd
import pytest
from multiclass_problems import make_problem
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.utils.estimator_checks import check_estimator

from mtmkl import InputError, LPBetaClassifier, ObscureClassifier
from mtmkl.solvers.multiclass.losses import make_loss

PROBLEM = make_problem(0, samples=120, noises=(0.6, 0.8, 30))
NAMES = np.array(["cat", "dog", "NA", "猫"])[PROBLEM.labels]
KERNELS = np.moveaxis(PROBLEM.kernels, 0, -1)
TRAIN, TEST = KERNELS[:80, :80], KERNELS[80:, :80]
FEATURES = np.hstack(PROBLEM.views)
VIEWS = {"sharp": slice(0, 6), "blurred": slice(6, 12), "noise": slice(12, 18)}


@pytest.mark.parametrize(
    "estimator",
    [
        ObscureClassifier(views="columns"),
        ObscureClassifier(views="columns", loss="logistic", online_epochs=2, epochs=5),
        LPBetaClassifier(views=[slice(None)], nu=0.5, cv=2),
    ],
    ids=repr,
)
def test_scikit_learns_checks(estimator):
    check_estimator(estimator, on_skip=None)


@pytest.mark.parametrize(
    "estimator",
    [ObscureClassifier(), ObscureClassifier(solver="stochastic"), LPBetaClassifier(C=[1, 10])],
    ids=repr,
)
def test_learns_named_classes_and_shuns_the_noise_kernel(estimator):
    frozen = TRAIN.copy()
    frozen.flags.writeable = False
    model = pickle.loads(pickle.dumps(estimator.fit(frozen, NAMES[:80])))
    assert model.score(TEST, NAMES[80:]) >= 0.9
    assert model.weight_shares_["kernel_2"] < model.weight_shares_["kernel_0"] / 3
    as_list = estimator.fit(list(np.moveaxis(TRAIN, -1, 0)), NAMES[:80])
    np.testing.assert_allclose(as_list.decision_function(TEST), model.decision_function(TEST))


def test_both_solvers_and_both_names_of_p_reach_cvxpys_optimum():
    problem = make_problem(1)
    optimum, _ = problem.optimum(make_loss("hinge", 4), 0.5, 2)
    for settings in (
        {"p": 2, "tol": 1e-3},
        {"block_norm": 4 / 3, "solver": "stochastic", "epochs": 800},
    ):
        model = ObscureClassifier(0.5, normalize=False, **settings)
        model.fit(list(problem.kernels), problem.labels)
        assert model.solver_ == settings.get("solver", "dual")
        assert model.objective_ == pytest.approx(optimum, rel=5e-3)


@pytest.mark.parametrize("solver", ["dual", "stochastic"])
def test_normalising_undoes_a_kernels_scale(solver):
    fits = [
        ObscureClassifier(solver=solver)
        .fit(TRAIN * scales, NAMES[:80])
        .decision_function(TEST * scales)
        for scales in (1, np.array([1024, 1 / 64, 1]))
    ]
    np.testing.assert_allclose(*fits, atol=1e-6)


def test_grid_search_slices_precomputed_kernels():
    search = GridSearchCV(ObscureClassifier(), {"p": [1, np.inf]}, cv=3).fit(KERNELS, NAMES)
    assert search.cv_results_["mean_test_score"].min() > 0.8


def test_history_ends_at_the_model_and_a_time_limit_stops_early():
    model = ObscureClassifier(solver="stochastic").fit(TRAIN, NAMES[:80], (TEST, NAMES[80:]))
    history = model.history_
    assert history["stage"].unique().tolist() == ["online", "descent"]
    assert history["seconds"].is_monotonic_increasing
    assert history["objective"].iloc[-1] == model.objective_ < history["objective"].iloc[0]
    assert history["accuracy"].iloc[-1] == model.score(TEST, NAMES[80:])
    for solver in ("dual", "stochastic"):
        hurried = ObscureClassifier(solver=solver, max_seconds=1e-9).fit(TRAIN, NAMES[:80])
        assert hurried.n_iter_ == 1
        assert hurried.score(TEST, NAMES[80:]) > 0.5


def test_too_few_rounds_warn():
    with pytest.warns(ConvergenceWarning, match="duality gap"):
        ObscureClassifier(max_iter=1).fit(TRAIN, NAMES[:80])


def test_partial_fit_on_kernels_grows_the_model_or_passes_again():
    whole = ObscureClassifier(normalize=False).partial_fit(TRAIN, NAMES[:80])
    parts = ObscureClassifier(normalize=False).partial_fit(TRAIN[:2, :2], NAMES[:2], NAMES)
    with pytest.raises(InputError, match=r"\(rows, 80, 3\)"):
        parts.partial_fit(TRAIN[2:, :2], NAMES[2:80])
    parts.partial_fit(TRAIN[2:], NAMES[2:80])
    np.testing.assert_allclose(parts.decision_function(TEST), whole.decision_function(TEST))
    parts.partial_fit(TRAIN, NAMES[:80])
    assert parts.dual_coef_.shape == (4, 80)
    assert not np.allclose(parts.dual_coef_, whole.dual_coef_)


def test_partial_fit_on_features_goes_on_from_a_dual_fit():
    model = ObscureClassifier(10, p=2, views=VIEWS, tol=1e-6).fit(FEATURES[:40], NAMES[:40])
    before = model.decision_function(FEATURES)
    easiest = np.sort(before[40:], axis=1)
    easiest = 40 + np.argmax(easiest[:, -1] - easiest[:, -2])
    model.partial_fit(FEATURES[[easiest]], NAMES[[easiest]])
    np.testing.assert_allclose(model.decision_function(FEATURES), before, atol=0.01)
    model.partial_fit(FEATURES[40:80], NAMES[40:80])
    assert (model.solver_, model.dual_coef_.shape) == ("online", (4, 81))
    assert model.score(FEATURES[80:], NAMES[80:]) >= 0.9


def test_costs_steer_the_mistakes_in_any_of_their_forms():
    hard = make_problem(2, samples=120, noises=(2, 2))
    kernels, classes = list(hard.kernels), ["NA", "cat", "dog", "猫"]

    def predictions(costs):
        return ObscureClassifier(5, costs=costs).fit(kernels, NAMES).predict(kernels)

    wary = pd.DataFrame(1 - np.eye(4), classes, classes)
    wary.loc["dog"] *= 10
    assert (predictions(wary) == "dog").sum() > (predictions(None) == "dog").sum()
    assert (predictions(wary.iloc[::-1]) == predictions(wary.to_numpy())).all()
    tree = {"cat": "feline", "猫": "feline", "dog": None, "NA": None}
    edges = np.array([[0, 3, 2, 3], [3, 0, 3, 2], [2, 3, 0, 3], [3, 2, 3, 0]])
    assert (predictions(tree) == predictions(edges / 3)).all()


def test_lp_beta_takes_groups_and_a_class_of_one():
    names = np.append(NAMES[:79], "rare")
    model = LPBetaClassifier(cv=GroupKFold(3)).fit(TRAIN, names, groups=np.arange(80) // 8)
    assert model.score(TEST, NAMES[80:]) >= 0.85
    assert model.weights_.sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (ObscureClassifier(p=2, block_norm=1.5), "only one"),
        (ObscureClassifier(p=0.5), "from 1 to inf"),
        (ObscureClassifier(C=-1), "positive"),
        (ObscureClassifier(C=[1, 2]), "GridSearchCV"),
        (ObscureClassifier(solver="dual", loss="logistic"), "only the hinge"),
        (ObscureClassifier(costs=pd.DataFrame([[0]], ["cat"], ["cat"])), "dog"),
        (LPBetaClassifier(nu=2), "at most 1"),
        (LPBetaClassifier(cv=1), "at least 2 folds"),
    ],
)
def test_bad_settings_are_explained(estimator, message):
    with pytest.raises(InputError, match=message):
        estimator.fit(TRAIN, NAMES[:80])
