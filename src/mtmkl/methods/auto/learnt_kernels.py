"""The bank's kernels on a learnt metric, for each table that has the samples to learn one."""

from dataclasses import replace
from threading import Event

import numpy as np

from mtmkl.kernels.views import Table, View
from mtmkl.methods.auto.bank import LEARNT, Bank, Family
from mtmkl.methods.auto.embeddings import Embedding, PiecewiseLinear, Projected, Scaled, Selected
from mtmkl.methods.auto.metric import Likelihood, Term, learn_metric
from mtmkl.methods.auto.objective import independent_share
from mtmkl.methods.registry import METRIC_SAMPLES
from mtmkl.methods.training import TrainingSet
from mtmkl.threads import blas_threads, map_in_threads

SAMPLES_A_COLUMN, _MOST_COLUMNS = 10, 400
# The held-out loss of the samples that chose a metric is too low by about this many nats for each
# of its parameters.
OPTIMISM = 2.0
_TERMS = (
    ("robust", "linear"),
    ("robust", "exponential"),
    ("robust", "gaussian"),
    ("piecewise", "gaussian"),
    ("piecewise", "linear"),
)
_REPLACED = ("selected robust", "selected piecewise")


def with_learnt_kernels(bank: Bank, training: TrainingSet) -> Bank:
    def families_of(at: int, view: View, _: Event) -> list[Family]:
        own = {family.kind: family for family in bank.families if family.view == at}
        learnt = _learn(own, view, training) if isinstance(view, Table) else []
        return [own[kind] for kind in own if not (learnt and kind in _REPLACED)] + learnt

    by_view = map_in_threads(families_of, bank.views, blas_threads())
    return replace(bank, families=tuple(family for own in by_view for family in own))


def _learn(families: dict[str, Family], view: Table, training: TrainingSet) -> list[Family]:
    """Among all columns, or if they are too many the selected ones; not if none was selected."""
    if "selected robust" not in families:
        return []
    robust, selected = families["robust"], families["selected robust"].embedding
    assert isinstance(robust.embedding, Scaled) and isinstance(selected, Selected)
    rows = np.flatnonzero(robust.present & ~np.isnan(training.targets).all(axis=1))
    most = min(len(rows) / SAMPLES_A_COLUMN, _MOST_COLUMNS)
    used = robust.embedding.factors > 0
    if used.sum() > most:
        used = np.isin(np.arange(len(used)), selected.columns)
    if len(rows) < METRIC_SAMPLES or not 1 < used.sum() <= most:
        return []

    scaled, binned = (
        Selected.of(robust.embedding, 1.0 * used),
        PiecewiseLinear.learn(view.values, 1.0 * used),
    )
    geometries = {
        "robust": (*_unit_points(scaled, view[rows]), np.arange(used.sum())),
        "piecewise": (
            *_unit_points(binned, view[rows]),
            scaled.columns.searchsorted(binned.columns),
        ),
    }
    kinds = [(kind, shape) for kind, shape in _TERMS if geometries[kind][1] > 0]
    terms = [Term(shape, *geometries[kind][::2], kind == "piecewise") for kind, shape in kinds]
    targets, weights = _unit_targets(training.only(rows)), training.sample_weights[rows]
    if not terms or not targets.size:
        return []
    groups = training.group_numbers[rows]
    metric = learn_metric(Likelihood(terms, targets, independent_share(targets), groups, weights))

    found = []
    for (kind, shape), factors in zip(kinds, metric.maps, strict=True):
        # The bank's exponential kernel is exp(−2 × distance).
        factors = factors.astype(float) / geometries[kind][1] / (2 if shape == "exponential" else 1)
        embedding: Embedding = (
            replace(binned, factors=binned.factors * factors)
            if kind == "piecewise"
            else Projected(scaled, factors if factors.ndim == 2 else np.diag(factors))
        )
        family = Family.learn(robust.view, view, f"{LEARNT} {kind}", (shape,), embedding)
        found.append(replace(family, optimism=OPTIMISM * metric.freedom / len(rows)))
    return found


def _unit_points(embedding: Embedding, view: Table) -> tuple[np.ndarray, float]:
    """Centred and of unit total variance, and the unit that makes them so."""
    points = embedding(view.values, np.float32)
    points -= points.mean(axis=0)
    unit = float(np.sqrt(points.var(axis=0).sum()))
    return points / (unit or 1), unit


def _unit_targets(training: TrainingSet) -> np.ndarray:
    """Those that vary, centred, with 0 for a missing one. A rare class is not scaled up."""
    targets = np.ma.masked_invalid(training.unexplained)
    targets = (targets - targets.mean(axis=0)).filled(0)
    targets = targets[:, np.ptp(targets, axis=0) > 0]
    if targets.size:
        targets /= targets.std(axis=None if training.task.has_classes else 0)
    return targets.astype(np.float32)
