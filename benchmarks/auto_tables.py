"""The public tables on which the automatic method is measured, and their splits."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.io import loadmat
from sklearn.model_selection import RepeatedKFold, StratifiedShuffleSplit

CLASSIFIED = ("3Sources", "BBCSport", "Cora", "Handwritten", "ProteinFold", "ROSMAP", "WebKB")
MEASURED = {"liver": ("gene", "clinic"), "nci60": ("abc", "compound")}


class Data(NamedTuple):
    views: list[np.ndarray]
    y: np.ndarray

    @property
    def X(self) -> np.ndarray:
        return np.hstack(self.views)

    @property
    def columns(self) -> list[slice]:
        ends = np.cumsum([0, *(view.shape[1] for view in self.views)])
        return list(map(slice, ends[:-1], ends[1:]))

    def only(self, rows: Any) -> "Data":
        return Data([view[rows] for view in self.views], self.y[rows])


def load(folder: Path, name: str) -> Data:
    def read(table: str) -> pd.DataFrame:
        return pd.read_csv(folder / name.lower() / f"{table}.csv", index_col=0)

    if name in MEASURED:
        X, y = (read(each).to_numpy(float) for each in MEASURED[name])
        return Data([X], y)
    if name == "ROSMAP":
        views = [read(each).to_numpy() for each in ("mrna", "meth", "mirna")]
        return Data(views, pd.factorize(read("labels")["label"])[0])
    file = loadmat(folder / f"{name}.mat")
    classes = np.unique(file["y"].ravel(), return_inverse=True)[1]
    return Data([view.astype(float) for view in file["X"].ravel()], classes)


def splits(data: Data, count: int = 3, seed: int = 0) -> Iterator[tuple[Data, Data]]:
    """Half the rows, at most 500, train and at most 700 test; for a regression, 5 folds."""
    train = min(len(data.y) // 2, 500)
    sizes = {"train_size": train, "test_size": min(len(data.y) - train, 700)}
    splitter = StratifiedShuffleSplit(count, **sizes, random_state=seed)
    if data.y.ndim == 2:
        splitter = RepeatedKFold(n_splits=5, n_repeats=count, random_state=seed)
    for parts in splitter.split(data.y, data.y):
        yield data.only(parts[0]), data.only(parts[1])
