"""The second stage of the multi-task experiment as a solver's input: real, or generated."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mtmkl.io.records import Labels, Split
from mtmkl.kernels.kernels import Kernel, ViewKernels
from mtmkl.kernels.output import output_kernel
from mtmkl.kernels.store import KernelStore
from mtmkl.kernels.views import Matrix, Vectors
from mtmkl.methods.paper.exact import ExactMKL
from mtmkl.solvers.path import Options
from mtmkl.solvers.stack import KernelStack
from mtmkl.solvers.svm import Tasks

GRID = 2.0 ** np.arange(-4, 5)


@dataclass(frozen=True)
class Problem:
    origin: str
    classes: list[str]
    features: list[np.ndarray]
    labels: np.ndarray
    scores: np.ndarray

    def one_class(self, task: int) -> tuple[np.ndarray, np.ndarray]:
        """Dense float32 (m, n, n): the feature kernels and the others' output kernels; and y."""
        # mkl_path and the peer take only ±1, so "difficult" counts as negative here.
        others = np.delete(self.scores, task, axis=1).T
        kernels = np.array([*self.features, *(output_kernel(scores) for scores in others)])
        return kernels, np.where(self.labels[:, task] > 0, 1, -1)


def from_run(run: Path) -> Problem:
    """The training set of the first split of a workflow run."""
    work = run / "work"
    data, split = Labels.load(work / "labels.h5"), Split.load(work / "splits" / "1.h5")
    stores = map(KernelStore, sorted((work / "distances").glob("sift_*.h5")))
    features = list(ViewKernels.fit([Matrix.stored(store)[split.train] for store in stores])[1])
    labels = data.labels[split.train]
    scores = first_stage_scores(features, labels, split.folds)
    return Problem("the first split of the run", data.classes, features, labels, scores)


def generated() -> Problem:
    """A stand-in with the paper's sizes."""
    features, labels = generated_kernels(1764, 15, 20)
    scores = first_stage_scores(features, labels, np.arange(len(labels)) % 5)
    classes = [f"class {task}" for task in range(20)]
    return Problem("GENERATED data, as no run was given", classes, features, labels, scores)


def first_stage_scores(
    features: list[np.ndarray], labels: np.ndarray, folds: np.ndarray
) -> np.ndarray:
    """At C = 1."""
    return exact_mkl(features, labels, 2).svms_on_mean(1.0, folds).scores


def exact_mkl(features: list[np.ndarray], labels: np.ndarray, p: float) -> ExactMKL:
    tasks = Tasks.classification(labels.T)
    return ExactMKL(ViewKernels(()), KernelStack.of(features), tasks, Options(p, 1e-3))


def generated_kernels(n: int, m: int, n_classes: int) -> tuple[list[np.ndarray], np.ndarray]:
    """Full-rank Gaussian kernels on noisy views of the labels' causes. A tenth are positive."""
    rng = np.random.default_rng(0)
    causes = rng.standard_normal((n, 30), np.float32)
    evidence = causes @ rng.standard_normal((30, n_classes)) + 3 * rng.normal(size=(n, n_classes))
    labels = np.where(evidence > np.quantile(evidence, 0.9, axis=0), 1, -1).astype(np.int8)
    kernels = []
    for at in range(m):
        view = causes @ rng.standard_normal((30, 100), np.float32)
        view += np.float32(rng.uniform(4, 12)) * rng.standard_normal(view.shape, np.float32)
        kernels.append(
            Kernel.fit(Vectors(str(at), view, "rbf"), sample_weights=np.full(n, 1 / n))[1]
        )
    return kernels, labels
