"""Precomputed kernels and feature views as X."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from mkl_problems import make_problem
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import additive_chi2_kernel, polynomial_kernel

from mtmkl import InputError, MKLClassifier

KERNELS, _, Y = make_problem(0, n=50)
TRAIN, NEW = [kernel[:40, :40] for kernel in KERNELS], [kernel[40:, :40] for kernel in KERNELS]
FEATURES = np.random.default_rng(0).random((50, 5)) + 0.3 * (Y[:, None] > 0)
FRAME = pd.DataFrame(FEATURES, columns=["hue_0", "hue_1", "edge.a", "edge.b", "size"])


def scores(model, train, new):
    return model.set_params(tol=1e-8).fit(train, Y[:40]).decision_function(new)


@pytest.mark.parametrize(
    "arrange",
    [
        np.dstack,
        lambda kernels: np.asfortranarray(np.dstack(kernels)),
        lambda kernels: np.moveaxis(np.array(kernels), 0, -1),
        lambda kernels: tuple(kernel.tolist() for kernel in kernels),
        lambda kernels: [pd.DataFrame(kernel) for kernel in kernels],
        lambda kernels: dict(enumerate(kernels)),
        lambda kernels: [kernel * 10.0**at for at, kernel in enumerate(kernels)],
    ],
)
def test_arrangement_and_scale_of_precomputed_kernels_do_not_matter(arrange):
    found = scores(MKLClassifier(), arrange(TRAIN), arrange(NEW))
    assert_allclose(found, scores(MKLClassifier(), TRAIN, NEW), atol=1e-6)


def test_named_blocks_are_matched_by_name():
    train, new = (dict(zip("abcd", blocks, strict=True)) for blocks in (TRAIN, NEW))
    backwards = dict(reversed(new.items()))
    assert_allclose(scores(MKLClassifier(), train, backwards), scores(MKLClassifier(), TRAIN, NEW))


def decay(distances):
    return np.exp(-distances / distances[:40].mean())


@pytest.mark.parametrize(
    ("kernel", "by_hand"),
    [
        ("rbf", lambda X, Z: decay(cdist(X, Z, "sqeuclidean"))),
        ("laplacian", lambda X, Z: decay(cdist(X, Z, "cityblock"))),
        ("chi2", lambda X, Z: decay(-additive_chi2_kernel(X, Z))),
        ("linear", lambda X, Z: X @ Z.T),
        (polynomial_kernel, polynomial_kernel),
    ],
)
def test_views_equal_kernels_built_and_normalised_on_the_training_rows(kernel, by_hand):
    blocks = [by_hand(view.copy(), view[:40].copy()) for view in (FEATURES[:, :2], FEATURES[:, 2:])]
    blocks = [block / (block[:40].diagonal().mean() - block[:40].mean()) for block in blocks]
    train, new = [block[:40] for block in blocks], [block[40:] for block in blocks]
    model = MKLClassifier(views={"a": [0, 1], "b": slice(2, None)}, kernel=kernel)
    expected = scores(MKLClassifier(normalize=False), train, new)
    assert_allclose(scores(model, FEATURES[:40], FEATURES[40:]), expected, atol=1e-4)


def test_a_data_frame_names_its_views():
    expected = scores(MKLClassifier(views=[[0, 1], [2, 3], 4]), FEATURES[:40], FEATURES[40:])
    levels = pd.MultiIndex.from_arrays([["hue", "hue", "edge", "edge", "size"], list("abcde")])
    by_name = {"hue": ["hue_0", "hue_1"], "edge": FRAME.columns[2:4], "size": "size"}
    for frame, views in [
        (FRAME, "groups"),
        (FRAME.set_axis(levels, axis=1), "groups"),
        (FRAME, by_name),
    ]:
        model = MKLClassifier(views=views)
        assert_allclose(scores(model, frame[:40], frame[40:]), expected)
        assert list(model.named_weights_.index) == ["hue", "edge", "size"]


def test_columns_outside_every_view_may_hold_anything():
    frame = FRAME.assign(note="text", missing=np.nan)
    views = {"hue": ["hue_0", "hue_1"]}
    expected = scores(MKLClassifier(views=views), FRAME[:40], FRAME[40:])
    assert_allclose(scores(MKLClassifier(views=views), frame[:40], frame[40:]), expected)


def test_a_view_can_have_several_kernels():
    kernel = {"hue": ["chi2", "linear"], "edge": "rbf", "size": "rbf"}
    model = MKLClassifier(views="groups", kernel=kernel).fit(FRAME, Y)
    assert list(model.kernel_names_) == ["hue:chi2", "hue:linear", "edge", "size"]


@pytest.mark.parametrize(
    ("settings", "X", "message"),
    [
        ({}, np.array(KERNELS), r"expected \(n, n, m\)"),
        ({}, FEATURES, "`views`"),
        ({}, {"good": KERNELS[0], "far": 1 - KERNELS[1]}, "'far' .* distance"),
        ({"kernel_names": ["a"]}, KERNELS, "1 names; X holds 4"),
        ({"views": "groups", "kernel": "chi2"}, FRAME.assign(size=-1), "view 'size'"),
        ({"views": "groups"}, FRAME.assign(size=np.nan), "View 'size' holds NaN"),
        ({"views": "groups"}, FRAME.assign(size="big"), "View 'size' is not a matrix of numbers"),
        ({"views": "groups"}, FEATURES, "DataFrame"),
        ({"views": "groups", "kernel": "gauss"}, FRAME, "choose from rbf"),
        ({"views": {"a": ["hue_9"]}}, FRAME, "'hue_9', which X lacks"),
        ({"views": {"a": slice(3, 9)}}, FEATURES, "among the 5"),
        ({"views": {"a": [7]}}, FEATURES, "among the 5"),
        ({"views": {"a": []}}, FEATURES, "no columns"),
    ],
)
def test_bad_training_input_is_refused(settings, X, message):
    with pytest.raises(InputError, match=message):
        MKLClassifier(**settings).fit(X, Y)


@pytest.mark.parametrize("X", [NEW[:3], [block.T for block in NEW], np.array(NEW)])
def test_wrong_blocks_get_the_expected_shape(X):
    with pytest.raises(InputError, match=r"expected 4 kernels of shape \(rows, 40\)"):
        MKLClassifier().fit(TRAIN, Y[:40]).predict(X)


def test_kernels_too_large_for_the_memory_are_refused_before_they_are_built():
    with pytest.raises(InputError, match=r"need about 32,000.0 GB .* float32"):
        MKLClassifier(views="columns").fit(np.zeros((10**6, 2)), np.arange(10**6) % 2)


def test_scoring_in_batches_changes_nothing(monkeypatch):
    model = MKLClassifier(views="groups").fit(FRAME, Y)
    expected = model.decision_function(FRAME)
    monkeypatch.setattr("mtmkl.estimators.kernel_input._ENTRIES_PER_BLOCK", 7 * len(Y))
    assert_allclose(model.decision_function(FRAME), expected)


def test_normalising_copies_no_kernel():
    kernels, _, y = make_problem(0, n=500, m=15)
    X = np.moveaxis(np.array(kernels, dtype=np.float32), 0, -1)
    MKLClassifier().fit(X, y)  # compile first
    tracemalloc.start()
    MKLClassifier(C=[1, 2], cv=3).fit(X, y, np.ones(500))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.3 * X.nbytes
