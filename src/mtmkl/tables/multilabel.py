"""The multi-task paper's tables of average precision, and intervals for them."""

from functools import cache

import numpy as np
import pandas as pd

from mtmkl.evaluation import bootstrap, comparison
from mtmkl.evaluation.paper import PAPER_MEAN_AP, VOC_CLASSES
from mtmkl.results.run import Run
from mtmkl.tables.markup import ForReading, best_of_each_row


@cache
def ap(run: Run) -> pd.DataFrame:
    table = run.by_class(run.methods, "ap")
    table.insert(3, "C", np.concatenate([fit.C for fit in run.fits]))
    return table


def mean_ap(run: Run) -> pd.DataFrame:
    """The paper's Table 1."""
    means = comparison.mean_ap(ap(run))
    means.loc["average"] = means.mean()
    if run.settings["paper_means"] and set(run.data.classes) == set(VOC_CLASSES):
        means.loc["paper (VOC2009)"] = pd.Series(PAPER_MEAN_AP)
    return means.reset_index()


def mean_ap_for_reading(table: pd.DataFrame) -> ForReading:
    means = table.set_index("split")
    cells = means.map("{:.4f}".format, na_action="ignore").fillna("").reset_index(names="Split")
    summary_rows = sum(isinstance(split, str) for split in means.index)
    return cells, best_of_each_row(means.round(4)), summary_rows


def t_tests(run: Run) -> pd.DataFrame:
    """Test the chosen method against every other, and the others against the baseline."""
    method, baseline = run.comparison.method, run.comparison.baseline
    others = [name for name in run.methods if name not in (method, baseline)]
    pairs = [(method, name) for name in [baseline, *others]] + [(name, baseline) for name in others]
    present = [(first, second) for first, second in pairs if first and second]
    return comparison.t_tests(ap(run), present, run.test_to_train)


@cache
def method_comparison(run: Run) -> pd.DataFrame:
    board, baseline, rows = run.board, run.comparison.baseline or run.methods[0], []
    means = comparison.mean_ap(ap(run)).mean()
    for method in run.methods:
        scores, before = (
            board.resampled_mean(name)[: board.resamples] for name in (method, baseline)
        )
        mean, gain = means[method], means[method] - means[baseline]
        seconds = np.mean([fit.seconds for fit in run.fits if fit.method == method]).round(2)
        of_mean, of_gain = (
            bootstrap.interval(mean, scores),
            bootstrap.interval(gain, scores - before),
        )
        rows.append((method, mean, *of_mean, gain, *of_gain, baseline, seconds))
    columns = ["method", "ap", "ap_low", "ap_high", "gain", "gain_low", "gain_high"]
    return pd.DataFrame(rows, columns=[*columns, "baseline", "seconds"])


def method_comparison_for_reading(table: pd.DataFrame) -> ForReading:
    baseline = table["baseline"].iloc[0]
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
    return pd.DataFrame(rows, columns=[*headings, "Training, CPU s"]), None, 0
