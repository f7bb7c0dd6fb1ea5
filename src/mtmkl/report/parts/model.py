"""How good the model is, what it gets wrong, and whether its score can be believed."""

import pandas as pd

from mtmkl.datasets.wording import counted
from mtmkl.evaluation.formatting import DECIMAL, PERCENT, Headings, format_p
from mtmkl.evaluation.tasks import task_named
from mtmkl.report.page import Block, Folded, Folder, Grid
from mtmkl.report.trust import Findings, confounder_name

THRESHOLD_HEADINGS: Headings = {
    "class": "Class",
    "threshold": ("Threshold", DECIMAL),
    "tuned_precision": ("Precision", PERCENT),
    "tuned_recall": ("Recall", PERCENT),
}


def quality(found: Findings, files: Folder) -> list[Block]:
    task, scores = task_named(found["task"]), files.table("class_scores")
    few = scores["too_few"].map({True: "too few samples to judge", False: ""})
    notes = (scores["note"].astype("string").fillna("") + "; " + few).str.strip("; ")
    is_run = found["model"]["cross_validated"] is not None
    caption = "Each sample is predicted by fits that never saw it. " * is_run
    links = files.links("class_scores")
    headings = {"class": task.column_noun.capitalize(), **task.score_headings}
    blocks: list[Block] = [
        Grid(caption + task.scores_caption, scores, headings, notes, links=links)
    ]
    if "threshold" in scores:
        caption = "The model also holds a threshold for each class, which finds more of a rare one."
        caption += " They were chosen on these same predictions, so expect a little less." * is_run
        grid = Grid(caption, scores, THRESHOLD_HEADINGS, links=links)
        blocks.append(Folded("Predicted labels by a threshold for each class", [grid]))
    return [*blocks, *files.pictures(*task.figures, "sample_map")]


def errors(found: Findings, files: Folder) -> list[Block]:
    task, text = task_named(found["task"]), "tables/predictions.csv has each sample's prediction."
    if files.has("suspects"):
        text += (
            " A suspect may still be the model's own mistake: check it before you change its "
            f"{task.entry_noun}."
        )
    blocks: list[Block] = [text]
    captions = {
        "suspects": f"The {task.entry_noun}s that are most likely wrong.",
        "mistakes": f"The {'other ' * files.has('suspects')}errors, the worst first.",
    }
    for name in filter(files.has, captions):
        cases = files.table(name)
        if "predicted" in task.case_headings:
            cases = cases.merge(files.table("best_guesses")[["item", "predicted"]], "left")
        headings = {"item": "Sample", **task.case_headings}
        grid = Grid(captions[name], cases, headings, links=files.links(name))
        gallery = files.pictures(f"{name.removesuffix('s')}_gallery")
        blocks += [*gallery, grid]
    return [*blocks, *files.pictures("confusion")]


def trust(found: Findings, files: Folder) -> list[Block]:
    model, duplicates = found["model"], found["near_duplicates"]
    task = task_named(found["task"])
    show = task.metric.show
    blocks: list[Block] = []
    if model["protocol"] == "splits":
        blocks.append(
            f"The figures for each {task.column_noun}, and the errors, come from cross-validation "
            f"of the same method, where it scores {show(model['cross_validated'])}."
        )
    if found["confounders"]:
        table = pd.DataFrame(found["confounders"])
        table["column"] = list(map(confounder_name, found["confounders"]))
        headings: Headings = {
            "column": "Confounder",
            "score_alone": ("Its score alone", show),
            "score_within": ("The model's score within its levels", show),
            "p_within": ("p within its levels", format_p),
        }
        caption = "What predicts the label without being a measurement."
        blocks.append(Grid(caption, table, headings))
    if together := duplicates and duplicates["together"]:
        blocks.append(
            f"The near-duplicates form {counted(duplicates['clusters'], 'cluster')}, listed in "
            "tables/near_duplicates.csv. With each kept whole, cross-validation gives "
            f"{task.metric.show_interval(together)}."
        )
    if together or not found["groups"]:
        blocks.append(
            "Samples of one patient, day or video can give each other away without looking alike. "
            "To keep them together, run again with --group-column, or with --group-pattern if "
            "their names tell. --order-column and --batch-column name dates and batches."
        )
    return blocks
