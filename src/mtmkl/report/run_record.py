"""The end of every report: the data, the settings, the versions and the time of each stage."""

import json
from collections.abc import Mapping
from typing import Any

import pandas as pd

from mtmkl.datasets.summary import FORMAT_TITLES
from mtmkl.datasets.wording import counted
from mtmkl.evaluation.formatting import WHOLE, Headings
from mtmkl.evaluation.tasks import task_named
from mtmkl.report.page import Block, Folded, Grid

MOST_OPEN_ROWS = 12
TIME_HEADINGS: Headings = {
    "stage": "Stage",
    "step": ("Jobs", WHOLE),
    "seconds": ("Seconds", "{:,.1f}".format),
    "cpu_seconds": ("CPU seconds", "{:,.1f}".format),
    "peak_mb": ("Peak MB", WHOLE),
}


def subject(task: str, samples: int, classes: int, are_images: bool) -> str:
    learnt = counted(classes, task_named(task).column_noun)
    return f"{counted(samples, 'image' if are_images else 'sample')}, {learnt}"


def subject_of(summary: Mapping[str, Any]) -> str:
    sizes = summary["items"], len(summary["classes"])
    return subject(summary["task"], *sizes, bool(summary["image_root"]))


def data_caveats(summary: Mapping[str, Any]) -> list[str]:
    """What a reader of the finding alone should still know about the data."""
    counts = {
        "file": (len(summary["skipped"]), " skipped"),
        "class": (len(summary["left_out_classes"]), " left out"),
        "warning": (sum(problem["severity"] == "warning" for problem in summary["problems"]), ""),
    }
    phrases = [counted(count, noun) + fate for noun, (count, fate) in counts.items() if count]
    return [f"See Data below: {', '.join(phrases)}."] if phrases else []


def data_section(summary: Mapping[str, Any]) -> list[Block]:
    text = f"{subject_of(summary)}, read as {FORMAT_TITLES[summary['format']]}."
    if summary["groups"]:
        text += f" Its {counted(summary['groups'], 'group')} were kept whole in every split."
    if summary["split"]:
        text += " The data came with its own split."
    if not summary["problems"]:
        text += " The check found no problems."
    blocks: list[Block] = [text]

    if summary["problems"]:
        problems = pd.DataFrame(summary["problems"]).rename(columns=str.capitalize)
        table = Grid("What the check found.", problems)
        title = f"{counted(len(problems), 'remark')} from the check"
        blocks.append(table if len(problems) <= MOST_OPEN_ROWS else Folded(title, [table]))
    if summary["skipped"]:
        skipped = pd.DataFrame(summary["skipped"].items(), columns=["File", "Why"])
        title = f"{counted(len(skipped), 'file')} skipped"
        blocks.append(Folded(title, [Grid("These took no part in the run.", skipped)]))

    counts = pd.DataFrame(summary["counts"].items(), columns=["name", "count"])
    notes = counts["name"].isin(summary["classes"]).map({True: "", False: "left out"})
    noun = task_named(summary["task"]).column_noun
    headings: Headings = {"name": noun.capitalize(), "count": ("Samples", WHOLE)}
    blocks.append(Grid(f"The samples of each {noun}.", counts, headings, notes, bars="count"))
    return blocks


def run_section(provenance: Mapping[str, Any], costs: pd.DataFrame) -> list[Block]:
    """``costs`` has one row a job: ``stage, step, started, seconds, cpu_seconds, peak_mb``."""
    blocks: list[Block] = [_time_table(costs)] if len(costs) else []
    machine = {key: value for key, value in provenance.items() if key != "settings"}
    for title, values in (("Settings", provenance["settings"]), ("Versions and machine", machine)):
        (flat,) = pd.json_normalize(values).to_dict("records")
        frame = pd.DataFrame({"Name": list(flat), "Value": map(_as_text, flat.values())})
        blocks.append(Folded(title, [Grid("As in provenance.json.", frame)]))
    return blocks


def _time_table(costs: pd.DataFrame) -> Grid:
    totals = {"step": "size", "seconds": "sum", "cpu_seconds": "sum", "peak_mb": "max"}
    stages = costs.sort_values("started").groupby("stage", sort=False, as_index=False).agg(totals)
    caption = "The time of each stage, summed over its jobs, of which several may run at once."
    return Grid(caption, stages, TIME_HEADINGS, bars="seconds")


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
