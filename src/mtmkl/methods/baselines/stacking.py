"""Stacking, fitted by scikit-learn alone: an SVC a class, then a classifier on all their scores."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from mtmkl.kernels.output import joint_kernel
from mtmkl.kernels.views import View
from mtmkl.methods.method import Choice, Method, validation_scores
from mtmkl.methods.model import KernelModel
from mtmkl.methods.training import TrainingSet

FIRST_CS = (0.5, 2, 8)
FINALS = [*(("logistic", C) for C in (0.01, 0.1, 1)), *(("Gaussian SVC", C) for C in (0.1, 1))]


@dataclass(frozen=True, eq=False)
class MetaClassifier:
    """One class's classifier on standardised scores, as arrays: a model file holds no pickle."""

    mean: np.ndarray
    spread: np.ndarray
    coefficients: np.ndarray
    intercept: float
    support: np.ndarray | None = None
    width: float = 1.0

    def score(self, scores: np.ndarray) -> np.ndarray:
        rows = (scores - self.mean) / self.spread
        if self.support is not None:
            rows = joint_kernel(rows, self.support, self.width, float)
        return rows @ self.coefficients + self.intercept


@dataclass(frozen=True, eq=False)
class StackedModel:
    model: KernelModel
    finals: list[MetaClassifier]

    def score(self, views: Sequence[View]) -> np.ndarray:
        scores = self.model.score(views)
        return np.column_stack([final.score(scores) for final in self.finals])


class Stacking(Method):
    def learn(self, training: TrainingSet) -> Choice:
        cv_scores = validation_scores([_svcs(training, C) for C in FIRST_CS], training)
        return {"C": FIRST_CS[self.best(cv_scores)[0]]}

    def candidates(self, training: TrainingSet) -> list[Choice]:
        return [{"final": kind, "final_C": C} for kind, C in FINALS]

    def fit(self, training: TrainingSet, choice: Choice) -> StackedModel:
        first, held_out = training.memo.get("SVCs", lambda: _first_stage(training, choice["C"]))
        finals = [_final(held_out[y != 0], y[y != 0], choice) for y in training.y.T]
        return StackedModel(first, finals)

    def describe(self, choice: Choice) -> str:
        return "SVC, C = {C:g}; then {final}, C = {final_C}".format(**choice)


def _svcs(training: TrainingSet, C: float, rows: np.ndarray | None = None) -> KernelModel:
    """One SVC a class on the average kernel, fitted on ``rows`` if they are given."""
    (kernels, block), labels = training.average_kernel(), training.y
    coefficients, intercepts = np.zeros(labels.T.shape), np.zeros(labels.shape[1])
    for task, y in enumerate(labels.T):
        known = np.flatnonzero(y) if rows is None else rows[y[rows] != 0]
        svc = SVC(kernel="precomputed", C=C).fit(block[np.ix_(known, known)], y[known])
        coefficients[task, known[svc.support_]] = svc.dual_coef_[0]
        intercepts[task] = svc.intercept_[0]
    return KernelModel(kernels, np.ones((len(intercepts), 1)), coefficients, intercepts)


def _first_stage(training: TrainingSet, C: float) -> tuple[KernelModel, np.ndarray]:
    scores, block = np.empty(training.y.shape), training.average_kernel()[1]
    for kept, held_out in PredefinedSplit(training.folds).split():
        scores[held_out] = _svcs(training, C, kept).score_blocks([block[held_out]])
    return _svcs(training, C), scores


def _final(scores: np.ndarray, y: np.ndarray, choice: Choice) -> MetaClassifier:
    scaler = StandardScaler().fit(scores)
    rows, scaling = scaler.transform(scores), (scaler.mean_, scaler.scale_)
    if choice["final"] == "logistic":
        line = LogisticRegression(C=choice["final_C"], max_iter=1000).fit(rows, y)
        return MetaClassifier(*scaling, line.coef_[0], float(line.intercept_[0]))
    width = float(rows.shape[1] * rows.var()) or 1.0  # SVC's own default
    svc = SVC(C=choice["final_C"], gamma=1 / width).fit(rows, y)
    return MetaClassifier(
        *scaling, svc.dual_coef_[0], float(svc.intercept_[0]), svc.support_vectors_, width
    )
