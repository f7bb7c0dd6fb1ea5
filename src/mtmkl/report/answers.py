"""The findings in plain words, for a reader who knows no method's name."""

from collections.abc import Mapping
from typing import Any

from mtmkl.datasets.wording import counted
from mtmkl.report.wording import amount, named
from mtmkl.results.measures import MEASURES
from mtmkl.results.run import LINEAR

Findings = Mapping[str, Any]

QUALITY, VIEWS = "How good is the model?", "Which views matter?"
TRANSFER, ERRORS = "Do classes help each other?", "What does it get wrong?"
TRUST = "Can the score be believed?"

SLIM_LEAD = 0.2  # of the way from chance to a perfect score
SMALL = 0.02  # a difference in score that is not worth a sentence
FEW_COPIES = 0.05  # of the test items
FEW_UNITS, FEW_GROUPS = 30, 10


def summary(found: Findings) -> list[str]:
    return [headline(found), *answers(found).values()]


def headline(found: Findings) -> str:
    model, show = found["model"], MEASURES[found["task"]].show
    if model["score"] is None:
        return "These labels cannot judge the model: no class has items both with and without it."
    scores = f"scores {show(model['score'])}, where guessing scores {show(model['chance'])}"
    if honest := _without_copies(found):
        apart, together = show(model["score"]), show(honest["score"])
        return f"The model scores {apart}, but only {together} without the help of near-copies."
    if not found["beats_chance"]:
        return f"The model is not clearly better than chance: it {scores}."
    best = max(each for each in (model["score"], model["cross_validated"]) if each is not None)
    if best - model["chance"] < SLIM_LEAD * (1 - model["chance"]):
        return f"The model is only a little better than chance: it {scores}."
    return f"The model {scores}."


def answers(found: Findings) -> dict[str, str]:
    """By question. Those that do not arise are left out."""
    given = {
        QUALITY: [*_quality(found), *_weak_classes(found)],
        VIEWS: _views(found),
        TRANSFER: _transfer(found),
        ERRORS: [_commonest_error(found), _suspects(found)],
        TRUST: _trust(found),
    }
    return {question: " ".join(sentences) for question, sentences in given.items() if sentences}


def _nouns(found: Findings) -> tuple[str, str]:
    return ("target", "targets") if found["task"] == "regression" else ("class", "classes")


def _without_copies(found: Findings) -> Findings | None:
    """The score with near-copies kept together, if they inflate it."""
    copies = found["near_duplicates"]
    return copies["together"] if copies and copies["inflate_the_score"] else None


def _quality(found: Findings) -> list[str]:
    model, linear, measure = found["model"], found["linear"], MEASURES[found["task"]]
    if model["score"] is None:
        return []
    sentences, show = [f"The score is {measure.meaning}."], measure.show
    if honest := _without_copies(found):
        verdict = "beats" if found["beats_chance"] else "does not clearly beat"
        return [
            *sentences,
            f"Without near-copies it lies between {show(honest['low'])} and "
            f"{show(honest['high'])}, which {verdict} guessing ({show(honest['chance'])}).",
        ]
    if model["low"] is not None:
        low, high, crossed = model["low"], model["high"], model["cross_validated"]
        sentences.append(f"Allowing for luck, it lies between {show(low)} and {show(high)}.")
        if crossed is not None and not low - SMALL <= crossed <= high + SMALL:
            sentences.append(
                f"That is after learning from {counted(model['train_items'], 'item')}; "
                f"cross-validated on all {found['items']:,}, it scores {show(crossed)}."
            )
    if model["method"] == LINEAR:
        sentences.append("The model is a plain linear one.")
    elif linear:
        gain, verdict = linear["gain"], "not clearly different"
        if gain["low"] is not None and gain["low"] * gain["high"] > 0:
            verdict = "clearly less" if gain["value"] > 0 else "clearly more"
        sentences.append(f"A plain linear model scores {show(linear['score'])}, {verdict}.")
    return sentences


def _weak_classes(found: Findings) -> list[str]:
    classes, sentences = found["classes"], []
    if classes["below_chance"]:
        sentences.append(f"The model does worse than chance on {named(classes['below_chance'])}.")
    if classes["near_chance"]:
        sentences.append(
            f"The model is no clear improvement on chance for {named(classes['near_chance'])}."
        )
    if seldom := classes["seldom_found"]:
        worst, others = seldom[0], len(seldom) - 1
        rest = f", and under half in {counted(others, 'other class')}" if others else ""
        sentences.append(
            f"The model's tags find {worst['found']:,} of the "
            f"{counted(worst['positives'], 'item')} of {named([worst['class']])}{rest}."
        )
    return sentences


