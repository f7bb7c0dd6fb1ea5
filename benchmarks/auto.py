"""The automatic method beside its peers, with noise, with missing views, and in time and memory.

    python benchmarks/auto.py FOLDER [accuracy] [calibration] [regression] [noise] [missing] [cost]

FOLDER holds the .mat files of `auto_tables.CLASSIFIED`, and rosmap/, liver/ and nci60/ with a CSV
file for each table. The peers need the `benchmarks` extra. Times are CPU seconds of one thread.
"""

import sys
import time
import tracemalloc
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import auto_peers as peers
import numpy as np
import pandas as pd
from auto_tables import CLASSIFIED, MEASURED, Data, load, splits
from sklearn.metrics import balanced_accuracy_score
from threadpoolctl import threadpool_limits

from mtmkl import AutoMKLClassifier, AutoMKLRegressor, view_importance
from mtmkl.evaluation.tasks import Multiclass, Regression
from mtmkl.kernels.views import Table
from mtmkl.methods.auto.method import Auto
from mtmkl.methods.training import TrainingSet

Predict = Callable[[Data, Data], np.ndarray]
Rows = Iterator[dict[str, Any]]


def auto(train: Data, test: Data) -> np.ndarray:
    kind = AutoMKLClassifier if train.y.ndim == 1 else AutoMKLRegressor
    return kind(train.columns).fit(train.X, train.y).predict(test.X)


def linear(train: Data, test: Data) -> np.ndarray:
    known, new = ([Table(str(at), X) for at, X in enumerate(part.views)] for part in (train, test))
    if train.y.ndim == 2:
        return Auto(is_linear=True).fit(TrainingSet(known, train.y, Regression()), {}).score(new)
    signs = np.where(train.y[:, None] == np.unique(train.y), 1, -1)
    model = Auto(is_linear=True).fit(TrainingSet(known, signs, Multiclass()), {})
    return model.score(new).argmax(axis=1)


def percent_right(predict: Predict, parts: list[tuple[Data, Data]]) -> float:
    scores = [balanced_accuracy_score(test.y, predict(train, test)) for train, test in parts]
    return 100 * np.mean(scores)


def accuracy(folder: Path) -> Rows:
    methods = {
        "`auto`": auto,
        "`linear`": linear,
        "Linear SVM": peers.linear_svm,
        "Elastic net": peers.elastic_net,
        "Gradient boosting": peers.boosting,
        "EasyMKL": peers.easy_mkl,
    }
    parts = {name: list(splits(load(folder, name))) for name in CLASSIFIED}
    for name, predict in methods.items():
        started = time.process_time()
        row = {table: percent_right(predict, each) for table, each in parts.items()}
        seconds = (time.process_time() - started) / sum(map(len, parts.values()))
        yield {"Method": name, **row, "Mean": np.mean(list(row.values())), "Seconds": seconds}


def calibration(folder: Path) -> Rows:
    """How sure the model is of the likeliest class, and how often it is right, in percent."""
    sure, right = {}, {}
    for name in CLASSIFIED:
        means = []
        for train, test in splits(load(folder, name)):
            chances = AutoMKLClassifier(train.columns).fit(train.X, train.y).predict_proba(test.X)
            means.append([chances.max(axis=1).mean(), np.mean(chances.argmax(axis=1) == test.y)])
        sure[name], right[name] = 100 * np.mean(means, axis=0)
    yield from ({"": "Sure"} | sure, {"": "Right"} | right)


def r_squared(predict: Predict, data: Data) -> float:
    """Of each target's predictions from all five folds; the mean over targets and repeats."""
    pairs = [(test.y, predict(train, test)) for train, test in splits(data)]
    repeats = (zip(*pairs[first : first + 5], strict=True) for first in range(0, len(pairs), 5))
    return 100 * np.mean([Regression().score(*map(np.vstack, each)) for each in repeats])


