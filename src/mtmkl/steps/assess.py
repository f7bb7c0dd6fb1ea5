"""Judge the model on samples that it never saw: how good it is, and which views matter."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.linalg import eigh

from mtmkl.evaluation.splitting import subsample_rows
from mtmkl.io.model.file import ModelFile
from mtmkl.io.records import Importance, SampleMap, load_fits
from mtmkl.kernels.blocks import some_rows
from mtmkl.kernels.views import eligible
from mtmkl.methods.assessment import assess
from mtmkl.methods.auto.bank import WeightedBank
from mtmkl.methods.auto.importance import importance
from mtmkl.methods.auto.stacking import StackedKernels
from mtmkl.methods.experiment import Experiment
from mtmkl.methods.method import Search
from mtmkl.methods.model import KernelModel

RANKING_SAMPLES = 20_000
MAPPED_SAMPLES = 1000


def assess_model(
    run: Experiment, fits: list[Path], out: Path, methods: list[str], left_out: Sequence[str] = ()
) -> None:
    replace(assess(run, methods, searches_in(fits, methods)), left_out=list(left_out)).save(out)


def rank_views(run: Experiment, out: Path) -> None:
    training = run.everything
    if run.landmarks:  # it fits exactly, on small subsamples of those that can meet each other
        rows = np.flatnonzero(eligible(run.views))
        signs = training.task.signs(training.y[rows])
        training = training.only(rows[subsample_rows(signs, RANKING_SAMPLES, run.rules.seed)])
    views, columns = importance(training, run.rules.seed)
    Importance(views.to_dict("records"), columns.to_dict("records")).save(out)


def map_samples(run: Experiment, model: Path, out: Path) -> None:
    """Kernel PCA, from the block between some samples and those that the model keeps."""
    scorer = ModelFile(model).trained.scorer
    assert isinstance(scorer, KernelModel)
    rows = subsample_rows(run.everything.task.signs(run.data.labels), MAPPED_SAMPLES, 0)
    rows = some_rows(rows, MAPPED_SAMPLES)
    kernels = scorer.kernels
    kernels = kernels.on_landmarks if isinstance(kernels, StackedKernels) else kernels
    if run.data.covariates and isinstance(kernels, WeightedBank):  # they would outweigh the views
        is_view = ~np.isin(kernels.names, run.data.covariates)[kernels.bank.view_of]
        kernels = replace(kernels, weights=kernels.weights * is_view) if is_view.any() else kernels
    (block,) = kernels.blocks(run.everything.samples(rows).views)
    block = block.astype(float) - block.mean(axis=0)
    squares, axes = eigh(block @ block.T, subset_by_index=[len(rows) - 2, len(rows) - 1])
    points = axes * np.sign(axes[0] + 1e-12) * squares.clip(0) ** 0.25
    SampleMap(rows, points[:, ::-1]).save(out)


def searches_in(fits: list[Path], methods: list[str]) -> dict[str, list[Search]]:
    searches: dict[str, list[Search]] = {name: [] for name in methods}
    for fit in load_fits(fits):
        if fit.method in searches and fit.is_largest:
            searches[fit.method].append(Search.of(fit))
    return searches
