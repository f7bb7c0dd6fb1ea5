"""The paper's lp-norm MKL on landmarks, with or without its second stage.

The m landmarks stand for n items. So C is scaled by m / n, which keeps one grid right at any size,
and the hinge is rounded over 1 − m / n. With every item a landmark, the problem is the exact one.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from mtmkl.kernels.blocks import made_anew, made_once, some_rows
from mtmkl.kernels.kernels import ViewKernels
from mtmkl.kernels.output import OutputKernels, output_kernel
from mtmkl.methods.landmarks import landmark_order, sample_with_landmarks
from mtmkl.methods.machine import Machine
from mtmkl.methods.training import Items, Training
from mtmkl.registry import SEARCH_ITEMS
from mtmkl.solvers.landmark_ridge import Whitening
from mtmkl.solvers.primal import Primal, Solution
from mtmkl.tasks.splitting import sample_rows

_FEWEST_LANDMARKS = 120  # of a view; otherwise the views share the settings' number
_LEAST_ROUNDING = 0.01
_ROUGH_SCORES = 3e-3  # the variance that a kernel on scores may lose, at scale
_AXES_FROM = 2000  # rows
_FIRST_FOLDS = 3


@dataclass(frozen=True, eq=False)
class Features:
    """One kernel's Nyström features: centred, and turned to their principal axes."""

    kept: np.ndarray
    transform: np.ndarray
    means: np.ndarray
    variances: np.ndarray

    @classmethod
    def learn(cls, whitening: Whitening, sample: np.ndarray) -> Self:
        """``sample`` is the kernel of some rows against the kept landmarks."""
        features = sample @ whitening.inverse.T
        means = features.mean(axis=0)
        variances, axes = np.linalg.eigh((features - means).T @ (features - means) / len(sample))
        return cls(whitening.kept, whitening.inverse.T @ axes, means @ axes, variances.clip(0))

    def of(self, block: np.ndarray) -> np.ndarray:
        return block @ self.transform - self.means


