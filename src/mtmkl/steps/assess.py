"""Judge the model on samples that it never saw: how good it is, and which views matter."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from mtmkl.evaluation.splitting import subsample_rows
from mtmkl.io.records import Importance, load_fits
from mtmkl.kernels.views import eligible
from mtmkl.methods.auto.importance import importance
from mtmkl.methods.experiment import Experiment
from mtmkl.methods.fitting import assess
from mtmkl.methods.method import Search

RANKING_SAMPLES = 20_000


def assess_model(
    run: Experiment, fits: list[Path], out: Path, methods: list[str], left_out: Sequence[str] = ()
) -> None:
    replace(assess(run, searches_in(fits, methods)), left_out=list(left_out)).save(out)


def rank_views(run: Experiment, out: Path) -> None:
    training = run.everything
    if run.landmarks:  # it fits exactly, on small subsamples of those that can meet each other
        rows = np.flatnonzero(eligible(run.views))
        signs = training.task.signs(training.y[rows])
        training = training.only(rows[subsample_rows(signs, RANKING_SAMPLES, run.rules.seed)])
    views, columns = importance(training, run.rules.seed)
    Importance(views.to_dict("records"), columns.to_dict("records")).save(out)


def searches_in(fits: list[Path], methods: list[str]) -> dict[str, list[Search]]:
    searches: dict[str, list[Search]] = {name: [] for name in methods}
    for fit in load_fits(fits):
        if fit.method in searches and fit.is_largest:
            searches[fit.method].append(Search.of(fit))
    return searches
