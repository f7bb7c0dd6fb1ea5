"""What the report says about relations, intervals and controls, where the run has them."""

from collections.abc import Mapping

import pandas as pd

from mtmkl.evaluation.significance import format_p
from mtmkl.launch.methods import CONTROL_SUFFIX
from mtmkl.report.blocks import Folded, Formatter, Table
from mtmkl.report.graph import Graph
from mtmkl.report.wording import listed, signed

Tables = Mapping[str, pd.DataFrame]

CLASS_TEST_COLUMNS: dict[str, tuple[str, Formatter]] = {
    "gain": ("Gain in AP", signed),
    "gain_low": ("From", signed),
    "gain_high": ("To", signed),
    "p_bootstrap_holm": ("Bootstrap p", format_p),
    "p_holm": ("t-test p", format_p),
    "p_corrected_holm": ("Corrected p", format_p),
}
RELATION_COLUMNS: dict[str, tuple[str, Formatter]] = {
    "weight": ("Weight β", "{:.3f}".format),
    "control_weight": ("Control", "{:.3f}".format),
    "splits_appearing": ("Appears", str),
    "splits_above_control": ("Above control", str),
    "effect": ("Effect", "{:+.2f}".format),
    "ap_lost": ("AP lost", signed),
    "ap_lost_low": ("At least", signed),
}


def gain_sentences(tables: Tables, method: str) -> list[str]:
    if "method_comparison" not in tables:
        return []
    rows = tables["method_comparison"].set_index("method")
    low, high = rows.loc[method, ["gain_low", "gain_high"]]
    sentences = [
        f"Resampling the test items puts the change between {signed(low)} and {signed(high)} "
        "(95% interval), for these training sets."
    ]
    if (control := method + CONTROL_SUFFIX) in rows.index:
        change = signed(rows.loc[control, "gain"])
        sentences.append(f"With the other classes' scores shuffled, the change was {change}.")
    return sentences


def class_tests(tables: Tables) -> list[Folded]:
    tests = tables.get("class_tests", pd.DataFrame())
    if tests.empty:
        return []
    caption = (
        "Each class's gain with its 95% bootstrap interval. All three p-values have Holm's "
        "correction for the number of classes."
    )
    table = Table.of_columns(caption, tests[["class"]], tests, CLASS_TEST_COLUMNS)
    return [Folded("Intervals and tests for each class", [table])]


def relation_sentences(tables: Tables) -> list[str]:
    drawn = tables.get("relation_graph", pd.DataFrame())
    if drawn.empty:
        return []
    if "reliable" not in drawn:
        uses = [f"{row.target} uses {row.source}" for row in drawn.head(3).itertuples()]
        return [f"The strongest relations: {listed(uses)}."]
    effects = [
        f"{row.source} {'raises' if row.effect > 0 else 'lowers'} {row.target}"
        for row in drawn[drawn["reliable"]].head(3).itertuples()
    ]
    if not effects:
        return ["None of the strongest relations between classes is reliable."]
    return [f"The strongest reliable relations: {listed(effects)}."]


def relation_graph(tables: Tables) -> list[object]:
    if "relations" not in tables:
        return []
    graph = Graph.of(tables["relations"], tables["relation_graph"])
    legend = (
        "An arrow from A to B means that B uses the score of A; the thicker, the more. Only the "
        "strongest are drawn. Click a class to see what it uses. "
    )
    checks = tables.get("relation_checks", pd.DataFrame())
    if checks.empty:
        legend += "A weight does not say whether A speaks for B or against it"
        return [f"{legend}: the correlations below do.", graph]
    legend += (
        "A pointed head means that A raises B's score, and a flat one that it lowers it. A dashed "
        "arrow is not reliable: its sign changes between splits, or else it neither outweighs "
        "shuffled scores nor clearly adds to AP."
    )
    caption = (
        f"The strongest relations, in {checks['splits'].iloc[0]} splits. Control: the most weight "
        "that a shuffled score got. Appears: splits in which it is among the strongest. Effect: "
        "how far the source moves the target's score, in standard deviations. AP lost: by the "
        "target, when refitted without the source, and the low end of its 95% interval."
    )
    names = checks[["source", "target"]].assign(
        reliable=checks["reliable"].map({True: "yes", False: "no"})
    )
    return [legend, graph, Table.of_columns(caption, names, checks, RELATION_COLUMNS)]
