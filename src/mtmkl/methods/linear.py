"""The baseline: a linear model on all views, with its penalties chosen by exact held-out loss.

A table comes standardised, with its tails tamed, as TF-IDF if it holds counts, and as the columns
that clearly matter. Each of these has a penalty of its own.
A view of distances enters through the points that would lie at those distances.
"""

from functools import partial

import numpy as np

from mtmkl.kernels.bank import LINEAR_SHAPES, Bank
from mtmkl.methods import weighing
from mtmkl.methods.landmarks import Recipe, fit_weighed
from mtmkl.methods.machine import Machine
from mtmkl.methods.method import Choice, Method
from mtmkl.methods.ridge import Fitted
from mtmkl.methods.training import Training
from mtmkl.methods.unmasking import unmasked
from mtmkl.registry import MULTICLASS
from mtmkl.solvers.held_out_weights import Prior, Problem


def _without_products(bank: Bank, packed: np.ndarray, problem: Problem) -> Prior:
    prior = weighing.prior_of(bank, packed, problem)
    return prior._replace(centre=prior.centre._replace(products=0), of_products=0)


class Linear(Method):
    recipe = Recipe(partial(weighing.bank_of, shapes=LINEAR_SHAPES), _without_products)

    def fit(self, training: Training, choice: Choice) -> Machine:
        return fit_linear(training).machine


def fit_linear(training: Training) -> Fitted:
    fitted = fit_weighed(training, Linear.recipe)
    return unmasked(fitted, training) if training.task.name == MULTICLASS else fitted
