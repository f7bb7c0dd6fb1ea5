"""One MKL method with its kernels on one split, and its negative control."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, Self

import numpy as np

from mtmkl.kernels.mixture import MixedKernel
from mtmkl.kernels.output import OutputKernels, tuned_units
from mtmkl.kernels.store import SplitKernel
from mtmkl.launch.methods import is_tuned, uses_output_kernels
from mtmkl.solvers.methods import Method
from mtmkl.solvers.path import MKLSolution
from mtmkl.solvers.stack import KernelStack
from mtmkl.solvers.two_stage import decision_values
from mtmkl.steps.problem import Problem
from mtmkl.steps.records import StageOne, Tuning

Paths = Sequence[Sequence[MKLSolution]]
"""Solutions by class and candidate."""


@dataclass(frozen=True)
class Learner:
    problem: Problem
    method: str
    tol: float
    kernels: Sequence[SplitKernel | MixedKernel]
    features: KernelStack
    """The training blocks of `kernels`."""
    stage_one: np.ndarray | None
    """(items, classes): what the output kernels are made from, if there are any."""
    earlier_seconds: float
    target: int | None = None
    """The one class to fit; by default all."""

    @classmethod
    def open(
        cls,
        problem: Problem,
        method: str,
        stores: list[Path],
        earlier: Path | None,
        tol: float,
        kernel: dict[str, Any],
    ) -> Self:
        """``earlier`` is the split's `Tuning` for a tuned method, and otherwise its `StageOne`."""
        kernels: Sequence[SplitKernel | MixedKernel]
        scores, seconds = None, 0.0
        if earlier and is_tuned(method):
            tuning = Tuning.load(earlier)
            kernels = [MixedKernel(stores, problem.train, tuning.weights, tuning.width)]
            seconds = tuning.seconds
            if uses_output_kernels(method):
                scores = tuning.scores / tuned_units(tuning.scores[problem.train])
        else:
            kernels = [SplitKernel(store, problem.train, **kernel) for store in stores]
            if earlier:
                first = StageOne.load(earlier)
                scores, seconds = first.scores, first.seconds
        features = KernelStack.of([each.train_block for each in kernels])
        return cls(problem, method, tol, kernels, features, scores, seconds)

    @cached_property
    def outputs(self) -> OutputKernels | None:
        if self.stage_one is None:
            return None
        make = OutputKernels.tuned if is_tuned(self.method) else OutputKernels.literal
        return make(self.stage_one[self.problem.train])

    def solve(self, Cs: Any, output_scales: Sequence[float] = (1,)) -> Paths:
        """The candidates are each C at the first scale, then each at the second, and so on."""
        problem = (self.features, self.problem.y, np.asarray(Cs), self.tol, self.outputs)
        targets = slice(None) if self.target is None else [self.target]
        by_scale = [
            Method.named(self.method).fit(*problem, output_scale=scale, targets=targets)
            for scale in output_scales
        ]
        return [list(chain(*paths)) for paths in zip(*by_scale, strict=True)]

    def feature_blocks(self, items: np.ndarray) -> Iterator[np.ndarray]:
        return (each.against_training(items) for each in self.kernels)

    def score(
        self,
        paths: Paths,
        items: np.ndarray,
        feature_blocks: Iterable[np.ndarray] | None = None,
        stage_one: np.ndarray | None = None,
    ) -> np.ndarray:
        """(items, classes, candidates). The items' blocks and stage-1 scores may be given."""
        blocks = feature_blocks or self.feature_blocks(items)
        if self.outputs and self.stage_one is not None:
            scores = self.stage_one[items] if stage_one is None else stage_one
            blocks = chain(blocks, self.outputs.blocks(scores))
        return decision_values(list(chain(*paths)), blocks).reshape(len(items), len(paths), -1)

    def without(self, source: int) -> Self:
        """The learner that cannot see one class's score. A constant tells an SVM nothing."""
        assert self.stage_one is not None
        scores = self.stage_one.copy()
        scores[:, source] = 0
        return replace(self, stage_one=scores)

    def with_others_shuffled(self, target: int, rng: np.random.Generator) -> Self:
        """For one class: every item gets the other classes' scores of another item of its part."""
        assert self.stage_one is not None
        scores, parts = self.stage_one.copy(), self.problem.split.parts
        for part in np.unique(parts):
            scores[parts == part] = rng.permutation(scores[parts == part])
        scores[:, target] = self.stage_one[:, target]
        return replace(self, stage_one=scores, target=target)


class Control:
    """Solves and scores as a `Learner` does, but each class sees the others' scores shuffled."""

    def __init__(self, learner: Learner) -> None:
        rng = np.random.default_rng(learner.problem.split.number)
        classes = range(learner.problem.y.shape[1])
        self._learners = [learner.with_others_shuffled(target, rng) for target in classes]

    def solve(self, Cs: Any, output_scales: Sequence[float] = (1,)) -> Paths:
        return [each.solve(Cs, output_scales)[0] for each in self._learners]

    def score(self, paths: Paths, items: np.ndarray) -> np.ndarray:
        blocks = list(self._learners[0].feature_blocks(items))
        by_class = zip(self._learners, paths, strict=True)
        return np.hstack([each.score([path], items, blocks) for each, path in by_class])
