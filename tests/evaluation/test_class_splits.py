import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score

from mtmkl.evaluation.class_splits import draw_class_split
from mtmkl.evaluation.metrics import mean_class_accuracy
from mtmkl.evaluation.splits import RareClassError


def labels_of(counts):
    return np.repeat(np.arange(len(counts)), counts)


def test_accuracy_agrees_with_scikit_learn():
    labels = labels_of([30, 5, 12])
    predictions = np.random.default_rng(0).integers(3, size=len(labels))
    expected = balanced_accuracy_score(labels, predictions)
    assert mean_class_accuracy(labels, predictions) == pytest.approx(expected)
    assert mean_class_accuracy(2 * labels, 2 * predictions) == pytest.approx(expected)


def test_the_caltech_protocol():
    labels = labels_of([31, 45, 80, 800])
    places, test = draw_class_split(labels, np.random.default_rng(0), 30, 50)
    assert np.bincount(labels[test]).tolist() == [1, 15, 50, 50]
    for size in (5, 30):
        assert np.bincount(labels[places < size]).tolist() == [size] * 4
    assert set(np.flatnonzero(places < 5)) < set(np.flatnonzero(places < 30))
    assert not set(np.flatnonzero(places < np.inf)) & set(test)


def test_small_classes_keep_a_fraction_for_testing_and_two_for_training():
    labels = labels_of([2, 3, 10, 100])
    places, test = draw_class_split(labels, np.random.default_rng(0), test_fraction=0.3)
    assert np.bincount(labels[test]).tolist() == [0, 1, 3, 30]
    assert np.bincount(labels[places < 5]).tolist() == [2, 2, 5, 5]
    assert np.bincount(labels[places < np.inf]).tolist() == [2, 2, 7, 70]
    with pytest.raises(RareClassError, match="index 1 has 1 training"):
        draw_class_split(labels_of([5, 1]), np.random.default_rng(0))


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("groups_mix_classes", [False, True])
def test_no_group_is_cut_and_the_smallest_size_spans_groups(seed, groups_mix_classes):
    rng = np.random.default_rng(seed)
    labels = labels_of([25, 30, 60])
    groups = rng.integers(6, size=len(labels)) + (0 if groups_mix_classes else 6 * labels)
    size = rng.choice([4, np.inf])
    places, test = draw_class_split(labels, rng, size, test_fraction=0.3, groups=groups)
    assert not set(groups[places < np.inf]) & set(groups[test])
    assert set(labels[test]) == {0, 1, 2}
    train = places < 2
    assert len(set(zip(labels[train], groups[train], strict=True))) == 6


def test_a_given_test_set_is_taken_whole_and_alone():
    labels, given = labels_of([20, 20]), np.arange(40) % 2 == 0
    places, test = draw_class_split(labels, np.random.default_rng(0), 3, 2, given_test=given)
    assert test.tolist() == np.flatnonzero(given).tolist()
    assert not given[places < np.inf].any()
