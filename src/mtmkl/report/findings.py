"""The answers to a reader's five questions, as the plain values of ``findings.json``."""

import json
from dataclasses import asdict

import numpy as np

from mtmkl.evaluation.scoreboard import Scoreboard
from mtmkl.evaluation.tasks.base import BELOW_CHANCE, NEAR_CHANCE
from mtmkl.report.answers import Findings, summary
from mtmkl.tables.model import class_scores, importance, suspects
from mtmkl.tables.run import APART, LINEAR, Run

VERSION = 1
SELDOM = 0.5  # a recall below this is worth a sentence


def findings(run: Run, **more: object) -> Findings:
    """A question that does not arise has the answer None."""
    views, second_stage = _views(run), _second_stage(run)
    # Near-duplicates let a model recall labels that it could never predict.
    boards = filter(None, [run.board, run.together])
    found = {
        "version": VERSION,
        "task": run.task.name,
        "beats_chance": all(board.beats_chance(run.model.method) for board in boards),
        "classes_help": second_stage and run.board.beats(*run.pair),
        "views_that_matter": views and [view["view"] for view in views if view["matters"]],
        "model": _model(run),
        "linear": _linear(run),
        "classes": _classes(run),
        "views": views,
        "second_stage": second_stage,
        "commonest_error": run.task.commonest_error(run.data, run.model),
        "suspects": len(suspects(run)),
        "near_duplicates": _near_duplicates(run),
        "landmarks": run.assessment and run.assessment.landmarks,
        "left_out": run.assessment.left_out if run.assessment else [],
        "items": len(run.data.samples),
        "groups": None if run.data.groups is None else len(np.unique(run.data.groups)),
    }
    # As JSON can hold it, which has no NaN and no infinity.
    text = json.dumps(found | more, default=np.generic.item)
    found = json.loads(text, parse_constant=lambda name: None)
    return {"summary": summary(found), **found}


def _model(run: Run) -> Findings:
    found = {
        "method": run.model.method,
        "measure": run.task.metric.name,
        **_against_chance(run, run.board),
        "splits": len(run.board.tests),
        "test_items": round(np.mean([len(test) for test in run.board.tests])),
        "tested_units": run.board.tested_units,
    }
    if not run.splits:
        return found | {"train_items": None, "cross_validated": None}
    by_column = run.task.score_where_defined(run.data.labels, run.model.scores)
    train_samples = round(np.mean([fit.train_samples for fit in run.fits]))
    return found | {"train_items": train_samples, "cross_validated": np.nanmean(by_column)}


def _against_chance(run: Run, board: Scoreboard) -> Findings:
    p = board.p_of_chance(run.model.method)
    return _score(board, run.model.method) | {"chance": board.chance, "p": p}


def _score(board: Scoreboard, method: str) -> Findings:
    score = board.score(method)
    return {"score": score.value, "low": score.low, "high": score.high}


def _linear(run: Run) -> Findings | None:
    if LINEAR not in run.board.scores or run.model.method == LINEAR:
        return None
    return _score(run.board, LINEAR) | {"gain": asdict(run.board.gain(run.model.method, LINEAR))}


def _classes(run: Run) -> Findings:
    table = class_scores(run)
    found = {
        "count": len(table),
        "below_chance": table["class"][table["note"] == BELOW_CHANCE].tolist(),
        "near_chance": table["class"][table["note"] == NEAR_CHANCE].tolist(),
        "too_few": table["class"][table["too_few"]].tolist(),
        "seldom_found": [],
    }
    if "recall" in table:
        seldom = table[table["recall"] < SELDOM].sort_values("recall", kind="stable")
        counts = seldom.assign(found=(seldom["recall"] * seldom["positives"]).round().astype(int))
        found["seldom_found"] = counts[["class", "found", "positives"]].to_dict("records")
    return found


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
        "share_of_test_items": run.leaked_fraction,
    }
    if run.together is None:
        return found | {"score_apart": None, "together": None, "inflate_the_score": None}
    return found | {
        "score_apart": run.together.by_split(APART).mean(),
        "together": _against_chance(run, run.together),
        "inflate_the_score": run.is_inflated,
    }
