"""Covariates: views whose linear effects are always in the model, and are as good as unpenalised.

The other kernels are weighted by what they add to those effects. Then all are fitted together.
"""

from dataclasses import replace

import numpy as np
from scipy.linalg import solve

from mtmkl.kernels.views import Table
from mtmkl.methods.auto.bank import Bank
from mtmkl.methods.auto.embeddings import dense, learn_scalings
from mtmkl.methods.auto.objective import Weights
from mtmkl.methods.auto.reweighting import reweighted
from mtmkl.methods.training import TrainingSet
from mtmkl.solvers.held_out import patterns

PENALTY = 1.0  # on a standardised column: one sample's worth, which keeps collinear ones finite


def with_offsets(training: TrainingSet) -> TrainingSet:
    """With the part of the targets that a linear model of the covariates explains."""
    views = (view.compacted() for view in training.views if view.name in training.covariates)
    tables = [view.values for view in views if isinstance(view, Table)]
    if not tables:
        return training
    points = [dense(learn_scalings(values)["standard"](values)) for values in tables]
    design = np.column_stack([*points, np.ones(len(training.y))])
    penalties = np.diag([*[PENALTY] * (design.shape[1] - 1), 1e-6])

    def fitted(targets: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        found = np.zeros(targets.shape)
        for known, columns in patterns(targets):
            weighted = design[known].T * weights[known]
            sides = weighted @ targets[np.ix_(known, columns)]
            found[:, columns] = design @ solve(weighted @ design[known] + penalties, sides)
        return found, found

    task, y = training.task, training.y
    residuals = task.residuals(y, reweighted(training, fitted), training.sample_weights)
    return replace(training, offsets=np.nan_to_num(task.targets(y) - residuals))


def with_fixed_effects(bank: Bank, weights: Weights, training: TrainingSet) -> Weights:
    """The covariates' linear kernels get the weight at which their columns have that penalty."""
    fixed = [
        weights.penalty / PENALTY / scale
        if scale and family.kind == "standard" and bank.names[family.view] in training.covariates
        else 0
        for family in bank.families
        for scale in family.scales
    ]
    total = 1 + sum(fixed)
    return Weights((weights.kernels + fixed) / total, weights.penalty / total, weights.products)
