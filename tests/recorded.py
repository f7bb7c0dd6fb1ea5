"""The scores of every method on a few fixed inputs, which a refactoring must not move.

python tests/recorded.py            # how far each has moved
python tests/recorded.py NAME ...   # record anew those whose names start so
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

import mtmkl

FILE = Path(__file__).parent / "stored" / "scores.npz"
TRAIN, NEW = slice(150), slice(150, None)
SETTINGS = {
    "splits": 1,
    "folds": 3,
    "Cs": [0.5, 2],
    "tol": 1e-5,
    "multiclass": {
        "train_per_class": ["all"],
        "Cs": [1, 10],
        "block_norm": [1.5],
        "nu": [0.5],
        "tol": 1e-5,
    },
}
METHODS = {
    "multilabel": "B_ave M_ave B_2mkl M_2mkl B_1mkl M_1mkl B_tuned M_tuned B_auto M_auto linear "
    "task_kernel boosting stacking chains",
    "multiclass": "average obscure obscure_dual silp lp_beta auto linear",
    "regression": "auto linear",
}
ON_LANDMARKS = {"M_2mkl", "M_auto", "auto", "linear"}

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(160, 8)), columns=list("abcdefgh"))
HIDDEN = np.c_[X["a"] + X["e"], X["a"] + X["b"] ** 2 - 1, X["f"]] + RNG.normal(0, 0.5, (160, 3))
TARGETS = {
    "multilabel": np.where(HIDDEN > 0.3, 1, -1) * (RNG.random(HIDDEN.shape) > 0.1),
    "multiclass": HIDDEN.argmax(axis=1),
    "regression": np.where(RNG.random(HIDDEN.shape) > 0.1, HIDDEN, np.nan),
}
VIEWS = {"left": list("abcd"), "right": list("efgh")}
MESSY = X.mask(RNG.random(X.shape) < 0.05).assign(h=np.where(X["h"] > 0, "up", "down"))
WORDS = sparse.csr_array(RNG.poisson(0.03 + 0.1 * np.eye(3)[TARGETS["multiclass"]].repeat(40, 1)))


def scores_of(estimator, task, table, method=None, **more):
    estimator.fit(table[TRAIN], TARGETS[task][TRAIN], **more)
    method = method or ("predict" if task == "regression" else "decision_function")
    return getattr(estimator, method)(table[NEW])


def cases():
    for task, names in METHODS.items():
        for name in names.split():
            for landmarks in (None, 60) if name in ON_LANDMARKS else (None,):
                settings = SETTINGS | {"landmarks": landmarks}
                estimator = mtmkl.WorkflowMethod(name, views=VIEWS, task=task, settings=settings)
                yield f"{name} {task} {landmarks}", partial(scores_of, estimator, task, MESSY)
    for task in TARGETS:
        kind = mtmkl.AutoMKLRegressor if task == "regression" else mtmkl.AutoMKLClassifier
        method = "predict" if task == "regression" else "predict_proba"
        yield (
            f"auto groups {task}",
            partial(scores_of, kind(VIEWS), task, X, method, groups=np.arange(150) // 3),
        )
        yield f"auto words {task}", partial(scores_of, kind(), task, WORDS, method)
    for estimator, task in [
        (mtmkl.MKLClassifier([0.1, 10], tol=1e-5), "multiclass"),
        (mtmkl.MultiTaskMKL([0.1, 10], tol=1e-5), "multilabel"),
        (mtmkl.ObscureClassifier(tol=1e-4), "multiclass"),
        (mtmkl.LPBetaClassifier(tol=1e-4), "multiclass"),
    ]:
        yield (
            type(estimator).__name__,
            partial(scores_of, estimator.set_params(views=VIEWS), task, X),
        )


if __name__ == "__main__":
    recorded = dict(np.load(FILE)) if FILE.exists() else {}
    for name, compute in cases():
        scores = compute()
        if moved := abs(scores - recorded.get(name, np.inf)).max():
            print(f"{name}: {moved:.1e}")
        if name.startswith(tuple(sys.argv[1:])):
            recorded[name] = scores
    if sys.argv[1:]:
        np.savez(FILE, **recorded)
