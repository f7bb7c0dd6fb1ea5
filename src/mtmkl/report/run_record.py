"""The end of every report: the data, the settings, the versions and the time of each stage."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from mtmkl.datasets.summary import FORMAT_TITLES
from mtmkl.datasets.wording import counted
from mtmkl.report.blocks import Block, Folded, Section, Table

WHOLE_NUMBER = "{:,.0f}".format
MOST_OPEN_ROWS = 12


def subject(task: str, items: int, classes: int, are_images: bool) -> str:
    learnt = counted(classes, "target" if task == "regression" else "class")
    return f"{counted(items, 'image' if are_images else 'item')}, {learnt}"


def subject_of(summary: Mapping[str, Any]) -> str:
    sizes = summary["items"], len(summary["classes"])
    return subject(summary["task"], *sizes, bool(summary["image_root"]))


def data_caveats(summary: Mapping[str, Any]) -> list[str]:
    """What a reader of the finding alone should still know about the data."""
    counts = {
        "file": (len(summary["skipped"]), " skipped"),
        "class": (len(summary["left_out_classes"]), " left out"),
        "warning": (sum(each["severity"] == "warning" for each in summary["problems"]), ""),
    }
    phrases = [counted(count, noun) + fate for noun, (count, fate) in counts.items() if count]
    return [f"See Data below: {', '.join(phrases)}."] if phrases else []


def data_section(summary: Mapping[str, Any]) -> Section:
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
        table = Table.of("What the check found.", problems)
        title = f"{counted(len(problems), 'remark')} from the check"
        blocks.append(table if len(problems) <= MOST_OPEN_ROWS else Folded(title, [table]))
    if summary["skipped"]:
        skipped = pd.DataFrame(summary["skipped"].items(), columns=["File", "Why"])
        title = f"{counted(len(skipped), 'file')} skipped"
        blocks.append(Folded(title, [Table.of("These took no part in the run.", skipped)]))

    counts = pd.DataFrame(summary["counts"].items(), columns=["Class", "Count"])
    if summary["left_out_classes"]:
        counts["Used"] = ["yes" if name in summary["classes"] else "no" for name in counts["Class"]]
    blocks.append(
        Table.of(
            "Items of each class, or with a value.", counts, {"Count": WHOLE_NUMBER}, bars="Count"
        )
    )
    return Section("Data", blocks)


def run_section(provenance: Mapping[str, Any], costs: pd.DataFrame) -> Section:
    """``costs`` has one row a job: ``stage, started, seconds, cpu_seconds, peak_mb``."""
    blocks: list[Block] = [_time_table(costs)] if len(costs) else []
    machine = {key: value for key, value in provenance.items() if key != "settings"}
    for title, values in (("Settings", provenance["settings"]), ("Versions and machine", machine)):
        frame = pd.DataFrame(_flatten(values), columns=["Name", "Value"])
        blocks.append(Folded(title, [Table.of("As in provenance.json.", frame)]))
    return Section("The run", blocks)


def _time_table(costs: pd.DataFrame) -> Table:
    stages = costs.sort_values("started").groupby("stage", sort=False)
    frame = pd.DataFrame(
        {
            "Jobs": stages.size(),
            "Seconds": stages["seconds"].sum(),
            "CPU seconds": stages["cpu_seconds"].sum(),
            "Peak MB": stages["peak_mb"].max(),
        }
    )
    formats = dict.fromkeys(frame, WHOLE_NUMBER)
    formats |= dict.fromkeys(["Seconds", "CPU seconds"], "{:,.1f}".format)
    caption = "The time of each stage, summed over its jobs, of which several may run at once."
    return Table.of(caption, frame.reset_index(names="Stage"), formats, bars="Seconds")


def _flatten(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            yield prefix + key, text
