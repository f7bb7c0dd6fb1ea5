"""The tuned methods, their rivals, controls and relation checks, on small tables of features."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from mtmkl import MKLClassifier
from mtmkl.evaluation import average_precision
from mtmkl.kernels.store import SplitKernel, write_store
from mtmkl.launch.methods import RIVALS, is_tuned, uses_output_kernels
from mtmkl.steps.class_relations import tabulate_relations
from mtmkl.steps.fit import fit_method, score_stage_one
from mtmkl.steps.output_scales import ScaleSweep, sweep_scales
from mtmkl.steps.records import Fit, Labels, Split, StageOne, Tuning
from mtmkl.steps.relation_checks import check_relations, tabulate_checks
from mtmkl.steps.rivals import fit_rival
from mtmkl.steps.split import draw_split
from mtmkl.steps.tune import tune_features
from mtmkl.tables.csv_files import read_csv

SETTINGS = {"tol": 1e-3, "ap": "voc2009", "kernel": {"width": 1}}
CS = [0.25, 1]


class Study:
    """The steps of a run on one table of features and one of noise."""

    def __init__(self, folder, labels, features, splits=1):
        self.folder, self.labels, self.y = folder, folder / "labels.h5", labels
        self.numbers = range(1, splits + 1)
        items, classes = (list(map(str, range(size))) for size in labels.shape)
        Labels(items, classes, labels.astype(np.int8)).save(self.labels)
        self.stores = [folder / "signal.h5", folder / "noise.h5"]
        noise = np.random.default_rng(1).normal(size=features.shape)
        for store, table in zip(self.stores, (features, noise), strict=True):
            write_store(store, store.stem, len(table), [(0, 0, cdist(table, table, "sqeuclidean"))])
        for number in self.numbers:
            draw_split(self.labels, self.file("split", number), number, 0, [0.4, 0.3, 0.3], 3)

    def file(self, name, split=1):
        return self.folder / f"{name}-{split}.h5"

    def given(self, split=1):
        return self.labels, self.file("split", split), self.stores

    def earlier(self, method, split=1):
        path = self.file("tuning" if is_tuned(method) else "stage1", split)
        if is_tuned(method) and not path.exists():
            tune_features(*self.given(split), path, 1e-3, "voc2009", 1)
        elif uses_output_kernels(method) and not path.exists():
            score_stage_one(*self.given(split), None, path, 1.0, 1e-3, {}, {})
        return path if is_tuned(method) or uses_output_kernels(method) else None

    def fit(self, method, split=1):
        path, step = self.file(method, split), fit_rival if method in RIVALS else fit_method
        if not path.exists():
            step(*self.given(split), self.earlier(method, split), path, method, CS, **SETTINGS)
        return Fit.load(path)

    def test_ap(self, method, target):
        tests = {number: Split.load(self.file("split", number)).test for number in self.numbers}
        scores = {number: self.fit(method, number).scores[:, target] for number in tests}
        return np.mean(
            [
                average_precision(self.y[rows, target], scores[at][rows])
                for at, rows in tests.items()
            ]
        )

    def checked_relations(self, method):
        relations, table = self.folder / "relations.csv", self.folder / "checks.csv"
        fits = [self.file(self.fit(method, at).method, at) for at in self.numbers]
        tabulate_relations(self.labels, fits, [relations])
        checks = [self.file("check", at) for at in self.numbers]
        for at, fit, out in zip(self.numbers, fits, checks, strict=True):
            files = (*self.given(at), self.earlier(method, at), fit, relations, out)
            check_relations(*files, 20, **SETTINGS)
        tabulate_checks(self.labels, checks, table)
        return read_csv(table).set_index(["source", "target"])


def make_data(seed, n=600):
    """Six independent classes. Each shows in a column of its own, the odd ones faintly."""
    rng = np.random.default_rng(seed)
    present = rng.random((n, 6)) < 0.45
    features = rng.normal(size=(n, 30))
    features[:, :6] += present * [3, 0.5, 3, 0.5, 3, 0.5]
    return np.where(present, 1, -1), features


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return Study(tmp_path_factory.mktemp("study"), *make_data(0))


@pytest.fixture(scope="module")
def related(tmp_path_factory):
    """Class 1 needs 0, and 3 never comes with 2. Only stage 1 knows where 0 and 2 are."""
    labels, features = make_data(0)
    labels[labels[:, 0] == -1, 1] = labels[labels[:, 2] == 1, 3] = -1
    features[:, [0, 2]] = 0
    study = Study(tmp_path_factory.mktemp("related"), labels, features, splits=3)
    knowledge = labels[:, [0, 2]] + np.random.default_rng(0).normal(0, 0.5, (len(labels), 2))
    for split, (method, record) in product(
        study.numbers, [("M_tuned", Tuning), ("M_ave", StageOne)]
    ):
        first = record.load(study.earlier(method, split))
        first.scores[:, [0, 2]] = knowledge
        first.save(study.earlier(method, split))
    return study


def test_the_search_drops_the_kernel_of_noise(study):
    signal, noise = Tuning.load(study.earlier("M_tuned")).weights
    assert signal > 2 * noise
    assert signal + noise == pytest.approx(1)


def test_m_tuned_is_mkl_on_the_kernels_that_the_docs_describe(study):
    earlier, out = study.earlier("M_tuned"), study.file("exact")
    fit_method(*study.given(), earlier, out, "M_tuned", CS, **SETTINGS | {"tol": 1e-5})
    fit, tuning = Fit.load(out), Tuning.load(earlier)
    train = Split.load(study.file("split")).train

    def with_variance(kernel, variance):
        return variance * fit.output_scale * kernel / (1 - kernel[train].mean())

    blocks = (SplitKernel(s, train, width=tuning.width).against_training() for s in study.stores)
    features = sum(weight * block for weight, block in zip(tuning.weights, blocks, strict=True))
    z = tuning.scores / tuning.scores[train].std(axis=0)
    squares = (z[:, None] - z[train]) ** 2
    together = squares.sum(axis=2)
    joint = with_variance(np.exp(-together / (0.6 * together[train].mean())), 0.3)
    for target in (1, 2):
        others = np.delete(squares, target, axis=2).transpose(2, 0, 1)
        singles = [with_variance(np.exp(-each / 8), 0.03) for each in others]
        kernels = np.dstack([features, *singles, joint])
        alone = MKLClassifier(C=fit.C[target], normalize=False, tol=1e-5)
        alone.fit(kernels[train], study.y[train, target])
        assert_allclose(fit.scores[:, target], alone.decision_function(kernels), atol=0.01)
        assert fit.joint_weights[target] / fit.output_scale == pytest.approx(
            alone.weights_[-1], abs=0.01
        )


@pytest.mark.parametrize("method", ["B_tuned", "M_tuned", "M_tuned_shuffled", *RIVALS])
def test_the_test_labels_change_no_choice_and_no_score(study, tmp_path, method):
    data, split = Labels.load(study.labels), Split.load(study.file("split"))
    other = Study(tmp_path, *make_data(0))
    data.labels[split.test] *= -1
    data.save(other.labels)
    assert other.fit(method).choice == study.fit(method).choice
    assert_allclose(other.fit(method).scores, study.fit(method).scores, atol=1e-6)
    assert average_precision(study.y[split.test, 0], study.fit(method).scores[split.test, 0]) > 0.9


@pytest.mark.parametrize(("method", "baseline"), [("M_tuned", "B_tuned"), ("M_2mkl", "B_2mkl")])
def test_the_gain_goes_when_the_other_scores_are_shuffled(related, method, baseline):
    real, shuffled, alone = (
        related.test_ap(name, 1) + related.test_ap(name, 3)
        for name in (method, f"{method}_shuffled", baseline)
    )
    assert real > alone + 0.1
    assert shuffled - alone < (real - alone) / 3


def test_the_sweep_passes_through_the_papers_methods(study):
    out = study.file("sweep")
    sweep_scales(*study.given(), study.earlier("M_ave"), out, [1e-6, 1], CS, **SETTINGS)
    sweep, test = ScaleSweep.load(out), Split.load(study.file("split")).test

    def mean_ap(method):
        return np.mean(
            list(map(average_precision, study.y[test].T, study.fit(method).scores[test].T))
        )

    assert_allclose(sweep.mean_ap[:, 1], [mean_ap("M_ave"), mean_ap("M_2mkl")], atol=1e-3)
    assert sweep.mean_ap[1, 0] == pytest.approx(mean_ap("B_2mkl"), abs=2e-3)


@pytest.mark.parametrize("method", ["M_tuned", "M_2mkl"])
def test_planted_relations_are_reliable_and_have_their_signs(related, method):
    checks = related.checked_relations(method)
    needs, excludes = checks.loc["0", "1"], checks.loc["2", "3"]
    assert needs["reliable"]
    assert excludes["reliable"]
    assert needs["effect"] > 0 > excludes["effect"]
    assert min(needs["ap_lost_low"], excludes["ap_lost_low"]) > 0


@pytest.mark.parametrize("seed", range(2))
def test_hardly_any_relation_of_independent_classes_is_reliable(tmp_path, seed):
    checks = Study(tmp_path, *make_data(seed), splits=3).checked_relations("M_tuned")
    assert len(checks) == 20
    assert checks["reliable"].sum() <= 1
