"""A saved model on newly labelled data: how good it is, and what it gets wrong."""

from collections.abc import Sequence
from pathlib import Path

from mtmkl.io.storage import write_json, write_text
from mtmkl.report import answers, registry
from mtmkl.report.files import write_outputs
from mtmkl.report.findings import findings
from mtmkl.report.page import Folder, render
from mtmkl.report.parts import model
from mtmkl.report.run_record import subject
from mtmkl.report.trust import Findings
from mtmkl.tables.model import class_scores
from mtmkl.tables.run import Run
from mtmkl.tables.scope import data_facts


def evaluate(run: Run, out: Path | None, warnings: Sequence[str] = ()) -> Findings:
    """Return the findings, with each class's scores. With ``out``, write them and a page there."""
    scores = class_scores(run).to_dict("records")
    found = findings(run, class_scores=scores, warnings=list(warnings))
    if out is None:
        return found
    task, has_images = run.task.name, run.image_root is not None
    write_outputs(run, registry.outputs(data_facts(task, has_images)), out)
    write_json(out / "findings.json", found)
    files = Folder([out / file for file in evaluation_files(task, has_images)])
    sections = {
        answers.QUALITY: model.quality(found, files),
        answers.ERRORS: model.errors(found, files),
    }
    about = subject(task, len(run.data.samples), len(run.data.classes), has_images)
    notes = [f"Warning: {warning}" for warning in warnings]
    write_text(out / "report.html", render(about, found, files, sections, notes))
    return found


def evaluation_files(task: str, has_images: bool) -> list[str]:
    """What `evaluate` writes, so that a caller can first see that it replaces no one's file."""
    outputs = registry.outputs(data_facts(task, has_images))
    return [*(file for output in outputs for file in output.files), "findings.json", "report.html"]
