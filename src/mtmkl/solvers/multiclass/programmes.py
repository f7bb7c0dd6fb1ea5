"""The linear programmes of SILP and LP-β, which maximise a level over weights that sum to 1."""

import highspy
import numpy as np

VIOLATION = 1e-6


class SimplexProgramme:
    """Its columns are the ``count`` weights, then the level."""

    def __init__(self, count: int) -> None:
        self.count = count
        self.highs = highs = highspy.Highs()
        highs.setOptionValue("output_flag", False)
        # Both programmes grow by rows and go on from their last basis, which presolve would lose.
        highs.setOptionValue("presolve", "off")
        highs.addVars(count, np.zeros(count), np.ones(count))
        highs.addVar(-np.inf, np.inf)
        highs.changeColCost(count, 1.0)
        highs.changeObjectiveSense(highspy.ObjSense.kMaximize)
        highs.addRow(1.0, 1.0, count, np.arange(count), np.ones(count))

    def optimum(self) -> tuple[np.ndarray, float, np.ndarray]:
        """The weights, the level, and any further columns."""
        highs = self.highs
        highs.run()
        status = highs.getModelStatus()
        if status != highspy.HighsModelStatus.kOptimal:
            raise RuntimeError(f"HiGHS did not solve the LP: {highs.modelStatusToString(status)}.")
        values = np.array(highs.getSolution().col_value)
        weights = values[: self.count].clip(0)
        return weights / weights.sum(), float(values[self.count]), values[self.count + 1 :]


class MarginProgramme(SimplexProgramme):
    """LP-β's (Gehler and Nowozin, 2009): mix classifiers' outputs (m, n, classes) so as to

        maximise  μ − Σ_i ξ_i / (νn)    over β in the simplex, ξ ≥ 0 and μ
        subject to  Σ_j β_j (outputs[j, i, y_i] − outputs[j, i, c]) + ξ_i ≥ μ    for all i, c ≠ y_i

    That is the mean of the νn worst margins. Of the n·(classes − 1) rows few ever bind, so only the
    violated ones are added. Those found for one ν are kept for the next.
    """

    def __init__(self, outputs: np.ndarray, labels: np.ndarray) -> None:
        super().__init__(len(outputs))
        self._outputs, self._labels = outputs, labels
        self._has_row = np.zeros(outputs.shape[1:], dtype=bool)
        self.highs.addVars(len(labels), np.zeros(len(labels)), np.full(len(labels), np.inf))

    def solve(self, nu: float) -> tuple[np.ndarray, float]:
        """The weights β and their soft margin, for ν in (0, 1]."""
        kernel_count, sample_count = self._outputs.shape[:2]
        samples = np.arange(sample_count)
        slack_cost = np.full(sample_count, -1 / (nu * sample_count))
        self.highs.changeColsCost(sample_count, kernel_count + 1 + samples, slack_cost)

        # The programme is bounded only once νn samples have a row.
        wrong, margins = self._margins(np.ones(kernel_count))
        wanted = margins <= np.quantile(margins, nu, method="higher")
        self._add_rows(samples[wanted], wrong[wanted])
        while True:
            weights, level, slacks = self.optimum()
            wrong, margins = self._margins(weights)
            wanted = margins + slacks < level - VIOLATION
            if not self._add_rows(samples[wanted], wrong[wanted]):
                return weights, float(level + slack_cost @ slacks)

    def _margins(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each sample's best wrong class, and its margin over that."""
        scores = np.tensordot(weights, self._outputs, axes=1)
        samples = np.arange(len(scores))
        own = scores[samples, self._labels]
        scores[samples, self._labels] = -np.inf
        return scores.argmax(axis=1), own - scores.max(axis=1)

    def _add_rows(self, samples: np.ndarray, wrong: np.ndarray) -> int:
        is_new = ~self._has_row[samples, wrong]
        samples, wrong = samples[is_new], wrong[is_new]
        self._has_row[samples, wrong] = True
        kernel_count, count = len(self._outputs), len(samples)
        own = self._outputs[:, samples, self._labels[samples]]
        margins = own - self._outputs[:, samples, wrong]
        values = np.column_stack([margins.T, np.full(count, -1.0), np.ones(count)])
        columns = np.tile(np.arange(kernel_count + 2), (count, 1))
        columns[:, -1] += samples
        starts = np.arange(count) * (kernel_count + 2)
        bounds = np.zeros(count), np.full(count, np.inf)
        self.highs.addRows(count, *bounds, values.size, starts, columns.ravel(), values.ravel())
        return count