@dataclass(frozen=True, eq=False)
class Basis:
    """The views' features, which the methods on one training set share."""

    training: Training
    rows: np.ndarray
    kernels: ViewKernels
    features: list[Features]

    @classmethod
    def learn(cls, training: Training) -> Self:
        settings, order = training.settings, landmark_order(training)
        count = settings.landmarks or 0
        rows = np.sort(order[: min(count, max(count // len(training.views), _FEWEST_LANDMARKS))])
        kernels, among = ViewKernels.fit(
            training.items(rows).views, settings.width, settings.unit_variance
        )
        sample = kernels.blocks(training.items(some_rows(len(training.y), _AXES_FROM)).views)
        whitenings = (Whitening.of(block) for block in among)
        features = [
            Features.learn(each, block[:, each.kept])
            for each, block in zip(whitenings, sample, strict=True)
        ]
        return cls(training, rows, kernels, features)

    def block(self, rows: slice) -> np.ndarray:
        return self._all[rows] if len(self.training.y) * self._width < 5e7 else self._made(rows)

    @cached_property
    def _width(self) -> int:
        return sum(len(each.means) for each in self.features)

    @cached_property
    def _all(self) -> np.ndarray:
        return np.vstack(
            [block for _, block in made_anew(self._made, range(len(self.training.y)))()]
        )

    def _made(self, rows: slice) -> np.ndarray:
        blocks = self.kernels.blocks([view[rows] for view in self.training.views])
        return np.hstack(
            [
                each.of(block[:, each.kept])
                for each, block in zip(self.features, blocks, strict=True)
            ],
            dtype=np.float32,
        )


@dataclass(frozen=True, eq=False)
class PrimalMKL:
    """Answers as `mtmkl.methods.mkl.MKL` does."""

    basis: Basis
    p: float
    tol: float
    first: Machine | None = None
    outputs: OutputKernels | None = None
    """On the held-out first scores of all the training items."""

    @classmethod
    def of(cls, training: Training, p: float) -> Self:
        return cls(
            training.memo.get("primal", lambda: Basis.learn(training)), p, training.settings.tol
        )

    @property
    def kernels(self) -> ViewKernels:
        return self.basis.kernels

    @property
    def features(self) -> list[Features]:
        return self.basis.features

    def with_scores(self, train_scores: np.ndarray) -> Self:
        return replace(self, outputs=OutputKernels.literal(train_scores))

    def first_stage(self, Cs: ArrayLike) -> tuple[Machine, np.ndarray]:
        """SVMs on the mean kernel, and their out-of-fold scores, in the output kernels' units."""
        training, mean = self.basis.training, replace(self, p=np.inf)
        y, settings = training.y, training.settings
        folds, classes = training.folds % _FIRST_FOLDS, y.shape[1]
        signs = np.hstack([y * (folds != fold)[:, None] for fold in range(_FIRST_FOLDS + 1)])
        grid = np.tile(np.broadcast_to(Cs, classes), _FIRST_FOLDS + 1)[:, None]
        ((solution, machine),) = mean._path(signs, grid, np.zeros(0, int), 1)
        weights, scores = solution.weights.astype(np.float32), np.empty(y.shape)
        for rows, block in made_anew(self.basis.block, range(len(y)))():
            by_fold = (block @ weights[:-1] + weights[-1]).reshape(len(block), -1, classes)
            scores[rows] = by_fold[np.arange(len(block)), folds[rows]]
        spread = scores.std(axis=0) if settings.standardise_outputs else np.ones(classes)
        units = np.sqrt(settings.output_width) * np.where(spread > 0, spread, 1)
        machine = machine.only(np.arange(-classes, 0))
        return replace(
            machine, weights=machine.weights / units[:, None], intercepts=machine.intercepts / units
        ), scores / units

    def solve(
        self,
        Cs: ArrayLike,
        output_scales: Sequence[float] = (1,),
        targets: slice | list[int] = slice(None),
    ) -> list[Machine]:
        y = self.basis.training.y
        classes = np.arange(y.shape[1])[targets]
        grid = np.broadcast_to(Cs, (len(classes), np.shape(Cs)[-1]))
        return [
            machine
            for scale in output_scales
            for _, machine in self._path(y[:, classes], grid, classes, scale)
        ]

    def _path(
        self, signs: np.ndarray, grid: np.ndarray, classes: np.ndarray, scale: float
    ) -> list[tuple[Solution, Machine]]:
        basis, (n, count) = self.basis, signs.shape
        share = min((basis.training.settings.landmarks or n) / n, 1)
        features, block_of = self._with_outputs(scale, _ROUGH_SCORES * (1 - share) + 1e-5)
        allowed = np.ones((len(features), count), bool)
        if self.outputs:
            allowed[len(basis.features) + classes, range(count)] = False
        # p = ∞ is the sum of the kernels, and the mean at C is the sum at C / m.
        divisor = int(allowed[:, 0].sum()) if self.p == np.inf else 1
        kernel_of = np.repeat(range(len(features)), [len(each.means) for each in features])
        variances = np.concatenate([each.variances for each in features])
        # No solve need be more exact than its features are.
        rounding, tol = max(1 - share, _LEAST_ROUNDING), self.tol * (10 - 9 * share)
        solutions: list[Solution] = []
        with made_once(block_of, range(n)) as blocks:
            problem = Primal(blocks, kernel_of, variances, signs, allowed, self.p, rounding)
            for Cs in grid.T * share / divisor:
                solutions.append(
                    problem.solve(Cs, tol, solutions[-1].weights if solutions else None)
                )
        factors = np.where(np.arange(len(features)) < len(basis.features), 1, scale) / divisor
        return [(each, self._machine(each, features, factors)) for each in solutions]

    def _with_outputs(
        self, scale: float, redundant: float
    ) -> tuple[list[Features], Callable[[slice], np.ndarray]]:
        if self.outputs is None:
            return self.features, self.basis.block
        scores, sample = (
            self.outputs.train_scores.T,
            some_rows(len(self.basis.training.y), _AXES_FROM),
        )
        features, centres = [], []
        for own in scores:
            whitening = Whitening.of(output_kernel(own[self.basis.rows]), redundant)
            centres.append(own[self.basis.rows[whitening.kept]])
            scaled = replace(whitening, inverse=whitening.inverse * scale**0.5)
            features.append(Features.learn(scaled, output_kernel(own[sample], centres[-1])))

        def block_of(rows: slice) -> np.ndarray:
            parts = zip(features, scores[:, rows], centres, strict=True)
            outputs = (each.of(output_kernel(own, centre)) for each, own, centre in parts)
            return np.hstack([self.basis.block(rows), *outputs])

        return self.features + features, block_of

    def _machine(self, solved: Solution, features: list[Features], factors: np.ndarray) -> Machine:
        weights, intercepts = solved.kernel_weights * factors[:, None], solved.weights[-1].copy()
        coefficients = np.zeros((*weights.shape, len(self.basis.rows)), np.float32)
        parts = np.split(solved.weights, np.cumsum([len(each.means) for each in features]))
        for each, part, weight, own in zip(features, parts, weights, coefficients, strict=False):
            own[:, each.kept] = (each.transform @ part / weight.clip(1e-30)).T
            intercepts -= each.means @ part
        stages = self.first, self._landmark_outputs
        return Machine(
            self.kernels, weights.T, coefficients, intercepts, *stages, solved.gaps, solved.passes
        )

    @cached_property
    def _landmark_outputs(self) -> OutputKernels | None:
        return self.outputs and OutputKernels.literal(self.outputs.train_scores[self.basis.rows])


def searched(training: Training) -> Training:
    """The sample on which C is chosen. It suits all the items too, since it is scaled by m / n."""

    def sample() -> Training:
        assert training.validation is not None
        views, y = training.validation
        rows = sample_rows(y, SEARCH_ITEMS, 0)
        some = training.only(sample_with_landmarks(training, SEARCH_ITEMS))
        return replace(some, validation=Items([view[rows] for view in views], y[rows]))

    is_large = training.settings.landmarks and len(training.y) > SEARCH_ITEMS
    return training.memo.get("searched", sample) if is_large else training
