"""The second stage of the automatic method: each score is corrected from all the first scores.

The views take no part. Beside them, a held-out score would betray its own item's target, as its
distance from what the views predict, and the held-out loss would reward reading it.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from mtmkl.kernels.output import JOINT_WIDTH, joint_kernel
from mtmkl.methods import weighing
from mtmkl.methods.machine import Machine
from mtmkl.methods.ridge import Fitted, fit_ridge, mix
from mtmkl.methods.training import Training
from mtmkl.solvers.held_out_weights import Prior, Weights, learn_weights, objective, pack
from mtmkl.solvers.scoring import combine_blocks

_PRIOR = Prior(Weights(np.full(2, 0.5), 10), 2 * np.eye(2), 2)
_WORTH_NATS = 3  # a smaller gain in held-out loss may be chance, and the first stage stands
_LEAST_VARIANCE = 0.05  # of the targets'; scores that know less are not blown up


@dataclass(frozen=True, eq=False)
class ScoreKernels:
    """A linear and a Gaussian kernel on the scores of all classes."""

    train_scores: np.ndarray
    units: np.ndarray

    def blocks(self, scores: np.ndarray) -> Iterator[np.ndarray]:
        centre = self.train_scores.mean(axis=0)
        rows, columns = ((each - centre) / self.units for each in (scores, self.train_scores))
        yield (rows @ columns.T).astype(np.float32)
        yield joint_kernel(rows, columns, 2 * JOINT_WIDTH)


@dataclass(frozen=True, eq=False)
class Correction:
    kernels: ScoreKernels
    weights: np.ndarray
    coefficients: np.ndarray
    intercepts: np.ndarray

    def applied_to(self, scores: np.ndarray) -> np.ndarray:
        blocks = self.kernels.blocks(scores)
        return scores + combine_blocks(self.weights, self.coefficients, self.intercepts, blocks)


@dataclass(frozen=True, eq=False)
class CorrectedMachine(Machine):
    correction: Correction = field(kw_only=True)

    def score_blocks(
        self, blocks: Iterable[np.ndarray], first_scores: np.ndarray | None = None
    ) -> np.ndarray:
        return self.correction.applied_to(super().score_blocks(blocks))


def with_second_stage(first: Fitted, found: tuple[Correction, np.ndarray] | None) -> Fitted:
    """The first stage itself, unless a correction clearly lowers the held-out loss."""
    if found is None:
        return first
    return Fitted(CorrectedMachine(**vars(first.machine), correction=found[0]), found[1])


def score_kernels(scores: np.ndarray, training: Training) -> ScoreKernels:
    units = np.ma.masked_invalid(weighing.targets_of(training)).std(axis=0).filled(0)
    units[units == 0] = 1
    units *= np.sqrt(max((scores / units).var(axis=0).sum(), _LEAST_VARIANCE * len(units)))
    return ScoreKernels(scores, units)


def learn_correction(
    scores: np.ndarray, training: Training
) -> tuple[Correction, np.ndarray] | None:
    """From held-out first scores: the correction, and the held-out scores that it gives."""
    rows, targets = weighing.sample_of(training, 2), weighing.targets_of(training)
    problem = weighing.problem_of(training, rows, scores)
    if problem is None or scores.shape[1] < 2:
        return None
    kernels = score_kernels(scores, training)
    packed = pack(replace(kernels, train_scores=scores[rows]).blocks(scores[rows]), 2)
    weights = learn_weights(packed, problem, _PRIOR)
    without = objective(weights._replace(penalty=1e9), packed, problem)[0]
    if without - objective(weights, packed, problem)[0] < _WORTH_NATS:
        return None
    kernel = mix(kernels.blocks(scores), weights.kernels)
    fit = fit_ridge(kernel, weights.penalty, training, np.array(targets - scores))
    correction = Correction(kernels, weights.kernels, fit.coefficients, fit.intercepts)
    return correction, scores + fit.scores
