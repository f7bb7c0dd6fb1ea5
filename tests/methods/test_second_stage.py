"""The paper's methods, the tuned ones, their baselines, controls and checks, on small tables."""

from dataclasses import replace

import numpy as np
import pytest
from experiments import distance_views, experiment, fit_of, split_of
from numpy.testing import assert_allclose
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from mtmkl import MKLClassifier
from mtmkl.evaluation import average_precision
from mtmkl.evaluation.relations import judge_relations
from mtmkl.kernels.kernels import ViewKernels
from mtmkl.methods.baselines.chains import kernel_coordinates
from mtmkl.methods.paper.relations import check_relations, strongest_edges, sweep_scales

BASELINES = ["task_kernel", "boosting", "stacking", "chains"]


def make_data(seed, n=600):
    """Six independent classes. Each shows in a column of its own, the odd ones faintly."""
    rng = np.random.default_rng(seed)
    present = rng.random((n, 6)) < 0.45
    features, noise = rng.normal(size=(2, n, 30))
    features[:, :6] += present * [3, 0.5, 3, 0.5, 3, 0.5]
    return distance_views([features, noise]), np.where(present, 1, -1)


@pytest.fixture(scope="module")
def run():
    return experiment(*make_data(0))


@pytest.fixture(scope="module")
def related():
    """Class 1 needs 0, and 3 never comes with 2. Few of their own labels are known in training."""
    rng, parts = np.random.default_rng(0), np.arange(900) % 3
    present = rng.random((900, 6)) < [0.45, 0.85, 0.45, 0.85, 0.45, 0.45]
    present[:, 1] &= present[:, 0]
    present[:, 3] &= ~present[:, 2]
    features = rng.normal(size=(900, 200))
    features[:, [0, 2, 4, 5]] += 4 * present[:, [0, 2, 4, 5]]
    labels = np.where(present, 1, -1)
    labels[:, [1, 3]] *= (rng.random((900, 2)) < 0.06) | (parts > 0)[:, None]
    views = distance_views([features, rng.normal(size=features.shape)])
    return experiment(views, labels, parts=parts.astype(np.int8))


def mean_ap(run, fit, targets=slice(None)):
    test = split_of(run, fit.split).test
    y, scores = run.data.labels[test][:, targets], fit.scores[test][:, targets]
    return np.mean(list(map(average_precision, y.T, scores.T)))


def whole_blocks(run, train, width=1):
    """Each kernel between all samples and the training ones."""
    return list(ViewKernels.fit([view[train] for view in run.views], width)[0].blocks(run.views))


def first_scores(run, name):
    """Stage 1's scores of all samples, held out for the training ones."""
    split, method = split_of(run), run.method(name)
    training = run.training(split)
    problem = method.problem(training, method.learn(training))
    scores = problem.first.score(run.views)
    scores[split.train] = problem.outputs.train_scores
    return scores


@pytest.mark.parametrize("method", ["B_ave", "M_ave"])
def test_the_average_kernel_methods_are_libsvm_on_the_mean(method):
    run = experiment(*make_data(0, 200), Cs=[2], tol=1e-6)
    split, scores, y = split_of(run), first_scores(run, "M_ave").T, run.data.labels
    for target, ours in enumerate(fit_of(run, method).scores[split.test].T):
        others = np.delete(scores, target, axis=0) if method == "M_ave" else []
        outputs = (np.exp(-(np.subtract.outer(s, s[split.train]) ** 2)) for s in others)
        mean = np.mean([*whole_blocks(run, split.train), *outputs], axis=0)
        svm = SVC(kernel="precomputed", C=2, tol=1e-6).fit(
            mean[split.train], y[split.train, target]
        )
        assert_allclose(ours, svm.decision_function(mean[split.test]), atol=0.02)


def test_stage_one_is_b_ave_and_scores_training_samples_from_the_other_folds(run):
    split, baseline, scores = split_of(run), fit_of(run, "B_ave"), first_scores(run, "M_2mkl")
    assert_allclose(scores[split.test], baseline.scores[split.test], atol=0.05)
    mean = np.mean(whole_blocks(run, split.train), axis=0)[split.train]
    svm, y = SVC(kernel="precomputed", C=baseline.C[0]), run.data.labels[split.train, 0]
    expected = cross_val_predict(
        svm, mean, y, cv=PredefinedSplit(split.folds), method="decision_function"
    )
    assert_allclose(scores[split.train, 0], expected, atol=0.05)


def test_standardised_stage_one_scores_are_the_raw_ones_in_other_units(run):
    raw, scaled = (
        first_scores(experiment(*make_data(0), stage1_C=1, output_kernel=shape), "M_ave")
        for shape in ({}, {"standardise": True, "width": 16})
    )
    assert_allclose(scaled, raw / (4 * raw[split_of(run).train].std(axis=0)), atol=1e-4)


def test_the_search_drops_the_kernel_of_noise(run):
    signal, noise = fit_of(run, "B_tuned").learnt[0]["mixture"]
    assert signal > 2 * noise
    assert signal + noise == pytest.approx(1)


