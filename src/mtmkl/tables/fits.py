"""Tables that every task has: the methods' scores, weights and choices."""

from functools import cache

import numpy as np
import pandas as pd

from mtmkl.evaluation.relations import JOINT_KERNEL_NAME, output_kernel_name
from mtmkl.io.records import Fit
from mtmkl.tables.run import Run


def methods(run: Run) -> pd.DataFrame:
    rows = [(method, *run.board.score(method).with_interval) for method in run.methods]
    return pd.DataFrame(rows, columns=["method", "score", "score_low", "score_high"])


def weights(run: Run) -> pd.DataFrame:
    """The class is blank where all classes share the weights."""
    return pd.concat([_weights_of(fit, run) for fit in run.fits], ignore_index=True)


@cache
def kernel_shares(run: Run) -> pd.DataFrame:
    """The feature kernels' weights, scaled to a sum of 1, as a mean over classes and splits."""
    rows = []
    for fit in run.fits:
        by_class = pd.DataFrame(fit.feature_weights, columns=fit.feature_kernels)
        normalised = by_class.div(by_class.sum(axis=1), axis=0).mean()
        rows += [(fit.method, kernel, weight) for kernel, weight in normalised.items()]
    table = pd.DataFrame(rows, columns=["method", "kernel", "share"])
    return table.groupby(["method", "kernel"], sort=False, as_index=False)["share"].mean()


def learnt_weights(table: pd.DataFrame) -> pd.DataFrame:
    """`kernel_shares` as (kernel, method), without the methods whose weights are all equal."""
    wide = table.pivot_table("share", "kernel", "method", sort=False)
    return wide.loc[:, wide.max() - wide.min() > 1e-6]


def choices(run: Run) -> pd.DataFrame:
    """What validation chose for the methods that search more than C."""
    rows = [(fit.split, fit.method, fit.choice) for fit in run.fits if fit.choice]
    return pd.DataFrame(rows, columns=["split", "method", "choice"])


def _weights_of(fit: Fit, run: Run) -> pd.DataFrame:
    classes = np.array(run.task.separate_columns(run.data.classes) or [""], object)
    kernels, matrix = list(fit.feature_kernels), fit.feature_weights[: len(classes)]
    is_own = np.zeros(matrix.shape, bool)
    if fit.output_weights is not None:
        kernels += map(output_kernel_name, run.data.classes)
        matrix = np.c_[matrix, fit.output_weights]
        is_own = np.c_[is_own, np.eye(len(classes), dtype=bool)]
    if fit.joint_weights is not None:
        kernels.append(JOINT_KERNEL_NAME)
        matrix, is_own = np.c_[matrix, fit.joint_weights], np.pad(is_own, [(0, 0), (0, 1)])
    targets, sources = np.nonzero(~is_own)
    names = {"class": classes[targets], "kernel": np.array(kernels, object)[sources]}
    return pd.DataFrame(
        {"split": fit.split, "method": fit.method, **names, "weight": matrix[~is_own]}
    )
