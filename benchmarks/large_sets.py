"""Landmarks on large real sets, against a peer. Times are wall seconds, on all the cores.

python benchmarks/large_sets.py extrasensory FOLDER   of *.csv.gz, against gradient boosting
python benchmarks/large_sets.py images RUN 13000      against exact kernels on so many of its images

RUN is the output folder of a multiclass run on landmarks.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from landmarks import mean_over_labels, timed
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import average_precision_score, roc_auc_score

from mtmkl import AutoMKLClassifier
from mtmkl.evaluation.tasks import Multiclass
from mtmkl.features.extractor import Feature
from mtmkl.io.records import Labels, Split, load_fits
from mtmkl.io.storage import read_json
from mtmkl.kernels.blocks import some_rows
from mtmkl.kernels.distances import distances
from mtmkl.kernels.views import Matrix
from mtmkl.methods.auto.method import Auto
from mtmkl.methods.experiment import score_in_batches
from mtmkl.methods.training import TrainingSet
from mtmkl.steps.distances import read_vectors


def extrasensory(folder: str) -> None:
    """Two thirds of the people train. A label counts if a third of each part's people have it."""
    files = sorted(Path(folder).glob("*.csv.gz"))
    table = pd.concat(
        [pd.read_csv(file, dtype=np.float32) for file in files], keys=range(len(files))
    )
    people, y = table.index.get_level_values(0), table.filter(regex="^label:")
    X = table.filter(regex=":").drop(columns=y.columns)
    views = {
        name: list(own) for name, own in X.columns.groupby(X.columns.str.split(":").str[0]).items()
    }
    parts = np.split(np.random.default_rng(0).permutation(len(files)), [2 * len(files) // 3])
    has = (y == 1).groupby(people).any()
    y = y.loc[
        :, np.all([has.loc[part].sum() >= len(part) // 3 for part in parts], axis=0)
    ].to_numpy()
    train, test = (people.isin(part) for part in parts)
    print(f"{train.sum():,} and {test.sum():,} rows, {y.shape[1]} labels, {len(views)} views")

    def show(name: str, scores: np.ndarray, seconds: float) -> None:
        ap, auc = (
            mean_over_labels(each, y[test], scores)
            for each in (average_precision_score, roc_auc_score)
        )
        print(f"| {name} | {ap:.3f} | {auc:.3f} | {seconds:.0f} s |", flush=True)

    ours, seconds = timed(AutoMKLClassifier(views).fit, X[train], y[train], groups=people[train])
    show("mtmkl", ours.decision_function(X[test]), seconds)
    values, scores, seconds = X.to_numpy(), [], 0.0
    for label in y.T:
        # Its own early stopping would hold out rows of the people that it trains on.
        boosting = HistGradientBoostingClassifier(
            l2_regularization=10, early_stopping=False, random_state=0
        )
        known = train & (label >= 0)
        columns = ~np.isnan(values[known]).all(axis=0)
        seconds += timed(boosting.fit, values[known][:, columns], label[known])[1]
        scores.append(boosting.decision_function(values[test][:, columns]))
    show("Gradient boosting", np.transpose(scores), seconds)


def images(run: str, count: str) -> None:
    """Both see the run's features, and are tested on its first split."""
    work, task = Path(run, "work"), Multiclass()
    plan, y = read_json(work / "plan.json"), Labels.load(work / "labels.h5").labels
    split = Split.load(work / "splits" / "1.h5")
    for fit in load_fits(sorted((work / "fits" / "1").glob("*.h5"))):
        accuracy = task.score(y[split.test], fit.scores[split.test])[0]
        print(f"| {fit.method}, landmarks | {fit.train_samples:,} | {accuracy:.1%} |", flush=True)

    train, views = some_rows(split.train, int(count)), []
    for name, kernel in plan["kernels"].items():
        shards = sorted(
            (work / "features" / kernel["feature"]).glob("*.h5"), key=lambda file: int(file.stem)
        )
        vectors = np.concatenate([read_vectors(shard, kernel["tiling"]) for shard in shards])
        kind = Feature(**plan["features"][kernel["feature"]]["settings"]).distance
        among = distances(kind, vectors[train])
        block = np.vstack([among, distances(kind, vectors[split.test], vectors[train])])
        rows = np.arange(len(block))
        views.append(Matrix(name, block, rows, kind != "cosine", group=kernel["feature"]))
    model = Auto().fit(TrainingSet([view[: len(train)] for view in views], y[train], task), {})
    scores = score_in_batches(model, views, rows[len(train) :], len(train))
    print(f"| auto, exact | {len(train):,} | {task.score(y[split.test], scores)[0]:.1%} |")


if __name__ == "__main__":
    {each.__name__: each for each in (extrasensory, images)}[sys.argv[1]](*sys.argv[2:])
