"""Every table and figure: which runs have it, and its caption. The rules read this, without numpy.

A figure NAME is the module ``mtmkl.figures.NAME``; a table NAME is the function of that name in
the module of ``mtmkl.tables`` that its row gives. ``needs`` lists facts from `mtmkl.results.scope`.
"""

from collections.abc import Collection
from dataclasses import dataclass

MARKED_UP = ("csv", "md", "tex")


@dataclass(frozen=True)
class Output:
    name: str
    needs: str = ""
    caption: str = ""
    """The first sentence is the title. A table with a caption is in ``snakemake --report``."""
    module: str = ""
    kinds: tuple[str, ...] = ("csv",)
    is_early: bool = False
    """Made from the listed methods' fits alone, so it need not wait for the model."""

    @property
    def folder(self) -> str:
        return self.module.split(".")[1]

    @property
    def files(self) -> list[str]:
        return [f"{self.folder}/{self.name}.{kind}" for kind in self.kinds]


def _table(
    path: str,
    needs: str = "",
    caption: str = "",
    *,
    kinds: tuple[str, ...] = ("csv",),
    early: bool = False,
) -> tuple[str, Output]:
    module, name = path.split(".")
    return name, Output(name, needs, caption, f"mtmkl.tables.{module}", kinds, early)


def _figure(name: str, needs: str, caption: str) -> tuple[str, Output]:
    return name, Output(name, needs, caption, f"mtmkl.figures.{name}", ("csv", "pdf", "png"))


