"""Which columns of a table matter: how much of its held-out signal goes when one is missing."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from mtmkl.kernels.views import Table
from mtmkl.methods.auto import kernel_weights
from mtmkl.methods.auto.bank import WeightedBank
from mtmkl.methods.auto.embeddings import Selected, learn_scalings, most_robust
from mtmkl.methods.auto.selection import association
from mtmkl.methods.model import KernelModel
from mtmkl.methods.training import TrainingSet

TOP_COLUMNS = 10
_TRIED_COLUMNS = 20  # in each fold; of a wider table, those most associated with the targets
_SCORED_SAMPLES = 100
_LEAST_SHARE = 0.05  # of the most important column's


def column_shares(
    alone: KernelModel, fitted: TrainingSet, everything: TrainingSet, held_out: np.ndarray
) -> pd.DataFrame:
    """For one fold, and a model on one table: view, column, the signal lost, and all of it.

    The signal is the covariance of scores and targets, which a linear model's columns share out.
    """
    train = next(view for view in fitted.views if view.name == alone.kernels.names[0])
    new = everything.only(np.random.default_rng(0).permutation(held_out)[:_SCORED_SAMPLES])
    table = next(view for view in new.views if view.name == train.name)
    assert isinstance(train, Table) and isinstance(table, Table)
    assert isinstance(alone.kernels, WeightedBank)

    points = most_robust(learn_scalings(train.values))(train.values)
    strengths = association(points, kernel_weights.deviations_of(fitted), fitted.group_numbers)
    for family in alone.kernels.bank.families:
        if isinstance(family.embedding, Selected):  # these may tell only beside each other
            strengths[family.embedding.columns] += strengths.max()
    tried = np.argsort(-strengths, kind="stable")[:_TRIED_COLUMNS]

    # One copy of the samples as they are, then one for each column.
    n = len(table)
    copies = table.values[np.tile(np.arange(n), 1 + len(tried))]
    cells = (np.arange(n, copies.shape[0]), tried.repeat(n))
    missing = sparse.csr_array((np.full(n * len(tried), np.nan), cells), copies.shape)
    scores = alone.score([replace(table, values=copies + missing)]).reshape(1 + len(tried), n, -1)
    units = np.ma.masked_invalid(fitted.targets).std(axis=0).filled(0)
    scores /= np.where(units > 0, units, np.inf) if not new.task.has_classes else 1
    signals = np.tensordot(scores, kernel_weights.deviations_of(new), 2)
    columns = [table.columns[at] if table.columns else str(at) for at in tried]
    lost = signals[0] - signals[1:]
    return pd.DataFrame(
        {"view": table.name, "column": columns, "lost": lost, "signal": signals[0] / len(tried)}
    )


def top_columns(folds: list[pd.DataFrame]) -> pd.DataFrame:
    """view, column, share. A column counts for nothing in the folds that did not try it."""
    if not folds:
        return pd.DataFrame({"view": [], "column": [], "share": []})
    sums = pd.concat(folds).groupby(["view", "column"], sort=False, as_index=False).sum()
    signals = sums.groupby("view")["signal"].transform("sum")
    sums = sums.assign(share=sums["lost"] / signals)[(sums["lost"] > 0) & (signals > 0)]
    sums = sums[sums["share"] > _LEAST_SHARE * sums.groupby("view")["share"].transform("max")]
    best = sums.assign(place=pd.factorize(sums["view"])[0])
    best = (
        best.sort_values(["place", "share"], ascending=[True, False])
        .groupby("view")
        .head(TOP_COLUMNS)
    )
    return best[["view", "column", "share"]].reset_index(drop=True)
