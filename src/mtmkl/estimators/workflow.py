"""Any method of the workflow as a scikit-learn estimator."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from mtmkl.datasets.join.frames import row_ids
from mtmkl.errors import InputError
from mtmkl.estimators.inputs import Data, ViewEstimator, Views
from mtmkl.estimators.targets import checked_targets, read_classes
from mtmkl.evaluation.near_duplicates import grouped_labels
from mtmkl.evaluation.splitting import draw_split, samples_per_class
from mtmkl.io.records import Labels
from mtmkl.launch.config import load_config
from mtmkl.methods import registry
from mtmkl.methods.experiment import Experiment
from mtmkl.methods.method import select
from mtmkl.task_specs import MULTICLASS, MULTILABEL, REGRESSION, SURVIVAL


@dataclass(repr=False, eq=False)
class WorkflowMethod(ViewEstimator):
    """One of the workflow's methods on arrays: the same splits, search and refit as in a run.

    Its scores are those that the `model.h5` of a run on the same data and settings would give.

    Parameters
    ----------
    method : str
        A name from `methods` or `multiclass.methods` in config.yaml, such as "M_tuned".
    views : None, dict, list, "groups" or "columns"
        As for `MKLClassifier`. Views are treated as a run treats tables: their columns are
        standardised on the training rows, and may have missing values or categories.
    distances : bool
        The precomputed matrices are distances, as the workflow's image features give, and not
        kernels.
    task : "multilabel", "multiclass" or "regression", optional
        By default what the method and y allow; floats that are not whole are a regression.
    preset, settings : str, dict
        As `--config` gives them to a run, such as `settings={"splits": 3, "Cs": [1, 4]}`.
    split : int, optional
        Stop at this split's fit, which a run's tables report, and do not refit on all rows.
    kernel_names : sequence of str, optional
        Names for precomputed matrices.

    Attributes
    ----------
    choice_ : dict
        The settings that validation chose.
    test_rows_ : ndarray
        With `split`, the positions of the rows that were left for testing.
    classes_ : ndarray of shape (k,)
        The labels; for a 2-D y, its column names or positions.
    """

    method: str = "M_tuned"
    _: KW_ONLY
    views: Views = None
    distances: bool = False
    task: str | None = None
    preset: str = "quick"
    settings: Mapping[str, Any] | None = None
    split: int | None = None
    kernel_names: Sequence[str] | None = None

    def fit(
        self, X: Data, y: ArrayLike, groups: ArrayLike | None = None, parts: ArrayLike | None = None
    ) -> Self:
        """Search and fit. `parts` (n,) is your own split: 0 training, 1 validation, 2 test."""
        config = load_config({"preset": self.preset, "data": ".", **(self.settings or {})})
        y, groups, parts = self._in_order(X, y, groups, parts)
        views, ids = self._training_views(X, self.distances), row_ids(X)
        task, targets = self._targets(y, len(views[0]), config["estimators"])
        numbers, names = None, []
        if groups is not None:
            numbers, names = pd.factorize(np.asarray(groups), sort=True)
        data = Labels(
            list(map(str, range(len(targets)) if ids is None else ids)),
            list(map(str, self.classes_)),
            targets,
            numbers,
            parts=None if parts is None else np.asarray(parts, np.int8),
            task=task,
            group_names=list(map(str, names)) or None,
            order=self._time_order(views, targets, groups),
        )
        grouped = Experiment(grouped_labels(data, views), views, config)
        run = grouped if config["group_near_duplicates"] else Experiment(data, views, config)
        count = 1 if parts is not None else config["splits"]
        wanted = [self.split] if self.split else range(1, count + 1)
        splits = [draw_split(run.data, number, run.rules) for number in wanted]
        size = max(config["multiclass"]["train_per_class"], key=samples_per_class)
        method = run.method(self.method)
        chosen = [select(method, run.training(split, size)) for split in splits]
        if self.split:
            self._fit, self.choice_ = chosen[0].fit, method.choice(chosen[0].search)
            self.test_rows_ = splits[0].test
        else:
            method, self.choice_, _ = run.choose({self.method: [one.search for one in chosen]})
            self._fit = grouped.refit(method, self.choice_)[0]
        return self

    def _targets(
        self, y: ArrayLike, count: int, estimators: Mapping[str, object]
    ) -> tuple[str, np.ndarray]:
        if self.task == SURVIVAL:
            raise InputError("For survival, use AutoMKLSurvival.")
        tasks = registry.row(self.method, self.task, estimators).tasks
        values = checked_targets(self, y, count, allow_missing=True)
        is_continuous = values.dtype.kind == "f" and (np.nan_to_num(values) % 1).any()
        self._is_regression = self.task == REGRESSION or (not self.task and is_continuous)
        self._label_codes, self._one_dimensional = None, values.ndim == 1
        if self._is_regression:
            values = values.reshape(count, -1).astype(float)
            self.classes_ = np.array(getattr(y, "columns", range(values.shape[1])))
            return REGRESSION, values
        self.classes_, signs, self._label_codes = read_classes(self, y, count, values.ndim == 2)
        is_multiclass = self._label_codes is None and MULTICLASS in tasks
        return self.task or (MULTICLASS if is_multiclass else MULTILABEL), signs

    def decision_function(self, X: Data) -> np.ndarray:
        """The scores (rows, k), with a column for each class or target, also if there are two."""
        check_is_fitted(self, "choice_")
        return self._fit.score(self._new_views(X))

    def predict(self, X: Data) -> np.ndarray:
        """The class of each row, its labels coded as y was, or a regression's values."""
        scores = self.decision_function(X)
        if self._is_regression:
            return scores[:, 0] if self._one_dimensional else scores
        if self._label_codes is None:
            return self.classes_[scores.argmax(axis=1)]
        return self._label_codes[(scores > getattr(self._fit, "threshold", 0)).astype(int)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = self.views is not None
        return tags
