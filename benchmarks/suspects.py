"""How many flipped labels the suspects catch, beside cleanlab on the same probabilities.

    python benchmarks/suspects.py TABLE ... [--fraction 0.1] [--repeats 3]

Each TABLE is anything that `mtmkl check` reads. A fraction of the samples gets another class or,
with several labels a sample, one label flipped. The automatic method then scores every sample by
cross-validation on those labels.
"""

import argparse
from pathlib import Path

import numpy as np
from cleanlab.filter import find_label_issues
from cleanlab.multilabel_classification.filter import find_label_issues as find_multilabel_issues

from mtmkl.datasets.options import ReadOptions
from mtmkl.datasets.reading import read_dataset
from mtmkl.evaluation.tasks import task_named
from mtmkl.io.records import Labels
from mtmkl.kernels.views import Table
from mtmkl.launch.config import load_config
from mtmkl.methods.assessment import cross_validate
from mtmkl.methods.experiment import Experiment

CONFIG = load_config({"preset": "quick", "data": "."})
MOST_SAMPLES = 600


def flipped(labels: np.ndarray, task: str, fraction: float, rng: np.random.Generator) -> np.ndarray:
    labels, class_count = labels.copy(), labels.shape[1]
    for row in rng.permutation(len(labels))[: round(fraction * len(labels))]:
        if task == "multiclass":
            labels[row] = np.roll(labels[row], rng.integers(1, class_count))
        else:
            labels[row, rng.integers(class_count)] *= -1
    return labels


def held_out_probabilities(data: Labels, views: list[Table]) -> np.ndarray:
    run = Experiment(data, list(views), CONFIG)
    method = run.method("B_auto" if data.task == "multilabel" else "auto")
    return cross_validate(run, method).predictions


def by_cleanlab(data: Labels, probabilities: np.ndarray) -> np.ndarray:
    if data.task == "multiclass":
        return find_label_issues(data.labels.argmax(axis=1), probabilities, n_jobs=1)
    lists = [np.flatnonzero(row == 1).tolist() for row in data.labels]
    return find_multilabel_issues(lists, probabilities, n_jobs=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", type=Path)
    parser.add_argument("--fraction", type=float, default=0.1)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()

    print("| Data | Flips caught | By cleanlab | Suspects that are flips | Of cleanlab's |")
    print("|---|--:|--:|--:|--:|")
    for path in options.tables:
        dataset, outcomes = read_dataset(path, None, ReadOptions()), []
        for rng in map(np.random.default_rng, range(options.repeats)):
            rows = np.sort(rng.permutation(len(dataset.labels))[:MOST_SAMPLES])
            given = flipped(dataset.labels[rows], dataset.task, options.fraction, rng)
            data = Labels(list(map(str, rows)), dataset.classes, given, task=dataset.task)
            views = [Table(name, values[rows]) for name, values in dataset.views.items()]
            probabilities = held_out_probabilities(data, views)
            ours = task_named(data.task).suspects(given, probabilities).any(axis=1)
            is_flip = (given != dataset.labels[rows]).any(axis=1)
            outcomes.append([is_flip, ours, by_cleanlab(data, probabilities)])
        is_flip, *flags = np.hstack(outcomes)
        rates = [found[is_flip].mean() for found in flags]
        cells = [f"{rate:.0%} |" for rate in rates]
        cells += [f"{is_flip[found].mean():.0%} |" if found.any() else "– |" for found in flags]
        print(f"| {path.name} |", *cells, flush=True)


if __name__ == "__main__":
    main()
