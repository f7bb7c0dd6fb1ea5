"""The types of the arguments that the estimators share."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from sklearn.model_selection import BaseCrossValidator

Data: TypeAlias = ArrayLike | Sequence[ArrayLike] | Mapping[str, ArrayLike]
"""X: feature columns, or precomputed kernels."""

Columns: TypeAlias = slice | Hashable | Sequence[Hashable] | np.ndarray
Views: TypeAlias = str | Sequence[Columns] | Mapping[str, Columns] | None

Metric: TypeAlias = str | Callable[[np.ndarray, np.ndarray], np.ndarray]
Metrics: TypeAlias = Metric | Sequence[Metric] | Mapping[str, Metric | Sequence[Metric]]

ClassWeight: TypeAlias = str | Mapping[Hashable, float] | None
Folds: TypeAlias = int | BaseCrossValidator | Iterable[tuple[np.ndarray, np.ndarray]]
Scoring: TypeAlias = str | Callable[..., float] | None
Seed: TypeAlias = int | np.random.RandomState | None
