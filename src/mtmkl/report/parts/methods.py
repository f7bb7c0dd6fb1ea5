"""All methods side by side, and the papers' experiments on them."""

from mtmkl.evaluation.significance import format_p
from mtmkl.report.answers import Findings
from mtmkl.report.blocks import Block, Columns, Folded, Table
from mtmkl.report.folder import Folder
from mtmkl.report.wording import signed
from mtmkl.results.measures import MEASURES
from mtmkl.tables.names import label_of

PERCENT = "{:.1%}".format
TEST_COLUMNS: Columns = {
    "difference": ("Difference", signed),
    "splits_won": ("Splits won", str),
    "t": ("t", "{:z.2f}".format),
    "p": ("p", format_p),
    "t_corrected": ("Corrected t", "{:z.2f}".format),
    "p_corrected": ("Corrected p", format_p),
}
RUN_COLUMNS: Columns = {
    "split": ("Split", str),
    "train_per_class": ("Training items a class, at most", str),
    "train_items": ("Training items", str),
    "accuracy": ("Test accuracy", PERCENT),
    "accuracy_sd": ("Standard deviation", PERCENT),
    "validation_accuracy": ("Validation accuracy", PERCENT),
    "seconds": ("Seconds", "{:.2f}".format),
}


def methods(found: Findings, files: Folder) -> list[Block]:
    table, measure = files.table("methods"), MEASURES[found["task"]]
    columns: Columns = {
        "score": (measure.title, measure.show_finely),
        "score_low": ("From", measure.show_finely),
        "score_high": ("To", measure.show_finely),
    }
    names = table[["method"]].assign(**{"what it is": table["method"].map(label_of)})
    remarks = (table["method"] == found["model"]["method"]).map({True: "in model.h5", False: ""})
    caption = (
        "The score on the test items, with its 95% interval. Unless it was named in the settings, "
        "the model's method is the one that did best on validation items, so another may lead here."
    )
    return [
        Table.of_columns(caption, names, table, columns, remarks),
        *files.pictures("method_comparison", "output_scale", "accuracy"),
        *(_multiclass(files) if found["task"] == "multiclass" else _by_split(found, files)),
    ]


def _multiclass(files: Folder) -> list[Block]:
    tables: list[Block] = []
    for name, caption in (
        ("mean_accuracy", "Averages over the splits."),
        ("accuracy", "Every fit."),
    ):
        runs = files.table(name)
        columns = {column: shown for column, shown in RUN_COLUMNS.items() if column in runs}
        tables.append(Table.of_columns(caption, runs[["method"]].map(label_of), runs, columns))
    solvers = files.pictures("training_time", "block_norm", "convergence")
    return [Folded("Each training size and split", tables), Folded("The solvers", [*solvers])]


def _by_split(found: Findings, files: Folder) -> list[Block]:
    column, title = ("r2", "R²") if found["task"] == "regression" else ("ap", "AP")
    by_split = files.table(f"mean_{column}").rename(columns={"split": "Split"})
    by_class = files.table(column).pivot_table(column, "class", "method", sort=False)
    formats = dict.fromkeys(by_class.columns, "{:z.4f}".format)
    tables: list[Block] = [
        Table.of(f"Mean {title} in each split.", by_split, formats),
        Table.of(
            f"Test {title}, averaged over splits.", by_class.reset_index(names="Name"), formats
        ),
    ]
    if files.has("t_tests"):
        tests = files.table("t_tests").query("scope == 'overall'")
        caption = "Two-sided paired t-tests, plain and with Nadeau and Bengio's correction."
        tables.append(Table.of_columns(caption, tests[["method", "baseline"]], tests, TEST_COLUMNS))
    return [Folded("The numbers in detail", tables)]
