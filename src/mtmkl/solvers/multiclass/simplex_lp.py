"""What SILP's and LP-β's programmes share: maximise a level over weights that sum to 1."""

import highspy
import numpy as np


def start(weight_count: int) -> highspy.Highs:
    """A programme whose columns are the weights, then the level."""
    highs = highspy.Highs()
    highs.setOptionValue("output_flag", False)
    # Both programmes grow by rows and go on from their last basis, which presolve would lose.
    highs.setOptionValue("presolve", "off")
    highs.addVars(weight_count, np.zeros(weight_count), np.ones(weight_count))
    highs.addVar(-np.inf, np.inf)
    highs.changeColCost(weight_count, 1.0)
    highs.changeObjectiveSense(highspy.ObjSense.kMaximize)
    highs.addRow(1.0, 1.0, weight_count, np.arange(weight_count), np.ones(weight_count))
    return highs


def solve(highs: highspy.Highs, weight_count: int) -> tuple[np.ndarray, float, np.ndarray]:
    """The weights, the level, and any further columns."""
    highs.run()
    status = highs.getModelStatus()
    if status != highspy.HighsModelStatus.kOptimal:
        raise RuntimeError(f"HiGHS did not solve the LP: {highs.modelStatusToString(status)}.")
    values = np.array(highs.getSolution().col_value)
    weights = values[:weight_count].clip(0)
    return weights / weights.sum(), float(values[weight_count]), values[weight_count + 1 :]
