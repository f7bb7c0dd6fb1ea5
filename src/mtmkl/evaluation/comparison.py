"""Comparisons of methods, from a table with the columns ``split, method, class, ap``."""

from dataclasses import astuple, fields

import pandas as pd

from mtmkl.evaluation.significance import PairedTest, paired_test


def mean_ap(ap: pd.DataFrame) -> pd.DataFrame:
    """The mean over classes: one row a split, one column a method."""
    means = ap.groupby(["split", "method"])["ap"].mean().unstack()
    return means[ap["method"].unique()]


def t_tests(ap: pd.DataFrame, pairs: list[tuple[str, str]], test_to_train: float) -> pd.DataFrame:
    """Test each (method, baseline) pair on the mean over classes, then on each class."""
    rows = []
    for method, baseline in pairs:
        differences = _split_by_class(ap, method) - _split_by_class(ap, baseline)
        for name, values in [(None, differences.mean(axis=1)), *differences.items()]:
            scope = "overall" if name is None else "class"
            test = paired_test(values, test_to_train)
            rows.append((scope, name, method, baseline, *astuple(test)))
    columns = [
        "scope",
        "class",
        "method",
        "baseline",
        *(field.name for field in fields(PairedTest)),
    ]
    return pd.DataFrame(rows, columns=columns)


def class_gains(ap: pd.DataFrame, tests: pd.DataFrame, method: str, baseline: str) -> pd.DataFrame:
    """Each class's relative change in AP, in per cent, with its p-values from `t_tests`."""
    after, before = _split_by_class(ap, method), _split_by_class(ap, baseline)
    change = 100 * (after - before) / before
    gains = pd.DataFrame(
        {
            "method": method,
            "baseline": baseline,
            "ap": after.mean(),
            "baseline_ap": before.mean(),
            "gain_percent": change.mean(),
            "standard_error": change.sem(),
        }
    )
    compared = tests[(tests["method"] == method) & (tests["baseline"] == baseline)]
    return gains.join(compared.set_index("class")[["p", "p_corrected"]]).reset_index(names="class")


def gain_by_scale(swept: pd.DataFrame, ap: pd.DataFrame, baseline: str) -> pd.DataFrame:
    """The gain at each scale, from mean APs with the columns ``split, method, scale, ap``."""
    gains = swept.assign(gain=swept["ap"] - swept["split"].map(mean_ap(ap)[baseline]))
    summary = gains.groupby(["method", "scale"], sort=False).agg(
        ap=("ap", "mean"), gain=("gain", "mean"), standard_error=("gain", "sem")
    )
    return summary.reset_index().assign(baseline=baseline)


def _split_by_class(ap: pd.DataFrame, method: str) -> pd.DataFrame:
    table = ap[ap["method"] == method].pivot(index="split", columns="class", values="ap")
    return table[ap["class"].unique()]
