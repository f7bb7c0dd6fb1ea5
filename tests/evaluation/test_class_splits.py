import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score, confusion_matrix

from mtmkl.evaluation.accuracy import confusion_shares, mean_class_accuracy
from mtmkl.evaluation.class_splits import draw_class_split
from mtmkl.evaluation.splits import RareClassError


def labels_of(counts):
    return np.repeat(np.arange(len(counts)), counts)


def test_accuracy_and_confusion_agree_with_scikit_learn():
    labels = labels_of([30, 5, 12])
    predictions = np.random.default_rng(0).integers(3, size=len(labels))
    expected = balanced_accuracy_score(labels, predictions)
    assert mean_class_accuracy(labels, predictions) == pytest.approx(expected)
    assert mean_class_accuracy(2 * labels, 2 * predictions) == pytest.approx(expected)
    theirs = confusion_matrix(labels, predictions, normalize="true")
    np.testing.assert_allclose(confusion_shares(labels, predictions, 3), theirs)


def test_the_caltech_protocol():
    labels = labels_of([31, 45, 80, 800])
    split = draw_class_split(labels, np.random.default_rng(0), 30, 50)
    assert np.bincount(labels[split.test]).tolist() == [1, 15, 50, 50]
    for size in (5, 30):
        assert np.bincount(labels[split.train(size)]).tolist() == [size] * 4
    assert set(split.train(5)) < set(split.train(30))
    assert not set(split.train(np.inf)) & set(split.test)


def test_small_classes_keep_a_share_for_testing_and_two_for_training():
    labels = labels_of([2, 3, 10, 100])
    split = draw_class_split(labels, np.random.default_rng(0), test_share=0.3)
    assert np.bincount(labels[split.test]).tolist() == [0, 1, 3, 30]
    assert np.bincount(labels[split.train(5)]).tolist() == [2, 2, 5, 5]
    assert split.most_per_class == 70
    with pytest.raises(RareClassError, match="index 1 has 1 training"):
        draw_class_split(labels_of([5, 1]), np.random.default_rng(0))


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("groups_mix_classes", [False, True])
def test_no_group_is_cut_and_the_smallest_size_spans_groups(seed, groups_mix_classes):
    rng = np.random.default_rng(seed)
    labels = labels_of([25, 30, 60])
    groups = rng.integers(6, size=len(labels)) + (0 if groups_mix_classes else 6 * labels)
    split = draw_class_split(labels, rng, rng.choice([4, np.inf]), test_share=0.3, groups=groups)
    assert not set(groups[split.train(np.inf)]) & set(groups[split.test])
    assert set(labels[split.test]) == {0, 1, 2}
    train = split.train(2)
    assert len(set(zip(labels[train], groups[train], strict=True))) == 6


def test_a_given_test_set_is_taken_whole_and_alone():
    labels, given = labels_of([20, 20]), np.arange(40) % 2 == 0
    split = draw_class_split(labels, np.random.default_rng(0), 3, 2, given_test=given)
    assert split.test.tolist() == np.flatnonzero(given).tolist()
    assert not given[split.train(np.inf)].any()