def regression(folder: Path) -> Rows:
    methods = {
        "`auto`": auto,
        "`linear`": linear,
        "Ridge, one penalty": partial(peers.ridge, own_penalties=False),
        "Ridge, a penalty a target": partial(peers.ridge, own_penalties=True),
        "himalaya": peers.himalaya,
    }
    tables = {name: load(folder, name) for name in MEASURED}
    for name, predict in methods.items():
        yield {"Method": name} | {table: r_squared(predict, each) for table, each in tables.items()}


def noise(folder: Path) -> Rows:
    """Each run draws other samples, and adds one view of noise."""
    rng = np.random.default_rng(0)
    kinds = {
        "200 Gaussian columns": lambda n: rng.normal(size=(n, 200)),
        "2,000 sparse counts": lambda n: rng.poisson(0.02, (n, 2000)),
    }
    for name in ("ROSMAP", "3Sources"):
        for kind, draw in kinds.items():
            shares, matters = [], []
            for train, _ in splits(load(folder, name), 20):
                data = Data([*train.views, draw(len(train.y))], train.y)
                model = AutoMKLClassifier(data.columns).fit(data.X, data.y)
                shares.append(100 * model.view_shares_.iloc[-1])
                matters.append(view_importance(model, data.X, data.y)["matters"].iloc[-1])
            weight = {"Mean weight, %": np.mean(shares), "Most": max(shares)}
            yield {"Table": name, "Noise": kind, **weight, "Matters, of 20": sum(matters)}


def without_view(data: Data, at: int, fill: np.ndarray | float) -> Data:
    """Every second sample lacks the view. The samples are in random order."""
    views = [view.copy() for view in data.views]
    views[at][::2] = fill
    return Data(views, data.y)


def missing(folder: Path) -> Rows:
    """In training and test alike; each split takes another view away."""

    def rated(train: Data, test: Data, at: int) -> list[float]:
        whole = train.only(slice(1, None, 2))
        fills = np.nan, whole.views[at].mean(axis=0)
        parts = [[without_view(part, at, fill) for part in (train, test)] for fill in fills]
        return [percent_right(auto, [each]) for each in (*parts, (whole, parts[0][1]))]

    rows: dict[str, dict[str, float]] = {"As NaN": {}, "As means": {}, "Those samples dropped": {}}
    for name in CLASSIFIED:
        parts = enumerate(splits(load(folder, name), 6))
        means = np.mean([rated(*each, at % len(each[0].views)) for at, each in parts], axis=0)
        for row, mean in zip(rows.values(), means, strict=True):
            row[name] = mean
    for name, row in rows.items():
        yield {"Missing views": name, **row, "Mean": np.mean(list(row.values()))}


def cost(folder: Path) -> Rows:
    digits, rng = load(folder, "Handwritten"), np.random.default_rng(0)
    many = [
        rng.normal(size=(2000, 10)) + rng.normal(size=(10, 10))[digits.y] / 8 for _ in range(300)
    ]
    for data in (digits, Data(many, digits.y)):
        model, X, started = AutoMKLClassifier(data.columns), data.X, time.process_time()
        tracemalloc.start()
        model.fit(X, data.y)
        seconds, peak = time.process_time() - started, tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        yield {"Rows": len(X), "Views": len(data.views), "Seconds": seconds, "Peak MB": peak / 1e6}


def show(rows: Rows) -> None:
    for at, row in enumerate(rows):
        if not at:
            print(f"\n| {' | '.join(row)} |\n|---|{'--:|' * (len(row) - 1)}")
        cells = (f"{each:.1f}" if pd.api.types.is_float(each) else each for each in row.values())
        print(f"| {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    parts = {
        each.__name__: each for each in (accuracy, calibration, regression, noise, missing, cost)
    }
    warnings.filterwarnings("ignore", module="sklearn|MKLpy|himalaya")
    with threadpool_limits(1):
        for part in sys.argv[2:] or parts:
            show(parts[part](Path(sys.argv[1])))
