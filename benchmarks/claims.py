"""How often the report's claims are wrong, on generated sets whose truth is known.

    python benchmarks/claims.py [leaks] [intervals] [probabilities] [verdicts] [--sets 200]

A set with a leak is written as CSV files, and read with no option, as `mtmkl run` would.
"""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from claim_sets import HARD, INTERVALS, LEAKS, RELATED, Sampler, views_of_each_kind

from mtmkl.datasets.inspection import inspect_dataset
from mtmkl.datasets.reading import read_dataset
from mtmkl.evaluation.cross_validated import scoreboard_of
from mtmkl.evaluation.near_duplicates import grouped_labels
from mtmkl.io.records import Labels
from mtmkl.kernels.views import Table
from mtmkl.launch.config import load_config
from mtmkl.methods.assessment import cross_validate
from mtmkl.methods.auto.importance import importance
from mtmkl.methods.experiment import Experiment
from mtmkl.report.findings import findings
from mtmkl.steps.check import labels_of
from mtmkl.tables.run import Run
from mtmkl.task_specs import TASKS

CONFIG = load_config({"preset": "quick", "data": "."})
NEW_ROWS = 10_000


def experiment(data: Labels, views: list[Table]) -> Experiment:
    return Experiment(grouped_labels(data, views), list(views), CONFIG)


def assessed(run: Experiment, *others: str) -> Run:
    model = run.method(TASKS[run.data.task].automatic[-1])
    found = cross_validate(run, model, list(map(run.method, others)))
    board = scoreboard_of(run.everything.task, run.data, found)
    return Run(run.data, board).with_model(found, run.data)


def claims_skill(files: dict[str, pd.DataFrame]) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        for name, frame in files.items():
            frame.to_csv(Path(folder, name), index=False)
        dataset = inspect_dataset(read_dataset(Path(folder)))
    views = [
        Table(name, values, dataset.columns.get(name)) for name, values in dataset.views.items()
    ]
    return findings(assessed(experiment(labels_of(dataset), views)))["beats_chance"]


def drawn(sampler: Sampler, rows: int, seed: int) -> tuple[Experiment, Labels, list[Table]]:
    """A training set, and new rows from the same source."""
    rng = np.random.default_rng(seed)
    (data, values), (new, new_values) = (sampler(rng, count) for count in (rows, NEW_ROWS))
    return experiment(data, [Table("x", values)]), new, [Table("x", new_values)]


def saved_model(run: Experiment, views: list[Table]) -> tuple[np.ndarray, np.ndarray]:
    fit = run.refit(run.method(TASKS[run.data.task].automatic[-1]), {})[0]
    scores = fit.score(views)
    return scores, run.everything.task.predictions(scores, fit.calibration)


def leaks(seeds: range) -> None:
    print("| Structure | Skill claimed with nothing to learn | With a real signal |\n|---|--:|--:|")
    for title, make in LEAKS.items():
        cells = []
        for signal, own in ((0, seeds), (1, seeds[: len(seeds) // 4])):
            claims = sum(claims_skill(make(np.random.default_rng(seed), signal)) for seed in own)
            cells.append(f"{claims} of {len(own)} |")
        print(f"| {title} |", *cells, flush=True)


def intervals(seeds: range) -> None:
    print("| Data | Rows | Holds the truth | Width | Needed |\n|---|--:|--:|--:|--:|")
    for title, (sampler, rows) in INTERVALS.items():
        found = []
        for seed in seeds:
            run, new, views = drawn(sampler, rows, seed)
            truth = run.everything.task.score(new.labels, saved_model(run, views)[0]).mean()
            results = assessed(run)
            found.append([truth, *results.evidence.score(results.model.method).with_interval])
        truth, score, low, high = np.transpose(found)
        held, needed = (
            np.mean((low <= truth) & (truth <= high)),
            np.ptp(np.quantile(truth - score, [0.025, 0.975])),
        )
        print(
            f"| {title} | {rows} | {held:.1%} | {np.mean(high - low):.2f} | {needed:.2f} |",
            flush=True,
        )


def probabilities(seeds: range) -> None:
    print("| Data | Rows | The likelier answer's probability | Right |\n|---|--:|--:|--:|")
    for title, (sampler, rows) in HARD.items():
        found = []
        for seed in seeds:
            run, new, views = drawn(sampler, rows, seed)
            chances, truth = saved_model(run, views)[1], new.labels == 1
            if not run.everything.task.is_exclusive:
                chances, truth = (
                    np.c_[chances.ravel(), 1 - chances.ravel()],
                    np.c_[truth.ravel(), ~truth.ravel()],
                )
            likelier = np.arange(len(truth)), chances.argmax(axis=1)
            found.append([chances[likelier].mean(), truth[likelier].mean()])
        stated, right = np.mean(found, axis=0)
        print(f"| {title} | {rows} | {stated:.1%} | {right:.1%} |", flush=True)


def verdicts(seeds: range) -> None:
    seeds = seeds[: len(seeds) // 4]
    print("| View | Rows | adds | redundant | inconclusive | none |\n|---|--:|--:|--:|--:|--:|")
    for rows in (40, 300):
        tables = [
            importance(experiment(*views_of_each_kind(rng, rows)).everything, columns=False).views
            for rng in map(np.random.default_rng, seeds)
        ]
        counts = pd.crosstab(
            *(pd.concat(tables, ignore_index=True)[key] for key in ("view", "verdict"))
        )
        counts = counts.reindex(columns=["adds", "redundant", "inconclusive", "none"], fill_value=0)
        for view, own in counts.iterrows():
            print(f"| {view} | {rows} |", *(f"{count} |" for count in own), flush=True)
    print("\n| Labels | Classes are said to help each other in |\n|---|--:|")
    for title, make in RELATED.items():
        runs = (
            assessed(experiment(*make(np.random.default_rng(seed))), "B_auto") for seed in seeds
        )
        count = sum(run.evidence.beats("M_auto", "B_auto") for run in runs)
        print(f"| {title} | {count} of {len(seeds)} |", flush=True)


def main() -> None:
    parts: dict[str, Callable[[range], None]] = {
        part.__name__: part for part in (leaks, intervals, probabilities, verdicts)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    parser.add_argument("--sets", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()
    for name in options.parts:
        parts[name](range(options.first_seed, options.first_seed + options.sets))
        print()


if __name__ == "__main__":
    main()
