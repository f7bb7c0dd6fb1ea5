"""OBSCURE's experiments: each method at each training size."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from mtmkl.io.records import Fit
from mtmkl.tables.markup import ForReading, best_of_each_row
from mtmkl.tables.run import Run, method_title

SETTINGS = ["C", "block_norm", "nu"]
SIZE_TITLE = "Training samples a class, at most"


@cache
def accuracy(run: Run) -> pd.DataFrame:
    truths = {split.number: run.data.labels[split.test] for split in run.splits}
    rows = [
        {
            **_key(run, fit),
            "accuracy": run.task.score(truths[fit.split], fit.scores)[0],
            "seconds": fit.seconds,
            "search_seconds": fit.search_seconds,
            "validation_accuracy": fit.cv_scores.max(),
            "train_items": fit.train_samples,
            "test_items": len(fit.scores),
            **_settings(fit.chosen),
            "gap": fit.gap[0],
        }
        for fit in run.all_sizes
    ]
    return with_p(pd.DataFrame(rows))


def mean_accuracy(run: Run) -> pd.DataFrame:
    return means_by(accuracy(run), "method")


def mean_accuracy_for_reading(table: pd.DataFrame) -> ForReading:
    text = [
        f"{100 * mean:.1f}" + ("" if np.isnan(spread) else f" ± {100 * spread:.1f}")
        for mean, spread in zip(table["accuracy"], table["accuracy_sd"], strict=True)
    ]
    wide = table.assign(text=text).pivot(index="train_per_class", columns="method")
    methods = table["method"].unique()
    cells = wide["text"][methods].rename(columns=method_title)
    bold = best_of_each_row(wide["accuracy"][methods].round(3))
    return ForReading(cells.reset_index(names=SIZE_TITLE), bold)


def validation(run: Run) -> pd.DataFrame:
    return pd.DataFrame(
        _key(run, fit) | _settings(choice) | {"validation_accuracy": score}
        for fit in run.all_sizes
        for choice, score in zip(fit.candidates, fit.cv_scores[0], strict=True)
    )


def model_choice(run: Run) -> pd.DataFrame:
    assert run.assessment is not None
    model = {"method": run.assessment.method, "validation_accuracy": run.assessment.cv_score}
    return pd.DataFrame([model | _settings(run.assessment.choice[0])])


def study(run: Run, name: str, columns: list[str]) -> pd.DataFrame:
    rows = [_key(run, fit) | row for fit in run.all_sizes for row in fit.studies]
    own = [row for row in rows if row["study"] == name]
    return pd.DataFrame(own, columns=["split", "method", "train_per_class", *columns])


def means_by(runs: pd.DataFrame, column: str, **more: tuple[str, str]) -> pd.DataFrame:
    return runs.groupby(["train_per_class", column], sort=False, as_index=False).agg(
        accuracy=("accuracy", "mean"),
        accuracy_sd=("accuracy", "std"),
        seconds=("seconds", "mean"),
        validation_accuracy=("validation_accuracy", "mean"),
        splits=("split", "size"),
        **more,
    )


def with_p(table: pd.DataFrame) -> pd.DataFrame:
    """Beside the norm on the blocks of w, the norm on the kernel weights that it amounts to."""
    norms = table["block_norm"].astype(float)
    table.insert(list(table).index("block_norm") + 1, "p", norms / (2 - norms))
    return table


def _settings(choice: dict[str, Any]) -> dict[str, Any]:
    """Those that a method lacks are there, and empty."""
    return {name: choice.get(name) for name in SETTINGS}


def _key(run: Run, fit: Fit) -> dict[str, Any]:
    # With groups, how many samples "all" means differs from split to split.
    size = max(other.train_per_class for other in (run.fits if fit.is_largest else [fit]))
    return {"split": fit.split, "method": fit.method, "train_per_class": size}
