"""Tables that every task has: the methods' scores, weights and choices."""

from functools import cache

import numpy as np
import pandas as pd

from mtmkl.evaluation.relations import JOINT_KERNEL_NAME, output_kernel_name
from mtmkl.records import Fit
from mtmkl.results.run import Run


def methods(run: Run) -> pd.DataFrame:
    scores = {method: run.board.score(method) for method in run.methods}
    rows = [(method, each.value, each.low, each.high) for method, each in scores.items()]
    return pd.DataFrame(rows, columns=["method", "score", "score_low", "score_high"])


def weights(run: Run) -> pd.DataFrame:
    """The class is blank where all classes share the weights."""
    return pd.concat([_weights_of(fit, run) for fit in run.fits], ignore_index=True)


@cache
def kernel_shares(run: Run) -> pd.DataFrame:
    """Each feature kernel's share of their weight, as a mean over classes and splits."""
    rows = []
    for fit in run.fits:
        by_class = pd.DataFrame(fit.feature_weights)
        shares = by_class.div(by_class.sum(axis=1), axis=0).mean()
        rows += [(fit.method, *each) for each in zip(fit.feature_kernels, shares, strict=True)]
    table = pd.DataFrame(rows, columns=["method", "kernel", "share"])
    return table.groupby(["method", "kernel"], sort=False, as_index=False)["share"].mean()


def choices(run: Run) -> pd.DataFrame:
    """What validation chose for the methods that search more than C."""
    rows = [(fit.split, fit.method, fit.choice) for fit in run.fits if fit.choice]
    return pd.DataFrame(rows, columns=["split", "method", "choice"])


def _weights_of(fit: Fit, run: Run) -> pd.DataFrame:
    classes = [None] if run.task == "multiclass" else run.data.classes
    kernels, matrix = list(fit.feature_kernels), fit.feature_weights[: len(classes)]
    is_own = np.zeros(matrix.shape, bool)
    if fit.output_weights is not None:
        kernels += map(output_kernel_name, run.data.classes)
        matrix, is_own = (
            np.c_[matrix, fit.output_weights],
            np.c_[is_own, np.eye(len(classes), dtype=bool)],
        )
    if fit.joint_weights is not None:
        kernels.append(JOINT_KERNEL_NAME)
        matrix, is_own = np.c_[matrix, fit.joint_weights], np.pad(is_own, [(0, 0), (0, 1)])
    targets, sources = np.nonzero(~is_own)
    names = {
        "class": np.array(classes, object)[targets],
        "kernel": np.array(kernels, object)[sources],
    }
    return pd.DataFrame(
        {"split": fit.split, "method": fit.method, **names, "weight": matrix[~is_own]}
    )
