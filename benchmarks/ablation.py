"""The automatic method without each of its heuristics in turn.

    python benchmarks/ablation.py FOLDER [HEURISTIC ...]

FOLDER is that of `auto.py`, with scene-*.csv.xz, general/ and omics/ beside its tables. Each figure
is the error without the heuristic over the error with it: the geometric mean of a suite's tables,
with its standard error, and the table that loses most. The error is the log loss, or the mean
absolute error.
"""

import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
import pandas as pd
from auto_tables import CLASSIFIED, MEASURED, load, splits
from scipy.stats import sem
from sklearn.model_selection import ShuffleSplit
from threadpoolctl import threadpool_limits

from mtmkl import AutoMKLClassifier, AutoMKLRegressor
from mtmkl.methods.auto import bank, exact


class Case(NamedTuple):
    table: str
    estimator: Any
    train: tuple[Any, np.ndarray]
    test: tuple[Any, np.ndarray]


def cases(table: str, estimator: Any, X: Any, y: np.ndarray, rows: int, count: int) -> list[Case]:
    """Splits that train on two thirds of the rows, or at most on ``rows``."""
    train = min(rows, 2 * len(y) // 3)
    splitter = ShuffleSplit(
        count, train_size=train, test_size=min(len(y) - train, 1500), random_state=0
    )
    cells = getattr(X, "iloc", X)
    return [
        Case(table, estimator, *((cells[at], y[at]) for at in own)) for own in splitter.split(y)
    ]


def multi_view(folder: Path) -> Iterator[Case]:
    for name in CLASSIFIED:
        for train, test in splits(load(folder, name)):
            yield Case(name, AutoMKLClassifier(train.columns), (train.X, train.y), (test.X, test.y))


def general_tables(folder: Path) -> Iterator[tuple[str, Any, pd.DataFrame, np.ndarray]]:
    for row in pd.read_csv(folder / "general" / "index.csv").fillna("").itertuples():
        categories = dict.fromkeys(filter(None, row.categorical.split("|")), "category")
        table = pd.read_csv(folder / "general" / f"{row.name}.csv", dtype=categories)
        kind = AutoMKLRegressor if row.task == "regression" else AutoMKLClassifier
        yield row.name, kind, table.iloc[:, :-1], table.iloc[:, -1].to_numpy()


def general(folder: Path) -> Iterator[Case]:
    for name, kind, X, y in general_tables(folder):
        yield from cases(name, kind(), X, y, 500, 2)


def landmarks(folder: Path) -> Iterator[Case]:
    for name, kind, X, y in general_tables(folder):
        if name in ("ailerons", "bank-marketing", "houses", "letter", "optdigits"):
            yield from cases(name, kind(landmarks=500), X, y, 10_000, 1)


def useless_views(folder: Path) -> Iterator[Case]:
    X = np.random.default_rng(0).normal(size=(31_000, 101))
    estimator = AutoMKLRegressor([slice(at, at + 10) for at in range(0, 100, 10)], landmarks=500)
    yield from cases("2 views of 10", estimator, X, X[:, 0] * X[:, 10] + X[:, 100], 20_000, 1)


def omics(folder: Path) -> Iterator[Case]:
    for name, features, labels, label in (
        ("nki", "rna.csv", "clinical.csv", "e.dmfs"),
        ("vdx", "rna.csv", "clinical.csv", "e.dmfs"),
        ("stem", "gene.csv", "labels.csv", "celltype"),
        ("sinha", "mtb.tsv", "metadata.tsv", "Study.Group"),
        ("yachida", "mtb.tsv", "metadata.tsv", "Study.Group"),
    ):
        X, clinical = (
            pd.read_csv(folder / "omics" / name / file, sep="\t" if "tsv" in file else ",")
            for file in (features, labels)
        )
        y = clinical.set_index(X.columns[0])[label].dropna()
        X = X.set_index(X.columns[0]).loc[y.index].to_numpy()
        yield from cases(name, AutoMKLClassifier(), X, y.to_numpy(), 500, 6)


def several_targets(folder: Path) -> Iterator[Case]:
    scene = pd.concat(pd.read_csv(file, header=None) for file in sorted(folder.glob("scene-*")))
    X, y = np.hsplit(scene.to_numpy(), [294])
    yield from cases("scene", AutoMKLClassifier(), X, y, 500, 3)
    yield from cases("scene on landmarks", AutoMKLClassifier(landmarks=300), X, y, 2000, 2)
    for name in MEASURED:
        data = load(folder, name)
        yield from cases(name, AutoMKLRegressor(), data.X, data.y, 500, 6)
    # Real features, of which ten are the targets.
    for name, _, X, _ in general_tables(folder):
        if name in ("communities_crime", "qsar-biodeg", "mfeat-zernike", "ailerons", "pc3"):
            numbers = X.loc[:, X.nunique() > 20].dropna(axis=1).to_numpy(float)
            yield from cases(name, AutoMKLRegressor(), numbers[:, :-8], numbers[:, -8:], 300, 3)


def generated(folder: Path) -> Iterator[Case]:
    """A few useful columns among many, as in omics. What is noise is known only here."""
    rng = np.random.default_rng(0)
    X, noise = rng.normal(size=(1500, 1000)), rng.normal(size=1500) / 2
    views = [slice(at, at + 50) for at in range(0, 1000, 50)]
    miscoded = np.where(rng.random((1500, 10)) < 0.02, -999, X[:, :10])
    signals = {
        "10 equal columns of 1,000": (X, X[:, :10].sum(axis=1) / 2, None),
        "10 unequal columns of 1,000": (X, X[:, :10] @ (3 * 0.7 ** np.arange(10)), None),
        "a product of 2 columns of 50": (X[:, :50], X[:, 0] * X[:, 1], None),
        "2% of the values are -999": (miscoded, X[:, :5].sum(axis=1), None),
        "1 view of 20": (X, X[:, :50].sum(axis=1) / 7, views),
    }
    for name, (features, signal, own) in signals.items():
        yield from cases(name, AutoMKLRegressor(own), features, signal + noise, 150, 4)


def generated_targets(folder: Path) -> Iterator[Case]:
    rng = np.random.default_rng(0)
    X, noise = rng.normal(size=(2, 1500, 30))
    curve = X[:, :1] * X[:, 1:2] + X[:, 2:3]
    targets = {
        "1 exact target and 3 noisy": np.c_[X[:, 3], X[:, 4:7] + 2 * noise[:, :3]],
        "30 copies of a noisy target": X[:, :10].mean(axis=1)[:, None] + noise[:, :1] + noise / 20,
        "10 noisy views of a curve": curve + 2 * noise[:, :10],
        "30 of noise": noise,
    }
    views = [slice(at, at + 5) for at in range(0, 30, 5)]
    for name, y in targets.items():
        yield from cases(name, AutoMKLRegressor(views), X, y, 100, 4)


def error(case: Case) -> float:
    fit, (X, y) = case.estimator.fit(*case.train), case.test
    if isinstance(fit, AutoMKLRegressor):
        return np.mean(np.nanmean(abs(fit.predict(X) - y), axis=0) / np.nanstd(y, axis=0))
    chances = fit.predict_proba(X)
    if y.ndim == 2:
        return -np.log(np.where(y > 0, chances, 1 - chances)).mean()
    return -np.log(chances[y[:, None] == fit.classes_]).mean()


def without_geometries(*kinds: str) -> dict[str, Any]:
    return {"kernel_weights.SHAPES": {k: v for k, v in bank.SHAPES.items() if k not in kinds}}


def one_penalty(kernel: np.ndarray, penalty: float, _: Any, training: Any) -> Any:
    return exact._ridge_on(kernel, penalty / training.sample_weights, training, training.targets)


Suite = Callable[[Path], Iterator[Case]]
TABLES: tuple[Suite, ...] = (multi_view, general, omics)
TARGETS: tuple[Suite, ...] = (several_targets, generated_targets)
WIDE = (*TABLES, generated)
# The suites on which each can act, and what switches it off below mtmkl.methods.auto.
HEURISTICS: dict[str, tuple[tuple[Suite, ...], dict[str, Any]]] = {
    "selection-bias prior": (WIDE, {"kernel_weights.SELECTION_BIAS": 0}),
    "effective number of targets": (TARGETS, {"kernel_weights.independent_share": lambda _: 1}),
    "second stage": (TARGETS, {"method.with_second_stage": lambda first: first}),
    "own penalties": (TARGETS, {"exact._with_own_penalties": one_penalty}),
    "pruning": ((landmarks, useless_views), {"nystroem._MOST_DROPPED": 0}),
    "recalibration": ((landmarks,), {"method.recalibrated": lambda fitted: fitted}),
    "piecewise products": ((landmarks,), {"piecewise_products._FEWEST_BINS": np.inf}),
    "alignment prior": (WIDE, {"kernel_weights.alignment_z_scores": lambda K, _: K[:, 0] + 1e9}),
    "stepwise selection": (WIDE, {"selection._STEPWISE_UP_TO": 0}),
    "residual screening": (WIDE, {"selection._ROUNDS": 0}),
    "pair screening": (WIDE, {"selection._MOST_PRODUCTS": 0}),
    "selected columns": (WIDE, {"kernel_weights.relevance": lambda X, *_: np.zeros(X.shape[1])}),
    "learnt metric": (TABLES, {"learnt_kernels.METRIC_SAMPLES": np.inf}),
    "products": (TABLES, {"kernel_weights.PRODUCTS": 0}),
    "piecewise linear": (TABLES, without_geometries("piecewise", "selected piecewise")),
    "counts": (TABLES, without_geometries("counts")),
    "cosine": (TABLES, without_geometries("cosine")),
    "outlier fences": (
        WIDE,
        {"embeddings._despite_outliers": lambda scaled, *_: replace(scaled, kind="robust")},
    ),
}


@cache
def cases_of(suite: Suite, folder: Path) -> list[Case]:
    found = list(suite(folder))
    error(found[0])  # loads the compiled code
    return found


def measure(suite: Suite, folder: Path) -> tuple[pd.Series, float]:
    """Each table's mean error, and the CPU seconds of all."""
    found, started = cases_of(suite, folder), time.process_time()
    errors = pd.Series(map(error, found), [case.table for case in found])
    return errors.groupby(level=0).mean(), time.process_time() - started


def main(folder: Path, names: list[str]) -> None:
    with_all = cache(measure)
    print("| Without | Suite | Error | Most on | Time |\n|---|---|--:|---|--:|")
    for name in names:
        suites, changes = HEURISTICS[name]
        for suite in suites:
            reference, reference_seconds = with_all(suite, folder)
            with ExitStack() as stack:
                for place, value in changes.items():
                    stack.enter_context(patch(f"mtmkl.methods.auto.{place}", value))
                errors, seconds = measure(suite, folder)
            logs = np.log(errors / reference)
            mean = f"{np.exp(logs.mean()):.3f}" + (f" ± {sem(logs):.3f}" if len(logs) > 1 else "")
            worst = f"{logs.idxmax()}, {np.exp(logs.max()):.2f}"
            title, times = suite.__name__.replace("_", " "), seconds / reference_seconds
            print(f"| {name} | {title} | {mean} | {worst} | {times:.2f} |", flush=True)


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "The view|.*level")
    with threadpool_limits(1):
        main(Path(sys.argv[1]), sys.argv[2:] or list(HEURISTICS))
