"""The automatic method beside gradient boosting, on ordinary tables.

    python benchmarks/boosting.py FOLDER tables   at most 3,000 training rows, beside CatBoost
    python benchmarks/boosting.py FOLDER whole    four whole tables, beside LightGBM

FOLDER holds a CSV file for each table, with its target last, and index.csv. A third of the rows is
for testing. The error is the RMSE, 1 − AUC for two classes, or the log loss. A ratio adds 0.01 to
both errors of a classification, and is clipped to ½ to 2. Times are CPU seconds of one thread.
"""

import sys
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn.metrics import log_loss, roc_auc_score, root_mean_squared_error
from sklearn.model_selection import train_test_split
from threadpoolctl import threadpool_limits

from mtmkl import AutoMKLClassifier, AutoMKLRegressor

WHOLE = ("diamonds", "houses", "physiochemical_protein", "bank-marketing")
TOO_SLOW_FOR_CATBOOST = "soybean"


class Problem(NamedTuple):
    name: str
    suite: str
    is_regression: bool
    X: pd.DataFrame
    y: np.ndarray


def problems(folder: Path) -> Iterator[Problem]:
    for row in pd.read_csv(folder / "index.csv").fillna("").itertuples():
        categories = dict.fromkeys(filter(None, row.categorical.split("|")), "category")
        table = pd.read_csv(folder / f"{row.name}.csv", dtype=categories)
        X, y, is_regression = table.iloc[:, :-1], table.iloc[:, -1], row.task == "regression"
        if not is_regression:
            is_common = y.groupby(y).transform("size") >= 6
            X, y = X[is_common], pd.factorize(y[is_common], sort=True)[0]
        yield Problem(row.name, row.suite, is_regression, X, np.asarray(y))


def auto(problem: Problem) -> tuple[Any, pd.DataFrame]:
    return AutoMKLRegressor() if problem.is_regression else AutoMKLClassifier(), problem.X


def catboost(problem: Problem) -> tuple[Any, pd.DataFrame]:
    """With its defaults."""
    from catboost import CatBoostClassifier, CatBoostRegressor

    categories = problem.X.select_dtypes("category")
    kind = CatBoostRegressor if problem.is_regression else CatBoostClassifier
    model = kind(
        cat_features=list(categories), thread_count=1, verbose=0, allow_writing_files=False
    )
    return model, problem.X.assign(**{name: own.cat.codes for name, own in categories.items()})


def lightgbm(problem: Problem) -> tuple[Any, pd.DataFrame]:
    """With its defaults, but for 500 trees at a rate of 0.05."""
    from lightgbm import LGBMClassifier, LGBMRegressor

    kind = LGBMRegressor if problem.is_regression else LGBMClassifier
    return kind(n_estimators=500, learning_rate=0.05, n_jobs=1, verbose=-1), problem.X


def error_and_seconds(method: Any, problem: Problem, most_rows: int | None) -> tuple[float, float]:
    (model, X), y, started = method(problem), problem.y, time.process_time()
    train, test = train_test_split(
        np.arange(len(y)),
        train_size=min(2 * len(y) // 3, most_rows or len(y)),
        test_size=min(len(y) - 2 * len(y) // 3, most_rows or len(y)),
        stratify=None if problem.is_regression else y,
        random_state=0,
    )
    model.fit(X.iloc[train], y[train])
    if problem.is_regression:
        error = root_mean_squared_error(y[test], model.predict(X.iloc[test]))
    elif y.max() == 1:
        error = 1 - roc_auc_score(y[test], model.predict_proba(X.iloc[test])[:, 1])
    else:
        error = log_loss(y[test], model.predict_proba(X.iloc[test]))
    return error, time.process_time() - started


def compare(problem: Problem, peer: Any, most_rows: int | None) -> dict[str, Any]:
    ours, seconds = error_and_seconds(auto, problem, most_rows)
    theirs, peer_seconds = error_and_seconds(peer, problem, most_rows)
    floor = 0 if problem.is_regression else 0.01
    ratio = np.clip((ours + floor) / (theirs + floor), 0.5, 2)
    print(
        f"| {problem.name} | {ours:.4g} | {theirs:.4g} | {ratio:.2f} "
        f"| {seconds:.1f} | {peer_seconds:.1f} |",
        flush=True,
    )
    return {"suite": problem.suite, "ratio": ratio, "seconds": seconds, "peer": peer_seconds}


def main(folder: Path, part: str) -> None:
    print("| Table | Error | Peer's | Ratio | Seconds | Peer's |\n|---|--:|--:|--:|--:|--:|")
    if part == "whole":
        rows = [compare(own, lightgbm, None) for own in problems(folder) if own.name in WHOLE]
    else:
        chosen = (own for own in problems(folder) if own.name != TOO_SLOW_FOR_CATBOOST)
        rows = [compare(own, catboost, 3000) for own in chosen]
    table = pd.DataFrame(rows)
    for title, own in ("All", table), ("TabArena", table[table["suite"] == "TabArena"]):
        means = (
            f"{gmean(own['ratio']):.3f} | {own['seconds'].mean():.1f} | {own['peer'].mean():.1f}"
        )
        print(f"| {title}, {len(own)} tables | | | {means} |")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        main(Path(sys.argv[1]), sys.argv[2])
