"""The test of gene sets: right where it can be checked, and seldom wrong under either null."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.base import clone

from mtmkl import AutoMKLClassifier, InputError, gene_set_importance, load, read_gmt
from mtmkl.evaluation.gene_sets import score_gene_sets

GENES = [f"G{at}" for at in range(400)]
SETS = {f"set {at}": GENES[20 * at : 20 * at + 20] for at in range(20)}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def expression(rng, samples=90):
    """The genes of each set have a correlation of 0.3."""
    shared = rng.normal(size=(samples, 20)).repeat(20, axis=1)
    return pd.DataFrame(0.65 * shared + rng.normal(size=shared.shape), columns=GENES)


def called(table):
    return table["set"][table["q"] < 0.05].tolist()


def test_the_score_and_p_agree_with_scipys_permutation_test(rng):
    X, y = expression(rng, 40), np.arange(40) % 2
    X[SETS["set 0"]] += 0.4 * y[:, None]
    best = gene_set_importance(X, y, SETS).set_index("set").query("p < 0.1")
    ranks = stats.zscore(stats.rankdata(X, axis=0))
    assert len(best)
    for name, row in best.iterrows():
        squares = [stats.spearmanr(X[gene], y).statistic ** 2 for gene in SETS[name]]
        assert row["score"] == pytest.approx(np.mean(squares), rel=1e-4)
        contrast = X.columns.isin(SETS[name]) / 20 - 1 / 400
        exact = stats.permutation_test(
            [stats.zscore(y)],
            lambda y, axis, contrast=contrast: (y @ ranks) ** 2 @ contrast,
            permutation_type="pairings",
            alternative="greater",
            rng=rng,
        )
        assert row["p"] == pytest.approx(exact.pvalue, abs=0.02)


@pytest.mark.parametrize("task", ["binary", "multiclass", "multilabel", "regression"])
def test_the_true_set_alone_is_called_despite_missing_values(task, rng):
    X, cause = expression(rng), rng.normal(size=90)
    X[SETS["set 3"]] += np.outer(cause, rng.choice([-1, 1], 20))
    y = {
        "binary": np.where(cause > 0, "yes", "no"),
        "multiclass": np.digitize(cause, [-0.5, 0.5]),
        "multilabel": np.column_stack([rng.random(90) < 0.5, cause > 0]).astype(int),
        "regression": np.column_stack([1000 * rng.normal(size=90), cause]),
    }[task]
    X, y = X.mask(rng.random(X.shape) < 0.1), pd.DataFrame(y).squeeze()
    table = gene_set_importance(X, y.mask(rng.random(y.shape) < 0.1), SETS)
    assert list(table) == ["set", "size", "score", "z", "p", "q"]
    assert called(table) == [table["set"][0]] == ["set 3"]


def test_random_sets_are_not_called_where_most_genes_have_signal(rng):
    y = np.arange(90) % 2
    X = expression(rng) + np.outer(y, rng.normal(size=400))
    table = gene_set_importance(X, y, {at: rng.choice(GENES, 20, False) for at in range(1000)})
    assert (table["p"] < 0.05).mean() < 0.065
    assert not called(table)


def test_correlated_sets_are_not_called_with_shuffled_labels(rng):
    X, y = expression(rng, 40), np.arange(40) % 2
    tables = pd.concat(gene_set_importance(X, rng.permutation(y), SETS) for _ in range(25))
    assert (tables["p"] < 0.05).mean() < 0.07
    assert (tables["q"] < 0.05).mean() < 0.01


def test_a_set_that_only_tells_patients_apart_is_not_called_with_groups(rng):
    groups = np.arange(12).repeat(np.arange(6, 18))
    X = expression(rng, len(groups))
    X[SETS["set 0"]] += rng.normal(size=(12, 20))[groups]
    arguments = X.to_numpy(), GENES, SETS, groups[:, None] % 2.0
    assert "set 0" in called(score_gene_sets(*arguments))
    assert not called(score_gene_sets(*arguments, groups))
    assert not called(gene_set_importance(X, groups % 2, SETS, groups=[f"p{at}" for at in groups]))


def test_four_samples_prove_nothing(rng):
    X, y = expression(rng, 4), np.array([0, 0, 1, 1])
    X[SETS["set 0"]] += 100 * y[:, None]
    assert gene_set_importance(X, y, SETS)["p"].min() > 0.25


def test_a_set_that_only_echoes_a_covariate_is_not_called(rng):
    X, (age, cause) = expression(rng, 150), rng.normal(size=(2, 150, 1))
    X[SETS["set 0"]] += age
    X[SETS["set 1"]] += cause
    arguments = X.to_numpy(), GENES, SETS, age + cause
    assert sorted(called(score_gene_sets(*arguments))) == ["set 0", "set 1"]
    assert called(score_gene_sets(*arguments, covariates=age)) == ["set 1"]


def test_a_gene_in_several_views_counts_once_and_rows_are_matched_by_id(rng):
    rna, cnv = (expression(rng).rename(index="s{}".format) for _ in range(2))
    y = pd.Series(np.arange(90) % 2, rna.index)
    cnv[SETS["set 5"]] += 1.5 * y.to_numpy()[:, None]
    rna["G0"] = cnv["G0"] = 0.1
    clinical = pd.DataFrame({"echo": y, "site": "a"})
    X = pd.concat({"rna": rna, "cnv": cnv, "clinical": clinical}, axis=1)
    table = gene_set_importance(X, y[::-1], SETS | {"absent": ["G1", "TP53"]})
    assert called(table) == ["set 5"]
    assert table.set_index("set")["size"][["set 5", "set 0", "absent"]].tolist() == [20, 19, 1]
    assert table.iloc[-1].isna().tolist() == [False, False, True, True, True, True]


def test_what_cannot_be_tested_is_refused(rng):
    X, y = expression(rng, 20), np.arange(20) % 2
    with pytest.raises(InputError, match="must be a DataFrame"):
        gene_set_importance(X.to_numpy(), y, SETS)
    with pytest.raises(InputError, match="other genes to be compared with"):
        gene_set_importance(X, y, {"all": GENES})
    with pytest.raises(InputError, match="do not vary"):
        gene_set_importance(X, np.full(20, 0.1), SETS)


def test_sets_are_views_though_they_overlap_and_genes_are_missing(rng, tmp_path):
    (tmp_path / "a.gmt").write_text("a\t\tG0\tG1\tTP53\nb\t\tG1\tG30\tG50\nabsent\t\tBAX\tMDM2\n")
    X, sets = expression(rng), read_gmt(tmp_path / "a.gmt")
    y = X["G0"] > 0
    model = clone(AutoMKLClassifier(views=sets)).fit(X[:60], y[:60])
    assert list(model.view_shares_.index) == ["a", "b"]
    model.save(tmp_path / "model.h5")
    assert load(tmp_path / "model.h5").score(X[60:], y[60:]) > 0.8
    with pytest.raises(InputError, match="'TP53', which X lacks"):
        AutoMKLClassifier(views=dict(sets)).fit(X, y)


def test_the_manuals_example_runs_and_its_assertions_hold(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (Path(__file__).parents[2] / "docs" / "gene_sets.md").read_text(encoding="utf-8")
    (example,) = re.findall(r"```python\n(.*?)```", page, flags=re.DOTALL)
    exec(example, {})
