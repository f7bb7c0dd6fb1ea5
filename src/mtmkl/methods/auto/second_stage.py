"""The second stage of the automatic method: each score is corrected from all the first scores.

The views take no part. Beside them, a held-out score would betray its own sample's target, as its
distance from what the views predict, and the held-out loss would reward reading it.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from mtmkl.kernels.kernels import weighted_sum
from mtmkl.kernels.output import JOINT_WIDTH, joint_kernel
from mtmkl.methods.auto.exact import Fitted
from mtmkl.methods.auto.kernel_weights import SUBSAMPLE_SIZE, problem_of, subsample_of
from mtmkl.methods.auto.nystroem import (
    falling_penalties,
    landmark_order,
    ridge_targets,
    solve_ridge,
)
from mtmkl.methods.auto.objective import Prior, Weights, learn_weights, pack
from mtmkl.methods.model import KernelModel
from mtmkl.solvers.landmark_ridge import Whitening
from mtmkl.solvers.scoring import combine_blocks

_LANDMARKS = 400  # scores have few dimensions, so these are enough at any size
_LEAST_VARIANCE = 0.05  # of the targets'; scores that know less are not blown up
_LEAST_PENALTY = 0.3
_PRIOR = Prior(Weights(np.full(2, 0.5), 10), 2 * np.eye(2), 2)


@dataclass(frozen=True, eq=False)
class ScoreKernels:
    """A linear and a Gaussian kernel on the scores of all classes."""

    train_scores: np.ndarray
    units: np.ndarray

    def blocks(self, scores: np.ndarray) -> Iterator[np.ndarray]:
        centre = self.train_scores.mean(axis=0)
        rows, columns = ((part - centre) / self.units for part in (scores, self.train_scores))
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
class CorrectedModel(KernelModel):
    correction: Correction = field(kw_only=True)

    def score_blocks(
        self, blocks: Iterable[np.ndarray], first_scores: np.ndarray | None = None
    ) -> np.ndarray:
        return self.correction.applied_to(super().score_blocks(blocks))


def with_second_stage(first: Fitted) -> Fitted:
    """Stacking: ridge regression of the residuals on the held-out scores of all targets.

    Its kernel weights and penalty are learnt as the first stage's are, so it is as good as absent
    where the targets tell nothing of each other.
    """
    model, scores, training = first
    if scores.shape[1] < 2:
        return first
    rows = subsample_of(training, 2)
    problem = problem_of(training, rows, scores)
    if problem is None:
        return first
    units = np.ma.masked_invalid(training.targets).std(axis=0).filled(0)
    units[units == 0] = 1
    units *= np.sqrt(max((scores / units).var(axis=0).sum(), _LEAST_VARIANCE * len(units)))
    packed = pack(ScoreKernels(scores[rows], units).blocks(scores[rows]), 2)
    learnt = learn_weights(packed, problem, _PRIOR)
    penalties = [learnt.penalty]
    if len(scores) > SUBSAMPLE_SIZE:  # enough for each target to choose its own, as a rare one must
        penalties = falling_penalties(_LEAST_PENALTY, learnt.penalty * len(scores) / len(rows))
    kernels = ScoreKernels(scores[landmark_order(training)[:_LANDMARKS]], units)
    fit = solve_ridge(
        lambda rows: weighted_sum(kernels.blocks(scores[rows]), learnt.kernels),
        Whitening.of(weighted_sum(kernels.blocks(kernels.train_scores), learnt.kernels)),
        ridge_targets(training, scores),
        penalties,
        device=training.device,
    )
    correction = Correction(kernels, learnt.kernels, fit.coefficients, fit.intercepts)
    corrected = CorrectedModel(**vars(model), correction=correction)
    return Fitted(corrected, scores + fit.scores, training)
