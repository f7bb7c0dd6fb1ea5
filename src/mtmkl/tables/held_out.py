"""Tables from the prediction that each item got from a fit that never saw it."""

from functools import cache

import numpy as np
import pandas as pd

from mtmkl.results.chance import chance_aps
from mtmkl.results.measures import auc, rate_classes, targets_of
from mtmkl.results.run import Run
from mtmkl.results.suspects import is_suspect, wrongness
from mtmkl.tasks import Multilabel

# With 20 items, a recall is known to about ±0.2.
FEWEST_ITEMS, FEWEST_GROUPS = 20, 4
BELOW_CHANCE, NEAR_CHANCE = "below chance", "near chance"
MOST_MISTAKES = 1000


def predictions(run: Run) -> pd.DataFrame:
    return _cells(run, *np.indices(run.data.labels.shape).reshape(2, -1))


@cache
def suspects(run: Run) -> pd.DataFrame:
    return _worst_first(run, is_suspect(run.task, run.data.labels, run.model.predictions))


@cache
def mistakes(run: Run) -> pd.DataFrame:
    """The worst errors that are not suspects: there the model is the likelier culprit."""
    truth = run.data.labels
    wrong = ~is_suspect(run.task, truth, run.model.predictions)
    if run.task != "regression":
        wrong &= run.tags != (truth == 1)
    return _worst_first(run, wrong, MOST_MISTAKES)


@cache
def best_guesses(run: Run) -> pd.DataFrame:
    """For items of one class: that class, and the model's."""
    classes = np.array(run.data.classes, dtype=object)
    columns = {
        "item": run.data.items,
        "class": classes[run.data.labels.argmax(axis=1)],
        "predicted": classes[run.tags.argmax(axis=1)],
        "probability": run.model.predictions[run.tags],
    }
    return pd.DataFrame(columns)


@cache
def class_scores(run: Run) -> pd.DataFrame:
    table = _errors(run) if run.task == "regression" else _hits(run)
    table.insert(0, "class", run.data.classes)
    return table


def _hits(run: Run) -> pd.DataFrame:
    truth, predicted = run.data.labels, run.model.predictions
    positives, negatives = (pd.Series((truth == sign).sum(axis=0)) for sign in (1, -1))
    table = pd.DataFrame({"positives": positives, "negatives": negatives})

    def add_tags(tags: np.ndarray, prefix: str) -> None:
        found = pd.Series((tags & (truth == 1)).sum(axis=0))
        table[f"{prefix}precision"] = found / (tags & (truth != 0)).sum(axis=0)
        table[f"{prefix}recall"] = found / positives

    add_tags(run.tags, "")
    ranking = run.board.task if isinstance(run.board.task, Multilabel) else Multilabel()
    table["ap"] = rate_classes(ranking, truth, predicted)
    table["chance_ap"] = chance_aps(truth, ranking.average_precision)
    table["auc"] = auc(truth, predicted)
    if run.model.thresholds is not None:
        table["threshold"] = run.model.thresholds
        add_tags(predicted >= run.model.thresholds, "tuned_")

    with_class, without = _groups_among(run, truth == 1), _groups_among(run, truth == -1)
    # Twice the standard deviation of the AUC of random scores.
    luck = 2 * np.sqrt((1 / positives + 1 / negatives) / 12)
    few = (np.minimum(positives, negatives) < FEWEST_ITEMS) | (
        np.minimum(with_class, without) < FEWEST_GROUPS
    )
    return _with_marks(table, few, table["auc"] < 0.5, table["auc"] < 0.5 + luck)


def _errors(run: Run) -> pd.DataFrame:
    truth = pd.DataFrame(run.data.labels)
    errors = run.model.predictions - truth
    table = pd.DataFrame(
        {
            "items": truth.count(),
            "r2": rate_classes(run.board.task, run.data.labels, run.model.predictions),
            "rmse": (errors**2).mean() ** 0.5,
            "mae": errors.abs().mean(),
            "bias": errors.mean(),
            "sd": truth.std(ddof=0),
        }
    )
    groups = _groups_among(run, truth.notna().to_numpy())
    few = (table["items"] < FEWEST_ITEMS) | (groups < FEWEST_GROUPS)
    return _with_marks(table, few, table["r2"] < 0, table["r2"] < 4 / table["items"])


def _with_marks(
    table: pd.DataFrame, few: pd.Series, below: pd.Series, near: pd.Series
) -> pd.DataFrame:
    note = np.select([below, near], [BELOW_CHANCE, NEAR_CHANCE], "")
    return table.assign(too_few=few, note=note)


def _groups_among(run: Run, chosen: np.ndarray) -> np.ndarray:
    return np.array([len(np.unique(run.data.units[column])) for column in chosen.T])


def _worst_first(run: Run, chosen: np.ndarray, most: int | None = None) -> pd.DataFrame:
    wrong = wrongness(run.task, run.data.labels, run.model.predictions)
    items, classes = np.nonzero(chosen & (wrong > 0))
    order = np.argsort(-wrong[items, classes], kind="stable")[:most]
    return _cells(run, items[order], classes[order])


def _cells(run: Run, items: np.ndarray, classes: np.ndarray) -> pd.DataFrame:
    """Indexed by the item's number."""
    truth = pd.array(targets_of(run.task, run.data.labels[items, classes]))
    is_label = run.task != "regression"
    columns = {
        "item": pd.Categorical.from_codes(items, run.data.items),
        "class": pd.Categorical.from_codes(classes, run.data.classes),
        "truth": truth.astype("Int8") if is_label else truth,
        "prediction": run.model.predictions[items, classes].astype(float),
    }
    return pd.DataFrame(columns, index=items)
