"""The paper's MKL on landmarks: Nyström features, solved in the primal.

The m landmarks stand for n samples. So C is scaled by m / n, which suits one grid to any size,
and the hinge is rounded over 1 − m / n. With every sample a landmark, the problem is the exact one.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from mtmkl.evaluation.splitting import subsample_rows
from mtmkl.kernels.blocks import disk_cached, recomputed, some_rows
from mtmkl.kernels.kernels import ViewKernels
from mtmkl.kernels.output import OutputKernels, output_kernel
from mtmkl.methods.auto.nystroem import landmark_order, subsample_with_landmarks
from mtmkl.methods.model import KernelModel
from mtmkl.methods.paper.mkl import MKL, Subset
from mtmkl.methods.registry import SEARCH_SAMPLES
from mtmkl.methods.training import Samples, TrainingSet
from mtmkl.solvers.held_out import RidgeFit
from mtmkl.solvers.landmark_ridge import Whitening
from mtmkl.solvers.path import Options
from mtmkl.solvers.primal import Primal, PrimalSolution

_FEWEST_LANDMARKS = 120  # of a view; otherwise the views share the settings' number
_LEAST_ROUNDING = 0.01
_ROUGH_SCORES = 3e-3  # the variance that a kernel on scores may lose, at scale
_AXES_FROM = 2000  # rows
_MOST_KEPT = 5e7  # entries of features that stay in memory
_FIRST_FOLDS = 3


@dataclass(frozen=True, eq=False)
class NystroemMap:
    """One kernel's Nyström features: centred, and turned to their principal axes."""

    kept: np.ndarray
    transform: np.ndarray
    means: np.ndarray
    variances: np.ndarray

    @classmethod
    def learn(cls, whitening: Whitening, subsample: np.ndarray) -> Self:
        """``subsample`` is the kernel of some rows against the kept landmarks."""
        features = subsample @ whitening.inverse.T
        means = features.mean(axis=0)
        variances, axes = np.linalg.eigh((features - means).T @ (features - means) / len(subsample))
        return cls(whitening.kept, whitening.inverse.T @ axes, means @ axes, variances.clip(0))

    def of(self, block: np.ndarray) -> np.ndarray:
        return block @ self.transform - self.means


