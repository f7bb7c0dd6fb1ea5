"""The findings in plain words, for a reader who knows no method's name."""

from typing import Any

from mtmkl.datasets.wording import counted
from mtmkl.evaluation.formatting import named
from mtmkl.evaluation.tasks import task_named
from mtmkl.tables.run import LINEAR

Findings = dict[str, Any]
"""As in ``findings.json``."""

QUALITY, VIEWS = "How good is the model?", "Which views matter?"
TRANSFER, ERRORS = "Do classes help each other?", "What does it get wrong?"
TRUST = "Can the score be believed?"

SLIM_LEAD = 0.2  # of the way from chance to a perfect score
SMALL = 0.02  # a difference in score that is not worth a sentence
FEW_LEAKED = 0.05  # of the test samples
FEW_UNITS, FEW_GROUPS = 30, 10


def summary(found: Findings) -> list[str]:
    return [headline(found), *answers(found).values()]


def headline(found: Findings) -> str:
    model, show = found["model"], task_named(found["task"]).metric.show
    if model["score"] is None:
        return "These labels cannot judge the model: no class has samples both with and without it."
    scores = f"scores {show(model['score'])}, where chance scores {show(model['chance'])}"
    if grouped := _without_duplicates(found):
        apart, lower = show(model["score"]), show(grouped["score"])
        return f"The model scores {apart}, but only {lower} without the help of near-duplicates."
    if not found["beats_chance"]:
        return f"The model is not clearly better than chance: it {scores}."
    best = max(score for score in (model["score"], model["cross_validated"]) if score is not None)
    if best - model["chance"] < SLIM_LEAD * (1 - model["chance"]):
        return f"The model is only a little better than chance: it {scores}."
    return f"The model {scores}."


def answers(found: Findings) -> dict[str, str]:
    """By question. Those that do not arise are left out."""
    given = {
        QUALITY: [*_quality(found), *_weak_classes(found)],
        VIEWS: _views(found),
        TRANSFER: _transfer(found),
        ERRORS: _errors(found),
        TRUST: _trust(found),
    }
    return {question: " ".join(sentences) for question, sentences in given.items() if sentences}


def _without_duplicates(found: Findings) -> Findings | None:
    """The score with near-duplicates kept together, if they inflate it."""
    duplicates = found["near_duplicates"]
    return duplicates["together"] if duplicates and duplicates["inflate_the_score"] else None


def _quality(found: Findings) -> list[str]:
    model, linear, metric = found["model"], found["linear"], task_named(found["task"]).metric
    if model["score"] is None:
        return []
    sentences, show = [f"The score is {metric.meaning}."], metric.show
    if grouped := _without_duplicates(found):
        verdict = "beats" if found["beats_chance"] else "does not clearly beat"
        return [
            *sentences,
            f"Without near-duplicates its 95% confidence interval is {show(grouped['low'])} to "
            f"{show(grouped['high'])}, and it {verdict} chance ({show(grouped['chance'])}).",
        ]
    if model["low"] is not None:
        low, high, crossed = model["low"], model["high"], model["cross_validated"]
        sentences.append(f"Its 95% confidence interval is {show(low)} to {show(high)}.")
        if crossed is not None and not low - SMALL <= crossed <= high + SMALL:
            sentences.append(
                f"That is after learning from {counted(model['train_items'], 'sample')}; "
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
            f"The predicted labels find {worst['found']:,} of the "
            f"{counted(worst['positives'], 'sample')} of {named([worst['class']])}{rest}."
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
    gain = stage["gain"]["value"]
    shown = task_named(found["task"]).metric.show_finely(abs(gain))
    change = f"{'raises' if gain > 0 else 'lowers'} the score by {shown}"
    if abs(gain) < 0.0005:
        change = "hardly changes the score" if gain else "does not change the score"
    effect = f"letting each class use the predictions for the others {change}"
    if stage["is_papers_comparison"]:
        effect += ", against the paper's baseline"
    if found["classes_help"]:
        return [f"Yes, the classes help each other: {effect}."]
    if gain >= 0.0005:
        return [f"The classes do not clearly help each other: {effect}, which may be chance."]
    return [f"There is no sign that the classes help each other: {effect}."]


def _errors(found: Findings) -> list[str]:
    task, error = task_named(found["task"]), found["commonest_error"]
    suspects = counted(found["suspects"], task.entry_noun)
    return [
        task.describe_error(error, found["classes"]["count"])
        if error
        else "The model makes no mistakes on these samples.",
        f"In the data, {suspects} may be wrong, or just hard (tables/suspects.csv)."
        if found["suspects"]
        else f"No {task.entry_noun} in the data stands out as wrong.",
    ]


def _trust(found: Findings) -> list[str]:
    sentences = _near_duplicates(found) if found["views"] is not None else []  # only a run looks
    units = found["model"]["tested_units"]
    if units < (FEW_GROUPS if found["groups"] else FEW_UNITS):
        tested = counted(units, "group" if found["groups"] else "sample")
        sentences.append(f"With only {tested} tested, all figures are rough.")
    if few := found["classes"]["too_few"]:
        what = "samples or groups" if found["groups"] else "samples"
        sentences.append(f"There are too few {what} to judge {named(few)}.")
    return sentences


def _near_duplicates(found: Findings) -> list[str]:
    duplicates, show = found["near_duplicates"], task_named(found["task"]).metric.show
    if not duplicates:
        return ["No test sample was found to have a near-duplicate among the samples learnt from."]
    leaked = duplicates["share_of_test_items"]
    alike = f"{counted(duplicates['items'], 'sample')} look like near-duplicates of others"
    if not leaked:
        return [f"{alike}; each was held out with its copies."]
    leak = f"{alike}, and {leaked:.0%} of the test samples have one on the other side of the split."
    if leaked < FEW_LEAKED:
        leak = f"Only {alike}."
        if not duplicates["together"]:
            return [leak]
    if not duplicates["together"]:
        return [leak, "They are too alike to be split fairly, so the score may be far too high."]
    together, apart = show(duplicates["together"]["score"]), show(duplicates["score_apart"])
    scores = f"cross-validation gives {together} with them kept together, and {apart} without"
    if not duplicates["inflate_the_score"]:
        return [leak, f"That is not shown to matter: {scores}."]
    return [
        f"The higher score cannot be believed: {leak} That inflates it: {scores}.",
        "The comparison of methods has their help too; the classes, views and errors do not.",
    ]
