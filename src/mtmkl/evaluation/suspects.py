"""Labels that held-out predictions contradict so clearly that they are likely wrong."""

import numpy as np
import pandas as pd

from mtmkl.evaluation.bootstrap import mean_of_splits

OUTLYING = 4.0  # robust standard deviations of a target's errors
MAD_TO_SD = 1.4826
# How far a class's usual probability must have come from its frequency towards 1. A model that
# has not learnt the class is no evidence against its labels.
LEAST_SKILL = 0.4
MOST_PROBABLE = 0.2  # a label that the model finds more probable than this is in no real doubt


def robust_residuals(truth: np.ndarray, predictions: np.ndarray) -> np.ndarray:
    """A regression's absolute errors, in robust standard deviations."""
    errors = abs(predictions - truth)
    # Where most errors are next to nothing, as with counts of zero, the median says too little.
    # The mean is winsorised, or one wild prediction would excuse all other errors.
    table = pd.DataFrame(errors)
    usual = table.clip(upper=table.quantile(0.98, interpolation="lower"), axis=1).mean()
    overall = np.maximum(MAD_TO_SD * table.median(), usual.where(usual > 0, table.mean()))
    nearby = MAD_TO_SD * _median_nearby(errors, predictions)
    return errors / np.fmax(nearby, overall.to_numpy()).clip(1e-300)


def _median_nearby(errors: np.ndarray, predictions: np.ndarray) -> np.ndarray:
    """Among the samples with the closest predictions: large values tend to have large errors."""
    order = predictions.argsort(axis=0)
    in_order = pd.DataFrame(np.take_along_axis(errors, order, axis=0))
    medians = in_order.rolling(max(9, len(errors) // 20), 4, center=True).median().to_numpy()
    return np.take_along_axis(medians, order.argsort(axis=0), axis=0)


def confidently_wrong(given: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Confident learning (Northcutt, Jiang and Chuang, 2021), for classes that the model knows.

    A sample surely belongs to a class if it is as probable there as that class's samples usually
    are. The fraction of a class's sure samples that belong elsewhere says how many of its labels
    are wrong; they are taken to be those that lose by most to another class.
    """
    is_given = given[:, None] == np.arange(probabilities.shape[1])
    usual = mean_of_splits(np.where(is_given, probabilities, np.nan))
    sure = np.where(probabilities >= usual, probabilities, 0)
    margins = probabilities[is_given] - np.where(is_given, 0, probabilities).max(axis=1)
    wrong = np.zeros(len(given), bool)
    for label in np.unique(given).astype(int):
        members = np.flatnonzero(given == label)
        frequency, placed = len(members) / len(given), sure[members][sure[members].any(axis=1)]
        if len(placed) and usual[label] - frequency > LEAST_SKILL * (1 - frequency):
            count = round(len(members) * np.mean(placed.argmax(axis=1) != label))
            wrong[members[np.argsort(margins[members], kind="stable")[:count]]] = True
    return wrong & (margins < 0) & (probabilities[is_given] < MOST_PROBABLE)
