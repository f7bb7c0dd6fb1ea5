"""scikit-learn's classifier chains, of logistic regressions in the average kernel's space."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from scipy.special import expit
from sklearn.decomposition import KernelPCA
from sklearn.linear_model import LogisticRegression
from sklearn.multioutput import ClassifierChain

from mtmkl.kernels.views import View
from mtmkl.methods.method import Choice, Method, validation_scores
from mtmkl.methods.model import KernelModel
from mtmkl.methods.training import TrainingSet

CS = (4, 16, 64, 256)
CHAINS = 5


def kernel_coordinates(training: TrainingSet) -> tuple[KernelModel, np.ndarray]:
    """The model that gives the average kernel's principal components, and the samples' own."""
    kernels, block = training.average_kernel()

    def make() -> tuple[KernelModel, np.ndarray]:
        analysis = KernelPCA(kernel="precomputed").fit(block)
        axes = analysis.eigenvectors_.T / np.sqrt(analysis.eigenvalues_, dtype=float)[:, None]
        axes -= axes.mean(axis=1, keepdims=True)
        model = KernelModel(kernels, np.ones(1), axes, -axes @ block.mean(axis=0, dtype=float))
        return model, analysis.transform(block)

    return training.memo.get("coordinates", make)


@dataclass(frozen=True, eq=False)
class ChainEnsemble:
    """The mean probability of several chains, as arrays: a model file holds no pickle."""

    features: KernelModel
    """Each link's logit from the features alone; one chain after another, in its own order."""
    orders: np.ndarray
    """(chains, classes)"""
    links: np.ndarray
    """(chains, link, earlier link): the weights on the earlier links' probabilities."""
    threshold: ClassVar[float] = 0.5

    @property
    def model(self) -> KernelModel:
        """Only to read the weights from."""
        return self.features.only(self.orders[0].argsort())

    def score(self, views: Sequence[View]) -> np.ndarray:
        total = np.zeros((len(views[0]), self.orders.shape[1]))
        by_chain = np.hsplit(self.features.score(views), len(self.orders))
        for chances, order, links in zip(by_chain, self.orders, self.links, strict=True):
            for at, weights in enumerate(links):
                chances[:, at] = expit(chances[:, at] + chances[:, :at] @ weights[:at])
            total[:, order] += chances
        return total / len(self.orders)


class Chains(Method):
    """C is chosen with one chain, and then several vote. An unknown label counts as absent."""

    def learn(self, training: TrainingSet) -> Choice:
        cv_scores = validation_scores([_vote(training, C, 1) for C in CS], training)
        return {"C": CS[self.best(cv_scores)[0]]}

    def fit(self, training: TrainingSet, choice: Choice) -> ChainEnsemble:
        return _vote(training, choice["C"], CHAINS)

    def describe(self, choice: Choice) -> str:
        return f"{CHAINS} logistic chains, C = {choice['C']:g}"


def _vote(training: TrainingSet, C: float, count: int) -> ChainEnsemble:
    (axes, rows), classes = kernel_coordinates(training), training.y.shape[1]
    logistic, y = LogisticRegression(C=C, max_iter=1000), (training.y == 1).astype(rows.dtype)
    chains = [
        ClassifierChain(logistic, order="random", chain_method="predict_proba", random_state=seed)
        for seed in range(count)
    ]
    lines = [line for chain in chains for line in chain.fit(rows, y).estimators_]
    padded = [np.pad(line.coef_[0], (0, classes))[: rows.shape[1] + classes] for line in lines]
    on_features, links = np.hsplit(np.array(padded, float), [rows.shape[1]])
    intercepts = on_features @ axes.intercepts + [line.intercept_[0] for line in lines]
    features = replace(axes, coefficients=on_features @ axes.coefficients, intercepts=intercepts)
    orders = np.array([chain.order_ for chain in chains])
    return ChainEnsemble(features, orders, links.reshape(count, classes, classes))