@dataclass(frozen=True, eq=False)
class ViewFeatures:
    """The training samples' features in all views, which the methods on one training set share."""

    training: TrainingSet
    landmarks: np.ndarray
    kernels: ViewKernels
    maps: list[NystroemMap]

    @classmethod
    def learn(cls, training: TrainingSet) -> Self:
        settings, order = training.settings, landmark_order(training)
        count = settings.landmarks or 0
        rows = np.sort(order[: min(count, max(count // len(training.views), _FEWEST_LANDMARKS))])
        kernels, among = ViewKernels.fit(
            training.samples(rows).views, settings.width, settings.unit_variance
        )
        subsample = kernels.blocks(training.samples(some_rows(len(training.y), _AXES_FROM)).views)
        maps = [
            NystroemMap.learn(whitening, block[:, whitening.kept])
            for whitening, block in zip(map(Whitening.of, among), subsample, strict=True)
        ]
        return cls(training, rows, kernels, maps)

    def __len__(self) -> int:
        return len(self.maps)

    def block(self, rows: slice) -> np.ndarray:
        entries = len(self.training.y) * sum(len(mapping.means) for mapping in self.maps)
        return self._all[rows] if entries < _MOST_KEPT else self._made(rows)

    @cached_property
    def _all(self) -> np.ndarray:
        blocks = recomputed(self._made, range(len(self.training.y)))
        return np.vstack([block for _, block in blocks()])

    def _made(self, rows: slice) -> np.ndarray:
        blocks = self.kernels.blocks([view[rows] for view in self.training.views])
        pairs = zip(self.maps, blocks, strict=True)
        parts = [mapping.of(block[:, mapping.kept]) for mapping, block in pairs]
        return np.hstack(parts, dtype=np.float32)


@dataclass(frozen=True, eq=False)
class LandmarkMKL(MKL):
    features: ViewFeatures
    tasks: np.ndarray
    """(classes, n) in {1, −1, 0}"""

    @classmethod
    def of(cls, training: TrainingSet, p: float) -> Self:
        features = training.memo.get("primal", lambda: ViewFeatures.learn(training))
        options = Options(p, training.settings.tol)
        return cls(features.kernels, features, training.y.T, options, averages=True)

    def svms_on_mean(self, Cs: ArrayLike, folds: np.ndarray) -> RidgeFit:
        """The fits without each fold, and the one on all samples, share the passes."""
        (classes, n), folds, fits = self.tasks.shape, folds % _FIRST_FOLDS, _FIRST_FOLDS + 1
        signs = np.hstack([self.tasks.T * (folds != fold)[:, None] for fold in range(fits)])
        svms = replace(self, tasks=signs.T, options=replace(self.options, p=np.inf))
        count = len(self.features)
        grid = np.tile(np.broadcast_to(Cs, classes), fits)[:, None] / count
        ((solution, model),) = svms._solutions(grid, slice(None), np.ones(count))
        weights, scores = solution.weights.astype(np.float32), np.empty((n, classes))
        for rows, block in recomputed(self.features.block, range(n))():
            by_fold = (block @ weights[:-1] + weights[-1]).reshape(len(block), -1, classes)
            scores[rows] = by_fold[np.arange(len(block)), folds[rows]]
        model = model.only(np.arange(-classes, 0))
        return RidgeFit(model.coefficients * count, model.intercepts, scores)

    def _path(self, Cs: np.ndarray, classes: Subset, factors: np.ndarray) -> list[KernelModel]:
        return [model for _, model in self._solutions(Cs, classes, factors)]

    def _solutions(
        self, Cs: np.ndarray, classes: Subset, factors: np.ndarray
    ) -> Iterator[tuple[PrimalSolution, KernelModel]]:
        signs, allowed = self.tasks[classes].T, self.allowed[classes].T
        fraction = min((self.features.training.settings.landmarks or 0) / len(signs), 1)
        maps, block_of = self._with_outputs(factors[-1], _ROUGH_SCORES * (1 - fraction) + 1e-5)
        kernel_of = np.repeat(range(len(maps)), [len(mapping.means) for mapping in maps])
        variances = np.concatenate([mapping.variances for mapping in maps])
        # No solve need be more exact than its features are.
        rounding, tol = max(1 - fraction, _LEAST_ROUNDING), self.options.tol * (10 - 9 * fraction)
        with disk_cached(block_of, range(len(signs))) as blocks:
            problem = Primal(blocks, kernel_of, variances, signs, allowed, self.options.p, rounding)
            start = None
            for by_class in np.broadcast_to(Cs, (signs.shape[1], Cs.shape[-1])).T:
                solution = problem.solve(by_class * fraction, tol, start)
                start = solution.weights
                yield solution, self._model(solution, maps, factors)

    def _with_outputs(
        self, scale: float, redundant: float
    ) -> tuple[list[NystroemMap], Callable[[slice], np.ndarray]]:
        """The map of every kernel, and what gives the features of some rows."""
        features = self.features
        if self.outputs is None:
            return features.maps, features.block
        scores = self.outputs.train_scores
        subsample, maps, centres = some_rows(len(scores), _AXES_FROM), [], []
        for own in scores.T:
            whitening = Whitening.of(output_kernel(own[features.landmarks]), redundant)
            centres.append(own[features.landmarks[whitening.kept]])
            scaled = replace(whitening, inverse=whitening.inverse * float(scale) ** 0.5)
            maps.append(NystroemMap.learn(scaled, output_kernel(own[subsample], centres[-1])))

        def block_of(rows: slice) -> np.ndarray:
            parts = zip(maps, scores[rows].T, centres, strict=True)
            outputs = (mapping.of(output_kernel(own, centre)) for mapping, own, centre in parts)
            return np.hstack([features.block(rows), *outputs])

        return features.maps + maps, block_of

    def _model(
        self, solved: PrimalSolution, maps: list[NystroemMap], factors: np.ndarray
    ) -> KernelModel:
        weights, intercepts = solved.kernel_weights, solved.weights[-1].copy()
        coefficients = np.zeros((*weights.shape, len(self.features.landmarks)), np.float32)
        parts = np.split(solved.weights, np.cumsum([len(mapping.means) for mapping in maps]))
        for at, mapping in enumerate(maps):
            weight = (weights[at] * factors[at]).clip(1e-30)
            coefficients[at][:, mapping.kept] = (mapping.transform @ parts[at] / weight).T
            intercepts -= mapping.means @ parts[at]
        stages = self.first, self._landmark_outputs
        return KernelModel(
            self.kernels, weights.T, coefficients, intercepts, *stages, solved.gaps, solved.passes
        )

    @cached_property
    def _landmark_outputs(self) -> OutputKernels | None:
        rows = self.features.landmarks
        return self.outputs and OutputKernels.literal(self.outputs.train_scores[rows])


def search_subsample(training: TrainingSet) -> TrainingSet:
    """The subsample on which C is chosen. It suits all samples, being scaled by m / n."""

    def subsample() -> TrainingSet:
        assert training.validation is not None
        views, y = training.validation
        rows = subsample_rows(y, SEARCH_SAMPLES, 0)
        some = training.only(subsample_with_landmarks(training, SEARCH_SAMPLES))
        return replace(some, validation=Samples([view[rows] for view in views], y[rows]))

    is_large = training.settings.landmarks and len(training.y) > SEARCH_SAMPLES
    return training.memo.get("searched", subsample) if is_large else training
