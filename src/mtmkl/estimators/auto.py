"""The automatic method as scikit-learn estimators, and the importance of their views."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from mtmkl.datasets.join.frames import has_names
from mtmkl.datasets.options import COVARIATES
from mtmkl.errors import InputError
from mtmkl.estimators.columns import columns_of_views
from mtmkl.estimators.inputs import Data, ViewEstimator, Views, distinct
from mtmkl.estimators.outputs import ViewClassifier, ViewRegressor
from mtmkl.evaluation.near_duplicates import groups_with_near_duplicates
from mtmkl.extras import resolve_device
from mtmkl.io.model.file import Description, Measured, Trained
from mtmkl.kernels.checks import as_float_matrix
from mtmkl.kernels.missing_rows import MissingRows
from mtmkl.kernels.views import Table, View
from mtmkl.methods.auto.importance import importance
from mtmkl.methods.auto.method import Auto
from mtmkl.methods.experiment import score_in_batches
from mtmkl.methods.registry import exact_samples, landmark_count
from mtmkl.methods.training import Settings, TrainingSet
from mtmkl.solvers.mkl import checked_sample_weight


@dataclass(repr=False, eq=False)
class BaseAutoMKL(ViewEstimator):
    views: Views = None
    landmarks: int | str | None = "auto"
    _: KW_ONLY
    covariates: Any = None
    second_stage: bool = True
    device: str = "cpu"
    _takes_missing = True
    _task: ClassVar[Any]

    def fit(
        self,
        X: Data,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Learn the kernels, their weights and the model. NaN in X or y is a missing value.

        Only the ratios of `sample_weight` (n,) count. Samples of one of the `groups` (n,) are held
        out together, as near-duplicates are: give them whenever samples are not independent.
        """
        device = resolve_device(self.device)
        training = self._training(X, y, sample_weight, groups)
        has_missing = np.isnan(training.targets).any()
        self.landmarks_ = landmark_count(self.landmarks, len(training.y), has_missing)
        exact = exact_samples(self.landmarks)
        settings = Settings(landmarks=self.landmarks_, exact_samples=exact, device=device)
        training = replace(training, settings=settings)
        self._model = model = Auto(second_stage=self.second_stage).fit(training, {})
        self._calibration: Any = model.calibration
        weights, names = model.kernels.named_weights(model.weights), model.kernels.names
        self.view_shares_ = pd.Series(weights, pd.Index(names, name="view"), name="share")
        return self

    def _training(
        self, X: Data, y: ArrayLike, sample_weight: ArrayLike | None, groups: ArrayLike | None
    ) -> TrainingSet:
        """Without the samples that have no weight or no target; near-duplicates are grouped."""
        y, sample_weight, groups = self._in_order(X, y, sample_weight, groups)
        views = self._training_views(X)
        n = len(views[0])
        targets = self._training_targets(y, n).reshape(n, -1)
        task = self._task
        weights = checked_sample_weight(sample_weight, n)
        numbers = None
        if groups is not None:
            if np.shape(groups) != (n,) or pd.isna(np.asarray(groups)).any():
                raise InputError(f"groups must name a group for each of the {n} rows of X.")
            numbers = pd.factorize(np.asarray(groups))[0]
        known = ~np.isnan(task.targets(targets))
        counts = known.any(axis=1) & (weights > 0)
        if counts.sum() < 2:
            raise InputError(
                f"Only {counts.sum()} sample(s) have a target and a weight; at least 2 must."
            )
        if (empty := np.flatnonzero(~known[counts].any(axis=0))).size:
            raise InputError(
                f"Column {empty[0]} of y is unknown for every sample that has any weight, so there "
                "is nothing to learn it from."
            )
        training = TrainingSet(
            views,
            targets,
            task,
            numbers,
            order=self._time_order(views, targets, groups),
            covariates=[] if self.covariates is None else [COVARIATES],
            weights=None if sample_weight is None else weights,
        )
        if task.is_exclusive and (targets[counts] > 0).any(axis=0).sum() < 2:
            raise InputError("Only one class has any weight; a classifier needs at least two.")
        training = training if counts.all() else training.only(np.flatnonzero(counts))
        together = groups_with_near_duplicates(training.views, training.y, task, training.groups)
        return replace(training, groups=together)

    def _scores(self, X: Data) -> np.ndarray:
        check_is_fitted(self, "view_shares_")
        views = self._new_views(X)
        seen = self._model.coefficients.shape[-1]
        return score_in_batches(self._model, views, np.arange(len(views[0])), seen)

    def _as_model(self) -> tuple[Description, Trained]:
        views = list(self._model.kernels.bank.views)  # type: ignore[attr-defined]
        classes, ids = self._output_names, self._training_ids
        if classes is None:
            classes = range(len(self._model.intercepts))
        description = Description(
            task=self._task.name,
            method="auto",
            classes=list(map(str, classes)),
            features={},
            views={view.name: self._measured(view) for view in views},
            kernels=[{"views": [view.name]} for view in views],
            ids=list(map(str, ids)) if ids is not None and has_names(ids) else None,
        )
        rows = np.arange(0 if self._view_columns else self.n_features_in_)
        calibration = getattr(self, "_calibration", np.array([[1.0], [0.0]]))
        missing = dict(zip(description["views"], self._missing_rows, strict=False))
        return description, Trained(self._model, views, rows, calibration, missing_rows=missing)

    def _measured(self, view: View) -> Measured:
        if isinstance(view, Table):
            dates, columns = dict(self._dates.get(view.name, {})), view.values.shape[1]
            return {"distance": "table", "name": view.name, "columns": columns, "dates": dates}
        return {"distance": None, "name": view.name, "columns": self.n_features_in_}

    def _training_parts(self, X: Data) -> dict[str, Any]:
        parts, self._missing_rows = super()._training_parts(X), []
        for name in parts if self._view_columns is None else ():
            kernel = as_float_matrix(parts[name], title := f"Kernel {name!r}")
            if kernel.shape[0] != kernel.shape[1]:
                raise InputError(
                    f"{title} has shape {kernel.shape}, and is not square. If X holds features, "
                    "put them side by side in one table, and name their columns with `views`."
                )
            found, parts[name] = MissingRows.learn(kernel, title)
            self._missing_rows.append(found)
        return parts

    def _name_views(self, columns: dict[Any, np.ndarray]) -> dict[str, np.ndarray]:
        """The covariates leave their views, and make one of their own."""
        named = super()._name_views(columns)
        if self.covariates is None:
            return named
        own = {COVARIATES: self.covariates}
        (taken,) = columns_of_views(own, self._column_names, self.n_features_in_).values()
        others = {name: at[~np.isin(at, taken)] for name, at in named.items()}
        others = {name: at for name, at in others.items() if len(at)}
        return dict(zip(distinct([COVARIATES, *others]), [taken, *others.values()], strict=True))

    def _views_in(self, X: Data) -> Views:
        if self.covariates is not None and (self._takes_kernels or _holds_kernels(X)):
            raise InputError("covariates are columns of a table, and X holds kernels.")
        if self.views is None:
            return None if _holds_kernels(X) else {"X": slice(None)}
        return None if self._takes_kernels else self.views

    @property
    def _takes_kernels(self) -> bool:
        return isinstance(self.views, str) and self.views == "precomputed"

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self._takes_kernels
        tags.input_tags.sparse = tags.input_tags.allow_nan = not self._takes_kernels
        return tags