def test_m_tuned_is_mkl_on_the_kernels_that_the_docs_describe():
    run = experiment(*make_data(0), tol=1e-5)
    fit, split, scores = fit_of(run, "M_tuned"), split_of(run), first_scores(run, "M_tuned")
    train, test, scale = split.train, split.test, fit.chosen["output_scale"]

    def with_variance(kernel, variance):
        return variance * scale * kernel / (1 - kernel[train].mean())

    features = np.tensordot(
        fit.learnt[0]["mixture"], whole_blocks(run, train, fit.learnt[0]["width"]), 1
    )
    z = scores / scores[train].std(axis=0)
    squares = (z[:, None] - z[train]) ** 2
    together = squares.sum(axis=2)
    joint = with_variance(np.exp(-together / (0.6 * together[train].mean())), 0.3)
    for target in (1, 2):
        others = np.delete(squares, target, axis=2).transpose(2, 0, 1)
        singles = [with_variance(np.exp(-square / 8), 0.03) for square in others]
        kernels = np.dstack([features, *singles, joint])
        alone = MKLClassifier(C=fit.C[target], normalize=False, tol=1e-5)
        alone.fit(kernels[train], run.data.labels[train, target])
        assert_allclose(fit.scores[test, target], alone.decision_function(kernels[test]), atol=0.01)
        assert fit.joint_weights[target] / scale == pytest.approx(alone.weights_[-1], abs=0.01)


@pytest.mark.parametrize(
    "method",
    ["B_ave", "M_2mkl", "B_tuned", "M_tuned", "M_tuned_shuffled", "M_auto", "linear", *BASELINES],
)
def test_the_test_labels_change_no_choice_and_no_score(method):
    run = experiment(*make_data(0, 300), parts=np.int8([0, 0, 1, 2] * 75))
    flipped = run.data.labels * np.where(run.data.parts == 2, -1, 1)[:, None].astype(np.int8)
    honest, spoilt = (
        fit_of(replace(run, data=replace(run.data, labels=y)), method)
        for y in (run.data.labels, flipped)
    )
    assert honest.choice == spoilt.choice
    for field in ("C", "cv_scores", "feature_weights", "scores"):
        assert_allclose(getattr(honest, field), getattr(spoilt, field), atol=1e-6)
    assert mean_ap(run, honest, [0]) > 0.9


def test_stacking_is_scikit_learns_on_its_own_held_out_scores(run):
    split = split_of(run)
    mean, y = np.mean(whole_blocks(run, split.train), axis=0), run.data.labels[split.train]
    svm, cv = SVC(kernel="precomputed", C=2), PredefinedSplit(split.folds)
    held_out = [
        cross_val_predict(svm, mean[split.train], signs, cv=cv, method="decision_function")
        for signs in y.T
    ]
    first = np.transpose(
        [svm.fit(mean[split.train], signs).decision_function(mean) for signs in y.T]
    )
    final = make_pipeline(StandardScaler(), SVC(C=1)).fit(np.transpose(held_out), y[:, 0])
    ours = run.method("stacking").fit(
        run.training(split), {"C": 2, "final": "Gaussian SVC", "final_C": 1}
    )
    assert_allclose(ours.score(run.views)[:, 0], final.decision_function(first), atol=0.01)


def test_chains_see_the_kernel_and_rank_new_samples(run):
    split = split_of(run)
    training = run.training(split)
    model, coordinates = kernel_coordinates(training)
    centring = np.eye(len(coordinates)) - 1 / len(coordinates)
    centred = centring @ training.average_kernel()[1] @ centring
    assert_allclose(coordinates @ coordinates.T, centred, atol=1e-4)
    assert_allclose(model.score(training.views), coordinates, atol=1e-3)
    assert (
        roc_auc_score(run.data.labels[split.test, 0], fit_of(run, "chains").scores[split.test, 0])
        > 0.9
    )


@pytest.mark.parametrize(("method", "baseline"), [("M_tuned", "B_tuned"), ("M_2mkl", "B_2mkl")])
def test_the_gain_goes_when_the_other_scores_are_shuffled(related, method, baseline):
    real, shuffled, alone = (
        mean_ap(related, fit_of(related, name), [1, 3])
        for name in (method, f"{method}_shuffled", baseline)
    )
    assert real > alone + 0.05
    assert shuffled - alone < (real - alone) / 3


def test_the_sweep_passes_through_the_papers_methods(run):
    sweep = sweep_scales(run, split_of(run), [1e-6, 1])
    m_ave, m_2mkl, b_2mkl = (
        mean_ap(run, fit_of(run, name)) for name in ("M_ave", "M_2mkl", "B_2mkl")
    )
    assert_allclose(sweep.mean_ap[:, 1], [m_ave, m_2mkl], atol=2e-3)
    assert sweep.mean_ap[1, 0] == pytest.approx(b_2mkl, abs=2e-3)


def checked_relations(run, method):
    fits = [fit_of(run, method, number) for number in (1, 2, 3)]
    edges = strongest_edges(fits, 20)
    checks = [check_relations(run, split_of(run, fit.split), fit, edges) for fit in fits]
    return judge_relations(checks, run.data.classes).set_index(["source", "target"])


@pytest.mark.parametrize("method", ["M_tuned", "M_2mkl"])
def test_planted_relations_are_reliable_and_have_their_signs(related, method):
    checks = checked_relations(related, method)
    needs, excludes = checks.loc["0", "1"], checks.loc["2", "3"]
    assert needs["reliable"]
    assert excludes["reliable"]
    assert needs["effect"] > 0 > excludes["effect"]
    assert min(needs["ap_lost_low"], excludes["ap_lost_low"]) > 0


@pytest.mark.parametrize("seed", [0, pytest.param(1, marks=pytest.mark.slow)])
def test_hardly_any_relation_of_independent_classes_is_reliable(seed):
    checks = checked_relations(experiment(*make_data(seed)), "M_tuned")
    assert len(checks) == 20
    assert checks["reliable"].sum() <= 1