def _views(found: Findings) -> list[str]:
    views, matter = found["views"], found["views_that_matter"]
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
            f"Alone, {named([best['view']])} does best.",
        ]
    return sentences


def _transfer(found: Findings) -> list[str]:
    """It gives a change and no scores, since the two methods need not be the model's."""
    stage = found["second_stage"]
    if not stage:
        return []
    (one, many), gain = _nouns(found), stage["gain"]["value"]
    shown = MEASURES[found["task"]].show_finely(abs(gain))
    change = f"{'raises' if gain > 0 else 'lowers'} the score by {shown}"
    if abs(gain) < 0.0005:
        change = "hardly changes the score" if gain else "does not change the score"
    effect = f"letting each {one} use the predictions for the others {change}"
    if stage["is_papers_comparison"]:
        effect += ", against the paper's baseline"
    if found["classes_help"]:
        return [f"Yes, the {many} help each other: {effect}."]
    if gain >= 0.0005:
        return [f"The {many} do not clearly help each other: {effect}, which may be luck."]
    return [f"There is no sign that the {many} help each other: {effect}."]


def _commonest_error(found: Findings) -> str:
    error = found["commonest_error"]
    if error is None:
        return "The model makes no mistakes on these items."
    name = named([error["class"]])
    if found["task"] == "multiclass":
        other, items = named([error["taken_for"]]), counted(error["items"], "item")
        if error["items"] == 1:
            return f"No mistake occurs twice; in one, the model takes {name} for {other}."
        return f"Most often the model takes {name} for {other} ({items})."
    if found["task"] == "multilabel":
        missed, false = counted(error["missed"], "item"), counted(error["false"], "wrong tag")
        return f"The model errs most on {name}: it misses {missed} and gives {false}."
    worst = ", which it predicts worst," if found["classes"]["count"] > 1 else ""
    return (
        f"For {name}{worst} the model is off by {amount(error['mae'])} on average; the values "
        f"spread by {amount(error['sd'])}."
    )


def _suspects(found: Findings) -> str:
    noun, count = "value" if found["task"] == "regression" else "label", found["suspects"]
    if not count:
        return f"No {noun} in the data stands out as wrong."
    return f"In the data, {counted(count, noun)} may be wrong, or just hard (tables/suspects.csv)."


def _trust(found: Findings) -> list[str]:
    sentences = _near_copies(found) if found["views"] is not None else []  # only a run looks
    units = found["model"]["tested_units"]
    if units < (FEW_GROUPS if found["groups"] else FEW_UNITS):
        tested = counted(units, "group" if found["groups"] else "item")
        sentences.append(f"With only {tested} tested, all figures are rough.")
    if few := found["classes"]["too_few"]:
        what = "items or groups" if found["groups"] else "items"
        sentences.append(f"There are too few {what} to judge {named(few)}.")
    return sentences


def _near_copies(found: Findings) -> list[str]:
    copies, show = found["near_duplicates"], MEASURES[found["task"]].show
    if not (copies and copies["share_of_test_items"]):
        return ["No test item was found to have a near-copy among the items learnt from."]
    share, items = copies["share_of_test_items"], counted(copies["items"], "item")
    leak = (
        f"{items} look like near-copies of others, and {share:.0%} of the test items have one on "
        "the other side of the split."
    )
    if share < FEW_COPIES:
        leak = f"Only {items} look like near-copies of others."
        if found.get("landmarks") and not copies["together"]:
            return [leak]
    if not copies["together"]:
        return [leak, "They are too alike to be split fairly, so the score may be far too high."]
    together, apart = show(copies["together"]["score"]), show(copies["score_apart"])
    scores = f"cross-validation gives {together} with them kept together, and {apart} without"
    if not copies["inflate_the_score"]:
        return [leak, f"That is not shown to matter: {scores}."]
    return [
        f"The higher score cannot be believed: {leak} That inflates it: {scores}.",
        "The classes, views and errors on this page have their help too. For honest ones, run "
        "again with --group-pattern or --group-column.",
    ]
