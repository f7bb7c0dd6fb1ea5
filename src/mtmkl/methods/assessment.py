"""The chosen method on items that it never saw, which calibrate the model and show its errors."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from mtmkl.kernels.groups import joined
from mtmkl.kernels.many_neighbours import ManyNeighbours
from mtmkl.kernels.neighbours import Neighbours
from mtmkl.methods.experiment import Experiment
from mtmkl.methods.method import Search
from mtmkl.records import Assessment
from mtmkl.registry import MULTILABEL, REGRESSION
from mtmkl.tasks.calibration import best_thresholds

FEWEST_CLUSTERS = 4
NEGLIGIBLE = 0.005


def assess(run: Experiment, searches: Mapping[str, Sequence[Search]]) -> Assessment:
    (method, choice, rating), data, task = run.choose(searches), run.data, run.everything.task
    scores, folds = run.cross_fit(method, choice, data.groups)
    calibration = task.calibrate(data.labels, scores)
    predictions = task.predictions(scores, calibration)
    neighbours = (ManyNeighbours if run.landmarks else Neighbours).of(run.views)
    clusters = neighbours.clusters(None if data.task == REGRESSION else data.labels == 1)
    together = joined(clusters, data.units)
    can_measure_new = any(view.is_distance for view in run.views)
    found = Assessment(
        *(method.name, [choice], rating, scores, predictions, folds, calibration),
        distance_units=neighbours.units if can_measure_new else neighbours.units * np.nan,
        far=neighbours.far_from(run.kept_rows, together)
        if isinstance(neighbours, ManyNeighbours)
        else neighbours.far(together),
        landmarks=run.landmarks,
        thresholds=best_thresholds(predictions, data.labels) if data.task == MULTILABEL else None,
        clusters=clusters if clusters.max() + 1 < len(clusters) else None,
    )
    if not FEWEST_CLUSTERS <= len(set(together)) < len(set(data.units)):
        return found
    if run.landmarks and _share_leaked(clusters, data.units) < NEGLIGIBLE:
        return found  # so few cannot move the score, and the fits take long
    scores = run.cross_fit(method, choice, together)[0]
    predictions = task.predictions(scores, task.calibrate(data.labels, scores))
    return replace(found, clustered_scores=scores, clustered_predictions=predictions)


def _share_leaked(clusters: np.ndarray, units: np.ndarray) -> float:
    """Of the items, those with a near-copy outside their own group."""
    spans = np.bincount(np.unique(np.column_stack([clusters, units]), axis=0)[:, 0])
    return float((spans[clusters] > 1).mean())
