"""Each class's gain from the second stage (the paper's figure 2, left)."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from mtmkl.evaluation.comparison import class_gains
from mtmkl.evaluation.significance import SIGNIFICANCE_LEVEL, format_p
from mtmkl.figures.rows import MOST_ROWS, row_panels, say_shown
from mtmkl.figures.style import BLUE, INK, VERMILION, styled
from mtmkl.results.run import Run
from mtmkl.tables.second_stage import paired_ap, paired_tests


def tabulate(run: Run) -> pd.DataFrame:
    return class_gains(paired_ap(run), paired_tests(run), *run.pair)


@styled
def draw(table: pd.DataFrame) -> Figure:
    """Columns: ``class, method, baseline, gain_percent, standard_error, p, p_corrected``."""
    classes, largest = len(table), table["gain_percent"].abs().nlargest(2 * MOST_ROWS).index
    table = table.loc[largest].sort_values("gain_percent", ascending=False, kind="stable")
    gains, errors = table["gain_percent"].to_numpy(), table["standard_error"].to_numpy()
    rows = np.arange(len(table))

    figure, (axes,) = row_panels(table["class"], [4.0], row_inches=0.18)
    say_shown(axes, len(table), classes, "classes that changed most")
    axes.barh(rows, gains, height=0.7, color=np.where(gains >= 0, BLUE, VERMILION))
    if np.isfinite(errors).any():
        axes.errorbar(gains, rows, xerr=errors, fmt="none", ecolor=INK, elinewidth=0.7, capsize=1.5)
    axes.axvline(0, color=INK, linewidth=0.6)
    axes.set_xlabel(f"Change in AP, {table['method'].iloc[0]} over {table['baseline'].iloc[0]} (%)")

    if table["p"].notna().any():
        beside_bars = axes.get_yaxis_transform()
        for column, title, position in (("p", "p", 1.09), ("p_corrected", "corrected", 1.25)):
            axes.text(position, 1, title, transform=axes.transAxes, ha="center", va="bottom")
            for row, p in enumerate(table[column]):
                axes.text(
                    position,
                    row,
                    format_p(p),
                    weight="bold" if p < SIGNIFICANCE_LEVEL else "normal",
                    transform=beside_bars,
                    ha="center",
                    va="center",
                )
    return figure
