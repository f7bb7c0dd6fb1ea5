"""LP-β's linear programme (Gehler and Nowozin, 2009): mix classifiers for the widest soft margin.

    maximise  μ − Σ_i ξ_i / (νn)    over β in the simplex, ξ ≥ 0 and μ
    subject to  Σ_j β_j (outputs[j, i, y_i] − outputs[j, i, c]) + ξ_i ≥ μ    for all i, c ≠ y_i

That is the mean of the νn worst margins. Of the n·(classes − 1) rows few ever bind, so only the
violated ones are added, and HiGHS continues from its last basis.
"""

import numpy as np

from mtmkl.errors import InputError
from mtmkl.solvers.multiclass import simplex_lp

VIOLATION = 1e-6


class MarginProgramme:
    """``outputs`` is (m, n, classes). Rows found for one ν are kept for the next."""

    def __init__(self, outputs: np.ndarray, labels: np.ndarray) -> None:
        self._outputs, self._labels = outputs, labels
        self._has_row = np.zeros(outputs.shape[1:], dtype=bool)
        self._highs = simplex_lp.start(len(outputs))
        self._highs.addVars(len(labels), np.zeros(len(labels)), np.full(len(labels), np.inf))

    @property
    def row_count(self) -> int:
        return int(self._has_row.sum())

    def solve(self, nu: float) -> tuple[np.ndarray, float]:
        """The weights β and their soft margin."""
        if not 0 < nu <= 1:
            raise InputError(f"nu is a share of the items and must lie in (0, 1], not {nu}.")
        kernel_count, item_count = self._outputs.shape[:2]
        items = np.arange(item_count)
        slack_cost = np.full(item_count, -1 / (nu * item_count))
        self._highs.changeColsCost(item_count, kernel_count + 1 + items, slack_cost)

        # The programme is bounded only once νn items have a row.
        rivals, margins = self._worst_rivals(np.ones(kernel_count))
        wanted = margins <= np.quantile(margins, nu, method="higher")
        self._add_rows(items[wanted], rivals[wanted])
        while True:
            weights, level, slacks = simplex_lp.solve(self._highs, kernel_count)
            rivals, margins = self._worst_rivals(weights)
            wanted = margins + slacks < level - VIOLATION
            if not self._add_rows(items[wanted], rivals[wanted]):
                return weights, float(level + slack_cost @ slacks)

    def _worst_rivals(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scores = np.tensordot(weights, self._outputs, axes=1)
        items = np.arange(len(scores))
        own = scores[items, self._labels]
        scores[items, self._labels] = -np.inf
        return scores.argmax(axis=1), own - scores.max(axis=1)

    def _add_rows(self, items: np.ndarray, rivals: np.ndarray) -> int:
        is_new = ~self._has_row[items, rivals]
        items, rivals = items[is_new], rivals[is_new]
        self._has_row[items, rivals] = True
        kernel_count, count = len(self._outputs), len(items)
        margins = self._outputs[:, items, self._labels[items]] - self._outputs[:, items, rivals]
        values = np.column_stack([margins.T, np.full(count, -1.0), np.ones(count)])
        columns = np.tile(np.arange(kernel_count + 2), (count, 1))
        columns[:, -1] += items
        starts = np.arange(count) * (kernel_count + 2)
        bounds = np.zeros(count), np.full(count, np.inf)
        self._highs.addRows(count, *bounds, values.size, starts, columns.ravel(), values.ravel())
        return count
