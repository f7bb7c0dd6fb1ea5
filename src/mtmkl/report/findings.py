"""The answers to a reader's five questions, as the plain values of ``findings.json``."""

import math
from collections import Counter
from dataclasses import asdict
from typing import Any

import numpy as np

from mtmkl.report.answers import summary
from mtmkl.results.measures import MEASURES, rate_classes
from mtmkl.results.run import APART, LINEAR, Run
from mtmkl.results.scoreboard import Scoreboard
from mtmkl.tables import held_out
from mtmkl.tables.model import importance

Findings = dict[str, Any]

VERSION = 1
SELDOM = 0.5  # a recall below this is worth a sentence


def findings(run: Run, **more: object) -> Findings:
    """A question that does not arise has the answer None."""
    model, views = _model(run), _views(run)
    second_stage, copies = _second_stage(run), _near_duplicates(run)
    # Near-copies let a model recall labels that it could never predict.
    boards = filter(None, [run.board, run.together])
    found = {
        "version": VERSION,
        "task": run.task,
        "beats_chance": all(board.beats_chance(run.model.method) for board in boards),
        "classes_help": second_stage and run.board.beats(*run.pair),
        "views_that_matter": views and [view["view"] for view in views if view["matters"]],
        "model": model,
        "linear": _linear(run),
        "classes": _classes(run),
        "views": views,
        "second_stage": second_stage,
        "commonest_error": _commonest_error(run),
        "suspects": len(held_out.suspects(run)),
        "near_duplicates": copies,
        "landmarks": run.assessment and run.assessment.landmarks,
        "left_out": run.assessment.left_out if run.assessment else [],
        "items": len(run.data.items),
        "groups": None if run.data.groups is None else len(np.unique(run.data.groups)),
    }
    found = _plain(found | more)
    return {"summary": summary(found), **found}


def _model(run: Run) -> Findings:
    found = {
        "method": run.model.method,
        "measure": MEASURES[run.task].name,
        **_against_chance(run, run.board),
        "splits": len(run.board.tests),
        "test_items": round(np.mean([len(test) for test in run.board.tests])),
        "tested_units": run.board.tested_units,
    }
    if not run.splits:
        return found | {"train_items": None, "cross_validated": None}
    return found | {
        "train_items": round(np.mean([fit.train_items for fit in run.fits])),
        "cross_validated": np.nanmean(
            rate_classes(run.board.task, run.data.labels, run.model.scores)
        ),
    }


def _against_chance(run: Run, board: Scoreboard) -> Findings:
    score = board.score(run.model.method)
    p = board.p_of_chance(run.model.method)
    return {
        "score": score.value,
        "low": score.low,
        "high": score.high,
        "chance": board.chance,
        "p": p,
    }


def _linear(run: Run) -> Findings | None:
    if LINEAR not in run.board.scores or run.model.method == LINEAR:
        return None
    score, gain = run.board.score(LINEAR), run.board.gain(run.model.method, LINEAR)
    return {"score": score.value, "low": score.low, "high": score.high, "gain": asdict(gain)}


def _classes(run: Run) -> Findings:
    table = held_out.class_scores(run)
    found = {
        "count": len(table),
        "below_chance": table["class"][table["note"] == held_out.BELOW_CHANCE].tolist(),
        "near_chance": table["class"][table["note"] == held_out.NEAR_CHANCE].tolist(),
        "too_few": table["class"][table["too_few"]].tolist(),
        "seldom_found": [],
    }
    if "recall" in table:
        seldom = table[table["recall"] < SELDOM].sort_values("recall", kind="stable")
        counts = seldom.assign(found=(seldom["recall"] * seldom["positives"]).round().astype(int))
        found["seldom_found"] = counts[["class", "found", "positives"]].to_dict("records")
    return found


def _commonest_error(run: Run) -> Findings | None:
    """A class and what it is taken for, its missed and false tags, or the worst target's error."""
    truth, classes = run.data.labels, run.data.classes
    if run.task == "regression":
        worst = held_out.class_scores(run).dropna(subset="r2").nsmallest(1, "r2")
        return next(iter(worst[["class", "mae", "sd"]].to_dict("records")), None)
    missed, false = (truth == 1) & ~run.tags, (truth == -1) & run.tags
    if not (missed.any() or false.any()):
        return None
    if run.task == "multilabel":
        at = (missed | false).sum(axis=0).argmax()
        return {"class": classes[at], "missed": missed[:, at].sum(), "false": false[:, at].sum()}
    pairs = Counter(zip(missed.nonzero()[1], false.nonzero()[1], strict=True))
    (((true, guess), count),) = pairs.most_common(1)
    return {"class": classes[true], "taken_for": classes[guess], "items": count}


def _views(run: Run) -> list[Findings] | None:
    if run.importance is None:
        return None
    return importance(run).sort_values("drop", ascending=False, kind="stable").to_dict("records")


def _second_stage(run: Run) -> Findings | None:
    if not run.comparison.method or len(run.data.classes) < 2:
        return None
    method, baseline = run.pair
    return {
        "method": method,
        "baseline": baseline,
        "related": run.comparison.related,
        "is_papers_comparison": run.settings["paper_comparison"],
        "score": run.board.by_split(method).mean(),
        "baseline_score": run.board.by_split(baseline).mean(),
        "gain": asdict(run.board.gain(method, baseline)),
    }


def _near_duplicates(run: Run) -> Findings | None:
    if run.clusters is None:
        return None
    sizes = np.bincount(run.clusters)
    found = {
        "items": sizes[sizes > 1].sum(),
        "clusters": (sizes > 1).sum(),
        "share_of_test_items": run.leaked_share,
    }
    if run.together is None:
        return found | {"score_apart": None, "together": None, "inflate_the_score": None}
    return found | {
        "score_apart": run.together.by_split(APART).mean(),
        "together": _against_chance(run, run.together),
        "inflate_the_score": run.is_inflated,
    }


def _plain(value: Any) -> Any:
    """As JSON can hold it, which has no NaN and no infinity."""
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_plain, value))
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value
