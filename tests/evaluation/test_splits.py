import numpy as np
import pytest
from numpy.random import default_rng

from mtmkl import InputError
from mtmkl.evaluation.splits import assign_folds, carve_validation, random_split


def labels_with(n_rows, positives_per_class, rng):
    labels = np.full((n_rows, len(positives_per_class)), -1, dtype=np.int8)
    for column, count in enumerate(positives_per_class):
        labels[rng.choice(n_rows, count, replace=False), column] = 1
    return labels


def fewest_of_a_sign(labels):
    return min((labels == 1).sum(axis=0).min(), (labels == -1).sum(axis=0).min())


def assert_every_side_has_every_class(labels, parts):
    for part, fewest in enumerate([2, 1, 1]):
        assert fewest_of_a_sign(labels[parts == part]) >= fewest


def assert_groups_are_whole(groups, parts):
    assert len(set(zip(groups, parts, strict=True))) == len(set(groups))


def test_the_papers_sizes_are_drawn_without_looking_at_labels():
    first, second = (labels_with(7054, [200] * 20, default_rng(seed)) for seed in (1, 2))
    parts = random_split(first, default_rng(0))
    assert parts.dtype == np.int8
    assert np.bincount(parts).tolist() == [1764, 1763, 3527]
    assert np.array_equal(parts, random_split(second, default_rng(0)))
    assert not np.array_equal(parts, random_split(first, default_rng(1)))


def test_a_repair_makes_no_more_swaps_than_needed():
    for seed in range(10):
        rare = labels_with(200, [4], default_rng(100 + seed))
        drawn = random_split(labels_with(200, [100], default_rng(99)), default_rng(seed))
        repaired = random_split(rare, default_rng(seed))
        lacking = np.maximum([2, 1, 1] - np.bincount(drawn[rare[:, 0] == 1], minlength=3), 0)
        assert (drawn != repaired).sum() == 2 * lacking.sum()


@pytest.mark.parametrize("grouped", [False, True])
def test_rare_and_nearly_universal_classes_reach_every_side_and_fold(grouped):
    for seed in range(10):
        rng = default_rng(seed)
        labels = labels_with(120, [7, 7, 8, 9, 60, 113] if grouped else [4, 4, 5, 60, 116], rng)
        groups = np.repeat([f"site {i}" for i in range(60)], 2) if grouped else np.arange(120)
        parts = random_split(labels, rng, groups=groups if grouped else None)
        assert np.bincount(parts).tolist() == [30, 30, 60]
        assert_every_side_has_every_class(labels, parts)
        assert_groups_are_whole(groups, parts)

        training = parts == 0
        folds = assign_folds(labels[training], 5, rng, groups[training] if grouped else None)
        assert_groups_are_whole(groups[training], folds)
        assert np.ptp(np.bincount(folds, minlength=5)) <= 4
        assert all(fewest_of_a_sign(labels[training][folds != fold]) for fold in range(5))


def test_four_unequal_groups_are_enough():
    groups = np.repeat(range(4), [40, 4, 4, 4])
    labels = np.resize([1, -1], (52, 1))
    for seed in range(5):
        parts = random_split(labels, default_rng(seed), groups=groups)
        assert sorted(parts[[0, 40, 44, 48]]) == [0, 0, 1, 2]


def test_a_class_too_rare_is_named():
    labels = labels_with(50, [20, 3], default_rng(0))
    with pytest.raises(InputError, match="index 1 is positive in 3 samples") as caught:
        random_split(labels, default_rng(0))
    assert caught.value.class_index == 1


def test_classes_that_cannot_all_be_spread_are_refused():
    # Three rows, each pair of which is a class, cannot be parted by two folds.
    labels = np.array([[1, 1, -1], [1, -1, 1], [-1, 1, 1], [-1, -1, -1], [-1, -1, -1]])
    with pytest.raises(InputError, match="other rare classes"):
        assign_folds(labels, 2, default_rng(0))


def test_validation_is_carved_from_the_training_rows_alone():
    labels = np.vstack([labels_with(90, [3, 40], default_rng(seed)) for seed in (0, 1)])
    given = np.repeat([0, 2], 90)
    parts = carve_validation(labels, given, default_rng(0))
    assert np.bincount(parts).tolist() == [60, 30, 90]
    assert np.array_equal(parts == 2, given == 2)
    assert_every_side_has_every_class(labels, parts)
    assert np.array_equal(carve_validation(labels, parts, default_rng(1)), parts)


def test_a_given_split_that_cuts_a_group_or_lacks_a_class_is_refused():
    labels, given = np.resize([1, -1], (20, 1)), np.repeat([0, 2], 10)
    with pytest.raises(InputError, match="group '3' lies on two sides"):
        carve_validation(labels, given, default_rng(0), groups=np.arange(20) // 3)
    given[:5], labels[:5] = 1, -1
    with pytest.raises(InputError, match="the validation part"):
        carve_validation(labels, given, default_rng(0))
