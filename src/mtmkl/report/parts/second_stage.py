"""Whether classes help each other, which ones, and how sure that is."""

import pandas as pd

from mtmkl.evaluation.formatting import Headings, format_p, listed, named, signed
from mtmkl.report.answers import Findings
from mtmkl.report.graph import WEIGHT, Graph
from mtmkl.report.page import Block, Folded, Folder, Grid

CLASS_TEST_HEADINGS: Headings = {
    "class": "Class",
    "gain": ("Gain in AP", signed),
    "gain_low": ("From", signed),
    "gain_high": ("To", signed),
    "p_bootstrap_holm": ("Bootstrap p", format_p),
    "p_holm": ("t-test p", format_p),
    "p_corrected_holm": ("Corrected p", format_p),
}
RELATION_HEADINGS: Headings = {
    "source": "Source",
    "target": "Target",
    "weight": WEIGHT,
    "splits_appearing": ("Appears", str),
    "splits_above_control": ("Above control", str),
    "effect": ("Effect", "{:+z.2f}".format),
    "ap_lost": ("AP lost", signed),
    "ap_lost_low": ("At least", signed),
}


def second_stage(found: Findings, files: Folder) -> list[Block]:
    """Unless classes do help, how they use each other is folded away, lest noise be read."""
    stage = found["second_stage"]
    # A second stage that finds nothing to learn may leave the first one's scores as they are.
    changes = ["rank_shift", "rank_gallery"] if stage and stage["gain"]["value"] else []
    pictures = files.pictures("beta", "cooccurrence", "kendall", *changes)
    details = [*_relations(found, files), *pictures]
    if not stage:
        return details
    if details and not (found["classes_help"] or stage["is_papers_comparison"]):
        details = [Folded("How the classes relate all the same", details)]
    gains = [*files.pictures("class_gain"), *_class_tests(files)] if changes else []
    return [_evidence(stage, files), *gains, *details]


def _evidence(stage: Findings, files: Folder) -> str:
    method, baseline, gain = stage["method"], stage["baseline"], stage["gain"]
    text = f"This compares {method}, which has that second stage, with {baseline}. "
    if stage["is_papers_comparison"]:
        text += "As in the paper, the two may also differ in how they weight the features. "
    text += (
        f"They score {stage['score']:.4f} and {stage['baseline_score']:.4f}: a change of "
        f"{signed(gain['value'])}"
    )
    if gain["value"] and gain["low"] is not None:
        low, high = signed(gain["low"]), signed(gain["high"])
        text += f", with a 95% confidence interval of {low} to {high}"
    text += "."
    scores = files.table("methods").set_index("method")["score"]
    if (control := f"{method}_shuffled") in scores:
        change = signed(scores[control] - stage["baseline_score"])
        text += f" With the other classes' scores shuffled, it is {change}."
    if stage["is_papers_comparison"] and files.has("t_tests"):
        tests = files.table("t_tests").set_index(["scope", "method", "baseline"]).sort_index()
        for test in tests.loc[[("overall", method, baseline)]].dropna(subset="p").itertuples():
            text += (
                f" The score rose in {test.splits_won} of {test.splits} splits. The paper's paired "
                f"t-test gives a p-value of {format_p(test.p)}; corrected for the overlap between "
                f"splits, {format_p(test.p_corrected)}."
            )
    return text


def _class_tests(files: Folder) -> list[Block]:
    if not files.has("class_tests"):
        return []
    caption = (
        "Each class's gain with its 95% bootstrap confidence interval. All three p-values have "
        "Holm's correction for the number of classes."
    )
    grid = Grid(caption, files.table("class_tests"), CLASS_TEST_HEADINGS)
    return [Folded("Confidence intervals and tests for each class", [grid])]


def _relations(found: Findings, files: Folder) -> list[Block]:
    if not files.has("relations"):
        return []
    if not files.has("relation_graph"):
        return ["No class uses the output of another."]
    relations, drawn = files.table("relations"), files.table("relation_graph")
    graph = Graph(relations, drawn)
    legend = (
        f"An arrow from A to B means that, in {found['second_stage']['related']}, B uses the score "
        "of A; the thicker, the more. Only the strongest are drawn. Click a class to see what it "
        "uses. "
    )
    if not files.has("relation_checks"):
        legend += "A weight does not say whether A speaks for B or against it: correlations do."
        return [legend, graph]
    legend += (
        "A pointed head means that A raises B's score, and a flat one that it lowers it. A dashed "
        "arrow is not reliable: its effect is tiny or changes sign between splits, or else it "
        "neither outweighs shuffled scores nor clearly adds to AP. About one in twenty passes by "
        "chance."
    )
    # The checks have weights of their own, from refits. One page shows one weight a relation.
    checks = files.table("relation_checks").drop(columns="weight").merge(relations)
    caption = (
        f"The strongest relations, in {checks['splits'].iloc[0]} splits. Appears: splits in which "
        "it is among the strongest. Above control: splits in which it outweighs all shuffled "
        "scores. Effect: how far the source moves the target's score, in standard deviations. AP "
        "lost: by the target, when refitted without the source, and the low end of its 95% CI."
    )
    notes = checks["reliable"].map({True: "reliable", False: ""})
    return [_reliable(drawn), legend, graph, Grid(caption, checks, RELATION_HEADINGS, notes)]


def _reliable(drawn: pd.DataFrame) -> str:
    effects = [
        f"{named([row.source])} {'raises' if row.effect > 0 else 'lowers'} {named([row.target])}"
        for row in drawn[drawn["reliable"]].head(3).itertuples()
    ]
    if not effects:
        return "None of the strongest relations between classes is reliable."
    return f"The strongest reliable relations: {listed(effects)}."