@dataclass(kw_only=True, repr=False, eq=False)
class AutoMKLClassifier(ViewClassifier, BaseAutoMKL):
    """A classifier with nothing to tune or scale, for binary, multiclass and multilabel targets.

    Each view gets a small bank of kernels, weighted by the exact held-out loss of kernel ridge
    regression. X may hold counts, sparse matrices, categorical columns and missing values.

    Parameters
    ----------
    views : dict, list, "columns", "groups" or "precomputed", optional
        The columns of each view, as for `MKLClassifier`. By default a table is one view, and a
        list, dict or 3-D array holds kernels. Say "precomputed" to have scikit-learn's
        cross-validation cut an (n, n, m) array of kernels both ways.
    landmarks : "auto", int or None
        Measure the samples against only this many of them, so that time grows as their number.
        None is exact. "auto" is exact up to 10,000 samples, if the memory holds their kernel.
        With more, it averages the fit on landmarks with an exact one on so many.
    covariates : list of columns, optional
        Such as age and stage. Their linear effects are always in the model, and are not shrunk.
        They leave their views for one of their own, "covariates".
    balanced : bool
        With one label a sample, `predict` treats all classes as equally common, which gives the
        best balanced accuracy. If False it gives the likeliest class. It changes no probability.
    second_stage : bool
        Let the labels of a multilabel y help each other, as far as that lowers the held-out loss.
    device : "cpu", "cuda" or "auto"
        Where `fit` does its matrix work. "cuda" needs the `gpu` extra; "auto" takes a GPU if
        torch finds one. The fitted model predicts on the CPU, without torch.

    Attributes
    ----------
    view_shares_ : Series
        Each view's share of the weight. `view_importance` tells which views matter.
    landmarks_ : int or None
        How many there were; None if the kernels were exact.
    classes_ : ndarray
        The classes, or the columns of a multilabel y.
    """

    balanced: bool = True
    _takes_multilabel = True

    def predict_proba(self, X: Data) -> np.ndarray:
        """Calibrated probabilities (rows, k); they add up to 1 unless y was multilabel."""
        return self._task.predictions(self._scores(X), self._calibration)

    def decision_function(self, X: Data) -> np.ndarray:
        """Log odds (rows, k), or (rows,) in favour of `classes_[1]` if y was binary."""
        scores = self._scores(X)
        if not (self.balanced and self._task.is_exclusive):
            scores = scores * self._calibration[0] + self._calibration[1]
        return self._binary_score(scores) if self._is_binary else scores


