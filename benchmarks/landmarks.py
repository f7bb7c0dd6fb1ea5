"""Landmarks on generated rows. Times are wall seconds of the fit, on all of the machine's cores.

python benchmarks/landmarks.py rows 100000 1000000   time and memory as the rows grow
python benchmarks/landmarks.py table 1000000 FOLDER  those rows as files, for `mtmkl run`
python benchmarks/landmarks.py exact                 15,000 rows, on landmarks and exactly
python benchmarks/landmarks.py peers PLOT.png        accuracy against time; Falkon if installed
"""

import resource
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import average_precision_score, balanced_accuracy_score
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
    started = time.perf_counter()
    return work(*arguments, **more), time.perf_counter() - started


def mean_over_labels(measure: Callable[..., float], y: np.ndarray, scores: np.ndarray) -> float:
    pairs = zip(y.T, scores.T, strict=True)
    return np.mean([measure(truth[truth >= 0], own[truth >= 0]) for truth, own in pairs])


def rows(*counts: str) -> None:
    """The solver's own memory is traced in the pass that sums the rows, which holds the most."""
    square = np.ones((3000, 3000), np.float32)
    gemm = 2 * 3000**3 / min(timed(np.matmul, square, square)[1] for _ in range(3)) / 1e9
    passes, summing = [], Moments.of

    def traced(blocks: Any, whitening: Any, targets: Any, device: Any) -> Moments:
        waits = []

        def timed_blocks() -> Iterator[Any]:
            each = blocks()
            while (made := timed(next, each, None))[0]:
                waits.append(made[1])
                yield made[0]

        tracemalloc.start()
        moments, seconds = timed(summing, timed_blocks, whitening, targets, device)
        work = 2e-9 * len(targets.values) * len(whitening.kept) ** 2
        rates = f"{work / (seconds - sum(waits)):.0f}; {work / seconds:.0f} with the kernels' time"
        passes.append((tracemalloc.get_traced_memory()[1] / 1e6, rates))
        tracemalloc.stop()
        return moments

    Moments.of = traced
    print(f"float32 GEMM: {gemm:.0f} GFLOP/s")
    print("| Rows | Seconds | Mean AP | Peak of the process | The solver's own | GFLOP/s |")
    X_test, test = generated(TEST_ROWS, 0)
    for count in map(int, counts):
        X, signal = generated(count, 1)
        passes.clear()
        model, seconds = timed(AutoMKLClassifier(VIEWS).fit, X, signal > 1)
        ap = mean_over_labels(average_precision_score, test > 1, model.decision_function(X_test))
        peak, (own, rate) = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6, passes[0]
        memory = f"{peak:.1f} GB | {own:.0f} MB"
        print(f"| {count:,} | {seconds:.0f} | {ap:.3f} | {memory} | {rate} |", flush=True)


def table(count: str, folder: str) -> None:
    X, signal = generated(int(count), 1)
    Path(folder).mkdir()
    parts = {name: X[:, columns] for name, columns in VIEWS.items()}
    for name, values in (parts | {"labels": (signal > 1).astype(np.int8)}).items():
        frame = pd.DataFrame(values).add_prefix(f"{name}_").rename_axis("id").reset_index()
        frame.to_parquet(Path(folder) / f"{name}.parquet")


def accuracy_and_seconds(estimator: Any, count: int) -> tuple[float, float]:
    (X, signal), (X_test, test) = generated(count, 1, 5), generated(TEST_ROWS, 0, 5)
    fitted, seconds = timed(estimator.fit, X, signal.argmax(axis=1))
    return 100 * balanced_accuracy_score(test.argmax(axis=1), fitted.predict(X_test)), seconds


def exact() -> None:
    for landmarks in ("auto", None):
        accuracy, seconds = accuracy_and_seconds(AutoMKLClassifier(VIEWS, landmarks), 15_000)
        print(f"| landmarks={landmarks} | {accuracy:.1f}% | {seconds:.0f} s |")


