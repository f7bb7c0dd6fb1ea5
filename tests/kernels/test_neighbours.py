"""Bursts of every length are found, and the usual likenesses of ordinary items are not."""

import numpy as np
import pytest

from mtmkl.kernels.groups import joined
from mtmkl.kernels.neighbours import Neighbours
from mtmkl.kernels.views import Matrix, Table


def clusters(*tables, classes=None):
    members = None if classes is None else classes[:, None] == np.unique(classes)
    views = [Table("view", values.astype(float)) for values in tables]
    return Neighbours.of(views).clusters(members)


@pytest.mark.parametrize(("count", "length"), [(60, 2), (5, 8), (10, 25), (5, 80)])
def test_bursts_are_found_whole(count, length):
    rng, burst = np.random.default_rng(0), np.arange(count * length) // length
    values = rng.normal(size=(count, 40))[burst] + rng.normal(0, 0.2, (len(burst), 40))
    assert (clusters(values) == burst).all()


def test_a_tight_class_is_no_burst_but_copies_within_it_are_found():
    rng, classes = np.random.default_rng(0), np.arange(240) // 30
    values = 3 * rng.normal(size=(8, 50))[classes] + rng.normal(size=(240, 50))
    values[1::10] = values[::10] + rng.normal(0, 0.05, (24, 50))
    items = np.arange(240)
    expected = np.where(items % 10 == 1, items - 1, items)
    assert (clusters(values, classes=classes) == joined(expected, expected)).all()


def test_rows_that_coincide_by_chance_are_no_copies():
    rng = np.random.default_rng(0)
    flags, measure = rng.integers(2, size=(300, 7)), rng.normal(size=(300, 1))
    category = np.eye(8)[rng.integers(8, size=300)]
    for values in (flags, np.c_[flags[:, :3], measure], np.c_[category, measure]):
        assert clusters(values).max() >= 295


def test_items_that_lack_the_same_views_are_no_copies():
    first, *others = np.random.default_rng(0).normal(size=(4, 150, 40))
    for values in others:
        values[:6] = np.nan
    assert clusters(first, *others).max() == 149


def test_a_given_kernel_has_its_say_on_what_is_a_copy():
    first, *others = np.random.default_rng(0).normal(size=(3, 150, 40))
    first[1:3] = first[0] + 0.01
    for values in others:
        values[1] = values[0] + 0.01
    views = [Table("view", first), *(Matrix.of("kernel", each @ each.T) for each in others)]
    assert Neighbours.of(views).clusters()[:3].tolist() == [0, 0, 1]
