"""Which features matter: each kernel's share of the weight that a method learnt."""

import pandas as pd

from mtmkl.report.blocks import Table
from mtmkl.report.wording import listed


class KernelShares:
    """From the feature kernels' rows of one method in ``split, class, kernel, weight``."""

    def __init__(self, weights: pd.DataFrame, method: str | None) -> None:
        # A method whose classes share their weights leaves the class blank.
        weights = weights.assign(**{"class": weights["class"].fillna("")})
        means = weights.pivot_table("weight", "kernel", "class", sort=False)
        self._by_class = (means / means.sum()).dropna(axis=1)
        self._overall = self._by_class.mean(axis=1).dropna()
        self._method = method

    def sentences(self) -> list[str]:
        if len(self._overall) < 2:
            return []
        heaviest = self._overall.nlargest(min(3, len(self._overall) - 1))
        phrases = [f"{kernel} ({share:.0%})" for kernel, share in heaviest.items()]
        return [
            f"Of {len(self._overall)} feature kernels, the most weight went to {listed(phrases)}."
        ]

    def tables(self) -> list[Table]:
        if len(self._overall) < 2:
            return []
        frame = self._overall.to_frame("Share")
        if self._by_class.shape[1] > 1:
            frame["Used most by"] = self._by_class.idxmax(axis=1)
            frame["Its share"] = self._by_class.max(axis=1)
        caption = (
            f"Each feature kernel's share of the weight that {self._method} learnt, on average. "
            f"Equal shares would be {1 / len(frame):.1%}."
        )
        frame = frame.sort_values("Share", ascending=False).reset_index(names="Kernel")
        formats = dict.fromkeys(["Share", "Its share"], "{:.1%}".format)
        return [Table.of(caption, frame, formats, bars="Share")]
