"""The answers to a reader's five questions, as the plain values of ``findings.json``."""

import json
from dataclasses import asdict

import numpy as np
import pandas as pd

from mtmkl.evaluation.cross_validated import COVARIATES_ALONE, LINEAR
from mtmkl.evaluation.scoreboard import Scoreboard
from mtmkl.evaluation.tasks.base import BELOW_CHANCE, NEAR_CHANCE
from mtmkl.methods.registry import row
from mtmkl.report.answers import summary
from mtmkl.report.trust import Findings
from mtmkl.tables.model import added_value, class_scores, importance, suspects
from mtmkl.tables.run import APART, Run

VERSION = 1
SELDOM = 0.5  # a recall below this is worth a sentence


def findings(run: Run, **more: object) -> Findings:
    """A question that does not arise has the answer None."""
    views, second_stage = _views(run), _second_stage(run)
    # Near-duplicates let a model recall labels that it could never predict.
    boards = filter(None, [run.evidence, run.together])
    is_explained = any(confounder["explains"] for confounder in run.confounders)
    found = {
        "version": VERSION,
        "task": run.task.name,
        "beats_chance": not is_explained
        and all(board.beats_chance(run.model.method) for board in boards),
        "classes_help": second_stage and _stages(run)[0].beats(*_stages(run)[1:]),
        "views_that_matter": views and [view["view"] for view in views if view["matters"]],
        "model": _model(run),
        "linear": _linear(run),
        "covariates": _covariates(run),
        "by_batch": run.by_batch and _score(run.by_batch, run.model.method),
        "confounders": run.confounders,
        "classes": _classes(run),
        "views": views,
        "second_stage": second_stage,
        "commonest_error": run.task.commonest_error(run.tested, run.model),
        "suspects": len(suspects(run)),
        "near_duplicates": _near_duplicates(run),
        "landmarks": run.assessment and run.assessment.landmarks,
        "exact_samples": run.assessment.exact_samples if run.assessment else 0,
        "left_out": run.assessment.left_out if run.assessment else [],
        "items": len(run.data.samples),
        "groups": None if run.data.groups is None else len(np.unique(run.data.groups)),
    }
    # As JSON can hold it, which has no NaN and no infinity.
    text = json.dumps(found | more, default=np.generic.item)
    found = json.loads(text, parse_constant=lambda name: None)
    return {"summary": summary(found), **found}


def _model(run: Run) -> Findings:
    board, assessed = run.evidence, run.assessment
    found = {
        "method": run.model.method,
        "measure": run.task.metric.name,
        **_against_chance(run, board),
        **(run.task.two_classes(run.tested, run.model) or {}),
        "naive_forecast": board.best_forecast if board.chance > board.blind_chance else None,
        "protocol": assessed and (assessed.protocol or "splits"),
        "splits": len(board.tests),
        "test_items": round(np.mean([len(test) for test in board.tests])),
        "tested_units": board.tested_units,
    }
    if not assessed:
        return found | {"train_items": None, "cross_validated": None}
    ranked = run.task.ranked(run.model.scores, run.model.predictions)
    sizes = (
        [assessed.train_samples] if assessed.protocol else [fit.train_samples for fit in run.fits]
    )
    return found | {
        "train_items": round(np.mean(sizes)),
        "cross_validated": pd.Series(
            run.task.score_where_defined(run.tested.labels, ranked)
        ).mean(),
        "folds": assessed.folds.max() + 1,
        "repeats": len(np.atleast_2d(assessed.folds)),
    }


def _against_chance(run: Run, board: Scoreboard) -> Findings:
    p = board.p_of_chance(run.model.method)
    return _score(board, run.model.method) | {"chance": board.chance, "p": p}


def _score(board: Scoreboard, method: str) -> Findings:
    score = board.score(method)
    return {"score": score.value, "low": score.low, "high": score.high}


def _linear(run: Run) -> Findings | None:
    board, method = run.evidence, run.model.method
    if LINEAR not in board.scores or method == LINEAR:
        return None
    return _score(board, LINEAR) | {"gain": asdict(board.gain(method, LINEAR))}


def _covariates(run: Run) -> Findings | None:
    """Their score alone, and what each view adds to it."""
    if COVARIATES_ALONE not in run.evidence.scores:
        return None
    views = added_value(run).sort_values("gain", ascending=False, kind="stable")
    return _score(run.evidence, COVARIATES_ALONE) | {"views": views.to_dict("records")}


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


def _stages(run: Run) -> tuple[Scoreboard, str, str]:
    """The scores, and the method with and without a second stage: the model's own, if it can be."""
    method, board = run.model.method, run.cross_validation
    if board and not run.settings["paper_comparison"] and (ablation := row(method).ablation):
        return board, method, ablation
    return run.board, *run.pair


def _second_stage(run: Run) -> Findings | None:
    if not run.comparison.method or len(run.data.classes) < 2:
        return None
    board, method, baseline = _stages(run)
    return {
        "method": method,
        "baseline": baseline,
        "related": run.comparison.related,
        "is_papers_comparison": run.settings["paper_comparison"],
        "score": board.by_split(method).mean(),
        "baseline_score": board.by_split(baseline).mean(),
        "gain": asdict(board.gain(method, baseline)),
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
