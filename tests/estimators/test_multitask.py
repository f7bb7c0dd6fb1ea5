"""MultiTaskMKL against the two stages done by hand."""

import numpy as np
import pandas as pd
import pytest
from mkl_problems import make_multilabel
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import KFold, LeaveOneOut, ShuffleSplit, cross_val_predict
from sklearn.svm import SVC

from mtmkl import InputError, MKLClassifier, MultiTaskMKL

FEATURES, LABELS = make_multilabel(0)
VIEWS = {"left": slice(6), "right": slice(6, 12)}


def test_it_equals_libsvm_then_equation_one_then_mkl():
    blocks = [rbf_kernel(FEATURES[:150, view], FEATURES[:100, view]) for view in VIEWS.values()]
    average, labels, exact = sum(blocks) / 2, LABELS[:100], {"normalize": False, "tol": 1e-9}
    outputs = []
    for y in labels.T:
        libsvm = SVC(kernel="precomputed", C=4, tol=1e-8)
        held_out = cross_val_predict(
            libsvm, average[:100], y, cv=KFold(5), method="decision_function"
        )
        scores = np.append(held_out, libsvm.fit(average[:100], y).decision_function(average[100:]))
        outputs.append(np.exp(-(np.subtract.outer(scores, held_out) ** 2)))

    model = MultiTaskMKL(C=2, outputs="paper", first_stage_C=4, cv=KFold(5), **exact)
    model.fit([block[:100] for block in blocks], labels)
    found = model.decision_function([block[100:] for block in blocks])
    for task, y in enumerate(labels.T):
        kernels = np.dstack(blocks + outputs[:task] + outputs[task + 1 :])
        alone = MKLClassifier(C=2, **exact).fit(kernels[:100], y)
        assert_allclose(found[:, task], alone.decision_function(kernels[100:]), atol=1e-3)
        assert_allclose(np.delete(model.weights_[task], 2 + task), alone.weights_, atol=1e-3)


def test_the_relations_are_labelled_and_find_the_planted_one():
    labels = pd.DataFrame(LABELS, columns=["horse", "rider", "cloud"])
    model = MultiTaskMKL(C=0.1, views=VIEWS).fit(FEATURES, labels)
    relations = model.relations_
    assert (relations.index.name, relations.columns.name) == ("target", "source")
    assert not np.diag(relations).any()
    assert relations.loc["rider", "horse"] > relations.loc["rider", "cloud"]
    assert relations.loc["horse", "rider"] > relations.loc["horse", "cloud"]
    assert model.named_weights_.loc["rider", "output:horse"] == relations.loc["rider", "horse"]


def test_each_class_takes_its_best_c_even_if_rare_or_absent():
    labels = np.column_stack([LABELS, np.arange(300) < 2, np.zeros(300)])
    Cs = np.array([0.01, 1, 100])
    model = MultiTaskMKL(C=Cs, views=VIEWS, cv=3).fit(FEATURES, labels)
    assert_allclose(model.C_[:4], Cs[np.nanmean(model.cv_scores_[..., :4], axis=0).argmax(axis=0)])
    assert np.isfinite(model.decision_function(FEATURES)).all()
    assert not model.predict(FEATURES)[:, 4].any()


def test_folds_must_cover_every_row_once():
    with pytest.raises(InputError, match="exactly once"):
        MultiTaskMKL(views=VIEWS, cv=ShuffleSplit(3, random_state=0)).fit(FEATURES, LABELS)


def test_tuned_equals_ridge_then_standardised_kernels_then_mkl():
    train, labels = FEATURES[:100], 2.0 * LABELS[:100] - 1
    kernel = FEATURES[:150] @ train.T / train.var(axis=0).sum()
    ridge = Ridge(alpha=0.1 * train.var(axis=0).sum())
    held_out = cross_val_predict(ridge, train, labels, cv=LeaveOneOut())
    z = np.vstack([held_out, ridge.fit(train, labels).predict(FEATURES[100:150])]) / held_out.std(0)
    squares = (z[:, None] - z[:100]) ** 2
    together = squares.sum(axis=2, keepdims=True)
    outputs = np.exp(-np.dstack([squares / 8, together / (0.6 * together[:100].mean())]))
    outputs *= np.array([0.03, 0.03, 0.03, 0.3]) / (1 - outputs[:100].mean(axis=(0, 1)))

    model = MultiTaskMKL(tol=1e-9).fit([kernel[:100]], labels)
    found = model.decision_function([kernel[100:]])
    for task, y in enumerate(labels.T):
        kernels = np.dstack([kernel, np.delete(outputs, task, axis=2)])
        alone = MKLClassifier(normalize=False, tol=1e-9).fit(kernels[:100], y)
        assert_allclose(found[:, task], alone.decision_function(kernels[100:]), atol=1e-3)
    assert model.named_weights_.columns[-1] == "all outputs"


def test_tuned_does_not_depend_on_the_kernels_scale_or_number():
    kernel = rbf_kernel(FEATURES[:150], FEATURES[:100])

    def scores(kernels, C):
        model = MultiTaskMKL(C=C, normalize=False, tol=1e-9)
        return model.fit([k[:100] for k in kernels], LABELS[:100]).decision_function(kernels)

    assert_allclose(scores([3 * kernel] * 4, 1 / 6), scores([kernel], 1), atol=1e-3)


@pytest.mark.parametrize("wrong", [{"outputs": "literal"}, {"first_stage_C": 0}, {"p": 0}])
def test_a_wrong_setting_is_named(wrong):
    with pytest.raises(InputError, match=f"{next(iter(wrong))} is"):
        MultiTaskMKL(views=VIEWS, **wrong).fit(FEATURES, LABELS)
