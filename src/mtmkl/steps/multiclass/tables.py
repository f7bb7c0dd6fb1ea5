"""From the trials to the tidy tables, and to the table beside each figure."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mtmkl.errors import InputError
from mtmkl.evaluation.accuracy import confusion_shares
from mtmkl.figures.multiclass.methods import METHOD_LABELS
from mtmkl.solvers.multiclass.norms import p_from_block_norm
from mtmkl.steps.records import Labels
from mtmkl.storage import FORMAT_VERSION, read_json, write_json, write_text
from mtmkl.tables.csv_files import write_csv
from mtmkl.tables.markup import to_latex, to_markdown

SETTINGS = ["C", "block_norm", "nu"]
RUN_COLUMNS = [
    *("split", "method", "train_per_class", "accuracy", "seconds", "search_seconds"),
    *("validation_accuracy", "train_items", "test_items", "C", "block_norm", "p", "nu", "gap"),
]
CURVE_POINTS = 40


def read_trials(paths: list[Path], table: str, columns: list[str]) -> pd.DataFrame:
    """One of the trials' tables. Columns that no method filled are there, and empty."""
    trials = [trial for trial in map(read_json, paths) if trial["tables"]]
    # With groups, how many items "all" means differs from split to split.
    largest = max(trial["train_per_class"] for trial in trials)
    rows = [
        row
        | {"split": trial["split"]}
        | {"train_per_class": largest if "weights" in trial["tables"] else trial["train_per_class"]}
        for trial in sorted(trials, key=lambda trial: (trial["split"], trial["train_per_class"]))
        for row in trial["tables"].get(table, [])
    ]
    return pd.DataFrame(rows).reindex(columns=columns)


def tabulate_accuracy(
    trials: list[Path], table: Path, validation: Path, means: Path, markdown: Path, latex: Path
) -> None:
    runs = read_trials(trials, "runs", RUN_COLUMNS)
    runs["p"] = runs["block_norm"].map(p_from_block_norm, na_action="ignore")
    write_csv(table, runs)
    columns = ["split", "method", "train_per_class", *SETTINGS, "validation_accuracy"]
    write_csv(validation, read_trials(trials, "candidates", columns))
    summary = _means(runs, "method")
    write_csv(means, summary)

    text = [
        f"{100 * mean:.1f}" + ("" if np.isnan(spread) else f" ± {100 * spread:.1f}")
        for mean, spread in zip(summary["accuracy"], summary["accuracy_sd"], strict=True)
    ]
    wide = summary.assign(text=text).pivot(index="train_per_class", columns="method")
    methods = runs["method"].unique()
    shown = wide["accuracy"][methods].round(3)
    is_best = shown.eq(shown.max(axis=1), axis=0).to_numpy()
    bold = np.insert(is_best, 0, False, axis=1)
    cells = wide["text"][methods].rename(columns=METHOD_LABELS)
    cells = cells.reset_index(names="Training items a class")
    write_text(markdown, to_markdown(cells, bold))
    write_text(latex, to_latex(cells, bold))


def tabulate_weights(trials: list[Path], table: Path) -> None:
    """The class stays empty: all classes share the weights."""
    write_csv(
        table, read_trials(trials, "weights", ["split", "method", "class", "kernel", "weight"])
    )


def tabulate_figures(trials: list[Path], labels: Path, tables: list[Path]) -> None:
    """Each of ``tables`` is named after its figure."""
    runs = read_trials(trials, "runs", RUN_COLUMNS)
    means = _means(runs, "method")
    table_of = {
        "accuracy": means[["method", "train_per_class", "accuracy", "accuracy_sd"]],
        "training_time": means[["method", "train_per_class", "seconds"]],
        "block_norm": _block_norms(trials),
        "convergence": _convergence(trials),
        "confusion": _confusion(trials, _best_on_validation(runs), Labels.load(labels).classes),
        "kernel_weights": _weight_shares(trials),
    }
    for path in tables:
        write_csv(path, table_of[path.stem])


