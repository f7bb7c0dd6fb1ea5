"""Landmarks against exact kernels and against peers. Times are CPU seconds of the fit.

python benchmarks/landmarks.py rows 100000 1000000   time and memory as the rows grow
python benchmarks/landmarks.py exact                 15,000 rows, on landmarks and exactly
python benchmarks/landmarks.py peers PLOT.png        accuracy against time
python benchmarks/landmarks.py extrasensory FOLDER   of *.csv.gz, against gradient boosting

A number N after FOLDER has boosting fit only every Nth label, and compares on those.
"""

import resource
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import average_precision_score, balanced_accuracy_score, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from mtmkl import AutoMKLClassifier
from mtmkl.solvers.landmark_ridge import Moments

VIEWS = {f"view{at}": slice(20 * at, 20 * at + 20) for at in range(5)}
TEST_ROWS = 10_000


def generated(rows: int, seed: int, outputs: int = 20) -> tuple[np.ndarray, np.ndarray]:
    """Each view shows four hidden numbers in 20 noisy columns of unit variance. A fixed random
    network turns those of four views into the outputs; the fifth view tells nothing."""
    world, rng = np.random.default_rng(0), np.random.default_rng([1, seed])
    X, signal = np.empty((rows, 100), np.float32), np.zeros((rows, outputs), np.float32)
    for columns, strength in zip(VIEWS.values(), (1, 1, 0.7, 0.5, 0), strict=True):
        hidden, shown = rng.standard_normal((rows, 4), np.float32), world.normal(size=(4, 20))
        X[:, columns] = 0.95 * hidden @ (shown / np.linalg.norm(shown, axis=0))
        X[:, columns] += 0.3 * rng.standard_normal((rows, 20), np.float32)
        waves = np.sin(hidden @ world.normal(0, 0.8, (4, 16)) + world.uniform(0, 6.3, 16))
        signal += strength * waves @ world.normal(0, 0.25, (16, outputs))
    return X, signal + 0.3 * rng.standard_normal(signal.shape, np.float32)


def timed(work: Callable[..., Any], *arguments: Any, **more: Any) -> tuple[Any, float]:
    started = time.process_time()
    return work(*arguments, **more), time.process_time() - started


def mean_over_labels(measure: Callable[..., float], y: np.ndarray, scores: np.ndarray) -> float:
    pairs = zip(y.T, scores.T, strict=True)
    return np.mean([measure(truth[truth >= 0], own[truth >= 0]) for truth, own in pairs])


def rows(*counts: str) -> None:
    """The solver's own memory is traced in the pass that sums the rows, which holds the most."""
    square = np.ones((3000, 3000), np.float32)
    gemm = 2 * 3000**3 / min(timed(np.matmul, square, square)[1] for _ in range(3)) / 1e9
    passes, summing = [], Moments.of

    def traced(blocks: Any, whitening: Any, targets: Any) -> Moments:
        tracemalloc.start()
        moments, seconds = timed(summing, blocks, whitening, targets)
        operations = 2 * len(targets.values) * len(whitening.kept) ** 2
        passes.append((tracemalloc.get_traced_memory()[1] / 1e6, operations / seconds / 1e9))
        tracemalloc.stop()
        return moments

    Moments.of = traced
    print(f"float32 GEMM: {gemm:.0f} GFLOP/s")
    print("| Rows | Seconds | Mean AP | Peak of the process | The solver's own | Its pass |")
    X_test, test = generated(TEST_ROWS, 0)
    for count in map(int, counts):
        X, signal = generated(count, 1)
        passes.clear()
        model, seconds = timed(AutoMKLClassifier(VIEWS).fit, X, signal > 1)
        ap = mean_over_labels(average_precision_score, test > 1, model.decision_function(X_test))
        peak, (own, rate) = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6, passes[0]
        memory = f"{peak:.1f} GB | {own:.0f} MB"
        print(f"| {count:,} | {seconds:.0f} | {ap:.3f} | {memory} | {rate:.0f} GFLOP/s |")


def accuracy_and_seconds(estimator: Any, count: int) -> tuple[float, float]:
    (X, signal), (X_test, test) = generated(count, 1, 5), generated(TEST_ROWS, 0, 5)
    fitted, seconds = timed(estimator.fit, X, signal.argmax(axis=1))
    return 100 * balanced_accuracy_score(test.argmax(axis=1), fitted.predict(X_test)), seconds


def exact() -> None:
    for landmarks in ("auto", None):
        accuracy, seconds = accuracy_and_seconds(AutoMKLClassifier(VIEWS, landmarks), 15_000)
        print(f"| landmarks={landmarks} | {accuracy:.1f}% | {seconds:.0f} s |")


class Himalaya:
    """One Gaussian kernel a view, weighed by its random search, on classes coded as ±1."""

    def fit(self, X: np.ndarray, y: np.ndarray) -> "Himalaya":
        from himalaya.kernel_ridge import MultipleKernelRidgeCV

        search = {"n_iter": 10, "alphas": np.array([0.01, 0.1, 1]), "progress_bar": False}
        self.X, targets = X, 2 * np.eye(y.max() + 1, dtype=np.float32)[y] - 1
        self.ridge = MultipleKernelRidgeCV(
            "precomputed", solver_params=search, cv=3, random_state=0
        )
        self.means = targets.mean(axis=0)
        self.ridge.fit(self._kernels(X), targets - self.means)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return (self.ridge.predict(self._kernels(X)) + self.means).argmax(axis=1)

    def _kernels(self, X: np.ndarray) -> np.ndarray:
        from sklearn.metrics.pairwise import rbf_kernel

        return np.array([rbf_kernel(X[:, each], self.X[:, each]) for each in VIEWS.values()])