def balanced_targets(y: np.ndarray) -> np.ndarray:
    """Centred, and such that the highest estimate is best for the balanced accuracy."""
    members = np.eye(y.max() + 1, dtype=np.float32)[y]
    return members / members.mean(axis=0) - 1


class Himalaya:
    """One Gaussian kernel a view, weighed by its random search."""

    def fit(self, X: np.ndarray, y: np.ndarray) -> "Himalaya":
        from himalaya.kernel_ridge import MultipleKernelRidgeCV

        search = {"n_iter": 10, "alphas": np.array([0.01, 0.1, 1]), "progress_bar": False}
        self.X = X
        self.ridge = MultipleKernelRidgeCV(
            "precomputed", solver_params=search, cv=3, random_state=0
        )
        self.ridge.fit(self._kernels(X), balanced_targets(y))
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.ridge.predict(self._kernels(X)).argmax(axis=1)

    def _kernels(self, X: np.ndarray) -> np.ndarray:
        from sklearn.metrics.pairwise import rbf_kernel

        return np.array([rbf_kernel(X[:, each], self.X[:, each]) for each in VIEWS.values()])


class Falkon(ClassifierMixin):
    def __init__(self, gamma: float, C: float, count: int = 1000) -> None:
        self.gamma, self.C, self.count = gamma, C, count

    def fit(self, X: np.ndarray, y: np.ndarray) -> "Falkon":
        import falkon
        import torch

        # By default it would make so narrow a table's kernel anew in each of its iterations.
        options = falkon.FalkonOptions(use_cpu=True, keops_active="no", store_kernel_d_threshold=0)
        kernel = falkon.kernels.GaussianKernel((2 * self.gamma) ** -0.5, options)
        self.ridge = falkon.Falkon(
            kernel, 1 / (self.C * len(X)), self.count, seed=0, options=options
        )
        self.ridge.fit(torch.from_numpy(X), torch.from_numpy(balanced_targets(y)))
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        import torch

        return self.ridge.predict(torch.from_numpy(X)).argmax(dim=1).numpy()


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
    sizes = (300, 10_000), (700, 30_000), (1500, 50_000)
    for landmarks, count in sizes:
        yield "Nystroem and ridge", nystroem(*of_nystroem, landmarks), count
        yield "mtmkl", AutoMKLClassifier(VIEWS, landmarks), count
    if find_spec("falkon"):
        of_falkon = best(Falkon, grid)
        for landmarks, count in (*sizes, (6000, 100_000)):
            yield "Falkon", Falkon(*of_falkon, landmarks), count
    for count in (500, 1000, 2000):
        yield "himalaya", Himalaya(), count


def peers(plot: str) -> None:
    found = []
    accuracy_and_seconds(AutoMKLClassifier(VIEWS, 100), 300)  # it loads or compiles its loops
    for name, estimator, count in contenders():
        found.append((name, count, *accuracy_and_seconds(estimator, count)))
        print("| {} | {:,} | {:.1f}% | {:.1f} s |".format(*found[-1]), flush=True)
    draw(pd.DataFrame(found, columns=["name", "rows", "accuracy", "seconds"]), plot)


def draw(table: pd.DataFrame, plot: str) -> None:
    from matplotlib.figure import Figure

    figure = Figure((6, 3.6), layout="constrained")
    axes = figure.subplots()
    for name, own in table.groupby("name"):
        (line,) = axes.semilogx(own["seconds"], own["accuracy"], "o-", label=name)
        style = {
            "textcoords": "offset points",
            "ha": "center",
            "size": 7,
            "color": line.get_color(),
        }
        for row in own.itertuples():
            offset = 0, -11 if name in ("SVC", "himalaya") else 5
            axes.annotate(f"{row.rows:,}", (row.seconds, row.accuracy), offset, **style)
    axes.set(
        xlabel="Seconds to fit (points are marked with their rows)",
        ylabel="Balanced accuracy, %",
        xmargin=0.1,
        ymargin=0.1,
    )
    axes.legend(frameon=False)
    figure.savefig(plot, dpi=130)


if __name__ == "__main__":
    {each.__name__: each for each in (rows, table, exact, peers)}[sys.argv[1]](*sys.argv[2:])
