"""Stacking and classifier chains, put together from scikit-learn's parts alone."""

from collections.abc import Callable, Sequence

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.decomposition import KernelPCA
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit
from sklearn.multioutput import ClassifierChain
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

Scorer = Callable[[np.ndarray], np.ndarray]
"""From the rows of new items to their scores (rows, classes)."""

FINAL_ESTIMATORS = {
    **{f"logistic, C = {C}": LogisticRegression(C=C, max_iter=1000) for C in (0.01, 0.1, 1)},
    **{f"Gaussian SVC, C = {C}": SVC(C=C) for C in (0.1, 1)},
}


def fit_svms(kernel: np.ndarray, labels: np.ndarray, C: float) -> Scorer:
    """One SVC a class. The scorer takes a (rows, n) block of the kernel."""
    coefficients, intercepts = np.zeros(labels.shape, kernel.dtype), np.zeros(labels.shape[1])
    for task, y in enumerate(labels.T):
        known = np.flatnonzero(y)
        svm = SVC(kernel="precomputed", C=C).fit(kernel[np.ix_(known, known)], y[known])
        coefficients[known[svm.support_], task] = svm.dual_coef_[0]
        intercepts[task] = svm.intercept_[0]
    return lambda block: block @ coefficients + intercepts


def held_out_scores(
    kernel: np.ndarray, labels: np.ndarray, C: float, folds: np.ndarray
) -> np.ndarray:
    """The SVCs' scores (n, classes) of each fold, when fitted on the others."""
    scores = np.empty(labels.shape)
    for train, held_out in PredefinedSplit(folds).split():
        score = fit_svms(kernel[np.ix_(train, train)], labels[train], C)
        scores[held_out] = score(kernel[np.ix_(held_out, train)])
    return scores


def fit_stack(held_out: np.ndarray, labels: np.ndarray, final: BaseEstimator) -> Scorer:
    """For each class, `final` on the standardised scores of all. The scorer takes such scores."""
    models = [
        make_pipeline(StandardScaler(), clone(final)).fit(held_out[y != 0], y[y != 0])
        for y in labels.T
    ]
    return lambda scores: np.column_stack([model.decision_function(scores) for model in models])


def kernel_coordinates(kernel: np.ndarray) -> KernelPCA:
    """A chain appends labels to columns of features, so the kernel must first become such."""
    return KernelPCA(kernel="precomputed").fit(kernel)


def fit_chains(features: np.ndarray, labels: np.ndarray, C: float, seeds: Sequence[int]) -> Scorer:
    """The mean of logistic chains in random orders. They must count an unknown label as absent."""
    logistic = LogisticRegression(C=C, max_iter=1000)
    chains = [
        ClassifierChain(logistic, order="random", chain_method="predict_proba", random_state=seed)
        for seed in seeds
    ]
    for chain in chains:
        chain.fit(features, (labels == 1).astype(features.dtype))
    return lambda rows: np.mean([chain.predict_proba(rows) for chain in chains], axis=0)
