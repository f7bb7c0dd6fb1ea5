"""Labels that held-out predictions contradict so clearly that they are likely wrong."""

import numpy as np
import pandas as pd

from mtmkl.evaluation.bootstrap import mean_of_splits

OUTLYING = 4.0  # robust standard deviations of a target's errors
MAD_TO_SD = 1.4826
# How far a class's usual probability must have come from its frequency towards 1. A model that
# has not learnt the class is no witness against its labels.
LEAST_SKILL = 0.15


def wrongness(task: str, truth: np.ndarray, predictions: np.ndarray) -> np.ndarray:
    """(items, classes): how far the prediction is from each label; NaN where there is no label.

    It is 1 less the probability of the given label, or a regression's error in robust standard
    deviations. With one class an item, only that class counts as a label.
    """
    if task == "regression":
        errors = abs(predictions - truth)
        # Where most errors are next to nothing, as with counts of zero, the median says too little.
        overall = np.maximum(MAD_TO_SD * pd.DataFrame(errors).median(), mean_of_splits(errors))
        nearby = MAD_TO_SD * _median_nearby(errors, predictions)
        return errors / np.fmax(nearby, overall.to_numpy()).clip(1e-300)
    absent = predictions if task == "multilabel" else np.nan
    return np.select([truth == 1, truth == -1], [1 - predictions, absent], np.nan)


def is_suspect(task: str, truth: np.ndarray, predictions: np.ndarray) -> np.ndarray:
    """(items, classes). With one class an item, the mark is on the class that it was given."""
    if task == "regression":
        return wrongness(task, truth, predictions) > OUTLYING
    if task == "multiclass":
        return (truth == 1) & _confidently_wrong(truth.argmax(axis=1), predictions)[:, None]
    suspect = np.zeros(truth.shape, bool)
    for marks, y, present in zip(suspect.T, truth.T, predictions.T, strict=True):
        marks[y != 0] = _confidently_wrong(y[y != 0] == 1, np.c_[1 - present, present][y != 0])
    return suspect


def _median_nearby(errors: np.ndarray, predictions: np.ndarray) -> np.ndarray:
    """Among the items with the closest predictions: large values tend to have large errors."""
    order = predictions.argsort(axis=0)
    in_order = pd.DataFrame(np.take_along_axis(errors, order, axis=0))
    medians = in_order.rolling(max(9, len(errors) // 20), 4, center=True).median().to_numpy()
    return np.take_along_axis(medians, order.argsort(axis=0), axis=0)


def _confidently_wrong(given: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Confident learning (Northcutt, Jiang and Chuang, 2021), for classes that the model knows.

    An item surely belongs to a class if it is as probable there as that class's items usually
    are. The share of a class's sure items that belong elsewhere says how many of its labels are
    wrong; they are taken to be those that lose by most to another class.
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
    return wrong & (margins < 0)
