"""Whether the score can be believed: a verdict, and its reasons."""

from typing import Any

from mtmkl.datasets.wording import counted
from mtmkl.evaluation.confounders import LEFT_OUT, MISSING
from mtmkl.evaluation.folds import FORWARD, GIVEN
from mtmkl.evaluation.formatting import named
from mtmkl.evaluation.tasks import task_named

Findings = dict[str, Any]
"""As in ``findings.json``."""

FEW_LEAKED = 0.05  # of the test samples
FEW_UNITS, FEW_GROUPS = 30, 10
NAMED_CONFOUNDERS = 2


def trust(found: Findings) -> list[str]:
    duplicates = found["near_duplicates"] or {}
    doubts = [*_confounders(found), *_too_few(found)]
    is_leaky = duplicates.get("share_of_test_items", 0) >= FEW_LEAKED and not duplicates["together"]
    if duplicates.get("inflate_the_score") or any(own["explains"] for own in found["confounders"]):
        verdict = "The score cannot be believed."
    elif doubts or is_leaky or found["model"]["chance"] == 1 or _fails_on_new_batches(found):
        verdict = "Read the score with care."
    else:
        verdict = "The score can be believed, as far as the data can show."
    if not found["model"]["protocol"]:  # new data, of which nothing more is known
        return [verdict, *doubts] if doubts else []
    return [verdict, *doubts, *_held_out(found), *_near_duplicates(found)]


def confounder_name(confounder: Findings) -> str:
    is_pattern = confounder["kind"] in (MISSING, LEFT_OUT)
    return "the missing values of " * is_pattern + named([confounder["column"]])


def _confounders(found: Findings) -> list[str]:
    show, sentences = task_named(found["task"]).metric.show, []
    for own in found["confounders"][:NAMED_CONFOUNDERS]:
        alone = f"A guess from {confounder_name(own)} alone scores {show(own['score_alone'])}"
        if own["kind"] == LEFT_OUT:
            sentences.append(f"{alone}: only one class has values there, so the model ignores it.")
        elif own["score_within"] is None:
            unless = "" if own["explains"] else ", unless it is another name for the label"
            sentences.append(
                f"{alone}, and each of its levels has one label. The model may have learnt just "
                f"that{unless}."
            )
        else:
            auc = f" (AUC {own['auc_within']:.2f})" if own.get("auc_within") is not None else ""
            sentences.append(
                f"{alone}; within its levels the model scores {show(own['score_within'])}{auc}."
            )
    return sentences


def _too_few(found: Findings) -> list[str]:
    units, sentences = found["model"]["tested_units"], []
    if units < (FEW_GROUPS if found["groups"] else FEW_UNITS):
        tested = counted(units, "group" if found["groups"] else "sample")
        sentences.append(f"With only {tested} tested, all figures are rough.")
    if few := found["classes"]["too_few"]:
        what = "samples or groups" if found["groups"] else "samples"
        sentences.append(f"There are too few {what} to judge {named(few)} closely.")
    return sentences


def _fails_on_new_batches(found: Findings) -> bool:
    by_batch, low = found["by_batch"], found["model"]["low"]
    return bool(by_batch and low is not None and by_batch["score"] < low)


def _held_out(found: Findings) -> list[str]:
    protocol = found["model"]["protocol"]
    how = {
        FORWARD: "It was tested on later samples than it learnt from",
        GIVEN: "It was tested on the test part of your split",
    }.get(protocol, "No fit saw the samples that it was tested on")
    groups = f", with each of the {found['groups']:,} groups kept whole" if found["groups"] else ""
    sentences = [f"{how}{groups}."]
    if by_batch := found["by_batch"]:
        score = task_named(found["task"]).metric.show_interval(by_batch)
        sentences.append(f"Leaving out one batch at a time, it scores {score}.")
    return sentences


def _near_duplicates(found: Findings) -> list[str]:
    duplicates, show = found["near_duplicates"], task_named(found["task"]).metric.show
    if not duplicates:
        return ["No near-duplicates were found."]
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
        f"{leak} That inflates the score: {scores}.",
    ]
