"""Tables with bootstrap intervals: one for the methods, and one for the classes."""

from pathlib import Path

import numpy as np
import pandas as pd

from mtmkl.evaluation import bootstrap
from mtmkl.evaluation.comparison import mean_ap
from mtmkl.evaluation.significance import holm
from mtmkl.steps.records import Fit, Labels, Split
from mtmkl.storage import write_text
from mtmkl.tables.csv_files import read_csv, write_csv
from mtmkl.tables.markup import to_markdown


def tabulate_intervals(
    labels: Path,
    splits: list[Path],
    fits: list[Path],
    ap: Path,
    tests: Path,
    methods_tables: list[Path],
    markdown: Path,
    classes_table: Path,
    resamples: int,
    seed: int,
    ap_method: str,
    method: str | None,
    baseline: str | None,
) -> None:
    data, scores = Labels.load(labels), read_csv(ap)
    resampled = _resample(data, splits, fits, resamples, seed, ap_method)
    means = mean_ap(scores).mean()
    baseline = baseline or means.index[0]
    table = _compare_methods(means, resampled, baseline)
    seconds = pd.DataFrame((fit.method, fit.seconds) for fit in map(Fit.load, fits))
    table["seconds"] = table["method"].map(seconds.groupby(0)[1].mean().round(2))
    for path in methods_tables:
        write_csv(path, table)
    write_text(markdown, _for_reading(table, baseline))

    overall = read_csv(tests).query("scope == 'class'")
    compared = overall[(overall["method"] == method) & (overall["baseline"] == baseline)]
    gains = resampled[method or baseline] - resampled[baseline]
    write_csv(classes_table, _compare_classes(compared, gains))


def _resample(
    data: Labels, splits: list[Path], fits: list[Path], resamples: int, seed: int, ap_method: str
) -> dict[str, np.ndarray]:
    """For each method, AP by class and resample, as a mean over the splits."""
    counts = bootstrap.draw_counts(data.units, resamples, np.random.default_rng(seed))
    test_items = {split.number: split.test for split in map(Split.load, splits)}
    by_split: dict[str, list[list[np.ndarray]]] = {}
    for fit in map(Fit.load, fits):
        test = test_items[fit.split]
        classes, drawn = zip(data.labels[test].T, fit.scores[test].T, strict=True), counts[test]
        by_split.setdefault(fit.method, []).append(
            [bootstrap.resampled_ap(y, scores, drawn, ap_method) for y, scores in classes]
        )
    return {method: bootstrap.mean_of_splits(values) for method, values in by_split.items()}


def _compare_methods(
    means: pd.Series, resampled: dict[str, np.ndarray], baseline: str
) -> pd.DataFrame:
    # A class that a resample lost counts with its usual AP, so that it does not move the mean.
    overall = {
        method: np.where(np.isnan(ap), np.nanmean(ap, axis=1, keepdims=True), ap).mean(axis=0)
        for method, ap in resampled.items()
    }
    rows = []
    for method, mean in means.items():
        gain = mean - means[baseline]
        of_gain = bootstrap.interval(gain, overall[method] - overall[baseline])
        rows.append((method, mean, *bootstrap.interval(mean, overall[method]), gain, *of_gain))
    columns = ["method", "ap", "ap_low", "ap_high", "gain", "gain_low", "gain_high"]
    return pd.DataFrame(rows, columns=columns).assign(baseline=baseline)


def _compare_classes(tests: pd.DataFrame, resampled_gains: np.ndarray) -> pd.DataFrame:
    """Three tests of each class's gain, each also with Holm's correction for the classes."""
    table = tests[["class", "method", "baseline", "difference"]].rename(
        columns={"difference": "gain"}
    )
    by_class = list(zip(table["gain"], resampled_gains, strict=False))  # no rows without a method
    intervals = np.reshape([bootstrap.interval(*each) for each in by_class], (-1, 2))
    table["gain_low"], table["gain_high"] = intervals.T
    p_values = {
        "p_bootstrap": [bootstrap.p_value(*each) for each in by_class],
        "p": tests["p"],
        "p_corrected": tests["p_corrected"],
    }
    for name, p in p_values.items():
        table[name], table[f"{name}_holm"] = p, holm(p)
    return table


def _for_reading(table: pd.DataFrame, baseline: str) -> str:
    headings = ["Method", "Mean AP", "95% interval", f"Gain over {baseline}", "Its 95% interval"]
    rows = [
        (
            row.method,
            f"{row.ap:.4f}",
            f"{row.ap_low:.3f} to {row.ap_high:.3f}",
            "" if row.method == baseline else f"{row.gain:+.4f}",
            "" if row.method == baseline else f"{row.gain_low:+.4f} to {row.gain_high:+.4f}",
            f"{row.seconds:.1f}",
        )
        for row in table.itertuples()
    ]
    cells = pd.DataFrame(rows, columns=[*headings, "Training, CPU s"])
    return to_markdown(cells)
