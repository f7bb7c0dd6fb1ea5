"""A saved model on newly labelled data: how good it is, and what it gets wrong."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from mtmkl.records import Labels
from mtmkl.report import answers, registry
from mtmkl.report.blocks import Section
from mtmkl.report.files import write_outputs
from mtmkl.report.findings import Findings, findings
from mtmkl.report.folder import Folder
from mtmkl.report.page import render
from mtmkl.report.parts import model
from mtmkl.report.run_record import subject
from mtmkl.results.run import HeldOut, Run
from mtmkl.results.scope import data_facts
from mtmkl.results.scoreboard import Scoreboard
from mtmkl.storage import write_json, write_text
from mtmkl.tables.held_out import class_scores
from mtmkl.tasks import task_named


def evaluate(
    out: Path | None,
    items: list[str],
    classes: list[str],
    task: str,
    truth: np.ndarray,
    predictions: np.ndarray,
    *,
    scores: np.ndarray | None = None,
    method: str = "the model",
    groups: np.ndarray | None = None,
    thresholds: np.ndarray | None = None,
    warnings: Sequence[str] = (),
    image_root: Path | None = None,
    grey_ranges: dict[str, list[float]] | None = None,
    average_precision: str = "voc2009",
) -> Findings:
    """Return the findings, with each class's scores. With ``out``, write them and a page there.

    ``truth`` is as in `Labels`, and every item has predictions. ``scores`` are those before
    calibration, which name the class if there is one an item.
    """
    data = Labels(items, classes, truth, groups, task=task)
    held_out = HeldOut(method, predictions, predictions if scores is None else scores, thresholds)
    tested = [np.arange(len(items))], {method: [held_out.scores]}
    board = Scoreboard(task_named(task, average_precision), truth, data.units, *tested)
    run = Run(data, board, held_out, image_root, grey_ranges)
    found = findings(
        run, class_scores=class_scores(run).to_dict("records"), warnings=list(warnings)
    )
    if out is not None:
        _write(run, found, out)
    return found


def evaluation_files(task: str, has_images: bool) -> list[str]:
    """What `evaluate` writes, so that a caller can first see that it replaces no one's file."""
    outputs = registry.outputs(data_facts(task, has_images))
    return [*(file for each in outputs for file in each.files), "findings.json", "report.html"]


def _write(run: Run, found: Findings, out: Path) -> None:
    has_images = run.image_root is not None
    write_outputs(run, registry.outputs(data_facts(run.task, has_images)), out)
    write_json(out / "findings.json", found)
    files = Folder(out / file for file in evaluation_files(run.task, has_images))
    sections = [
        Section(answers.QUALITY, model.quality(found, files)),
        Section(answers.ERRORS, model.errors(found, files)),
    ]
    about = subject(run.task, len(run.data.items), len(run.data.classes), has_images)
    notes = [f"Warning: {each}" for each in found["warnings"]]
    write_text(out / "report.html", render(about, found, files, sections, notes))
