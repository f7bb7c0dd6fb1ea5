"""Find which views matter, and which columns within them."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from mtmkl.kernels.landmarks import eligible
from mtmkl.methods.importance import importance
from mtmkl.records import Importance
from mtmkl.steps.experiment import Setup, open_experiment
from mtmkl.tasks.splitting import sample_rows

MOST_ITEMS = 20_000


def rank_views(labels: Path, tables: Path, stores: list[Path], out: Path, setup: Setup) -> None:
    run = open_experiment(labels, tables, stores, setup)
    training = run.everything
    if run.landmarks:  # it fits exactly, on small samples, of items that can meet each other
        rows = np.flatnonzero(eligible(run.views))
        signs = training.task.signs(training.y[rows])
        training = training.only(rows[sample_rows(signs, MOST_ITEMS, run.rules.seed)])
        training = replace(training, settings=replace(training.settings, landmarks=None))
    views, columns = importance(training, run.rules.seed)
    Importance(views.to_dict("records"), columns.to_dict("records")).save(out)
