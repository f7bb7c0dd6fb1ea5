"""OBSCURE's experiments: each method at each training size."""

from collections.abc import Callable, Iterable
from functools import cache

import numpy as np
import pandas as pd

from mtmkl.records import Fit, Row
from mtmkl.results.run import Run
from mtmkl.tables.markup import ForReading, best_of_each_row
from mtmkl.tables.names import label_of

SETTINGS = ["C", "block_norm", "nu"]


@cache
def accuracy(run: Run) -> pd.DataFrame:
    tests = {split.number: split.test for split in run.splits}

    def row(fit: Fit) -> list[Row]:
        (rating,) = run.board.task.rate(run.data.labels[tests[fit.split]], fit.scores)
        figures = {"accuracy": rating, "seconds": fit.seconds, "search_seconds": fit.search_seconds}
        figures |= {"validation_accuracy": fit.ratings.max(), "gap": fit.gap[0]}
        return [
            fit.chosen | figures | {"train_items": fit.train_items, "test_items": len(fit.scores)}
        ]

    scores = ["accuracy", "seconds", "search_seconds", "validation_accuracy"]
    return with_p(_rows(run, row, [*scores, "train_items", "test_items", *SETTINGS, "gap"]))


def mean_accuracy(run: Run) -> pd.DataFrame:
    return means_by(accuracy(run), "method")


def mean_accuracy_for_reading(table: pd.DataFrame) -> ForReading:
    text = [
        f"{100 * mean:.1f}" + ("" if np.isnan(spread) else f" ± {100 * spread:.1f}")
        for mean, spread in zip(table["accuracy"], table["accuracy_sd"], strict=True)
    ]
    wide = table.assign(text=text).pivot(index="train_per_class", columns="method")
    methods = table["method"].unique()
    cells = wide["text"][methods].rename(columns=label_of)
    bold = best_of_each_row(wide["accuracy"][methods].round(3))
    return cells.reset_index(names="Training items a class, at most"), bold, 0


def validation(run: Run) -> pd.DataFrame:
    def rows(fit: Fit) -> list[Row]:
        rated = zip(fit.candidates, fit.ratings[0], strict=True)
        return [candidate | {"validation_accuracy": rating} for candidate, rating in rated]

    return _rows(run, rows, [*SETTINGS, "validation_accuracy"])


def model_choice(run: Run) -> pd.DataFrame:
    assert run.assessment is not None
    model = {"method": run.assessment.method, "validation_accuracy": run.assessment.rating}
    return pd.DataFrame([run.assessment.choice[0] | model], columns=[*model, *SETTINGS])


def study(run: Run, name: str, columns: list[str]) -> pd.DataFrame:
    return _rows(run, lambda fit: (each for each in fit.studies if each["study"] == name), columns)


def means_by(runs: pd.DataFrame, column: str) -> pd.DataFrame:
    return runs.groupby(["train_per_class", column], sort=False, as_index=False).agg(
        accuracy=("accuracy", "mean"),
        accuracy_sd=("accuracy", "std"),
        seconds=("seconds", "mean"),
        validation_accuracy=("validation_accuracy", "mean"),
        splits=("split", "size"),
    )


def with_p(table: pd.DataFrame) -> pd.DataFrame:
    """Beside the norm on the blocks of w, the norm on the kernel weights that it amounts to."""
    norms = table["block_norm"].astype(float)
    table.insert(list(table).index("block_norm") + 1, "p", norms / (2 - norms))
    return table


def _rows(run: Run, rows_of: Callable[[Fit], Iterable[Row]], columns: list[str]) -> pd.DataFrame:
    """Columns that no method fills are there, and empty."""
    # With groups, how many items "all" means differs from split to split.
    largest = max(fit.train_per_class for fit in run.fits)
    rows = [
        (
            fit.split,
            fit.method,
            largest if fit.is_largest else fit.train_per_class,
            *map(row.get, columns),
        )
        for fit in run.trials
        for row in rows_of(fit)
    ]
    return pd.DataFrame(rows, columns=["split", "method", "train_per_class", *columns])
