"""What a user would otherwise pick. Each takes training and test data, and predicts the latter.

All settings are searched on the training samples, and rare classes count as much as common ones.
"""

from typing import Any

import numpy as np
from auto_tables import Data
from scipy import sparse
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegressionCV, RidgeCV
from sklearn.metrics import balanced_accuracy_score
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC

FOLDS = StratifiedKFold(3, shuffle=True, random_state=0)
SEARCH = {"scoring": "balanced_accuracy", "cv": FOLDS}
PENALTIES = np.logspace(-3, 3, 25)  # times the number of columns


def prepared(train: Data, test: Data) -> list[list[Any]]:
    """Each view's training and test rows: TF-IDF if it is sparse, and else standardised."""
    pairs = []
    for pair in zip(train.views, test.views, strict=True):
        is_sparse = (pair[0] != 0).mean() < 0.2
        dense = make_pipeline(SimpleImputer(), StandardScaler())
        scaler = (TfidfTransformer() if is_sparse else dense).fit(pair[0])
        pairs.append([scaler.transform(each) for each in pair])
    return pairs


def on_all_columns(search: Any, train: Data, test: Data) -> np.ndarray:
    known, new = (
        sparse.hstack(views, "csr") if sparse.issparse(views[0]) else np.hstack(views)
        for views in zip(*prepared(train, test), strict=True)
    )
    return search.fit(known, train.y).predict(new)


def linear_svm(train: Data, test: Data) -> np.ndarray:
    model = LinearSVC(class_weight="balanced", dual=True, max_iter=300, random_state=0)
    return on_all_columns(GridSearchCV(model, {"C": np.logspace(-3, 1, 5)}, **SEARCH), train, test)


def elastic_net(train: Data, test: Data) -> np.ndarray:
    solver = {"solver": "saga", "tol": 0.01, "max_iter": 40, "random_state": 0}
    grid = {"Cs": np.logspace(-1.5, 1.5, 4), "l1_ratios": [0.2]}
    search = LogisticRegressionCV(class_weight="balanced", **grid, **solver, **SEARCH)
    return on_all_columns(search, train, test)


def boosting(train: Data, test: Data) -> np.ndarray:
    """One setting, for small tables. Columns too rare to fill a leaf are dropped, to save time."""
    used = (train.X != 0).sum(axis=0) >= 5
    settings = {"max_leaf_nodes": 6, "min_samples_leaf": 5, "max_features": 0.2, "max_bins": 32}
    model = HistGradientBoostingClassifier(class_weight="balanced", random_state=0, **settings)
    return model.fit(train.X[:, used], train.y).predict(test.X[:, used])


def kernels_of(train: Data, test: Data) -> np.ndarray:
    """A linear and a Gaussian kernel a view, of unit variance: (kernels, train + test, train)."""
    kernels, n = [], len(train.y)
    for known, new in prepared(train, test):
        rows = sparse.vstack([known, new]) if sparse.issparse(known) else np.vstack([known, new])
        distances, products = euclidean_distances(rows, known, squared=True), rows @ known.T
        kernels += [sparse.csr_array(products).toarray(), np.exp(-distances / distances[:n].mean())]
    return np.array([each / (each[:n].diagonal().mean() - each[:n].mean()) for each in kernels])


def easy_mkl(train: Data, test: Data) -> np.ndarray:
    """Weights for each class against the rest. Only the SVM's C is searched: λ is 0.5."""
    import torch
    from MKLpy.algorithms import EasyMKL

    kernels, n, classes = kernels_of(train, test), len(train.y), np.unique(train.y)
    signs, tensors = (classes[:, None] == train.y).astype(int), torch.from_numpy(kernels[:, :n])
    found = (EasyMKL(lam=0.5).combine_kernels(list(tensors), torch.tensor(y)) for y in signs)
    mixed = [np.tensordot(each.weights.numpy(), kernels, 1) for each in found]

    def predict(C: float, known: np.ndarray, new: np.ndarray) -> np.ndarray:
        svm = SVC(kernel="precomputed", C=C, class_weight="balanced")
        scores = [
            svm.fit(K[np.ix_(known, known)], y[known]).decision_function(K[np.ix_(new, known)])
            for K, y in zip(mixed, signs, strict=True)
        ]
        return classes[np.argmax(scores, axis=0)]

    def rating(C: float) -> float:
        folds = FOLDS.split(train.y, train.y)
        return sum(balanced_accuracy_score(train.y[b], predict(C, a, b)) for a, b in folds)

    return predict(max([0.1, 1, 10, 100], key=rating), np.arange(n), n + np.arange(len(test.y)))


def standardised_targets(train: Data) -> tuple[np.ndarray, StandardScaler]:
    """With the mean in each gap, since neither peer takes gaps."""
    scaler = StandardScaler().fit(train.y)
    return np.nan_to_num(scaler.transform(train.y)), scaler


def ridge(train: Data, test: Data, own_penalties: bool) -> np.ndarray:
    (known, new), (y, scaler) = *prepared(train, test), standardised_targets(train)
    model = RidgeCV(PENALTIES * known.shape[1], alpha_per_target=own_penalties)
    return scaler.inverse_transform(model.fit(known, y).predict(new))


def himalaya(train: Data, test: Data) -> np.ndarray:
    from himalaya.kernel_ridge import MultipleKernelRidgeCV

    kernels, n, (y, scaler) = kernels_of(train, test), len(train.y), standardised_targets(train)
    search = {"alphas": PENALTIES, "n_iter": 10, "progress_bar": False}
    model = MultipleKernelRidgeCV("precomputed", solver_params=search, random_state=0)
    return scaler.inverse_transform(model.fit(kernels[:, :n], y).predict(kernels[:, n:]))
