"""How good the model is, what it gets wrong, and whether its score can be believed."""

from mtmkl.datasets.wording import counted
from mtmkl.evaluation.formatting import DECIMAL, PERCENT, Headings, format_p
from mtmkl.evaluation.tasks import task_named
from mtmkl.report.answers import Findings
from mtmkl.report.page import Block, Folded, Folder, Grid

THRESHOLD_HEADINGS: Headings = {
    "class": "Class",
    "threshold": ("Threshold", DECIMAL),
    "tuned_precision": ("Precision", PERCENT),
    "tuned_recall": ("Recall", PERCENT),
}
SHOWN_ERRORS = 15


def quality(found: Findings, files: Folder) -> list[Block]:
    task, scores = task_named(found["task"]), files.table("class_scores")
    few = scores["too_few"].map({True: "too few samples to judge", False: ""})
    notes = (scores["note"].astype("string").fillna("") + "; " + few).str.strip("; ")
    is_run = found["model"]["cross_validated"] is not None
    caption = "Every sample counts here, predicted by a fit that never saw it. " * is_run
    headings = {"class": task.column_noun.capitalize(), **task.score_headings}
    blocks: list[Block] = [Grid(caption + task.scores_caption, scores, headings, notes)]
    if "threshold" in scores:
        caption = "The model also holds a threshold for each class, which finds more of a rare one."
        caption += " They were chosen on these same predictions, so expect a little less." * is_run
        grid = Grid(caption, scores, THRESHOLD_HEADINGS)
        blocks.append(Folded("Predicted labels by a threshold for each class", [grid]))
    return [*blocks, *files.pictures(*task.figures)]


def errors(found: Findings, files: Folder) -> list[Block]:
    task, text = task_named(found["task"]), "tables/predictions.csv has each sample's prediction."
    if files.has("suspects"):
        text += (
            " Where a model often errs, many suspects are its own mistakes: check one before you "
            f"change its {task.entry_noun}."
        )
    blocks: list[Block] = [text]
    captions = {
        "suspects": f"The {task.entry_noun}s that are most likely wrong.",
        "mistakes": "The worst errors among the other samples.",
    }
    for name in filter(files.has, captions):
        cases = files.table(name).head(SHOWN_ERRORS)
        if "predicted" in task.case_headings:
            cases = cases.merge(files.table("best_guesses")[["item", "predicted"]], "left")
        more = f" More are in tables/{name}.csv." * (len(files.table(name)) > SHOWN_ERRORS)
        grid = Grid(captions[name] + more, cases, {"item": "Sample", **task.case_headings})
        gallery = files.pictures(f"{name.removesuffix('s')}_gallery")
        blocks += [*gallery, Folded("As a table", [grid])] if gallery else [grid]
    return [*blocks, *files.pictures("confusion")]


def trust(found: Findings, files: Folder) -> list[Block]:
    model, duplicates = found["model"], found["near_duplicates"]
    task = task_named(found["task"])
    show = task.metric.show
    kept = "Groups were kept whole, and each counts as one piece of evidence. "
    blocks: list[Block] = [
        f"The score is a mean over {counted(model['splits'], 'split')} of the data. In each, the "
        f"method learnt from about {counted(model['train_items'], 'sample')} and was tested on "
        f"{model['test_items']:,} others. {kept if found['groups'] else ''}The confidence "
        "intervals allow for the samples that splits share. The p-value, the probability that a "
        f"model which knows nothing ranks the test samples this well, is {format_p(model['p'])}.",
        f"The figures for each {task.column_noun}, and the errors, come from cross-validation of "
        f"the same method over all samples, where it scores {show(model['cross_validated'])}. The "
        "saved model was then fitted once more, with no part held out.",
    ]
    if together := duplicates and duplicates["together"]:
        blocks.append(
            f"The near-duplicates form {counted(duplicates['clusters'], 'cluster')}, listed in "
            "tables/near_duplicates.csv. With each kept whole, cross-validation gives "
            f"{show(together['score'])} (95% confidence interval {show(together['low'])} to "
            f"{show(together['high'])})."
        )
    if together or not found["groups"]:
        blocks.append(
            "Samples of one patient, day or video can give each other away without looking alike. "
            "To keep them together, run again with --group-column, or with --group-pattern if "
            "their names tell."
        )
    return blocks
