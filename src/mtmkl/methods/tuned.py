"""B_tuned and M_tuned: one mixed feature kernel, a ridge first stage, and a wider search."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from mtmkl.kernels.kernels import ViewKernels
from mtmkl.methods.machine import Machine
from mtmkl.methods.method import Choice, rate
from mtmkl.methods.mkl import MKL, MKLMethod, on_mean_kernel, ridge_stage
from mtmkl.methods.training import Training
from mtmkl.registry import TUNING_ITEMS
from mtmkl.solvers.mkl import solve_paths
from mtmkl.solvers.ridge import RIDGE_C, FirstStage, fit_ridge
from mtmkl.solvers.stack import KernelStack
from mtmkl.solvers.svm import Tasks
from mtmkl.tasks.splitting import sample_rows

NORMS = (np.inf, 2.0, 1.0)
RELATIVE_WIDTHS = (1, 2, 4)
OUTPUT_SCALES = (0.25, 0.5, 1, 2)
RIDGE = {"C": RIDGE_C, "ridge": True}
"""Without a second stage, stage 1's ridge regression is the last candidate."""


class Tuned(MKLMethod):
    fitted_on_labels = ("mixture",)

    def __init__(self, name: str, second_stage: bool = False) -> None:
        super().__init__(name)
        self.second_stage = second_stage
        self.output_scales = OUTPUT_SCALES if second_stage else (1,)

    def learn(self, training: Training) -> Choice:
        return training.memo.get("tuning", lambda: _choose_kernel(_sample(training)))

    def pool(self, learnt: Sequence[Choice]) -> Choice:
        return super().pool(learnt) | {
            "mixture": np.mean([each["mixture"] for each in learnt], axis=0).tolist(),
            "width": float(np.median([each["width"] for each in learnt])),
        }

    def candidates(self, training: Training) -> list[Choice]:
        return super().candidates(training) + ([] if self.second_stage else [RIDGE])

    def problem(self, training: Training, learnt: Choice) -> MKL:
        kernels, block = _kernel(training, learnt)
        tasks = Tasks.classification(training.y.T)
        problem = MKL(kernels, KernelStack.of([block]), tasks, 2.0, training.settings.tol)
        return problem.after(ridge_stage(_ridge(training, block))) if self.second_stage else problem

    def fit_each(self, training: Training, learnt: Choice) -> Sequence[Machine]:
        last = [] if self.second_stage else [self.fit(training, learnt | RIDGE)]
        return [*super().fit_each(training, learnt), *last]

    def fit(self, training: Training, choice: Choice) -> Machine:
        if "ridge" not in choice:
            return super().fit(training, choice)
        kernels, block = _kernel(training, choice)
        return on_mean_kernel(kernels, 1, _ridge(training, block))

    def describe(self, choice: Choice) -> str:
        weights = "equal weights" if choice["p"] == np.inf else f"{choice['p']:g}-norm weights"
        kind = f"output scale {choice['output_scale']:g}" if self.second_stage else "SVM"
        last = "ridge" if "ridge" in choice else f"{kind}, C = {choice['C']:g}"
        return f"{weights}, width {choice['width']:g}; {last}"


def _sample(training: Training) -> Training:
    return training.only(sample_rows(training.y, TUNING_ITEMS, training.seed[0]))


def _choose_kernel(sample: Training) -> Choice:
    """Choose on validation first the norm of the kernels' weights, and then their width."""
    mixtures = _mixtures(sample, NORMS if len(sample.views) > 1 else NORMS[:1])

    @cache
    def rating(p: float, width: float) -> float:
        kernels, block = ViewKernels.fit_mixture(sample.views, mixtures[p], width)
        return rate([on_mean_kernel(kernels, 1, fit_ridge(block, sample.y))], sample).mean()

    widths = [sample.settings.width * each for each in RELATIVE_WIDTHS]
    p = max(mixtures, key=lambda p: rating(p, widths[0]))
    width = max(widths, key=lambda width: rating(p, width))
    return {"p": p, "width": width, "mixture": mixtures[p].tolist()}


def _mixtures(sample: Training, norms: Sequence[float]) -> dict[float, np.ndarray]:
    """For each norm, the weights that all classes share at C = 1. They add up to 1."""
    kernels, blocks = ViewKernels.fit(sample.views, sample.settings.width)
    stack, tasks = KernelStack.of(blocks, kernels.names), Tasks.classification(sample.y.T)
    paths = {
        p: solve_paths(stack, tasks, [1.0], p, sample.settings.tol, shared=True) for p in norms
    }
    return {p: path[0][0].weights / path[0][0].weights.sum() for p, path in paths.items()}


def _kernel(training: Training, learnt: Choice) -> tuple[ViewKernels, np.ndarray]:
    def make() -> tuple[ViewKernels, np.ndarray]:
        mixture = learnt.get("mixture") or _mixtures(_sample(training), [learnt["p"]])[learnt["p"]]
        return ViewKernels.fit_mixture(training.views, np.array(mixture), learnt["width"])

    return training.memo.get("tuned kernel", make)


def _ridge(training: Training, block: np.ndarray) -> FirstStage:
    return training.memo.get("ridge", lambda: fit_ridge(block, training.y, groups=training.groups))
