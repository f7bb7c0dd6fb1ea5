"""The automatic method for censored times, in scikit-survival's conventions."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from mtmkl.datasets.encoding import warn_of
from mtmkl.datasets.events import in_order, signed_times
from mtmkl.datasets.load.frames import table_of_frame
from mtmkl.errors import InputError
from mtmkl.estimators.auto import BaseAutoMKL
from mtmkl.estimators.inputs import Data
from mtmkl.evaluation.survival import at_times
from mtmkl.evaluation.tasks import Survival


@dataclass(frozen=True, eq=False)
class StepFunction:
    """It has the value ``y[i]`` from the time ``x[i]`` on, and ``start`` before the first."""

    x: np.ndarray
    y: np.ndarray
    start: float

    @property
    def domain(self) -> tuple[float, float]:
        return 0, self.x[-1]

    def __call__(self, times: ArrayLike) -> Any:
        times = np.asarray(times, float)
        if not ((times >= 0) & (times <= self.x[-1])).all():
            raise InputError(f"The times must be from 0 to {self.x[-1]:g}, the last in training.")
        return at_times(np.array([self.x, self.y]), times, self.start)


class AutoMKLSurvival(BaseAutoMKL):
    """A Cox model on a learnt kernel, with nothing to tune or scale. Ties are Breslow's.

    y is a structured array of an event and a time, as in scikit-survival, or a DataFrame of both.

    Parameters
    ----------
    views, landmarks, covariates, device
        As for `AutoMKLClassifier`.
    second_stage : bool
        It has no effect, since there is one outcome.

    Attributes
    ----------
    unique_times_ : ndarray
        The times at which the curves are given.
    view_shares_, landmarks_
        As for `AutoMKLClassifier`.
    """

    _task = Survival()

    def _training_targets(self, y: Any, n_samples: int) -> np.ndarray:
        times = _signed_times(y, n_samples)
        if not (times >= 0).any():
            raise InputError(
                "y has no event: every time is censored, so there is nothing to learn."
            )
        return times

    @property
    def unique_times_(self) -> np.ndarray:
        return self._calibration[0]

    def predict(self, X: Data) -> np.ndarray:
        """The risk of each row, a log hazard ratio: the higher, the earlier the event."""
        return self._scores(X)[:, 0]

    def predict_cumulative_hazard_function(self, X: Data, return_array: bool = False) -> np.ndarray:
        """As `predict_survival_function`, for the negative logarithm of its values."""
        hazards = np.outer(np.exp(self.predict(X)), self._calibration[1])
        return hazards if return_array else self._functions(hazards, 0)

    def predict_survival_function(self, X: Data, return_array: bool = False) -> np.ndarray:
        """For each row a function from times to the probability of no event so far, with its
        steps in `x` and `y`; or with `return_array`, its values (rows, `unique_times_`)."""
        curves = np.exp(-self.predict_cumulative_hazard_function(X, return_array=True))
        return curves if return_array else self._functions(curves, 1)

    def score(self, X: Data, y: ArrayLike) -> float:
        """Harrell's concordance, on the rows whose outcome is known."""
        (y,), risks = self._in_order(X, y), self._scores(X)
        times = _signed_times(y, len(risks))
        known = ~np.isnan(times)
        return float(self._task.score_where_defined(times[known, None], risks[known])[0])

    def _functions(self, values: np.ndarray, start: float) -> np.ndarray:
        return np.array([StepFunction(self.unique_times_, row, start) for row in values], object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


def is_structured(y: Any) -> bool:
    return bool(getattr(getattr(y, "dtype", None), "names", None))


def _signed_times(y: Any, n_samples: int) -> np.ndarray:
    frame = pd.DataFrame(y) if is_structured(y) or np.ndim(y) == 2 else None
    if frame is None or frame.shape != (n_samples, 2):
        raise InputError(
            f"y must have an event and a time for each of the {n_samples} rows of X: a structured "
            "array, as in scikit-survival, or a DataFrame of two columns."
        )
    table = table_of_frame(Path("y"), frame)
    times = signed_times(table, *in_order(table, 1, 0))
    warn_of(table)
    return times
