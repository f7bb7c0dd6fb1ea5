"""Gather a run's findings, tables, figures and records into ``report.html``."""

from pathlib import Path
from typing import Any

import pandas as pd

from mtmkl.io.storage import read_json, write_text
from mtmkl.methods.registry import landmarks_remark
from mtmkl.report import answers, run_record
from mtmkl.report.page import Folder, render
from mtmkl.report.parts import gene_sets, methods, model, protocol, second_stage, views
from mtmkl.steps.features import KEPT_VOCABULARY, Vocabulary
from mtmkl.steps.runner import recorded_costs


def write_report(
    results: list[Path],
    findings: Path,
    summary: Path,
    provenance: Path,
    vocabularies: list[Path],
    model_file: Path,
    page: Path,
) -> None:
    found, files = read_json(findings), Folder(results)
    data, made_with = read_json(summary), read_json(provenance)
    costs = _job_costs(findings.parent / "logs", [*results, model_file])
    could_be_pretrained = data["image_root"] and not made_with["settings"]["features"]["pretrained"]
    hints = [views.PRETRAINED_HINT] if could_be_pretrained else []
    stage, is_compared = found["second_stage"], files.has("kernel_shares")
    evidence = [second_stage.evidence(stage, files)] if stage and stage["gain"]["value"] else []
    # Unless the splits gave the model's score, what they show is about other fits than the model.
    relations = second_stage.second_stage(found, files)
    own, others = (relations, []) if found["model"]["protocol"] == "splits" else ([], relations)
    sections = {
        answers.QUALITY: model.quality(found, files),
        answers.VIEWS: [*views.views(files), *hints],
        answers.GENE_SETS: gene_sets.gene_sets(found, files),
        answers.TRANSFER: [*evidence, *own],
        answers.ERRORS: model.errors(found, files),
        answers.TRUST: model.trust(found, files),
        "Methods": protocol.methods_paragraph(found, data, made_with),
        "All methods compared": [*methods.methods(found, files), *others] if is_compared else [],
        "Data": run_record.data_section(data),
        "The run": run_record.run_section(made_with, costs),
    }
    notes = run_record.data_caveats(data)
    notes += filter(None, [landmarks_remark(found["landmarks"], found["left_out"])])
    notes += {KEPT_VOCABULARY for path in vocabularies if Vocabulary.load(path).is_kept}
    write_text(page, render(run_record.subject_of(data), found, files, sections, notes))


def _job_costs(logs: Path, products: list[Path]) -> pd.DataFrame:
    """What the runner noted beside each log, under the name of the step's module."""
    costs = _jobs_behind(products, recorded_costs(logs))
    return pd.DataFrame(costs).assign(stage=[cost["step"].split(".")[-2] for cost in costs])


def _jobs_behind(products: list[Path], jobs: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Only the jobs that led to these files: a folder also keeps the logs of earlier runs."""
    in_order = sorted(jobs, key=lambda job: job["started"])
    writer = {file: at for at, job in enumerate(in_order) for file in job["writes"]}
    found, pending = set(), list(map(str, products))
    while pending:
        at = writer.get(pending.pop())
        if at is not None and at not in found:
            found.add(at)
            pending += in_order[at]["reads"]
    return [in_order[at] for at in sorted(found)]
