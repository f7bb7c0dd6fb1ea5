"""What the test of the gene sets found, for ``findings.json`` and in words."""

import pandas as pd

from mtmkl.datasets.wording import counted
from mtmkl.evaluation.formatting import named
from mtmkl.evaluation.significance import SIGNIFICANCE_LEVEL
from mtmkl.report.trust import Findings

GENE_SETS = "Which gene sets matter?"


def gene_set_findings(table: pd.DataFrame, coverage: str) -> Findings:
    return {
        "tested": int(table["q"].count()),
        "significant": table["set"][table["q"] < SIGNIFICANCE_LEVEL].tolist(),
        "best": table.head(1).to_dict("records")[0],
        "coverage": coverage,
    }


def gene_set_answer(found: Findings) -> list[str]:
    if not (sets := found.get("gene_sets")):
        return []
    tested, best, significant = counted(sets["tested"], "set"), sets["best"], sets["significant"]
    rate = f"at a false discovery rate of {SIGNIFICANCE_LEVEL:.0%}"
    if not significant:
        return [
            f"Of {tested}, none stands out from random sets {rate}.",
            f"The nearest is {named([best['set']])}, with q = {best['q']:.2f}.",
        ]
    count = f"{len(significant):,} {'stands' if len(significant) == 1 else 'stand'}"
    return [f"Of {tested}, {count} out from random sets {rate}: {named(significant)}."]
