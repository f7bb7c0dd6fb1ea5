"""Accuracy and time on multi-view tables, with every setting chosen by nested cross-validation.

    python benchmarks/multiview.py FOLDER

FOLDER holds Handwritten.mat and ProteinFold.mat (a cell array X of views, and labels y), and
scene-train.csv.xz with scene-test.csv.xz (294 features, then 6 labels). EasyMKL needs MKLpy.
All methods get the same folds, kernels and grid of C, and fit each class against the rest.
"""

import sys
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import loadmat
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from mtmkl import MKLClassifier
from mtmkl.kernels.kernels import Kernel
from mtmkl.kernels.views import Vectors

GRID = [0.1, 1, 10, 100]
LAMBDAS = [0.1, 0.5, 0.9]
FOLDS = 3
MOST_TRAINING_ROWS = 800

Splits = list[tuple[np.ndarray, np.ndarray]]
# Training kernels (m, n, n), their labels, inner splits, test blocks (m, rows, n) → predictions
Method = Callable[[np.ndarray, np.ndarray, Splits, np.ndarray], np.ndarray]


def tables(folder: Path) -> Iterator[tuple[str, list[np.ndarray], np.ndarray]]:
    for name in ("Handwritten", "ProteinFold"):
        table = loadmat(folder / f"{name}.mat")
        yield name, list(table["X"].ravel()), table["y"].ravel().astype(int)
    parts = [
        np.loadtxt(folder / f"scene-{part}.csv.xz", delimiter=",") for part in ("train", "test")
    ]
    scene = np.vstack(parts)
    yield "Scene", np.split(scene[:, :294], 6, axis=1), scene[:, 294:].astype(int)


def splits(y: np.ndarray) -> Splits:
    splitter = KFold if y.ndim == 2 else StratifiedKFold
    return list(splitter(FOLDS, shuffle=True, random_state=0).split(y, y))


def view_kernels(view: np.ndarray, train: np.ndarray, test: np.ndarray) -> list[np.ndarray]:
    """The training and test blocks of a Gaussian kernel, with constants from the training rows."""
    view = StandardScaler().fit(view[train]).transform(view).astype(np.float32)
    vectors, equal = Vectors("view", view, "rbf"), np.full(len(train), 1 / len(train))
    kernel, block = Kernel.fit(vectors[train], sample_weights=equal)
    return [block, kernel.block(vectors[test])]


def search(kernels: Any, y: np.ndarray, inner: Splits, p: float = 2) -> MKLClassifier:
    def share_right(model: MKLClassifier, X: Any, truth: np.ndarray) -> float:
        return np.mean(model.predict(X) == truth)

    model = MKLClassifier(GRID, p, normalize=False, cv=inner, scoring=share_right)
    return model.fit(list(kernels), y)


def best_of(models: list[MKLClassifier]) -> int:
    return int(np.argmax([model.cv_scores_.mean(axis=0).max() for model in models]))


def best_view(kernels: np.ndarray, y: np.ndarray, inner: Splits, test: np.ndarray) -> np.ndarray:
    models = [search([kernel], y, inner) for kernel in kernels]
    return models[best_of(models)].predict([test[best_of(models)]])


def average(kernels: np.ndarray, y: np.ndarray, inner: Splits, test: np.ndarray) -> np.ndarray:
    return search([kernels.mean(axis=0)], y, inner).predict([test.mean(axis=0)])


def mkl(
    kernels: np.ndarray, y: np.ndarray, inner: Splits, test: np.ndarray, ps: list[float]
) -> np.ndarray:
    models = [search(kernels, y, inner, p) for p in ps]
    return models[best_of(models)].predict(list(test))


def easy_mkl_path(
    kernels: np.ndarray, y: np.ndarray, test: np.ndarray, lam: float, Cs: list[float]
) -> list[np.ndarray]:
    """Predictions for each C. EasyMKL's weights do not depend on C, so they are found once."""
    import torch
    from MKLpy.algorithms import EasyMKL

    torch.set_num_threads(1)
    tensors, classes = list(torch.from_numpy(kernels).double()), np.unique(y)
    columns = y.T if y.ndim == 2 else (classes[:, None] == y).astype(int)
    scores = np.empty((len(Cs), test.shape[1], len(columns)))
    for task, labels in enumerate(columns):
        found = EasyMKL(lam=lam).combine_kernels(tensors, torch.from_numpy(labels))
        block = np.tensordot(found.weights.numpy().astype(np.float32), test, 1)
        for at, C in enumerate(Cs):
            svm = SVC(kernel="precomputed", C=C).fit(found.ker_matrix.numpy(), labels)
            scores[at, :, task] = svm.decision_function(block)
    return list(scores > 0 if y.ndim == 2 else classes[scores.argmax(axis=2)])


def easy_mkl(kernels: np.ndarray, y: np.ndarray, inner: Splits, test: np.ndarray) -> np.ndarray:
    right = np.zeros((len(LAMBDAS), len(GRID)))
    for train, held_out in inner:
        fitted, blocks = (kernels[:, rows][:, :, train].copy() for rows in (train, held_out))
        for at, lam in enumerate(LAMBDAS):
            path = easy_mkl_path(fitted, y[train], blocks, lam, GRID)
            right[at] += [np.mean(predicted == y[held_out]) for predicted in path]
    best_lambda, best_C = np.unravel_index(right.argmax(), right.shape)
    return easy_mkl_path(kernels, y, test, LAMBDAS[best_lambda], [GRID[best_C]])[0]


def evaluate(method: Method, views: list[np.ndarray], y: np.ndarray) -> str:
    """Mean accuracy ± deviation over the outer folds, and seconds a fold, kernels apart."""
    accuracies, seconds = [], 0.0
    for train, test in splits(y):
        train = np.random.default_rng(0).permutation(train)[:MOST_TRAINING_ROWS]
        kernels, blocks = zip(*(view_kernels(view, train, test) for view in views), strict=True)
        started = time.process_time()
        predicted = method(np.array(kernels), y[train], splits(y[train]), np.array(blocks))
        seconds += (time.process_time() - started) / FOLDS
        accuracies.append(100 * np.mean(predicted == y[test]))
    return f"{np.mean(accuracies):.1f} ± {np.std(accuracies, ddof=1):.1f} | {seconds:.1f} s"


def main(folder: Path) -> None:
    methods: dict[str, Method] = {
        "Best single view": best_view,
        "Average kernel": average,
        "MKL, p = 1": partial(mkl, ps=[1]),
        "MKL, p = 2": partial(mkl, ps=[2]),
        "MKL, p from 1, 2, ∞": partial(mkl, ps=[1, 2, np.inf]),
    }
    if find_spec("MKLpy"):
        warnings.filterwarnings("ignore", module="MKLpy")
        methods["EasyMKL (MKLpy)"] = easy_mkl
    else:
        print("MKLpy is not installed, so EasyMKL is left out.\n")
    data = list(tables(folder))
    for method in methods.values():  # compile and import before any timing
        evaluate(method, [view[::40] for view in data[0][1][:2]], np.arange(50) % 2)
    print("| Method |" + "".join(f" {name}, % | time |" for name, _, _ in data))
    print("|---|" + "--:|--:|" * len(data))
    for name, method in methods.items():
        cells = [evaluate(method, views, y) for _, views, y in data]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main(Path(sys.argv[1]))
