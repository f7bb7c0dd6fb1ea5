"""Each method's test score by split and class, as in the multi-task paper, and tests of them."""

from functools import cache
from itertools import product

import numpy as np
import pandas as pd

from mtmkl.evaluation import bootstrap
from mtmkl.evaluation.significance import PairedTest, disagree, paired_test
from mtmkl.tables.markup import ForReading, best_of_each_row
from mtmkl.tables.run import Run

# The last row of Table 1 in Samek, Binder and Kawanabe, "Multi-task Learning via Non-sparse
# Multiple Kernel Learning": mean AP over ten splits of VOC2009.
PAPER_MEAN_AP = {
    "B_ave": 0.4909,
    "B_2mkl": 0.4914,
    "B_1mkl": 0.4745,
    "M_ave": 0.4912,
    "M_2mkl": 0.5002,
    "M_1mkl": 0.4761,
}
VOC_CLASSES = (
    *("aeroplane", "bicycle", "bird", "boat", "bottle", "bus", "car", "cat", "chair", "cow"),
    *("diningtable", "dog", "horse", "motorbike", "person", "pottedplant", "sheep", "sofa"),
    *("train", "tvmonitor"),
)


def ap(run: Run) -> pd.DataFrame:
    table = _by_class(run, "ap")
    table.insert(3, "C", np.concatenate([fit.C for fit in run.fits]))
    return table


def r2(run: Run) -> pd.DataFrame:
    return _by_class(run, "r2")


def mean_ap(run: Run) -> pd.DataFrame:
    """The paper's Table 1."""
    numbers = pd.Index([split.number for split in run.splits], name="split")
    means = pd.DataFrame({method: run.board.by_split(method) for method in run.methods}, numbers)
    means.loc["average"] = means.mean()
    if run.settings["paper_means"] and set(run.data.classes) == set(VOC_CLASSES):
        means.loc["paper (VOC2009)"] = pd.Series(PAPER_MEAN_AP)
    return means.reset_index()


def mean_ap_for_reading(table: pd.DataFrame) -> ForReading:
    means = table.set_index("split")
    cells = means.map("{:.4f}".format, na_action="ignore").fillna("").reset_index(names="Split")
    summary_rows = sum(isinstance(split, str) for split in means.index)
    return ForReading(cells, best_of_each_row(means.round(4)), summary_rows)


mean_r2, mean_r2_for_reading = mean_ap, mean_ap_for_reading


def t_tests(run: Run) -> pd.DataFrame:
    """Test the chosen method against every other, and the others against the baseline."""
    method, baseline = run.comparison.method, run.comparison.baseline
    others = [name for name in run.methods if name not in (method, baseline)]
    pairs = [(method, name) for name in [baseline, *others]] + [(name, baseline) for name in others]
    return paired_tests(run, [(first, second) for first, second in pairs if first and second])


def paired_tests(run: Run, pairs: list[tuple[str, str]]) -> pd.DataFrame:
    """Test each (method, baseline) pair on the mean over classes, then on each class."""
    parts = [(split.train, split.validation, split.test) for split in run.splits]
    sizes = np.mean([list(map(len, split)) for split in parts], axis=0)
    rows = []
    for method, baseline in pairs:
        differences = run.by_class(method) - run.by_class(baseline)
        for name, values in [(None, differences.mean(axis=1)), *differences.items()]:
            scope = "overall" if name is None else "class"
            rows.append((scope, name, method, baseline, *paired_test(values, *sizes)))
    columns = ["scope", "class", "method", "baseline", *PairedTest._fields]
    table = pd.DataFrame(rows, columns=columns)
    corrected = table[["p_corrected", "p_corrected_train_only"]].to_numpy(float)
    return table.assign(corrections_disagree=disagree(*corrected.T))


@cache
def method_comparison(run: Run) -> pd.DataFrame:
    board, baseline, rows = run.board, run.comparison.baseline or run.methods[0], []
    before = board.resampled_mean(baseline)[: board.resamples]
    for method in run.methods:
        resampled = board.resampled_mean(method)[: board.resamples]
        mean = board.by_split(method).mean()
        gain = mean - board.by_split(baseline).mean()
        seconds = np.mean([fit.seconds for fit in run.fits if fit.method == method]).round(2)
        of_mean = bootstrap.interval(mean, resampled)
        of_gain = bootstrap.interval(gain, resampled - before)
        rows.append((method, mean, *of_mean, gain, *of_gain, baseline, seconds))
    columns = ["method", "ap", "ap_low", "ap_high", "gain", "gain_low", "gain_high"]
    return pd.DataFrame(rows, columns=[*columns, "baseline", "seconds"])


def method_comparison_for_reading(table: pd.DataFrame) -> ForReading:
    baseline = table["baseline"].iloc[0]
    headings = ["Method", "Mean AP", "95% CI", f"Gain over {baseline}", "Its 95% CI"]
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
    return ForReading(pd.DataFrame(rows, columns=[*headings, "Training, CPU s"]))


def _by_class(run: Run, column: str) -> pd.DataFrame:
    keys = product([split.number for split in run.splits], run.methods, run.data.classes)
    table = pd.DataFrame(keys, columns=["split", "method", "class"])
    table[column] = np.stack([run.board.by_class[method] for method in run.methods], axis=1).ravel()
    return table
