"""Bursts of every length are found, and the usual likenesses of ordinary samples are not."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from experiments import distance_views

from mtmkl.datasets.encoding import training_frame
from mtmkl.evaluation.approximate_neighbours import ManyNeighbours
from mtmkl.evaluation.groups import joined
from mtmkl.evaluation.neighbours import Neighbours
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


def test_a_tight_class_is_no_burst_but_duplicates_within_it_are_found():
    rng, classes = np.random.default_rng(0), np.arange(240) // 30
    values = 3 * rng.normal(size=(8, 50))[classes] + rng.normal(size=(240, 50))
    values[1::10] = values[::10] + rng.normal(0, 0.05, (24, 50))
    samples = np.arange(240)
    expected = np.where(samples % 10 == 1, samples - 1, samples)
    assert (clusters(values, classes=classes) == joined(expected, expected)).all()


def test_rows_that_coincide_by_chance_are_no_duplicates():
    rng = np.random.default_rng(0)
    flags, measure = rng.integers(2, size=(300, 7)), rng.normal(size=(300, 1))
    category = np.eye(8)[rng.integers(8, size=300)]
    for values in (flags, np.c_[flags[:, :3], measure], np.c_[category, measure]):
        assert clusters(values).max() >= 295


def test_rows_that_share_several_categories_are_no_duplicates():
    rng = np.random.default_rng(0)
    levels = pd.DataFrame(
        {name: rng.choice(list("xyz"), 1000, p=[0.6, 0.3, 0.1]) for name in "abcdefg"}
    )
    frame, _ = training_frame("view", levels.assign(age=rng.normal(size=1000)))
    assert Neighbours.of([Table("view", frame.to_numpy(), list(frame))]).clusters().max() >= 990


def test_samples_that_lack_the_same_views_are_no_duplicates():
    first, *others = np.random.default_rng(0).normal(size=(4, 150, 40))
    for values in others:
        values[:6] = np.nan
    assert clusters(first, *others).max() == 149


def test_a_given_kernel_has_its_say_on_what_is_a_duplicate():
    first, *others = np.random.default_rng(0).normal(size=(3, 150, 40))
    first[1:3] = first[0] + 0.01
    for values in others:
        values[1] = values[0] + 0.01
    views = [Table("view", first), *(Matrix.of("kernel", values @ values.T) for values in others)]
    assert Neighbours.of(views).clusters()[:3].tolist() == [0, 0, 1]


@pytest.mark.parametrize("search", [Neighbours, ManyNeighbours])
def test_images_that_are_alike_in_colour_alone_are_no_duplicates(search):
    shape, *colours = np.random.default_rng(0).normal(size=(5, 300, 40))
    for values in colours:
        values[:8] /= 10  # black and white
    for values in (shape, *colours):
        values[21] = values[20] + 0.05
    views = [
        replace(view, group="colour" if at else "shape")
        for at, view in enumerate(distance_views([shape, *colours]))
    ]
    found = search.of(views).clusters()
    assert (found[20], found.max()) == (found[21], 298)
