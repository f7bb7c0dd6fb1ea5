"""B_tuned and M_tuned: one mixed feature kernel, a ridge first stage, and a wider search."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from mtmkl.evaluation.splitting import subsample_rows
from mtmkl.kernels.kernels import ViewKernels
from mtmkl.methods.method import Choice, validation_scores
from mtmkl.methods.model import KernelModel
from mtmkl.methods.paper.exact import ExactMKL
from mtmkl.methods.paper.mkl import MKL, MKLMethod, on_mean_kernel, ridge_stage
from mtmkl.methods.registry import TUNING_SAMPLES
from mtmkl.methods.training import TrainingSet
from mtmkl.solvers.held_out import RIDGE_C, RidgeFit, fit_ridge
from mtmkl.solvers.mkl import solve_paths
from mtmkl.solvers.path import Options
from mtmkl.solvers.stack import KernelStack
from mtmkl.solvers.svm import Tasks

NORMS = (np.inf, 2.0, 1.0)
RELATIVE_WIDTHS = (1, 2, 4)
OUTPUT_SCALES = (0.25, 0.5, 1, 2)
RIDGE = {"C": RIDGE_C, "ridge": True}
"""Without a second stage, stage 1's ridge regression is the last candidate."""


class Tuned(MKLMethod):
    fitted_on_labels = ("mixture",)
    stage1_keys = "tuning", "ridge"

    def __init__(self, name: str, second_stage: bool = False) -> None:
        super().__init__(name)
        self.second_stage = second_stage
        self.output_scales = OUTPUT_SCALES if second_stage else (1,)

    def learn(self, training: TrainingSet) -> Choice:
        return training.memo.get(self.stage1_keys[0], lambda: _choose_kernel(_subsample(training)))

    def pool(self, learnt: Sequence[Choice]) -> Choice:
        return super().pool(learnt) | {
            "mixture": np.mean([split["mixture"] for split in learnt], axis=0).tolist(),
            "width": float(np.median([split["width"] for split in learnt])),
        }

    def candidates(self, training: TrainingSet) -> list[Choice]:
        return super().candidates(training) + ([] if self.second_stage else [RIDGE])

    def problem(self, training: TrainingSet, learnt: Choice) -> MKL:
        kernels, block = _kernel(training, learnt)
        tasks = Tasks.classification(training.y.T)
        options = Options(2.0, training.settings.tol)
        problem = ExactMKL(kernels, KernelStack.of([block]), tasks, options)
        if not self.second_stage:
            return problem
        return problem.after(ridge_stage(self.first_stage(training, learnt)[1]))

    def first_stage(self, training: TrainingSet, learnt: Choice) -> tuple[KernelModel, RidgeFit]:
        kernels, block = _kernel(training, learnt)
        ridge = training.memo.get(
            self.stage1_keys[1], lambda: fit_ridge(block, training.y, groups=training.groups)
        )
        return on_mean_kernel(kernels, 1, ridge), ridge

    def fit_each(self, training: TrainingSet, learnt: Choice) -> Sequence[KernelModel]:
        last = [] if self.second_stage else [self.fit(training, learnt | RIDGE)]
        return [*super().fit_each(training, learnt), *last]

    def fit(self, training: TrainingSet, choice: Choice) -> KernelModel:
        if "ridge" not in choice:
            return super().fit(training, choice)
        return self.first_stage(training, choice)[0]

    def describe(self, choice: Choice) -> str:
        weights = "equal weights" if choice["p"] == np.inf else f"{choice['p']:g}-norm weights"
        kind = f"output scale {choice['output_scale']:g}" if self.second_stage else "SVM"
        last = "ridge" if "ridge" in choice else f"{kind}, C = {choice['C']:g}"
        return f"{weights}, width {choice['width']:g}; {last}"


def _subsample(training: TrainingSet) -> TrainingSet:
    return training.only(subsample_rows(training.y, TUNING_SAMPLES, training.seed[0]))


def _choose_kernel(subsample: TrainingSet) -> Choice:
    """Choose on validation first the norm of the kernels' weights, and then their width."""
    mixtures = _mixtures(subsample, NORMS if len(subsample.views) > 1 else NORMS[:1])

    @cache
    def validation_score(p: float, width: float) -> float:
        kernels, block = ViewKernels.fit_mixture(subsample.views, mixtures[p], width)
        model = on_mean_kernel(kernels, 1, fit_ridge(block, subsample.y))
        return validation_scores([model], subsample).mean()

    widths = [subsample.settings.width * factor for factor in RELATIVE_WIDTHS]
    p = max(mixtures, key=lambda p: validation_score(p, widths[0]))
    width = max(widths, key=lambda width: validation_score(p, width))
    return {"p": p, "width": width, "mixture": mixtures[p].tolist()}


def _mixtures(subsample: TrainingSet, norms: Sequence[float]) -> dict[float, np.ndarray]:
    """For each norm, the weights that all classes share at C = 1. They add up to 1."""
    kernels, blocks = ViewKernels.fit(subsample.views, subsample.settings.width)
    stack, tasks = KernelStack.of(blocks, kernels.names), Tasks.classification(subsample.y.T)
    options = (Options(p, subsample.settings.tol, shared=True) for p in norms)
    weights = {own.p: solve_paths(stack, tasks, [1.0], own)[0][0].weights for own in options}
    return {p: weights[p] / weights[p].sum() for p in norms}


def _kernel(training: TrainingSet, learnt: Choice) -> tuple[ViewKernels, np.ndarray]:
    def make() -> tuple[ViewKernels, np.ndarray]:
        p = learnt["p"]
        mixture = learnt.get("mixture") or _mixtures(_subsample(training), [p])[p]
        return ViewKernels.fit_mixture(training.views, np.array(mixture), learnt["width"])

    return training.memo.get("tuned kernel", make)