def contenders() -> Iterator[tuple[str, Any, int]]:
    """The peers' settings are their best on 3,000 other rows, and that search is not timed."""
    X, signal = generated(6000, 2, 5)
    y = signal.argmax(axis=1)

    def best(make: Callable[..., Any], grid: list[tuple[float, float]]) -> tuple[float, float]:
        return max(
            grid, key=lambda each: make(*each).fit(X[:3000], y[:3000]).score(X[3000:], y[3000:])
        )

    def svc(gamma: float, C: float) -> SVC:
        return SVC(C=C, gamma=gamma, class_weight="balanced", cache_size=1000)

    def nystroem(gamma: float, C: float, count: int = 1000) -> Any:
        features = Nystroem(gamma=gamma, n_components=count, random_state=0)
        return make_pipeline(features, RidgeClassifier(1 / C, class_weight="balanced"))

    grid = [(gamma, C) for gamma in (0.003, 0.01, 0.03) for C in (1, 10)]
    of_svc, of_nystroem = best(svc, grid), best(nystroem, grid)
    for count in (3000, 10_000, 20_000):
        yield "SVC", svc(*of_svc), count
    for landmarks, count in ((300, 10_000), (700, 30_000), (1500, 50_000)):
        yield "Nystroem and ridge", nystroem(*of_nystroem, landmarks), count
        yield "mtmkl", AutoMKLClassifier(VIEWS, landmarks), count
    for count in (500, 1000, 2000):
        yield "himalaya", Himalaya(), count


def peers(plot: str) -> None:
    from matplotlib.figure import Figure

    found = []
    for name, estimator, count in contenders():
        found.append((name, count, *accuracy_and_seconds(estimator, count)))
        print("| {} | {:,} | {:.1f}% | {:.1f} s |".format(*found[-1]), flush=True)
    figure = Figure((6, 3.6), layout="constrained")
    axes = figure.subplots()
    for name, own in pd.DataFrame(found, columns=["name", "rows", "accuracy", "seconds"]).groupby(
        "name"
    ):
        axes.semilogx(own["seconds"], own["accuracy"], "o-", label=name)
        for row in own.itertuples():
            axes.annotate(
                f"{row.rows:,}",
                (row.seconds, row.accuracy),
                (4, -10),
                textcoords="offset points",
                size=7,
            )
    axes.set(
        xlabel="CPU seconds to fit (points are marked with their rows)",
        ylabel="Balanced accuracy, %",
        xmargin=0.1,
        ymargin=0.1,
    )
    axes.legend(frameon=False)
    figure.savefig(plot, dpi=130)


def extrasensory(folder: str, every: str = "1") -> None:
    """Two thirds of the people train. A label counts if a third of each part's people have it."""
    files = sorted(Path(folder).glob("*.csv.gz"))
    table = pd.concat(
        [pd.read_csv(file, dtype=np.float32) for file in files], keys=range(len(files))
    )
    people, y = table.index.get_level_values(0), table.filter(regex="^label:")
    X = table.filter(regex=":").drop(columns=y.columns)
    views = {
        name: list(own) for name, own in X.columns.groupby(X.columns.str.split(":").str[0]).items()
    }
    parts = np.split(np.random.default_rng(0).permutation(len(files)), [2 * len(files) // 3])
    has = (y == 1).groupby(people).any()
    y = y.loc[
        :, np.all([has.loc[part].sum() >= len(part) // 3 for part in parts], axis=0)
    ].to_numpy()
    train, test = (people.isin(part) for part in parts)
    print(f"{train.sum():,} and {test.sum():,} rows, {y.shape[1]} labels, {len(views)} views")

    def show(name: str, scores: np.ndarray, seconds: float, labels: slice) -> None:
        ap, auc = (
            mean_over_labels(each, y[test][:, labels], scores)
            for each in (average_precision_score, roc_auc_score)
        )
        print(f"| {name} | {ap:.3f} | {auc:.3f} | {seconds:.0f} s |", flush=True)

    ours, seconds = timed(AutoMKLClassifier(views).fit, X[train], y[train], groups=people[train])
    found, some = ours.decision_function(X[test]), slice(None, None, int(every))
    show("mtmkl, all labels", found, seconds, slice(None))
    show("mtmkl, the labels below", found[:, some], seconds, some)
    values, scores, seconds = X.to_numpy(), [], 0.0
    for label in y.T[some]:
        # Its own early stopping would hold out rows of the people that it trains on.
        boosting = HistGradientBoostingClassifier(
            l2_regularization=10, early_stopping=False, random_state=0
        )
        known = train & (label >= 0)
        columns = ~np.isnan(values[known]).all(axis=0)
        seconds += timed(boosting.fit, values[known][:, columns], label[known])[1]
        scores.append(boosting.decision_function(values[test][:, columns]))
    show(f"Gradient boosting, {len(scores)} labels", np.transpose(scores), seconds, some)


if __name__ == "__main__":
    {each.__name__: each for each in (rows, exact, peers, extrasensory)}[sys.argv[1]](*sys.argv[2:])
