"""A run's protocol on small arrays, without Snakemake."""

import numpy as np
from scipy.spatial.distance import cdist

from mtmkl.evaluation.splitting import draw_split
from mtmkl.io.records import Labels
from mtmkl.kernels.views import Matrix
from mtmkl.launch.config import load_config, merged
from mtmkl.methods.experiment import Experiment
from mtmkl.methods.fitting import fit_and_score

SMALL = {
    "shares": [0.4, 0.3, 0.3],
    "folds": 3,
    "Cs": [0.25, 1],
    "multiclass": {
        "train_per_class": ["all"],
        "Cs": [1, 10],
        "block_norm": [1.1, 2],
        "nu": [0.5, 0.9],
        "online_epochs": 5,
    },
}


def distance_views(tables):
    return [
        Matrix.of(f"view {at}", cdist(x, x, "sqeuclidean"), True) for at, x in enumerate(tables)
    ]


def experiment(views, y, task="multilabel", groups=None, parts=None, **settings):
    samples, classes = (list(map(str, range(size))) for size in y.shape)
    y = y if task == "regression" else y.astype(np.int8)
    data = Labels(samples, classes, y, groups, parts, task)
    return Experiment(data, views, load_config(merged(SMALL, settings)))


def split_of(run, number=1):
    return draw_split(run.data, number, run.rules)


def fit_of(run, method, number=1):
    (fit,) = fit_and_score(run, split_of(run, number), [method], ["all"])
    return fit