class AutoMKLRegressor(ViewRegressor, BaseAutoMKL):
    """A regressor with nothing to tune or scale, for one target or many, which may be missing.

    Parameters
    ----------
    views, landmarks, covariates, device
        As for `AutoMKLClassifier`.
    second_stage : bool
        Let related targets help each other, as far as that lowers the held-out loss.

    Attributes
    ----------
    view_shares_ : Series
        Each view's share of the weight. `view_importance` tells which views matter.
    landmarks_ : int or None
        How many there were; None if the kernels were exact.
    """


def view_importance(
    estimator: BaseAutoMKL,
    X: Data,
    y: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    columns: bool = False,
) -> pd.DataFrame | tuple[pd.DataFrame, pd.DataFrame]:
    """How much each view matters, by cross-validation.

    The score is balanced accuracy, mean average precision for a multilabel y, or mean R².

    Parameters
    ----------
    estimator : AutoMKLClassifier or AutoMKLRegressor
        It gives the task and the views. It need not be fitted, and is not changed.
    X, y, groups
        As for its `fit`.
    columns : bool
        Also name the most important columns of each table that matters.

    Returns
    -------
    DataFrame
        A row for each `view`. `drop` is the score lost without it, between `drop_low` and
        `drop_high` with 95% confidence for all views together; `alone` is its own score. It
        `matters` if it is clearly missed, or clearly beats chance alone, as a repeated view does.
        Its `verdict` is "adds", "redundant", "none", or with too little data "inconclusive".
    DataFrame
        Only with `columns`: `view`, `column`, and the `share` of the view's signal that is lost
        without the column.
    """
    if not isinstance(estimator, BaseAutoMKL):
        raise InputError(
            f"view_importance takes an AutoMKLClassifier or an AutoMKLRegressor, not {estimator!r}."
        )
    found = importance(clone(estimator)._training(X, y, None, groups), columns=columns)
    views = found.views.set_index(found.views["view"].rename(None))
    return (views, found.columns) if columns else views


def _holds_kernels(X: Data) -> bool:
    """Several matrices do, and so does one that is square and symmetric."""
    if isinstance(X, list | tuple):
        return bool(X) and np.ndim(X[0]) == 2
    if isinstance(X, Mapping) or getattr(X, "ndim", None) == 3:
        return True
    if not isinstance(X, np.ndarray) or X.dtype.kind != "f" or X.shape != X.shape[:1] * 2:
        return False
    return len(X) > 1 and np.allclose(X, X.T, equal_nan=True)
