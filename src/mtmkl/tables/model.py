"""What the model leans on: its views, their columns, and near-copies among the items."""

import pandas as pd

from mtmkl.results.run import Run


def importance(run: Run) -> pd.DataFrame:
    assert run.importance is not None
    columns = ["view", "drop", "drop_low", "drop_high", "alone", "matters"]
    return pd.DataFrame(run.importance.views, columns=columns)


def column_importance(run: Run) -> pd.DataFrame:
    assert run.importance is not None
    return pd.DataFrame(run.importance.columns, columns=["view", "column", "share"])


def near_duplicates(run: Run) -> pd.DataFrame:
    """The items that have a near-copy, with their clusters numbered from 1."""
    table = pd.DataFrame({"item": run.data.items, "cluster": run.clusters}).dropna()
    table = table[table["cluster"].duplicated(keep=False)]
    numbered = table.assign(cluster=table["cluster"].factorize()[0] + 1)
    return numbered.sort_values("cluster", kind="stable")
