"""A regression's test scores."""

import pandas as pd

from mtmkl.results.run import Run
from mtmkl.tables.multilabel import mean_ap_for_reading


def r2(run: Run) -> pd.DataFrame:
    return run.by_class(run.methods, "r2")


def mean_r2(run: Run) -> pd.DataFrame:
    means = r2(run).pivot_table("r2", "split", "method", sort=False)
    means.loc["average"] = means.mean()
    return means.reset_index()


mean_r2_for_reading = mean_ap_for_reading
