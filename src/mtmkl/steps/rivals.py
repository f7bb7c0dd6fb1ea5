"""Fit one of the methods that the second stage is compared with, on the paper's kernels."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mtmkl.kernels.mixture import MixedKernel
from mtmkl.kernels.output import OutputKernels
from mtmkl.kernels.store import SplitKernel
from mtmkl.solvers.ridge import fit_ridge
from mtmkl.solvers.rivals import scikit_learn
from mtmkl.solvers.rivals.boosting import boost
from mtmkl.solvers.rivals.task_kernel import common_part, label_correlations, task_kernel_path
from mtmkl.steps.problem import Problem, best_for_all_classes
from mtmkl.steps.records import Fit, StageOne

COMMON_SHARES = (0.03, 0.1, 0.3)
CORRELATION_SHARES = (0.3, 0.6, 0.9)
BOOSTING_ROUNDS = (5, 10, 20, 50, 100, 200, 500)
STACKED_CS = (0.5, 2, 8)
LOGISTIC_CS = (4, 16, 64, 256)
CHAINS = 5


class Candidate(NamedTuple):
    description: str
    C: float
    score: Callable[[np.ndarray], np.ndarray]
    """From a (rows, training items) block of the average kernel to scores (rows, classes)."""


class Search:
    """Rates candidates on the validation items."""

    def __init__(self, problem: Problem, kernel: MixedKernel) -> None:
        self.problem, self.kernel = problem, kernel.train_block
        self._validation_block = kernel.against_training(problem.validation)

    def validation_ap(self, candidates: list[Candidate]) -> np.ndarray:
        scores = [each.score(self._validation_block) for each in candidates]
        return self.problem.validation_ap(np.stack(scores, axis=-1))

    def best(self, candidates: list[Candidate]) -> Candidate:
        return candidates[best_for_all_classes(self.validation_ap(candidates))]


def fit_rival(
    labels: Path,
    split: Path,
    stores: list[Path],
    earlier: Path | None,
    out: Path,
    method: str,
    Cs: list[float],
    tol: float,
    ap: str,
    kernel: dict[str, Any],
) -> None:
    """Each rival makes one choice for all classes, on validation."""
    problem = Problem(labels, split, ap)
    if method == "boosting" and earlier:
        _boosting(problem, stores, StageOne.load(earlier), kernel["width"]).save(out)
        return
    equal = np.full(len(stores), 1 / len(stores))
    average = MixedKernel(stores, problem.train, equal, kernel["width"])
    search = Search(problem, average)
    if method == "task_kernel":
        chosen = search.best(list(_task_kernels(search, np.sort(Cs), tol)))
    else:
        chosen = _stacking(search) if method == "stacking" else _chains(search)
    seconds = problem.seconds()
    Fit(
        **_common_fields(problem, method, chosen.C),
        feature_kernels=average.names,
        feature_weights=np.tile(equal, (problem.y.shape[1], 1)),
        validation_ap=search.validation_ap([chosen]),
        scores=chosen.score(average.against_training(problem.items)),
        seconds=seconds,
        choice=chosen.description,
    ).save(out)


def _common_fields(problem: Problem, method: str, C: float) -> dict[str, Any]:
    each_class = np.ones(problem.y.shape[1])
    number = problem.split.number
    return {"split": number, "method": method, "C": C * each_class, "gap": np.nan * each_class}


def _task_kernels(search: Search, Cs: np.ndarray, tol: float) -> Iterator[Candidate]:
    y = search.problem.y
    couplings = {f"common part {share}": common_part(y.shape[1], share) for share in COMMON_SHARES}
    couplings |= {
        f"label correlations {share}": label_correlations(y, share) for share in CORRELATION_SHARES
    }
    for name, coupling in couplings.items():
        for C, each in zip(Cs, task_kernel_path(search.kernel, y, coupling, Cs, tol), strict=True):
            yield Candidate(f"{name}, C = {C:g}", C, each.score)


def _stacking(search: Search) -> Candidate:
    y, folds = search.problem.y, search.problem.split.folds
    first = search.best(
        [Candidate("", C, scikit_learn.fit_svms(search.kernel, y, C)) for C in STACKED_CS]
    )
    held_out = scikit_learn.held_out_scores(search.kernel, y, first.C, folds)

    def stacked(name: str) -> Candidate:
        second = scikit_learn.fit_stack(held_out, y, scikit_learn.FINAL_ESTIMATORS[name])
        description = f"SVC, C = {first.C:g}; then {name}"
        return Candidate(description, first.C, lambda block: second(first.score(block)))

    return search.best(list(map(stacked, scikit_learn.FINAL_ESTIMATORS)))


def _chains(search: Search) -> Candidate:
    """C is chosen with one chain, and then several vote."""
    coordinates = scikit_learn.kernel_coordinates(search.kernel)
    features = coordinates.transform(search.kernel)

    def chains(C: float, count: int) -> Candidate:
        score = scikit_learn.fit_chains(features, search.problem.y, C, range(count))
        description = f"{count} logistic chains, C = {C:g}"
        return Candidate(description, C, lambda block: score(coordinates.transform(block)))

    return chains(search.best([chains(C, 1) for C in LOGISTIC_CS]).C, CHAINS)


def _boosting(problem: Problem, stores: list[Path], first: StageOne, width: float) -> Fit:
    """The weak learners are ridge regressions, one on each feature kernel and output kernel."""
    names = []

    def blocks() -> Iterator[np.ndarray]:
        for store in stores:
            kernel = SplitKernel(store, problem.train, width=width)
            names.append(kernel.name)
            yield kernel.against_training()
        yield from OutputKernels.literal(first.scores[problem.train]).blocks(first.scores, float)

    def weak_scores(block: np.ndarray) -> np.ndarray:
        ridge = fit_ridge(block[problem.train], problem.y, groups=problem.groups)
        scores = ridge.score(block)
        scores[problem.train] = ridge.scores
        return scores

    weak = np.stack(list(map(weak_scores, blocks())), axis=-1)  # (items, classes, learners)
    classes = np.arange(problem.y.shape[1])
    weak[:, classes, len(stores) + classes] = 0  # no class has its own output kernel
    weights = np.array(
        [boost(weak[problem.train, task], problem.y[:, task], BOOSTING_ROUNDS) for task in classes]
    )
    scores = np.einsum("icl,crl->icr", weak, weights)
    validation_ap = problem.validation_ap(scores[problem.validation])
    best = best_for_all_classes(validation_ap)
    return Fit(
        **_common_fields(problem, "boosting", np.nan),
        feature_kernels=names,
        feature_weights=weights[:, best, : len(stores)],
        output_weights=weights[:, best, len(stores) :],
        validation_ap=validation_ap,
        scores=scores[..., best],
        seconds=first.seconds + problem.seconds(),
        choice=f"{BOOSTING_ROUNDS[best]} rounds",
    )
