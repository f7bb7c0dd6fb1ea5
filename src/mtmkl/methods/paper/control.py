"""A second stage's negative control: each class sees the other classes' scores of other samples."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mtmkl.kernels.views import View
from mtmkl.methods.method import Choice, Method, method_named
from mtmkl.methods.model import KernelModel, Scorer, side_by_side
from mtmkl.methods.paper.mkl import MKL, MKLMethod
from mtmkl.methods.training import TrainingSet

_DELEGATED = "chooses_by_class", "fitted_on_labels", "learn", "pool", "candidates", "describe"


def others_shuffled(scores: np.ndarray, target: int, order: np.ndarray) -> np.ndarray:
    shuffled = scores[order]
    shuffled[:, target] = scores[:, target]
    return shuffled


def blind_to_others(problem: MKL, target: int, order: np.ndarray) -> MKL:
    assert problem.outputs is not None
    return problem.with_scores(others_shuffled(problem.outputs.train_scores, target, order))


@dataclass(frozen=True, eq=False)
class Shuffled:
    models: list[KernelModel]
    """For each class, with output kernels of its own."""
    orders: list[np.ndarray]
    """For each class, how the samples that it expects are shuffled. Others get a random order."""

    @property
    def model(self) -> KernelModel:
        """Only to read the weights from."""
        return side_by_side(self.models)

    def score(self, views: Sequence[View]) -> np.ndarray:
        first, count = self.models[0].first, len(views[0])
        assert first is not None
        blocks, rng = list(first.kernels.blocks(views)), np.random.default_rng(0)
        scores, columns = first.score_blocks(blocks), []
        for target, (model, order) in enumerate(zip(self.models, self.orders, strict=True)):
            order = order if len(order) == count else rng.permutation(count)
            columns.append(model.score_blocks(blocks, others_shuffled(scores, target, order)))
        return np.hstack(columns)


class Control(Method):
    """Searches and fits as the real method does."""

    def __init__(self, name: str, of: str) -> None:
        super().__init__(name)
        real = method_named(of)
        assert isinstance(real, MKLMethod)
        self.real = real
        for attribute in _DELEGATED:
            setattr(self, attribute, getattr(real, attribute))

    def fit(self, training: TrainingSet, choice: Choice) -> Shuffled:
        Cs = np.broadcast_to(choice["C"], training.y.shape[1])[:, None]
        paths = self._solve(training, choice, Cs, [choice.get("output_scale", 1)])
        return Shuffled([path[0] for path in paths], _orders(training)[2])

    def validate(self, training: TrainingSet, learnt: Choice) -> tuple[np.ndarray, Scorer]:
        assert training.validation is not None
        (views, y), (_, of_validation, of_test) = training.validation, _orders(training)
        grids = np.tile(training.settings.Cs, (y.shape[1], 1))
        paths = self._solve(training, learnt, grids, self.real.output_scales)
        scores = Shuffled(list(map(side_by_side, paths)), of_validation).score(views)
        by_candidate = scores.reshape(*y.shape, -1).transpose(2, 0, 1)
        cv_scores = training.task.score_candidates(y, by_candidate)
        best = [path[at] for path, at in zip(paths, self.best(cv_scores), strict=True)]
        return cv_scores, Shuffled(best, of_test)

    def _solve(
        self, training: TrainingSet, learnt: Choice, grids: np.ndarray, scales: Sequence[float]
    ) -> list[list[KernelModel]]:
        problem = self.real.problem(training, learnt)
        return [
            blind_to_others(problem, target, order).solve(grids[target], scales, [target])
            for target, order in enumerate(_orders(training)[0])
        ]


def _orders(training: TrainingSet) -> list[list[np.ndarray]]:
    """For the training, validation and test samples, the order that each class sees them in."""
    rng, validation = np.random.default_rng(training.seed), training.validation
    counts = (len(training.y), len(validation.y) if validation else 0, training.test_count)
    by_class = [[rng.permutation(count) for count in counts] for _ in training.y.T]
    return [list(orders) for orders in zip(*by_class, strict=True)]
