"""Whether classes help each other, which ones, and how sure that is."""

import pandas as pd

from mtmkl.evaluation.formatting import PERCENT, WHOLE, Headings, format_p, listed, named, signed
from mtmkl.evaluation.significance import disagree
from mtmkl.report.graph import WEIGHT, Graph
from mtmkl.report.page import Block, Folded, Folder, Grid
from mtmkl.report.parts.methods import CORRECTIONS, DISAGREEMENT
from mtmkl.report.trust import Findings

PLACES = "{:+z,.0f}".format
CLASS_TEST_HEADINGS: Headings = {
    "class": "Class",
    "gain": ("Gain in AP", signed),
    "gain_low": ("From", signed),
    "gain_high": ("To", signed),
    "p_bootstrap_holm": ("Bootstrap p", format_p),
    "p_holm": ("t-test p", format_p),
    "p_corrected_holm": ("Corrected p", format_p),
    "p_corrected_train_only_holm": ("Training only", format_p),
}
SHIFT_HEADINGS: Headings = {
    "class": "Ranking for",
    "truth": "That class is",
    "given": "Samples with",
    "items": ("Samples", WHOLE),
    "median_shift": ("Median of all", PLACES),
    "share_rose": ("Rose", PERCENT),
    "median_rise": ("Median rise", PLACES),
    "share_fell": ("Fell", PERCENT),
    "median_fall": ("Median fall", PLACES),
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
    shifts = files.table("rank_shift") if files.has("rank_shift") else pd.DataFrame()
    has_moved = shifts.filter(like="quartile").any(axis=None)
    changes = ["rank_shift", "rank_gallery"] if stage and has_moved else []
    pictures = files.pictures("beta", "cooccurrence", "kendall", *changes)
    details = [*_relations(found, files), *pictures, *(_shifts(files) if changes else [])]
    if not stage:
        return details
    if details and not (found["classes_help"] or stage["is_papers_comparison"]):
        details = [Folded("How the classes relate all the same", details)]
    gains = [*files.pictures("class_gain"), *_class_tests(files)] if stage["gain"]["value"] else []
    return [*gains, *details]


def evidence(stage: Findings, files: Folder) -> str:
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
                f"splits, {format_p(test.p_corrected)}. If the correction counts only the training "
                "samples as learnt from, and not the validation samples, it gives "
                f"{format_p(test.p_corrected_train_only)}."
            )
            if test.corrections_disagree:
                text += (
                    " These two lie on different sides of 0.05: the verdict hangs on that choice."
                )
    return text


def _class_tests(files: Folder) -> list[Block]:
    if not files.has("class_tests"):
        return []
    caption = (
        "Each class's gain with its 95% bootstrap confidence interval. All p-values have Holm's "
        f"correction for the number of classes. {CORRECTIONS}"
    )
    tests = files.table("class_tests")
    differ = pd.Series(disagree(tests["p_corrected_holm"], tests["p_corrected_train_only_holm"]))
    grid = Grid(
        caption,
        tests,
        CLASS_TEST_HEADINGS,
        differ.map(DISAGREEMENT),
        links=files.links("class_tests"),
    )
    return [Folded("Confidence intervals and tests for each class", [grid])]


def _shifts(files: Folder) -> list[Block]:
    """For the classes of the figure of rank shifts."""
    if not (files.has("rank_shift") and files.has("rank_shares")):
        return []
    pairs, shifts = files.table("rank_shift"), files.table("rank_shares")
    is_given = shifts["given"].isna() | shifts["given"].isin(pairs["source"])
    caption = (
        "How many places the test samples moved, splits pooled. A median can be taken over all of "
        "them, or over only those that rose or fell."
    )
    shown = shifts[shifts["class"].isin(pairs["target"]) & is_given]
    return [Grid(caption, shown, SHIFT_HEADINGS, links=files.links("rank_shares"))]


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
    grid = Grid(caption, checks, RELATION_HEADINGS, notes, links=files.links("relation_checks"))
    return [_reliable(drawn), legend, graph, grid]


def _reliable(drawn: pd.DataFrame) -> str:
    effects = [
        f"{named([row.source])} {'raises' if row.effect > 0 else 'lowers'} {named([row.target])}"
        for row in drawn[drawn["reliable"]].head(3).itertuples()
    ]
    if not effects:
        return "None of the strongest relations between classes is reliable."
    return f"The strongest reliable relations: {listed(effects)}."
