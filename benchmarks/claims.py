"""How often the report's verdicts are wrong, on generated sets whose truth is known.

    python benchmarks/claims.py [KIND ...] [--rows 300] [--sets 100] [--methods M_auto M_tuned]

Each set goes through the splits, fits and verdicts of the quick preset. On noise, the model is the
best of several methods on validation, so that the selection bias of that choice counts too.
"""

import argparse
from collections import Counter
from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from mtmkl.evaluation.scoreboard import Scoreboard
from mtmkl.evaluation.splitting import draw_split
from mtmkl.io.records import Labels
from mtmkl.kernels.views import Table
from mtmkl.launch.config import load_config
from mtmkl.methods.experiment import Experiment
from mtmkl.methods.fitting import fit_and_score
from mtmkl.methods.method import Search
from mtmkl.methods.registry import row
from mtmkl.tables.run import run_of
from mtmkl.task_specs import TASKS

CLASSES = 4
CONFIG = load_config({"preset": "quick", "data": ".", "multiclass": {"train_per_class": ["all"]}})
CANDIDATES = {
    "multilabel": ["B_ave", "B_tuned", "B_auto", "linear"],
    "multiclass": ["average", "auto", "linear"],
    "regression": ["auto", "linear"],
}

Generated = tuple[Labels, list[np.ndarray]]


def labelled(hidden: np.ndarray, task: str = "multilabel", prevalence: float = 0.3) -> Labels:
    if task != "regression":
        threshold = (
            hidden.max(axis=1, keepdims=True)
            if task == "multiclass"
            else hidden.std(axis=0) * -ndtri(prevalence)
        )
        hidden = np.where(hidden >= threshold, 1, -1).astype(np.int8)
    return Labels(list(map(str, range(len(hidden)))), list("abcd"), hidden, task=task)


def noise(seed: int, rows: int) -> Generated:
    """The three tasks in turn. Half the sets have groups of 10, which shape labels and features."""
    rng = np.random.default_rng(seed)
    groups = np.arange(rows) // (10 if seed % 2 else 1)
    hidden, *views = (
        rng.normal(size=(rows, size))[groups] + rng.normal(size=(rows, size)) / 2
        for size in (CLASSES, 5, 20)
    )
    data = labelled(hidden, list(TASKS)[seed % 3])
    return replace(data, groups=groups if seed % 2 else None), views


def independent(seed: int, rows: int) -> Generated:
    """Each label is one column of one view. Beside six views of noise, tuning gains much."""
    rng = np.random.default_rng(seed)
    views = list(rng.normal(size=(7, rows, CLASSES)))
    return labelled(views[0] + rng.normal(size=(rows, CLASSES)) / 2), views


def transfer(seed: int, rows: int) -> Generated:
    """All labels share one direction among rows / 5 columns. Three are known for 30% of rows."""
    rng = np.random.default_rng(seed)
    views = list(rng.normal(size=(2, rows, rows // 10)))
    shared = np.hstack(views).sum(axis=1, keepdims=True) / np.sqrt(rows / 5)
    data = labelled(shared + rng.normal(size=(rows, CLASSES)) / 4)
    data.labels[:, 1:][rng.random((rows, CLASSES - 1)) > 0.3] = 0
    return data, views


def scoreboard(
    data: Labels, tables: list[np.ndarray], methods: list[str]
) -> tuple[Scoreboard, str]:
    """The test scores, and the method that validation chooses."""
    views = [Table(f"view {number}", table) for number, table in enumerate(tables)]
    experiment = Experiment(data, views, CONFIG)
    splits = [draw_split(data, number + 1, experiment.rules) for number in range(CONFIG["splits"])]
    fits = [
        replace(fit, scores=fit.scores[split.test])
        for split in splits
        for fit in fit_and_score(experiment, split, methods, ["all"])
    ]
    searches = {name: [Search.of(fit) for fit in fits if fit.method == name] for name in methods}
    return run_of(data, splits, fits, methods, CONFIG).board, experiment.choose(searches)[0].name


def main() -> None:
    kinds = {kind.__name__: kind for kind in (noise, independent, transfer)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=list(kinds), help=", ".join(kinds))
    parser.add_argument("--sets", type=int, default=100)
    parser.add_argument("--rows", type=int, default=300)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--methods", nargs="+", default=[CONFIG["results"]["method"]])
    options = parser.parse_args()
    pairs = [(method, row(method).ablation) for method in options.methods]

    print("| Data | Claim | Made in | Mean gain |\n|---|---|--:|--:|")
    for kind in options.kinds:
        made, gains = Counter(), Counter()
        for seed in range(options.first_seed, options.first_seed + options.sets):
            data, views = kinds[kind](seed, options.rows)
            if kind == "noise":
                board, method = scoreboard(data, views, CANDIDATES[data.task])
                made["beats chance"] += board.beats_chance(method)
                gains["beats chance"] += board.score(method).value - board.chance
                continue
            board, _ = scoreboard(data, views, [name for pair in pairs for name in pair[::-1]])
            for pair in pairs:
                made[f"classes help ({pair[0]})"] += board.beats(*pair)
                gains[f"classes help ({pair[0]})"] += board.gain(*pair).value
        for claim, count in made.items():
            gain = gains[claim] / options.sets
            print(f"| {kind} | {claim} | {count} of {options.sets} | {gain:+.3f} |", flush=True)


if __name__ == "__main__":
    main()
