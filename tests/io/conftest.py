from functools import cache

import pytest
from table_runs import SMALL, TableRun, methods_of

from mtmkl.launch.config import merged

NEIGHBOURS = {
    "multilabel": "sklearn.neighbors.KNeighborsClassifier",
    "multiclass": "sklearn.neighbors.KNeighborsClassifier",
    "regression": "sklearn.neighbors.KNeighborsRegressor",
}


@pytest.fixture(scope="session")
def run_of(tmp_path_factory):
    """For a task, a run up to the fits of all its methods, and of an estimator of the user's."""

    @cache
    def make(task):
        methods = {"methods": methods_of(task)}
        own = {"neighbours": {"class": NEIGHBOURS[task], "grid": {"n_neighbors": [1, 7]}}}
        more = (methods if task == "multilabel" else {task: methods}) | {"estimators": own}
        return TableRun.make(tmp_path_factory.mktemp(task), task, merged(SMALL, more), "fits")

    return make
