"""Finding the views, columns and kernels that give the labels away."""

from collections import defaultdict
from itertools import compress

import numpy as np

from mtmkl.datasets.dataset import Dataset
from mtmkl.datasets.wording import some
from mtmkl.task_specs import SURVIVAL

MOST_ROWS = 2000
BY_CHANCE = 0.001
LEAK_R2 = 0.99
"""The R² that a copy of a label reaches, and a measurement does not."""


def report_leaks(dataset: Dataset) -> None:
    step = 1 + len(dataset.names) // MOST_ROWS
    labels = dataset.labels[::step].astype(float)
    if (task := dataset.task_spec).has_classes:
        labels[labels == 0] = np.nan
    elif dataset.task == SURVIVAL:
        labels = np.c_[abs(labels), labels >= 0]
    kernels = {name: kernel[:, :1] for name, kernel in dataset.kernels.items()}
    for name, matrix in (dataset.views | kernels).items():
        values = matrix[::step].astype(float)
        titles = dataset.columns.get(name) or [str(n + 1) for n in range(values.shape[1])]
        if task.has_classes and (known := known_in_one_class(matrix, dataset.labels)).any():
            named = some(
                dict.fromkeys(title.partition("=")[0] for title in compress(titles, known))
            )
            cause = f"In {name!r}, only samples of one class have a value for {named}."
            dataset.report("warning", f"{cause} That gives the label away, so it is not used.")
        telling = _explained(values, labels, task.is_exclusive) > LEAK_R2
        found = [title for title, tells in zip(titles, telling, strict=True) if tells]
        if found := found or _pure_categories(titles, values, labels):
            what = f"The kernel {name!r}" if name in kernels else f"In {name!r}, {some(found)}"
            cure = "Unless that is known before the label is, leave it out (--ignore-columns)."
            dataset.report("warning", f"{what} gives the label away. {cure}")


def known_in_one_class(values: np.ndarray, signs: np.ndarray) -> np.ndarray:
    """The mask of the columns that have values for just one class, beyond any chance.

    A time of death is one. Only whether it is there can tell the classes apart.
    """
    found, missing = np.zeros(values.shape[1], bool), np.isnan(values)
    if not (partial := np.flatnonzero(missing.any(axis=0))).size:
        return found
    known = (~missing[:, partial]).T.astype(np.float32)
    with_it, without = (known @ (signs == sign).astype(np.float32) for sign in (1, -1))
    prevalence = ((signs == 1).sum(axis=0) + 1) / ((signs != 0).sum(axis=0) + 2)
    chances = np.where(without == 0, prevalence**with_it, 1)
    found[partial] = chances.min(axis=1, initial=1) * chances.size < BY_CHANCE
    return found


def _explained(values: np.ndarray, labels: np.ndarray, is_exclusive: bool) -> np.ndarray:
    """Each column's R² with the closest label, or with all the classes, where both are known."""
    has_value, has_label = (np.isfinite(array).astype(float) for array in (values, labels))
    x, y = (np.nan_to_num(array - np.fmin.reduce(array)) for array in (values, labels))
    count, x_sum, y_sum = has_value.T @ has_label, x.T @ has_label, has_value.T @ y
    x_spread = count * ((x * x).T @ has_label) - x_sum**2
    y_spread = count * (has_value.T @ (y * y)) - y_sum**2
    # A column and a label that single out the same two or three samples may do so by chance.
    varied = np.minimum((x > 0).T @ has_label, has_value.T @ (y > 0)) > 3
    with np.errstate(all="ignore"):
        squares = (count * (x.T @ y) - x_sum * y_sum) ** 2 / (x_spread * y_spread)
        squares = np.where(varied & (x_spread > 0) & (y_spread > 0) & (count > 7), squares, 0)
        together = np.nansum(squares * (1 - y_sum / 2 / count), axis=1)
    return np.maximum(squares.max(axis=1, initial=0), together * is_exclusive)


def _pure_categories(titles: list[str], values: np.ndarray, labels: np.ndarray) -> list[str]:
    """Text columns whose every level has one label, as a subtype has."""
    levels = defaultdict(list)
    for title, column in zip(titles, values.T, strict=True):
        if "=" in title and (column == 1).any():
            levels[title.partition("=")[0]].append(labels[column == 1])
    return [
        name
        for name, own in levels.items()
        if sum(map(len, own)) >= 4 * len(own) > 4 and all((rows == rows[0]).all() for rows in own)
        if len({rows[0].tobytes() for rows in own}) > 1
    ]
