"""What both kinds of run hand to the report."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from mtmkl.evaluation.significance import PairedTest
from mtmkl.report.blocks import Picture
from mtmkl.report.wording import certainty


@dataclass(frozen=True)
class Results:
    """A run's tables and figures by name. Those that its methods do not give are absent."""

    tables: Mapping[str, pd.DataFrame]
    pictures: Mapping[str, Picture]
    fixed_test_set: bool

    def shown(self, *names: str) -> list[Picture]:
        return [self.pictures[name] for name in names if name in self.pictures]

    def how_sure(self, test: PairedTest) -> str:
        if self.fixed_test_set and test.p is not None:
            return (
                f"{certainty(test)} The given test items are the same in every split, so both "
                "tests speak for those items alone."
            )
        return certainty(test)
