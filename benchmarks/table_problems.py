"""Binary MKL problems from public tables and multi-view sets, of several kinds and sizes.

The folder holds the files of multiview.py; tables/BBCSport.mat and tables/Cora.mat, in the same
form; and general/NAME.csv for the OpenML tables named below, with a header and the class last.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from multiview import tables
from scipy.io import loadmat
from sklearn.metrics.pairwise import cosine_similarity, euclidean_distances
from sklearn.preprocessing import scale

MOST_ROWS = 3000
WIDTHS = 2.0 ** np.arange(-3, 5)


def gaussian(view: np.ndarray, width: float = 1.0) -> np.ndarray:
    """On standardised columns; `width` is in units of the mean squared distance."""
    distances = euclidean_distances(scale(view.astype(np.float64)), squared=True)
    return np.exp(-distances / (width * distances.mean()))


def bank(table: np.ndarray) -> list[np.ndarray]:
    """Gaussian kernels of eight widths, and polynomials of degree 1 to 3 with a unit diagonal."""
    cosines = cosine_similarity(np.c_[scale(table), np.ones(len(table))])
    return [gaussian(table, width) for width in WIDTHS] + [cosines**degree for degree in (1, 2, 3)]


def column_groups(table: np.ndarray) -> list[np.ndarray]:
    """A Gaussian kernel on each of up to ten groups of neighbouring columns."""
    return [gaussian(view) for view in np.array_split(table, min(10, table.shape[1]), axis=1)]


def _kernels_and_classes(folder: Path) -> Iterator[tuple[str, str, list[np.ndarray], np.ndarray]]:
    for name, views, classes in tables(folder):
        first = classes if classes.ndim == 1 else classes[:, 0]
        yield name, "Gaussian, by view", [gaussian(view) for view in views], first
    for name in ("BBCSport", "Cora"):
        text = loadmat(folder / "tables" / f"{name}.mat")
        kernels = [cosine_similarity(view) for view in text["X"].ravel()]
        yield name, "Cosine, by view", kernels, text["y"].ravel()
    for kind, make, names in [
        ("Widths and degrees", bank, ["diabetes", "qsar-biodeg", "segment", "spambase"]),
        ("Gaussian, by columns", column_groups, ["credit-g", "cmc", "splice", "optdigits"]),
    ]:
        for name in names:
            table = pd.read_csv(folder / "general" / f"{name}.csv")
            table = table.sample(min(len(table), MOST_ROWS), random_state=0)
            columns = pd.get_dummies(table.iloc[:, :-1]).to_numpy(float)
            yield name, kind, make(columns), table.iloc[:, -1].to_numpy()


def table_problems(folder: Path) -> Iterator[tuple[str, str, np.ndarray, np.ndarray]]:
    """Name, kind of kernels, float32 kernels (m, n, n), and y: the commonest class or the rest."""
    for name, kind, kernels, classes in _kernels_and_classes(folder):
        values, counts = np.unique(classes, return_counts=True)
        y = np.where(classes == values[counts.argmax()], 1, -1)
        yield name, kind, np.array(kernels, np.float32), y
