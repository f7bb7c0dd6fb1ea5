"""Sparse views with more columns than landmarks can span. Their linear kernels stay exact."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from mtmkl.kernels.views import Table, View
from mtmkl.methods.auto.bank import Bank, WeightedBank
from mtmkl.methods.auto.embeddings import Scaled
from mtmkl.methods.auto.fused import FusedBank
from mtmkl.solvers.held_out import RidgeFit

_SPANNED = 1 / 3  # columns a landmark; of fewer, the landmarks miss next to nothing
_MOST_WEIGHTS = 4e6  # columns times targets; the solver holds some thirty copies
_FEWEST_COLUMNS = 20_000
# Nearly all sparse rows lie at about the mean distance, where a kernel is as good as linear. This
# is its slope in the inner product there, times that distance.
_SLOPES = {"gaussian": 2 / np.e, "narrow": 6 / np.e**3, "exponential": 2 / np.e**2}


@dataclass(frozen=True, eq=False)
class SparseFeatures:
    """Those of one kernel family, scaled so that their inner products are its linear part."""

    view: int
    embedding: Scaled
    columns: np.ndarray
    factor: float


def sparse_features(
    kernels: WeightedBank, views: Sequence[View], targets: int
) -> list[SparseFeatures]:
    """For the commonest of the columns that two or more of all the training rows use."""
    bank, found = kernels.bank, []
    for family, weights in kernels.weighted_families():
        view, embedding = views[family.view], family.embedding
        slopes = [
            _SLOPES[own] / family.mean_distance if own in _SLOPES else 1 for own in family.shapes
        ]
        weight = float((weights * family.scales) @ slopes)
        if isinstance(view, Table) and isinstance(embedding, Scaled) and embedding.is_sparse:
            uses = (view.values != 0).sum(axis=0) * (embedding.factors > 0)
            most = min(max(int(_MOST_WEIGHTS / targets), _FEWEST_COLUMNS), np.sum(uses > 1))
            if most > _SPANNED * len(bank.views[0]):
                columns = np.sort(np.argsort(-uses, kind="stable")[:most])
                found.append(SparseFeatures(family.view, embedding, columns, weight**0.5))
    return found


def side_by_side(
    features: Sequence[SparseFeatures], bank: Bank, views: Sequence[View]
) -> sparse.csr_array:
    parts = []
    for own in features:
        table = bank.prepared(own.view, views[own.view])
        assert isinstance(table, Table)
        parts.append(
            own.embedding(table.values, np.float32)[:, own.columns] * np.float32(own.factor)
        )
    return sparse.hstack(parts, "csr")


@dataclass(frozen=True, eq=False)
class WithPrimal(FusedBank):
    """After the landmarks, a block has a column for each target: its linear function."""

    features: Sequence[SparseFeatures]
    slopes: np.ndarray
    """(features, targets)"""

    @classmethod
    def of(
        cls, kernels: FusedBank, features: Sequence[SparseFeatures], fit: RidgeFit
    ) -> tuple["WithPrimal", RidgeFit]:
        """From coefficients of the landmarks and then of the features."""
        of_landmarks, slopes = np.hsplit(fit.coefficients, [len(kernels.bank.views[0])])
        units = abs(slopes).max(axis=1).astype(float) + 1e-300
        own = (slopes.T / units).astype(np.float32)
        whole = cls(kernels.bank, kernels.weights, kernels.products, features, own)
        return whole, fit._replace(coefficients=np.c_[of_landmarks, np.diag(units)])

    def blocks(self, views: Sequence[View]) -> Iterator[np.ndarray]:
        for block in super().blocks(views):
            yield np.hstack([block, side_by_side(self.features, self.bank, views) @ self.slopes])