TABLES = dict(
    [
        _table("held_out.predictions"),
        _table("held_out.best_guesses", "multiclass"),
        _table("held_out.class_scores"),
        _table("held_out.suspects"),
        _table("held_out.mistakes"),
        _table("model.importance", "run"),
        _table("model.column_importance", "run"),
        _table("model.near_duplicates", "run"),
        _table("fits.methods", "run"),
        _table("fits.weights", "run", early=True),
        _table("fits.kernel_shares", "run", early=True),
        _table("fits.choices", "run multilabel", early=True),
        _table("multilabel.ap", "run multilabel", early=True),
        _table(
            "multilabel.mean_ap",
            "run multilabel",
            "Mean average precision of each method on each split. Methods that start with B use "
            "the features alone; those with M also use the scores of the other classes.",
            kinds=MARKED_UP,
            early=True,
        ),
        _table(
            "multilabel.t_tests",
            "run multilabel",
            "Paired t-tests between methods, overall and for each class. Each is given plain, and "
            "with Nadeau and Bengio's correction for the overlap between splits.",
            early=True,
        ),
        _table("multilabel.method_comparison", "multilabel resamples", kinds=("csv", "md")),
        _table("second_stage.class_tests", "multilabel resamples"),
        _table("second_stage.relations", "relations", early=True),
        _table("second_stage.relation_checks", "checks"),
        _table("second_stage.rank_shares", "multilabel pair"),
        _table("multiclass.accuracy", "run multiclass", early=True),
        _table(
            "multiclass.mean_accuracy",
            "run multiclass",
            "Mean per-class test accuracy of each method at each training size. It is averaged "
            "over the splits, and has its standard deviation and the CPU seconds of one fit.",
            kinds=MARKED_UP,
            early=True,
        ),
        _table("multiclass.validation", "run multiclass", early=True),
        _table("multiclass.model_choice", "run multiclass"),
        _table("regression.r2", "run regression", early=True),
        _table(
            "regression.mean_r2",
            "run regression",
            "Mean R² over the targets, of each method on each split.",
            kinds=MARKED_UP,
            early=True,
        ),
    ]
)
FIGURES = dict(
    [
        _figure(
            "performance",
            "",
            "The model's score on items that it never saw. It stands beside those of guessing and "
            "of a tuned linear model on the same views.",
        ),
        _figure(
            "curves",
            "classes",
            "What it costs to find more of a class. A lower threshold finds more of its items, but "
            "fewer of its tags are right (left), and more other items are tagged (right). A good "
            "curve stays near the top; the dotted line is guessing.",
        ),
        _figure(
            "calibration",
            "classes",
            "Whether the probabilities mean what they say. Predictions are grouped by their "
            "probability; on the dotted line, those of 80% come true 80% of the time. With one "
            "class an item, only the best guess counts. The lines are 95% intervals.",
        ),
        _figure(
            "errors",
            "regression",
            "Predictions against true values. Each dot is an item that the fit never saw; on the "
            "dotted line there is no error. Of many targets, six are shown, from best to worst.",
        ),
        _figure(
            "importance",
            "run",
            "What each view is worth. Blue marks one that matters: the score clearly falls without "
            "it, or it clearly beats chance alone. Two views that repeat each other are not "
            "missed, but each does well alone. The dotted line is guessing.",
        ),
        _figure(
            "suspect_gallery",
            "images",
            "The images whose labels are most likely wrong. Under each are its label, and the word "
            "of a model that never saw it.",
        ),
        _figure(
            "mistake_gallery",
            "images",
            "The worst errors among the other images. Here the model is more likely to be wrong "
            "than the label.",
        ),
        _figure(
            "confusion",
            "multiclass",
            "Which classes are taken for which. A row spreads one class's items over the classes "
            "that they were given by a fit that never saw them.",
        ),
        _figure(
            "class_gain",
            "multilabel pair",
            "The gain of each class from the second stage. A bar is the relative change in "
            "average precision, averaged over splits. With several splits, a whisker is one "
            "standard error, and the columns give the p-value of a paired t-test, plain and "
            "corrected for the overlap between splits. Neither allows for the number of classes "
            "tested.",
        ),
        _figure(
            "relation_graph",
            "relations",
            "The strongest relations between classes. An arrow from A to B means that B gives a "
            "high weight to the score of A. The thicker the arrow, the higher the weight. If the "
            "relations were checked, blue means that A raises the score of B, red that it lowers "
            "it, and grey that the relation is not reliable.",
        ),
        _figure(
            "beta",
            "relations",
            "The weight that each class gives to each other class. A row is the class being "
            "learnt, a column the class whose score it may use. Weights are averaged over splits, "
            "and need not be symmetric.",
        ),
        _figure(
            "cooccurrence",
            "run multilabel several",
            "Which classes appear together. A cell is the probability of the row's class among "
            "the items that have the column's class. Compare it with the last column, the row's "
            "overall frequency: higher means that the two go together, lower that they avoid each "
            "other.",
        ),
        _figure(
            "kendall",
            "run multilabel several",
            "Which classifiers agree. A cell is Kendall's rank correlation between the test "
            "scores of two classes, averaged over splits. Classes that look alike or share a "
            "background correlate even when they never appear together.",
        ),
        _figure(
            "rank_shift",
            "multilabel pair relations",
            "How the second stage moves a ranking. For a pair A → B, the test items are grouped "
            "by their baseline rank for A, and a box shows how many places the items of one group "
            "rose in the ranking for B. Splits are pooled. Whiskers reach up to 1.5 box lengths; "
            "points beyond them are not drawn.",
        ),
        _figure(
            "rank_gallery",
            "multilabel pair relations images",
            "The images whose rank was mended most. Under each is its rank without and with the "
            "second stage, among the test images of the first split. These are the best cases: "
            "other images moved the wrong way.",
        ),
        _figure(
            "method_comparison",
            "multilabel resamples",
            "All methods side by side. The intervals come from resampling the test items, the "
            "same ones for every method and split, so a gain is known better than either AP. They "
            "hold for these training sets alone, and so are narrower than the table's. Blue "
            "marks a gain and red a loss whose interval excludes zero. A method's time includes "
            "its search and the stages that it builds on.",
        ),
        _figure(
            "output_scale",
            "scales",
            "The gain against the scale of the output kernels. Each of the paper's output kernels "
            "is multiplied by the factor, and each class chooses its C again. A whisker is one "
            "standard error over splits.",
        ),
        _figure(
            "accuracy",
            "run multiclass",
            "Accuracy against training size. Each class counts the same. Points are means over "
            "the splits, and bars one standard deviation. All settings were chosen on held-out "
            "training items.",
        ),
        _figure(
            "training_time",
            "run multiclass",
            "Training time against training size. It is the CPU time of one fit from a cold start "
            "on one thread, with the kernels ready and the settings chosen. LP-β's includes its "
            "out-of-fold outputs.",
        ),
        _figure(
            "block_norm",
            "run multiclass",
            "The effect of OBSCURE's p. Near 1 it keeps few kernels, and at 2 it adds all with "
            "equal weight. Each point is the dual solver's model at the C that validation chose "
            "for that p.",
        ),
        _figure(
            "convergence",
            "run multiclass",
            "Accuracy while OBSCURE trains, for more and fewer kernels. The smaller sets are "
            "drawn at random for each split. Lines are means over the splits at the largest "
            "training size, and a dot marks the end. A late dip is the start of the descent "
            "stage, whose first steps are long.",
        ),
        _figure(
            "kernel_weights",
            "run multiclass",
            "The share of the weight that each kernel gets. Bars are means over the splits at the "
            "largest training size, and the dotted line is an equal share. LP-β weighs each "
            "kernel's own SVMs.",
        ),
    ]
)
OUTPUTS = {row.files[0]: row for row in [*TABLES.values(), *FIGURES.values()]}


def outputs(facts: Collection[str]) -> list[Output]:
    """The tables and figures that these facts allow."""
    return [row for row in OUTPUTS.values() if all(need in facts for need in row.needs.split())]
