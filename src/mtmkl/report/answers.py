"""The findings in plain words, for a reader who knows no method's name."""

from collections.abc import Mapping
from typing import Any

from mtmkl.datasets.wording import counted
from mtmkl.report.wording import named
from mtmkl.results.measures import MEASURES

Findings = Mapping[str, Any]

QUALITY, VIEWS = "How good is the model?", "Which views matter?"
TRANSFER, ERRORS = "Do classes help each other?", "What does it get wrong?"
TRUST = "Can the score be believed?"

SLIM_LEAD = 0.2  # of the way from chance to a perfect score
FEW_UNITS, FEW_GROUPS = 30, 10


def summary(found: Findings) -> list[str]:
    return [headline(found), *answers(found).values()]


def headline(found: Findings) -> str:
    model, copies, show = found["model"], found["near_duplicates"], MEASURES[found["task"]].show
    if model["score"] is None:
        return "These labels cannot judge the model: no class has items both with and without it."
    scores = f"scores {show(model['score'])}, where guessing scores {show(model['chance'])}"
    if copies and copies["inflate_the_score"]:
        apart, together = show(model["score"]), show(copies["together"]["score"])
        return f"The model scores {apart}, but only {together} without the help of near-copies."
    if not found["beats_chance"]:
        return f"The model is not clearly better than chance: it {scores}."
    if model["score"] - model["chance"] < SLIM_LEAD * (1 - model["chance"]):
        return f"The model is only a little better than chance: it {scores}."
    return f"The model {scores}."


def answers(found: Findings) -> dict[str, str]:
    """By question. Those that do not arise are left out."""
    given = {
        QUALITY: [*_quality(found), *_weak_classes(found)],
        VIEWS: _views(found),
        TRANSFER: _transfer(found),
        ERRORS: [_commonest_error(found), *_suspects(found)],
        TRUST: _trust(found),
    }
    return {question: " ".join(sentences) for question, sentences in given.items() if sentences}


def _nouns(found: Findings) -> tuple[str, str]:
    return ("target", "targets") if found["task"] == "regression" else ("class", "classes")


def _quality(found: Findings) -> list[str]:
    model, linear, measure = found["model"], found["linear"], MEASURES[found["task"]]
    if model["score"] is None:
        return []
    sentences = [f"The score is {measure.meaning}."]
    if model["low"] is not None:
        reach = f"{measure.show(model['low'])} and {measure.show(model['high'])}"
        sentences.append(f"On new items like these, expect between {reach}.")
    if linear:
        gain, verdict = linear["gain"], "not clearly different"
        if gain["low"] is not None and gain["low"] * gain["high"] > 0:
            verdict = "clearly less" if gain["value"] > 0 else "clearly more"
        sentences.append(f"A plain linear model scores {measure.show(linear['score'])}, {verdict}.")
    return sentences


def _weak_classes(found: Findings) -> list[str]:
    classes, sentences = found["classes"], []
    if classes["below_chance"]:
        sentences.append(f"It does worse than chance on {named(classes['below_chance'])}.")
    if classes["near_chance"]:
        sentences.append(
            f"It is no clear improvement on chance for {named(classes['near_chance'])}."
        )
    if seldom := classes["seldom_found"]:
        worst, others = seldom[0], len(seldom) - 1
        rest = f", and under half of {counted(others, 'other class')}" if others else ""
        sentences.append(
            f"Its tags find {worst['found']:,} of the {counted(worst['positives'], 'item')} of "
            f"{named([worst['class']])}{rest}."
        )
    return sentences


def _views(found: Findings) -> list[str]:
    views, matter, show = found["views"], found["views_that_matter"], MEASURES[found["task"]].show
    if not views:
        return []
    if len(views) == 1:
        return [f"There is only one view, {named([views[0]['view']])}."]
    if not matter:
        return ["No view can be shown to matter."]
    sentences = [f"{named(matter)} {'matters' if len(matter) == 1 else 'matter'}"]
    if others := len(views) - len(matter):
        sentences[0] += f"; no use was found for {counted(others, 'other view')}"
    sentences[0] += "."
    useful = [view for view in views if view["matters"]]
    if len(useful) > 1:
        missed = [view["view"] for view in useful if (view["drop_low"] or 0) > 0]
        best = max(useful, key=lambda view: view["alone"])
        sentences += [
            f"The score clearly falls without {named(missed)}."
            if missed
            else "They stand in for each other: no single one is clearly missed.",
            f"Alone, {named([best['view']])} does best ({show(best['alone'])}).",
        ]
    return sentences


def _transfer(found: Findings) -> list[str]:
    stage, show = found["second_stage"], MEASURES[found["task"]].show_finely
    if not stage:
        return []
    one, many = _nouns(found)
    other = (
        "the paper's baseline" if stage["is_papers_comparison"] else "the same method without them"
    )
    scores = (
        f"When each {one} may use the predictions for the others, the score is "
        f"{show(stage['score'])}; for {other} it is {show(stage['baseline_score'])}."
    )
    if found["classes_help"]:
        return [f"Yes, the {many} help each other.", scores]
    if stage["gain"]["value"] > 0:
        return [f"The {many} do not clearly help each other.", scores, "That may be luck."]
    return [f"No, the {many} do not help each other.", scores]


def _commonest_error(found: Findings) -> str:
    error = found["commonest_error"]
    if error is None:
        return "The model makes no mistakes on these items."
    name = named([error["class"]])
    if found["task"] == "multiclass":
        other, items = named([error["taken_for"]]), counted(error["items"], "item")
        return f"Most often the model takes {name} for {other} ({items})."
    if found["task"] == "multilabel":
        missed, false = counted(error["missed"], "item"), error["false"]
        return f"The model errs most on {name}: it misses {missed} and wrongly tags {false:,}."
    worst = ", which it predicts worst," if found["classes"]["count"] > 1 else ""
    return (
        f"For {name}{worst} the model is off by {error['mae']:.3g} on average; the values spread "
        f"by {error['sd']:.3g}."
    )


def _suspects(found: Findings) -> list[str]:
    noun, count = "value" if found["task"] == "regression" else "label", found["suspects"]
    if not count:
        return [f"No {noun} in the data stands out as wrong."]
    return [f"{counted(count, noun)} in the data may be wrong (tables/suspects.csv)."]


def _trust(found: Findings) -> list[str]:
    copies, show, sentences = found["near_duplicates"], MEASURES[found["task"]].show, []
    if copies and (copies["share_of_test_items"] or copies["together"]):
        sentences = [
            f"{counted(copies['items'], 'item')} have a near-copy, and for "
            f"{copies['share_of_test_items']:.0%} of the test items one was learnt from."
        ]
        if together := copies["together"]:
            effect = (
                "That inflates the score" if copies["inflate_the_score"] else "That matters little"
            )
            sentences.append(
                f"{effect}: with near-copies kept together it is {show(together['score'])}."
            )
        else:
            sentences.append(
                "They are too alike to be split fairly, so the score may be far too high."
            )
    elif found["views"] is not None:  # a run, which looks for them
        sentences = ["No test item has a near-copy among the items that were learnt from."]
    units = found["model"]["tested_units"]
    if units < (FEW_GROUPS if found["groups"] else FEW_UNITS):
        tested = counted(units, "group" if found["groups"] else "item")
        sentences.append(f"With only {tested} tested, all figures are rough.")
    if few := found["classes"]["too_few"]:
        sentences.append(f"There are too few items to judge {named(few)}.")
    return sentences
