"""How often a view is said to add to the covariates, on generated sets of 150 samples.

    python benchmarks/added_value.py [SETS]

The sets take turns in their task, and in whether age has a straight or a curved effect. The view
is a noisy echo of age; in a quarter as many sets it also has a signal of its own.
"""

import sys
import warnings

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from mtmkl import AutoMKLClassifier, AutoMKLRegressor, AutoMKLSurvival, cross_evaluate

SAMPLES, COLUMNS = 150, 10


def trial(seed: int, strength: float) -> dict[str, object]:
    rng = np.random.default_rng(seed)
    age, own = rng.normal(size=(2, SAMPLES))
    effect = abs(age) * 1.7 if seed // 3 % 2 else age
    echo = np.outer(age, rng.normal(size=COLUMNS)) + np.outer(effect, rng.normal(size=COLUMNS))
    view = echo + 0.3 * rng.normal(size=echo.shape) + np.outer(own, rng.normal(size=COLUMNS))
    signal = effect - effect.mean() + strength * own
    event, censoring = rng.exponential(np.exp(-signal)), rng.exponential(2, SAMPLES)
    kind, y = [
        (AutoMKLRegressor, signal + rng.normal(size=SAMPLES)),
        (AutoMKLClassifier, signal + rng.normal(size=SAMPLES) > 0),
        (AutoMKLSurvival, np.rec.fromarrays([event < censoring, np.minimum(event, censoring)])),
    ][seed % 3]
    gains = cross_evaluate(kind(covariates=[0]), np.c_[age, view], y).added_value
    return {"estimator": kind.__name__, "signal": strength, "adds": gains["gain_low"][0] > 0}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    count = int(sys.argv[1]) if sys.argv[1:] else 200
    with threadpool_limits(1):
        trials = [trial(seed, 0) for seed in range(count)]
        trials += [trial(seed, 1) for seed in range(count // 4)]
    print(pd.DataFrame(trials).groupby(["signal", "estimator"])["adds"].agg(["sum", "size"]))
