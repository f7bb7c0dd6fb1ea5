"""Estimators to and from ``model.h5``."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from mtmkl.errors import InputError
from mtmkl.io.migrations.pickles import read_pickle
from mtmkl.io.model.file import Description, ModelFile, Trained, write_model


class SaveableEstimator(BaseEstimator):
    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted estimator in the format of a run's `model.h5`, for `mtmkl.load`.

        The file holds the training rows, and no pickle. Later releases will open it.
        """
        check_is_fitted(self)
        description, trained = self._as_model()
        write_model(Path(path), description, replace(trained, estimator=self))

    def _as_model(self) -> tuple[Description, Trained]:
        """What `mtmkl.predict` needs. Without views it points to the estimator's own."""
        description = Description(
            task="", method=type(self).__name__, classes=[], features={}, views={}, kernels=[]
        )
        return description, Trained(None, [], np.zeros(0, int), np.zeros((2, 0)))  # type: ignore[arg-type]


def load(path: str | os.PathLike[str], *, allow: Iterable[Any] = ()) -> Any:
    """Open what an estimator's `save` wrote, the `model.h5` of a run, or a pickled estimator.

    Loading runs no code that the file names: it may hold only mtmkl's parts, arrays and frames.

    Parameters
    ----------
    path : path
        A pickle may come from `pickle` or `joblib`, and from any earlier release.
    allow : functions and classes
        Your own that the estimator holds, such as a kernel function or a scorer.

    Returns
    -------
    The estimator. For a run's model, an object with `predict`, `predict_proba`,
    `decision_function` and `classes_`, whose X is the `tables` or `images` of `mtmkl.predict`.
    """
    path = Path(path)
    if not path.is_file():
        raise InputError(f"{path} is not a file.")
    if not h5py.is_hdf5(path):
        return read_pickle(path, allow)
    file = ModelFile(path, allow)
    if file.trained.estimator is not None:
        return file.trained.estimator
    from mtmkl.estimators.run_model import RunModel  # it imports the readers and the features

    return RunModel(file)
