"""The inputs from which release d3f6eb6 made the pickles and numbers in tests/stored/version2."""

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

import mtmkl

TRAIN, NEW = slice(0, 30), slice(30, 36)
VIEWS = {"left": ["a", "b"], "right": ["c", "d"]}
MULTILABEL = [
    *("B_ave", "B_2mkl", "B_1mkl", "M_ave", "M_2mkl", "M_1mkl", "B_tuned", "M_tuned"),
    *("M_2mkl_shuffled", "M_tuned_shuffled", "task_kernel", "boosting", "stacking", "chains"),
]
SETTINGS = {
    "splits": 2,
    "shares": [0.4, 0.3, 0.3],
    "folds": 3,
    "Cs": [0.25, 2],
    "tol": 1e-5,
}


def estimator_cases():
    """By name: an unfitted estimator, its X and y, and new rows."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(0, 5, (36, 4)), columns=list("abcd"))
    noisy = table.to_numpy() + rng.normal(0, 0.7, table.shape)
    several = pd.DataFrame((noisy[:, :3] > 2.5).astype(int), columns=["x", "y", "z"])[TRAIN]
    one = np.array(["x", "y", "z"])[noisy[TRAIN, :3].argmax(axis=1)]
    kernels = [np.exp(-cdist(table[view], table[view][TRAIN]) / 3) for view in VIEWS.values()]
    columns, given = (table[TRAIN], table[NEW]), [[K[p] for K in kernels] for p in (TRAIN, NEW)]
    exact, kinds = {"tol": 1e-6}, {"left": ["chi2", "linear"], "right": ["rbf", "laplacian"]}
    cases = {
        "classifier": (
            mtmkl.MKLClassifier([0.1, 10], views=VIEWS, kernel=kinds, cv=3, **exact),
            one,
        ),
        "classifier_given": (mtmkl.MKLClassifier(p=1.5, **exact), one == "x"),
        "regressor": (mtmkl.MKLRegressor(views=VIEWS, **exact), noisy[TRAIN, :2]),
        "tuned": (mtmkl.MultiTaskMKL([0.1, 10], views=VIEWS, cv=3, **exact), several),
        "paper_given": (mtmkl.MultiTaskMKL(outputs="paper", **exact), several),
        "dual": (mtmkl.ObscureClassifier(views=VIEWS), one),
        "logistic_given": (mtmkl.ObscureClassifier(loss="logistic", epochs=3), one),
        "lp_beta": (mtmkl.LPBetaClassifier([1, 10], views=VIEWS, cv=3), one),
    }
    for name, (estimator, y) in cases.items():
        X, new = given if name.endswith("given") else columns
        yield name, estimator, X, y, new


def scores_of(estimator, X):
    return getattr(estimator, "decision_function", estimator.predict)(X)


def run_data():
    """Two tables of 90 samples, and labels in {1, -1, 0}."""
    rng = np.random.default_rng(1)
    tables = rng.normal(size=(2, 90, 4))
    hidden = tables[0, :, :3] + 0.5 * tables[1, :, :3] + rng.normal(0, 0.5, (90, 3))
    labels = np.where(hidden + hidden[:, :1] / 2 > 0.2, 1, -1)
    labels[::11, 1] = 0
    return tables, labels.astype(np.int8)
