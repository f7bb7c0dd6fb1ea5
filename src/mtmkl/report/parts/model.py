"""How good the model is, what it gets wrong, and whether its score can be believed."""

from mtmkl.datasets.wording import counted
from mtmkl.evaluation.significance import format_p
from mtmkl.report.answers import Findings
from mtmkl.report.blocks import Block, Columns, Folded, Table
from mtmkl.report.folder import Folder
from mtmkl.report.wording import amount
from mtmkl.results.measures import MEASURES

WHOLE, SHARE, DECIMAL = "{:,.0f}".format, "{:.0%}".format, "{:z.2f}".format
CLASS_COLUMNS: Columns = {
    "positives": ("Items", WHOLE),
    "precision": ("Precision", SHARE),
    "recall": ("Recall", SHARE),
    "ap": ("AP", DECIMAL),
    "chance_ap": ("AP by chance", DECIMAL),
    "auc": ("AUC", DECIMAL),
}
THRESHOLD_COLUMNS: Columns = {
    "threshold": ("Threshold", DECIMAL),
    "tuned_precision": ("Precision", SHARE),
    "tuned_recall": ("Recall", SHARE),
}
TARGET_COLUMNS: Columns = {
    "items": ("Items", WHOLE),
    "r2": ("R²", DECIMAL),
    "rmse": ("RMS error", amount),
    "mae": ("Mean absolute error", amount),
    "bias": ("Bias", amount),
    "sd": ("Spread of the values", amount),
}
SHOWN_ERRORS = 15


def quality(found: Findings, files: Folder) -> list[Block]:
    scores, is_regression = files.table("class_scores"), found["task"] == "regression"
    few = scores["too_few"].map({True: "too few items to judge", False: ""})
    remarks = (scores["note"].astype("string").fillna("") + "; " + few).str.strip("; ")
    names = scores[["class"]].rename(columns={"class": "target"} if is_regression else {})
    is_run = found["model"]["cross_validated"] is not None
    caption = "Every item counts here, predicted by a fit that never saw it. " * is_run
    if is_regression:
        caption += "Errors are in each target's own units; guessing the mean errs by the spread."
    else:
        tags = "the likeliest class" if found["task"] == "multiclass" else "a probability above ½"
        caption += (
            f"A tag is {tags}. Precision: the share of its tags that are right. Recall: the share "
            "of its items that get the tag. AP (average precision) and AUC say how well its items "
            "are ranked above the rest: 1 is perfect, and an AUC of 0.5 is chance."
        )
    columns = TARGET_COLUMNS if is_regression else CLASS_COLUMNS
    blocks: list[Block] = [Table.of_columns(caption, names, scores, columns, remarks)]
    if "threshold" in scores:
        caption = "The model also holds a threshold for each class, which finds more of a rare one."
        caption += " They were chosen on these same predictions, so expect a little less." * is_run
        table = Table.of_columns(caption, names, scores, THRESHOLD_COLUMNS)
        blocks.append(Folded("Tags by a threshold for each class", [table]))
    return [*blocks, *files.pictures("curves", "calibration", "errors")]


def errors(found: Findings, files: Folder) -> list[Block]:
    noun = "value" if found["task"] == "regression" else "label"
    advice = (
        " A model that often errs accuses many that are right: check a suspect before you change "
        f"its {noun}."
    )
    blocks: list[Block] = [
        "tables/predictions.csv has the prediction for every item." + advice * files.has("suspects")
    ]
    captions = {
        "suspects": f"The {noun}s that are most likely wrong",
        "mistakes": "The worst errors among the other items",
    }
    for name, caption in captions.items():
        if files.has(name):
            table = _cases(f"{caption}. More are in tables/{name}.csv.", found, files, name)
            gallery = files.pictures(f"{name.removesuffix('s')}_gallery")
            blocks += [*gallery, Folded("As a table", [table])] if gallery else [table]
    return [*blocks, *files.pictures("confusion")]


def trust(found: Findings, files: Folder) -> list[Block]:
    model, copies, show = found["model"], found["near_duplicates"], MEASURES[found["task"]].show
    kept = "Groups were kept whole, and each counts as one piece of evidence. " * bool(
        found["groups"]
    )
    blocks: list[Block] = [
        f"The score is a mean over {counted(model['splits'], 'split')} of the data. In each, the "
        f"method learnt from about {counted(model['train_items'], 'item')} and was tested on "
        f"{model['test_items']:,} others. {kept}The intervals allow for the items that splits "
        "share. The chance that a model which knows nothing ranks the test items this well is "
        f"{format_p(model['p'])}.",
        "The figures for each class or target, and the errors, come from cross-validation of the "
        f"same method over all items, where it scores {show(model['cross_validated'])}. The saved "
        "model was then fitted once more, with no part held out.",
    ]
    if together := copies and copies["together"]:
        blocks.append(
            f"The near-copies form {counted(copies['clusters'], 'cluster')}, listed in "
            "tables/near_duplicates.csv. With each kept whole, cross-validation gives "
            f"{show(together['score'])} (95% interval {show(together['low'])} to "
            f"{show(together['high'])})."
        )
    if together or not found["groups"]:
        blocks.append(
            "Items of one patient, day or video can give each other away without looking alike. "
            "To keep them together, run again with --group-column, or with --group-pattern if "
            "their names tell."
        )
    return blocks


def _cases(caption: str, found: Findings, files: Folder, name: str) -> Table:
    cases = files.table(name)
    if len(cases) <= SHOWN_ERRORS:
        caption = caption.partition(" More")[0]
    cases = cases.head(SHOWN_ERRORS)
    names = cases[["item", "class"]]
    columns: Columns
    if found["task"] == "regression":
        names = names.rename(columns={"class": "target"})
        columns = {"truth": ("Given value", amount), "prediction": ("Prediction", amount)}
    elif found["task"] == "multilabel":
        names = names.assign(label=cases["truth"].map({1: "present", 0: "absent"}))
        columns = {"prediction": ("Probability of the class", SHARE)}
    else:
        cases = cases.merge(files.table("best_guesses")[["item", "predicted"]], "left")
        names = cases[["item", "class", "predicted"]].set_axis(["item", "label", "model"], axis=1)
        columns = {"prediction": ("Probability of the label", SHARE)}
    return Table.of_columns(caption, names, cases, columns)
