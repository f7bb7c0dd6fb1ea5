"""From the fits to the tables, the figures and the findings."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from mtmkl.evaluation.tasks import HeldOutPredictions
from mtmkl.io import records
from mtmkl.io.storage import read_json, write_json
from mtmkl.methods.registry import row
from mtmkl.report.files import write_outputs
from mtmkl.report.findings import findings
from mtmkl.report.registry import OUTPUTS
from mtmkl.tables.run import Run, run_of


def tabulate(
    labels: Path,
    splits: list[Path],
    fits: list[Path],
    made: Path,
    files: list[str],
    methods: list[str],
    config: dict[str, Any],
) -> None:
    """Write the early tables. ``files`` names the first file of each."""
    run = _load(labels, splits, fits, methods, config)
    write_outputs(run, [OUTPUTS[file] for file in files], made)


def draw(
    labels: Path,
    splits: list[Path],
    fits: list[Path],
    assessment: Path,
    importance: Path,
    checks: list[Path],
    sweeps: list[Path],
    images: Path,
    made: Path,
    answers: Path,
    files: list[str],
    methods: list[str],
    config: dict[str, Any],
) -> None:
    """Write the figures, the other tables and the findings."""
    model, listing = records.Assessment.load(assessment), read_json(images)
    run = _load(labels, splits, fits, methods, config)
    # The model may hold a faster solver of the problem that a listed method solves.
    saved = {row(name, None, config["estimators"]).saved_as: name for name in run.board.scores}
    tested = model.method if model.method in run.board.scores else saved[model.method]
    run = replace(
        run,
        held_out=HeldOutPredictions(tested, model.predictions, model.scores, model.thresholds),
        image_root=listing["root"] and Path(listing["root"]),
        grey_ranges=listing.get("grey_ranges"),
        assessment=model,
        importance=records.Importance.load(importance),
        relation_checks=list(map(records.RelationCheck.load, checks)),
        scale_sweeps=list(map(records.ScaleSweep.load, sweeps)),
    )
    write_outputs(run, [OUTPUTS[file] for file in files], made)
    write_json(answers, findings(run))


def _load(
    labels: Path, splits: list[Path], fits: list[Path], methods: list[str], config: dict[str, Any]
) -> Run:
    parts = {split.number: split for split in map(records.Split.load, splits)}
    tested = [
        replace(fit, scores=fit.scores[parts[fit.split].test])
        for path in dict.fromkeys(fits)  # a file at a time: all samples' scores take much room
        for fit in records.load_fits([path])
    ]
    return run_of(records.Labels.load(labels), list(parts.values()), tested, methods, config)
