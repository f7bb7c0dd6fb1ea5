"""From out-of-fold scores to their scoreboard."""

from dataclasses import replace

import numpy as np

from mtmkl.evaluation.folds import FORWARD, RANDOM
from mtmkl.evaluation.scoreboard import Scoreboard
from mtmkl.evaluation.tasks import Task
from mtmkl.evaluation.time_series import FORECASTS, periods
from mtmkl.io.records import Assessment, Labels

# Among an assessment's others. The last two are the model itself, on folds of their own.
LINEAR = "linear"
BY_BATCH, TOGETHER = "leaving batches out", "near-duplicates together"
COVARIATES_ALONE, WITH = "the covariates alone", "the covariates with "  # and a view's name


def scoreboard_of(task: Task, data: Labels, found: Assessment) -> Scoreboard:
    """One split, of all the samples that a fold tests."""
    test = found.tested
    every = {found.method: task.ranked(found.scores, found.predictions)} | found.scores_of_others
    scores = {name: [own[test]] for name, own in every.items() if name not in (BY_BATCH, TOGETHER)}
    forecasts = {name: scores.pop(name) for name in FORECASTS if name in scores}
    in_time = None
    if data.order is not None and found.protocol == FORWARD:
        own = periods(data.order[test], task.targets(data.labels[test]))
        if own is not None:
            in_time = np.zeros(len(data.samples), int)
            in_time[test] = own
    board = Scoreboard(task, data.labels, data.units, [test], scores, found.protocol == RANDOM)
    return replace(board, periods=in_time, forecasts=forecasts)
