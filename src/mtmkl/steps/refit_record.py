"""What either branch hands to the step that writes ``model.h5``."""

from dataclasses import dataclass

import numpy as np

from mtmkl.steps.records import Record


@dataclass(frozen=True)
class Refit(Record):
    """The chosen method, fitted on all the labelled items."""

    method: str
    rows: np.ndarray
    """(n,): the items that it was fitted on."""
    widths: np.ndarray
    """(kernels,): each kernel's `KernelConstants.width`, NaN for None."""
    scales: np.ndarray
    """(kernels,)"""
    weights: np.ndarray
    """(classes, kernels), then a column for each output kernel, with any joint one last."""
    coefficients: np.ndarray
    """(classes, n), or (kernels, classes, n) where each kernel has its own."""
    intercepts: np.ndarray
    """(classes,)"""
    held_out_scores: np.ndarray
    """(n, classes), for calibration: from fits that did not see the item. NaN rows are skipped."""
    stage_one_coefficients: np.ndarray | None = None
    """(classes, n), on the average kernel, or on the mixture `stage_one_weights`."""
    stage_one_intercepts: np.ndarray | None = None
    stage_one_scores: np.ndarray | None = None
    """(n, classes), cross-validated."""
    stage_one_weights: np.ndarray | None = None
    """(kernels,)"""
    joint_width: np.ndarray | None = None
    """(1,), if there is a joint output kernel."""


def refit_rows(labels: np.ndarray, most: int, seed: int) -> np.ndarray:
    """All rows, or a sample of ``most`` in which every class keeps some of each sign."""
    order = np.random.default_rng(seed).permutation(len(labels))
    needed = np.zeros(len(labels), bool)
    for column in labels[order].T:
        for sign in (1, -1):
            needed[np.flatnonzero(column == sign)[:10]] = True
    return np.sort(order[np.argsort(~needed, kind="stable")][: max(most, needed.sum())])