def choose_model(trials: list[Path], choice: Path, table: Path, method: str | None) -> None:
    """The method and settings with the best validation accuracy, in the mean over splits."""
    columns = ["train_per_class", "method", *SETTINGS, "validation_accuracy", "expert_Cs"]
    candidates = _at_largest_size(read_trials(trials, "candidates", columns))
    # The dual solver reaches the same optimum sooner, and does not need all kernels in memory.
    method = "obscure_dual" if method == "obscure" else method
    if method is not None:
        if method not in set(candidates["method"]):
            raise InputError(
                f"model.method is {method!r}, but this run has one class an item, and its methods "
                f"are {', '.join(candidates['method'].unique())} (multiclass.methods)."
            )
        candidates = candidates[candidates["method"] == method]
    ratings = candidates.groupby(["method", *SETTINGS], dropna=False, sort=False, as_index=False)
    best = ratings["validation_accuracy"].mean().nlargest(1, "validation_accuracy")
    write_csv(table, best[["method", "validation_accuracy", *SETTINGS]])
    settings: dict[str, Any] = best.iloc[0].dropna().to_dict()
    if settings["method"] == "lp_beta":
        each_split = candidates["expert_Cs"].dropna().tolist()
        settings["expert_Cs"] = np.quantile(each_split, 0.5, axis=0, method="lower").tolist()
    write_json(choice, {"format_version": FORMAT_VERSION, **settings})


def _means(runs: pd.DataFrame, by: str) -> pd.DataFrame:
    return runs.groupby(["train_per_class", by], sort=False, as_index=False).agg(
        accuracy=("accuracy", "mean"),
        accuracy_sd=("accuracy", "std"),
        seconds=("seconds", "mean"),
        validation_accuracy=("validation_accuracy", "mean"),
        splits=("split", "size"),
    )


def _at_largest_size(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[rows["train_per_class"] == rows["train_per_class"].max()]


def _best_on_validation(runs: pd.DataFrame) -> str:
    ratings = _at_largest_size(runs).groupby("method")["validation_accuracy"].mean()
    return ratings.fillna(0).idxmax()


def _block_norms(trials: list[Path]) -> pd.DataFrame:
    means = _means(read_trials(trials, "block_norms", RUN_COLUMNS), "block_norm")
    means.insert(2, "p", means["block_norm"].map(p_from_block_norm))
    return means.drop(columns=["seconds", "splits"])


def _convergence(trials: list[Path]) -> pd.DataFrame:
    """Each curve's mean over splits, from when all have begun until all have ended."""
    points = read_trials(trials, "curves", ["method", "kernels", "split", "seconds", "accuracy"])
    rows = []
    for (method, kernels), curve in points.groupby(["method", "kernels"]):
        runs = curve.groupby("split")
        first = max(runs["seconds"].min().max(), 1e-6)
        times = np.geomspace(first, max(curve["seconds"].max(), first), CURVE_POINTS)
        mean = np.mean(
            [np.interp(times, run["seconds"], run["accuracy"]) for _, run in runs], axis=0
        )
        rows += [(method, kernels, *point) for point in zip(times, mean, strict=True)]
    return pd.DataFrame(rows, columns=["method", "kernels", "seconds", "accuracy"])


def _confusion(trials: list[Path], method: str, classes: list[str]) -> pd.DataFrame:
    """Only the pairs that occur: most cells of a large matrix are zero."""
    runs = read_trials(trials, "predictions", ["method", "true", "predicted"])
    truth, predicted = (
        np.hstack(runs[side][runs["method"] == method].tolist()) for side in ("true", "predicted")
    )
    shares = confusion_shares(truth, predicted, len(classes))
    cells = np.argwhere((shares > 0) | np.eye(len(classes), dtype=bool))
    rows = [(method, classes[row], classes[column], shares[row, column]) for row, column in cells]
    return pd.DataFrame(rows, columns=["method", "class", "predicted", "share"])


def _weight_shares(trials: list[Path]) -> pd.DataFrame:
    weights = read_trials(trials, "weights", ["split", "method", "kernel", "weight"])
    weights["share"] = weights["weight"] / weights.groupby(["split", "method"])["weight"].transform(
        "sum"
    )
    return weights.groupby(["method", "kernel"], sort=False, as_index=False)["share"].mean()
