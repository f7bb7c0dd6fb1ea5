"""How many flipped labels the suspects catch, beside cleanlab on the same probabilities.

    python benchmarks/suspects.py TABLE ... [--share 0.1] [--repeats 3]

Each TABLE is anything that `mtmkl check` reads. A share of the items gets another class or, with
several labels an item, one label turned over. The automatic method then scores every item by
cross-validation on those labels.
"""

import argparse
from pathlib import Path

import numpy as np
from cleanlab.filter import find_label_issues
from cleanlab.multilabel_classification.filter import find_label_issues as find_multilabel_issues

from mtmkl.datasets.options import ReadOptions
from mtmkl.datasets.reading import read_dataset
from mtmkl.kernels.views import Table
from mtmkl.launch.config import load_config
from mtmkl.methods.experiment import Experiment
from mtmkl.records import Labels
from mtmkl.results.suspects import is_suspect

CONFIG = load_config({"preset": "quick", "data": "."})
MOST_ITEMS = 600


def spoilt(labels: np.ndarray, task: str, share: float, rng: np.random.Generator) -> np.ndarray:
    labels, class_count = labels.copy(), labels.shape[1]
    for row in rng.permutation(len(labels))[: round(share * len(labels))]:
        if task == "multiclass":
            labels[row] = np.roll(labels[row], rng.integers(1, class_count))
        else:
            labels[row, rng.integers(class_count)] *= -1
    return labels


def held_out_probabilities(data: Labels, views: list[Table]) -> np.ndarray:
    run = Experiment(data, list(views), CONFIG)
    method = run.method("B_auto" if data.task == "multilabel" else "auto")
    scores, task = run.cross_fit(method, {}, None)[0], run.everything.task
    return task.predictions(scores, task.calibrate(data.labels, scores))


def by_cleanlab(data: Labels, probabilities: np.ndarray) -> np.ndarray:
    if data.task == "multiclass":
        return find_label_issues(data.labels.argmax(axis=1), probabilities, n_jobs=1)
    lists = [np.flatnonzero(row == 1).tolist() for row in data.labels]
    return find_multilabel_issues(lists, probabilities, n_jobs=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", type=Path)
    parser.add_argument("--share", type=float, default=0.1)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()

    print("| Data | Flips caught | By cleanlab | Suspects that are flips | Of cleanlab's |")
    print("|---|--:|--:|--:|--:|")
    for path in options.tables:
        dataset, outcomes = read_dataset(path, None, ReadOptions()), []
        for rng in map(np.random.default_rng, range(options.repeats)):
            rows = np.sort(rng.permutation(len(dataset.labels))[:MOST_ITEMS])
            given = spoilt(dataset.labels[rows], dataset.task, options.share, rng)
            data = Labels(list(map(str, rows)), dataset.classes, given, task=dataset.task)
            views = [Table(name, values[rows]) for name, values in dataset.views.items()]
            probabilities = held_out_probabilities(data, views)
            ours = is_suspect(data.task, given, probabilities).any(axis=1)
            is_flip = (given != dataset.labels[rows]).any(axis=1)
            outcomes.append([is_flip, ours, by_cleanlab(data, probabilities)])
        is_flip, *flags = np.hstack(outcomes)
        shares = [each[is_flip].mean() for each in flags] + [is_flip[each].mean() for each in flags]
        print(f"| {path.name} |", *(f"{share:.0%} |" for share in shares), flush=True)


if __name__ == "__main__":
    main()
