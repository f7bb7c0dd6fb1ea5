"""The findings in plain words, for a reader who knows no method's name."""

from collections import defaultdict

from mtmkl.datasets.wording import counted
from mtmkl.evaluation.confounders import LEFT_OUT
from mtmkl.evaluation.cross_validated import LINEAR
from mtmkl.evaluation.folds import FORWARD
from mtmkl.evaluation.formatting import named
from mtmkl.evaluation.scoreboard import LEVEL
from mtmkl.evaluation.tasks import task_named
from mtmkl.report.gene_sets import GENE_SETS, gene_set_answer
from mtmkl.report.trust import Findings, confounder_name, trust

QUALITY, VIEWS = "How good is the model?", "Which views matter?"
TRANSFER, ERRORS = "Do classes help each other?", "What does it get wrong?"
TRUST = "Can the score be believed?"

SLIM_LEAD = 0.2  # of the way from chance to a perfect score
VERDICTS = {
    "adds": "Adds to the other views: {}.",
    "redundant": "Redundant, with signal that the others have too: {}.",
    "informative": "Has signal alone, but whether it adds is inconclusive: {}.",
    "inconclusive": "Inconclusive, for there is too little data to tell: {}.",
    "none": "No use: {}.",
}
NAMED_GAINS = 3
SMALL = 0.02  # a difference in score that is not worth a sentence


def summary(found: Findings) -> list[str]:
    return [headline(found), *answers(found).values()]


def headline(found: Findings) -> str:
    model, metric = found["model"], task_named(found["task"]).metric
    if model["score"] is None:
        return "These labels cannot judge the model: no class has samples both with and without it."
    if model["chance"] >= 1 and not model["naive_forecast"] and model["protocol"]:
        return "The model cannot be judged: all the samples that it was tested on have one class."
    score, show = f"{metric.name_in_text} {metric.show_interval(model)}", metric.show
    if grouped := _without_duplicates(found):
        return f"The model has {score}, but only {show(grouped['score'])} without near-duplicates."
    for own in (own for own in found["confounders"] if own["kind"] != LEFT_OUT):
        name, alone = confounder_name(own), show(own["score_alone"])
        if own["explains"] and model["p"] < LEVEL:
            return f"The model has {score}, but shows no skill beyond {name}, with {alone} alone."
        if found["beats_chance"] and own["score_alone"] > model["low"]:
            return f"The model has {score}, but a guess from {name} alone has {alone}."
    rival = "a naive forecast" if model["naive_forecast"] else "chance"
    scores = f"{score}, where {rival} gives {show(model['chance'])}"
    if not found["beats_chance"]:
        rival = "chance or a naive forecast" if model["protocol"] == FORWARD else rival
        return f"The model is not clearly better than {rival}: {scores}."
    if model["score"] - model["chance"] < SLIM_LEAD * (1 - model["chance"]):
        return f"The model is only a little better than {rival}: {scores}."
    return f"The model has {scores}."


def answers(found: Findings) -> dict[str, str]:
    """By question. Those that do not arise are left out."""
    given = {
        QUALITY: [*_quality(found), *_weak_classes(found)],
        VIEWS: _added_value(found) or _views(found),
        GENE_SETS: gene_set_answer(found),
        TRANSFER: _transfer(found),
        ERRORS: _errors(found),
        TRUST: trust(found),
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
        without = f"Without near-duplicates it is {metric.show_interval(grouped)}"
        return [*sentences, f"{without}, and {verdict} chance ({show(grouped['chance'])})."]
    low, high, crossed = model["low"], model["high"], model["cross_validated"]
    if low is not None and crossed is not None and not low - SMALL <= crossed <= high + SMALL:
        sentences.append(
            f"That is after learning from {counted(model['train_items'], 'sample')}; "
            f"cross-validated on all {found['items']:,}, it scores {show(crossed)}."
        )
    if model.get("auc") is not None:
        positive, threshold = named([model["positive_class"]]), model["threshold"]
        rule = f", which is predicted from a probability of {threshold:.2f}," if threshold else ""
        sentences.append(
            f"The AUC is {show(model['auc'])}. For {positive}{rule} the sensitivity is "
            f"{show(model['sensitivity'])} and the specificity {show(model['specificity'])}."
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
    if classes["count"] == 1 or "auc" in found["model"]:  # the headline has said it all
        classes = classes | {"below_chance": [], "near_chance": []}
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
    if not (views := found["views"]):
        return []
    if len(views) == 1:
        return [f"There is only one view, {named([views[0]['view']])}."]
    kinds = defaultdict(list)
    for view in views:
        is_informative = view["verdict"] == "inconclusive" and view["matters"]
        kinds["informative" if is_informative else view["verdict"]].append(view["view"])
    return [text.format(named(kinds[kind])) for kind, text in VERDICTS.items() if kinds[kind]]


def _added_value(found: Findings) -> list[str]:
    if not (alone := found["covariates"]) or not alone["views"]:
        return []
    metric, views = task_named(found["task"]).metric, alone["views"]
    sentences = [f"The covariates alone score {metric.show_interval(alone)}."]
    for view in views[:NAMED_GAINS]:
        gain = {"score": view["gain"], "low": view["gain_low"], "high": view["gain_high"]}
        verdict = "adds to them" if (gain["low"] or 0) > 0 else "is not shown to add"
        sentences.append(
            f"{named([view['view']])} {verdict}: a gain of {metric.show_interval(gain)}."
        )
    if others := views[NAMED_GAINS:]:
        adding = sum((view["gain_low"] or 0) > 0 for view in others)
        sentences.append(f"Other views that clearly add: {adding:,} of {len(others):,}.")
    return sentences


def _transfer(found: Findings) -> list[str]:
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
