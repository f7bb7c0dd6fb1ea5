"""Accuracy against training rows, through the switch from exact kernels to landmarks.

    python benchmarks/switch.py [KIND ...] [--rows 5000 10000 10001 ...] [--plot PLOT.png]

The peer is scikit-learn's LinearSVC, on TF-IDF for the word counts and on the square roots of the
images' histograms. Times are CPU seconds.
"""

import argparse
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from landmarks import VIEWS, generated
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import balanced_accuracy_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from sklearn.svm import LinearSVC

from mtmkl import AutoMKLClassifier
from mtmkl.evaluation.tasks import Multiclass
from mtmkl.kernels.views import Vectors
from mtmkl.methods.auto.method import Auto
from mtmkl.methods.registry import exact_samples, landmark_count
from mtmkl.methods.training import Settings, TrainingSet
from mtmkl.report.figures import style

TEST_ROWS = 5000


def words(rows: int, seed: int) -> tuple[Any, np.ndarray]:
    """20,000 words by Zipf's law, 60 to a row. Each of 10 classes has its own frequencies."""
    world, rng = np.random.default_rng(0), np.random.default_rng([1, seed])
    rates = np.exp(world.normal(0, 0.45, (10, 20_000))) / (100 + np.arange(20_000))
    y, drawn = rng.integers(10, size=rows), np.empty((rows, 60), int)
    for label, own in enumerate(rates):
        drawn[y == label] = rng.choice(20_000, (np.sum(y == label), 60), p=own / own.sum())
    cells = np.arange(rows, dtype=np.int32).repeat(60), drawn.ravel().astype(np.int32)
    return sparse.csr_array((np.ones(drawn.size), cells), (rows, 20_000)), y


def categories(rows: int, seed: int) -> tuple[Any, np.ndarray]:
    """12 columns of 5 to 300 levels, each with an effect on 3 classes; the first two interact."""
    world, rng = np.random.default_rng(0), np.random.default_rng([1, seed])
    sizes = [5, 5, 20, 50, *[300] * 8]
    levels = np.column_stack([rng.integers(size, size=rows) for size in sizes])
    signal = sum(
        world.normal(size=(size, 3))[own] for size, own in zip(sizes, levels.T, strict=True)
    )
    signal += 2 * world.normal(size=(5, 5, 3))[levels[:, 0], levels[:, 1]] + rng.normal(
        size=(rows, 3)
    )
    return pd.DataFrame(levels).add_prefix("c").astype("category"), signal.argmax(axis=1)


def dense(rows: int, seed: int) -> tuple[Any, np.ndarray]:
    X, signal = generated(rows, seed, 5)
    return X, signal.argmax(axis=1)


def images(rows: int, seed: int) -> tuple[Any, np.ndarray]:
    """Histograms of 200 visual words. Each of 10 classes has 5 looks, which mix 30 topics."""
    world, rng = np.random.default_rng(0), np.random.default_rng([1, seed])
    topics, looks = world.dirichlet(np.full(200, 0.2), 30), world.gamma(2, 0.5, (50, 30))
    look = rng.integers(50, size=rows)
    mixtures = rng.gamma(looks[look])
    counts = rng.multinomial(500, mixtures / mixtures.sum(axis=1, keepdims=True) @ topics)
    return counts.astype(np.float32) / 500, look % 10


class OnChiSquare:
    """The automatic method as a run applies it to an image feature: on its χ² distances."""

    def fit(self, X: np.ndarray, y: np.ndarray) -> None:
        signs = np.where(y[:, None] == np.unique(y), 1, -1)
        landmarks = landmark_count("auto", len(y), False)
        settings = Settings(landmarks=landmarks, exact_samples=exact_samples("auto"))
        training = TrainingSet(
            [Vectors("words", X, "chi2")], signs, Multiclass(), settings=settings
        )
        self.model = Auto().fit(training, {})

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.model.score([Vectors("words", X, "chi2")]).argmax(axis=1)


KINDS = {
    "words": (words, AutoMKLClassifier(), make_pipeline(TfidfTransformer(), LinearSVC())),
    "categories": (categories, AutoMKLClassifier(), make_pipeline(OneHotEncoder(), LinearSVC())),
    "dense": (dense, AutoMKLClassifier(VIEWS), LinearSVC()),
    "images": (images, OnChiSquare(), make_pipeline(FunctionTransformer(np.sqrt), LinearSVC())),
}


def plot(table: pd.DataFrame, path: str) -> None:
    with style.house_style():
        figure, axes = style.new_axes(3.6, 2.2, xscale="log", xlabel="Training rows")
        for kind, look in style.looks(table["kind"]).items():
            for name, line in (("mtmkl", "-"), ("LinearSVC", ":")):
                own = table[(table["kind"] == kind) & (table["method"] == name)]
                axes.plot(own["rows"], own["accuracy"], line, label=f"{kind}, {name}", **look)
        axes.axvline(10_000, **style.DOTTED)
        ticks = sorted(set(table["rows"]) - {10_001})
        axes.set_xticks(ticks, map("{:,}".format, ticks))
        axes.minorticks_off()
        axes.set_ylabel("Balanced accuracy (%)")
        style.legend_beside(axes)
        style.save_figure(figure, Path(path))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=list(KINDS), help=", ".join(KINDS))
    parser.add_argument(
        "--rows", type=int, nargs="+", default=[5000, 10_000, 10_001, 30_000, 100_000]
    )
    parser.add_argument("--plot")
    options, found = parser.parse_args(), []
    print("| Data | Rows | mtmkl | Seconds | LinearSVC | Seconds |\n|---|--:|--:|--:|--:|--:|")
    for kind in options.kinds:
        make, ours, peer = KINDS[kind]
        (X, y), (X_test, y_test) = make(max(options.rows), 1), make(TEST_ROWS, 0)
        for rows in options.rows:
            cells = []
            for name, estimator in (("mtmkl", ours), ("LinearSVC", peer)):
                started = time.process_time()
                estimator.fit(X[:rows], y[:rows])
                seconds = time.process_time() - started
                accuracy = 100 * balanced_accuracy_score(y_test, estimator.predict(X_test))
                found.append({"kind": kind, "rows": rows, "method": name, "accuracy": accuracy})
                cells.append(f"{accuracy:.1f}% | {seconds:.1f} |")
            print(f"| {kind} | {rows:,} |", *cells, flush=True)
    if options.plot:
        plot(pd.DataFrame(found), options.plot)


if __name__ == "__main__":
    main()
