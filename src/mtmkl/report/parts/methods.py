"""All methods side by side, and the papers' experiments on them."""

from mtmkl.evaluation.formatting import DECIMAL, Headings, format_p, signed
from mtmkl.evaluation.tasks import task_named
from mtmkl.report.page import Block, Folded, Folder, Grid, wide_grid
from mtmkl.report.parts.views import kernel_weights
from mtmkl.report.trust import Findings
from mtmkl.tables.by_size import SIZE_TITLE
from mtmkl.tables.run import method_title

ACCURACY = "{:.1%}".format
CORRECTIONS = (
    "Nadeau and Bengio's correction for the overlap between splits counts the training and "
    "validation samples as learnt from. “Training only” is its p-value without the latter."
)
DISAGREEMENT = {True: "the two corrections disagree at 0.05", False: ""}
TEST_HEADINGS: Headings = {
    "method": "Method",
    "baseline": "Baseline",
    "difference": ("Difference", signed),
    "splits_won": ("Splits won", str),
    "t": ("t", DECIMAL),
    "p": ("p", format_p),
    "t_corrected": ("Corrected t", DECIMAL),
    "p_corrected": ("Corrected p", format_p),
    "p_corrected_train_only": ("Training only", format_p),
}
FIT_HEADINGS: Headings = {
    "method": "Method",
    "split": ("Split", str),
    "train_per_class": (SIZE_TITLE, str),
    "train_items": ("Training samples", str),
    "accuracy": ("Test accuracy", ACCURACY),
    "accuracy_sd": ("Standard deviation", ACCURACY),
    "validation_accuracy": ("Validation accuracy", ACCURACY),
    "seconds": ("Seconds", DECIMAL),
}


def methods(found: Findings, files: Folder) -> list[Block]:
    table, metric = files.table("methods"), task_named(found["task"]).metric
    headings: Headings = {
        "method": "Method",
        "title": "What it is",
        "score": (metric.title, metric.show_finely),
        "score_low": ("From", metric.show_finely),
        "score_high": ("To", metric.show_finely),
    }
    notes = (table["method"] == found["model"]["method"]).map({True: "in model.h5", False: ""})
    titled, links = table.assign(title=table["method"].map(method_title)), files.links("methods")
    caption = (
        "Each method's score on the test parts of the splits, with its 95% confidence interval. "
        "These fits learn from fewer samples than the model. Another method may lead the model's "
        "here, for these scores did not choose it: it is the one that the preset or the settings "
        "name, or else the best in validation."
    )
    return [
        Grid(caption, titled, headings, notes, links=links),
        *files.pictures("method_comparison", "output_scale", "accuracy"),
        *_by_size(files),
        *_by_split(files),
        *kernel_weights(files),
    ]


def _by_size(files: Folder) -> list[Block]:
    grids: list[Block] = []
    captions = {"mean_accuracy": "Averages over the splits.", "accuracy": "Every fit."}
    for name in filter(files.has, captions):
        fits = files.table(name).assign(method=lambda table: table["method"].map(method_title))
        headings = {column: shown for column, shown in FIT_HEADINGS.items() if column in fits}
        grids.append(Grid(captions[name], fits, headings, links=files.links(name)))
    solvers = files.pictures("training_time", "block_norm", "convergence")
    return [Folded("Each training size and split", grids), Folded("The solvers", solvers)]


def _by_split(files: Folder) -> list[Block]:
    grids: list[Block] = []
    titles, show = {"ap": "AP", "r2": "R²"}, "{:z.4f}".format
    for name in filter(files.has, titles):
        by_split = files.table(f"mean_{name}").set_index("split")
        by_class = files.table(name).pivot_table(name, "class", "method", sort=False)
        grids += [
            wide_grid(
                f"Mean {titles[name]} in each split.",
                by_split,
                "Split",
                show,
                files.links(f"mean_{name}"),
            ),
            wide_grid(
                f"Test {titles[name]}, averaged over splits.",
                by_class,
                "Name",
                show,
                files.links(name),
            ),
        ]
    if files.has("t_tests"):
        tests = files.table("t_tests").query("scope == 'overall'")
        notes = tests["corrections_disagree"].map(DISAGREEMENT)
        caption = f"Two-sided paired t-tests. {CORRECTIONS}"
        grids.append(Grid(caption, tests, TEST_HEADINGS, notes, links=files.links("t_tests")))
    return [Folded("The numbers in detail", grids)]
