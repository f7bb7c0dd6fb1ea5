import numpy as np
import pytest
from matplotlib.cbook import boxplot_stats
from scipy.stats import kendalltau

from mtmkl.evaluation import rank_shifts, relations
from mtmkl.evaluation.rank_shifts import Rankings, ranks_of
from mtmkl.report.figures.rank_shift import shift_boxes


def test_cooccurrence_conditions_on_the_given_class_and_skips_ignored_labels():
    labels = np.array([[1, 1], [1, -1], [1, -1], [1, 0], [-1, -1]])
    table = relations.cooccurrence(labels, ["chair", "table"])
    assert table.to_numpy().tolist() == [
        ["chair", "table", 1, 4 / 5],
        ["table", "chair", 1 / 3, 1 / 4],
    ]


def test_kendall_follows_the_papers_formula_and_survives_constant_scores():
    splits = np.random.default_rng(0).normal(size=(2, 30, 3)) * [1, 1, 0]
    order = np.sign(splits[:, :, None] - splits[:, None])
    expected = (order[..., 0] * order[..., 1]).sum(axis=(1, 2)).mean() / (30 * 29)
    tau = relations.score_correlations(splits, "abc").set_index(["source", "target"])["tau"]
    assert tau["a", "b"] == tau["b", "a"] == pytest.approx(expected)
    assert tau["a", "c"] == 0


@pytest.mark.parametrize(("most_signs", "error"), [(1e9, 1e-12), (3e4, 0.03)])
def test_kendall_is_scipys_with_ties_and_near_it_on_some_pairs(monkeypatch, most_signs, error):
    monkeypatch.setattr(relations, "MOST_SIGNS", most_signs)
    scores = np.random.default_rng(0).integers(5, size=(500, 2)).cumsum(axis=1)
    tau = relations.score_correlations([np.sort(scores, axis=0) + scores], "ab")["tau"][0]
    assert tau == pytest.approx(kendalltau(*(np.sort(scores, axis=0) + scores).T)[0], abs=error)


def test_a_relation_points_at_the_class_that_uses_it():
    target_by_source = np.array([[0, 0.8, 0.5], [0.7, 0, 0], [0, 0.2, 0]])
    table = relations.relations([target_by_source, target_by_source / 2], "abc")
    assert table.iloc[0].tolist() == ["b", "a", pytest.approx(0.6)]
    assert len(relations.strongest(table, 15)) == 4
    assert relations.strongest_pairs(table, 2) == [("b", "a"), ("b", "c")]


def four_images(splits=1):
    """The dog "d" climbs from last to first, past a cat and two other images."""
    labels = np.array([[1, -1], [-1, -1], [-1, 0], [-1, 1]])
    before = np.array([[4, 4], [3, 3], [2, 2], [1, 1]])
    after = np.array([[4, 1], [3, 3], [2, 2], [1, 4]])
    return Rankings(
        np.tile(list("abcd"), splits),
        np.vstack([labels] * splits),
        ranks_of([before] * splits),
        ranks_of([after] * splits),
    )


def test_a_rise_is_positive():
    table = rank_shifts.shift_summary(four_images(splits=2), ["cat", "dog"])
    columns = ["truth", "given", "items", "share_rose", "share_fell", "median_shift"]
    assert table[table["class"] == "dog"][columns].fillna("").to_numpy().tolist() == [
        ["present", "", 2, 1, 0, 3],
        ["absent", "", 4, 0, 0.5, -1.5],
        ["absent", "cat", 2, 0, 1, -3],
    ]


def test_the_gallery_holds_only_moves_in_the_right_direction():
    table = rank_shifts.largest_shifts(four_images(), ["cat", "dog"], ["cat", "dog"], per_row=3)
    assert table.to_numpy().tolist() == [
        ["dog", "present", "d", 4, 1],
        ["dog", "absent", "a", 1, 4],
    ]


def test_the_papers_test_set_gives_35_boxes_as_matplotlib_computes_them():
    before, after = np.random.default_rng(0).normal(size=(2, 3527, 2))
    rankings = Rankings(np.arange(3527), np.ones((3527, 2)), ranks_of([before]), ranks_of([after]))
    boxes = shift_boxes(rankings, ["cat", "dog"], [("cat", "dog")])
    assert boxes["items"].tolist() == [100] * 34 + [127]

    dog_shifts = (-before[:, 1]).argsort().argsort() - (-after[:, 1]).argsort().argsort()
    (expected,) = boxplot_stats(dog_shifts[(-before[:, 0]).argsort()[100:200]])
    figures = [expected[key] for key in ("whislo", "q1", "med", "q3", "whishi")]
    assert boxes.iloc[1].tolist() == ["cat", "dog", 101, 200, 100, *figures]
