"""Tables on the model: its held-out predictions, its views, and the samples' near-duplicates."""

from functools import cache

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from mtmkl.evaluation.cross_validated import COVARIATES_ALONE, WITH
from mtmkl.evaluation.formatting import amount
from mtmkl.evaluation.scoreboard import LEVEL
from mtmkl.tables.markup import ForReading
from mtmkl.tables.run import Run

MOST_MISTAKES = 100_000


def predictions(run: Run) -> pd.DataFrame:
    table = _cells(run, *np.indices(run.tested.labels.shape).reshape(2, -1))
    if run.task.has_classes:
        predicted = run.task.predicted_labels(run.model.scores, run.model.predictions)
        table["predicted"] = predicted.ravel().astype(np.int8)
    return table


@cache
def suspects(run: Run) -> pd.DataFrame:
    return _worst_first(run, run.task.suspects(run.tested.labels, run.model.predictions))


@cache
def mistakes(run: Run) -> pd.DataFrame:
    """The worst errors that are not suspects: there the model is likelier wrong than the label."""
    is_suspect = run.task.suspects(run.tested.labels, run.model.predictions)
    is_mistake = run.task.mistakes(run.tested.labels, run.model)
    return _worst_first(run, is_mistake & ~is_suspect, MOST_MISTAKES)


@cache
def best_guesses(run: Run) -> pd.DataFrame:
    """For samples of one class: that class, and the model's."""
    classes = np.array(run.tested.classes, dtype=object)
    predicted = run.task.predicted_labels(run.model.scores, run.model.predictions)
    columns = {
        "item": run.tested.samples,
        "class": classes[run.tested.labels.argmax(axis=1)],
        "predicted": classes[predicted.argmax(axis=1)],
        "probability": run.model.predictions[predicted],
    }
    return pd.DataFrame(columns)


@cache
def class_scores(run: Run) -> pd.DataFrame:
    return run.task.column_scores(run.tested, run.model)


def class_scores_for_reading(table: pd.DataFrame) -> ForReading:
    numbers = table.drop(columns=["class", "too_few", "note"]).map(amount, na_action="ignore")
    return ForReading(table[["class"]].join(numbers.fillna("")))


def importance(run: Run) -> pd.DataFrame:
    assert run.importance is not None
    columns = ["view", "drop", "drop_low", "drop_high", "alone", "matters", "verdict"]
    return pd.DataFrame(run.importance.views, columns=columns)


def added_value(run: Run) -> pd.DataFrame:
    """What each view adds to the covariates. The intervals hold for all views together."""
    board = run.evidence
    names, freedom = (
        [name for name in board.scores if name.startswith(WITH)],
        board.tested_units - 1,
    )
    widening = stdtrit(freedom, LEVEL / max(len(names), 1)) / stdtrit(freedom, LEVEL)
    gains = [board.gain(name, COVARIATES_ALONE) for name in names]
    values, margins = (
        np.array([(own.value, own.high - own.value) for own in gains]).reshape(-1, 2).T
    )
    columns = {
        "view": [name.removeprefix(WITH) for name in names],
        "gain": values,
        "gain_low": values - widening * margins,
        "gain_high": values + widening * margins,
    }
    return pd.DataFrame(columns)


def column_importance(run: Run) -> pd.DataFrame:
    assert run.importance is not None
    return pd.DataFrame(run.importance.columns, columns=["view", "column", "share"])


def near_duplicates(run: Run) -> pd.DataFrame:
    """The samples that have a near-duplicate, with their clusters numbered from 1."""
    table = pd.DataFrame({"item": run.data.samples, "cluster": run.clusters}).dropna()
    table = table[table["cluster"].duplicated(keep=False)]
    numbered = table.assign(cluster=table["cluster"].factorize()[0] + 1)
    return numbered.sort_values("cluster", kind="stable")


def _worst_first(run: Run, chosen: np.ndarray, most: int | None = None) -> pd.DataFrame:
    errors = run.task.errors(run.tested.labels, run.model.predictions)
    samples, classes = np.nonzero(chosen & (errors > 0))
    order = np.argsort(-errors[samples, classes], kind="stable")[:most]
    return _cells(run, samples[order], classes[order])


def _cells(run: Run, samples: np.ndarray, classes: np.ndarray) -> pd.DataFrame:
    """Indexed by the sample's number."""
    columns = {
        "item": pd.Categorical.from_codes(samples, run.tested.samples),
        "class": pd.Categorical.from_codes(classes, run.tested.classes),
        **run.task.truth_columns(run.tested.labels[samples, classes]),
        "prediction": run.model.predictions[samples, classes].astype(float),
    }
    return pd.DataFrame(columns, index=samples)
