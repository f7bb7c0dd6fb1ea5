"""Which gene sets carry the signal, for a DataFrame."""

from collections.abc import Collection, Mapping
from itertools import chain

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mtmkl.datasets.gene_sets import match_genes
from mtmkl.errors import InputError
from mtmkl.estimators.auto import AutoMKLClassifier, AutoMKLRegressor, BaseAutoMKL
from mtmkl.estimators.survival import AutoMKLSurvival, is_structured
from mtmkl.estimators.targets import checked_targets
from mtmkl.evaluation.gene_sets import score_gene_sets
from mtmkl.kernels.views import Table

MOST_CLASSES = 10  # more whole numbers than this are a quantity


def gene_set_importance(
    X: pd.DataFrame,
    y: ArrayLike,
    sets: Mapping[str, Collection[str]],
    *,
    groups: ArrayLike | None = None,
) -> pd.DataFrame:
    """Which gene sets tell more about y than random sets of their size do.

    Parameters
    ----------
    X : DataFrame
        A column for each gene that was measured, in a set or not. NaN is a missing value. For
        several assays, pass `pd.concat({"rna": rna, "cnv": cnv}, axis=1)`.
    y : array-like
        Classes, a column for each label, or numbers. Fractions, or over ten different whole
        numbers, make a regression. For survival, a structured array of an event and a time.
    sets : dict
        Each set's genes, as from `read_gmt`. Sets may overlap.
    groups : array-like, optional
        Samples of one group are permuted together, as near-duplicates are.

    Returns
    -------
    DataFrame
        A row for each `set`, best first. `size` counts its genes that vary in X, and `score` is
        their mean squared correlation with y. `z` and `p` allow for the correlation between them,
        and `q` is the false discovery rate. Under two genes, a set has only its size.
    """
    if not isinstance(X, pd.DataFrame):
        raise InputError("X must be a DataFrame, whose columns are named after the genes.")
    sets = {name: list(map(str, genes)) for name, genes in sets.items()}  # Entrez ids are numbers
    X = X.select_dtypes(["number", "bool"])
    views = X.columns.get_level_values(0) if X.columns.nlevels > 1 else pd.Index(["X"] * X.shape[1])
    names = X.columns.get_level_values(-1).map(str)
    genes = match_genes(sets, {view: list(names[views == view]) for view in views.unique()}).genes
    values = np.hstack([X.loc[:, views == view].to_numpy(float, na_value=np.nan) for view in genes])
    frame = pd.DataFrame(values, X.index)
    training = _estimator_for(y)._training(frame, y, None, groups)
    (table,) = training.views
    assert isinstance(table, Table)
    return score_gene_sets(
        table.dense, [*chain(*genes.values())], sets, training.targets, training.groups
    )


def _estimator_for(y: ArrayLike) -> BaseAutoMKL:
    """The one whose task y has."""
    if is_structured(y):
        return AutoMKLSurvival()
    cells = checked_targets(AutoMKLClassifier(), y, allow_missing=True)
    distinct = pd.Series(cells.ravel()).dropna().drop_duplicates().infer_objects()
    if distinct.dtype.kind not in "iuf":
        return AutoMKLClassifier()
    are_codes = (distinct % 1 == 0).all() and len(distinct) <= MOST_CLASSES
    are_labels = cells.size == len(cells) or distinct.abs().max() <= 1
    return AutoMKLClassifier() if are_codes and are_labels else AutoMKLRegressor()
