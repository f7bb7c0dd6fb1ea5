"""Every table and figure: which runs have it, and its caption. The rules read this, without numpy.

A row names the function that makes the table, and the facts of `mtmkl.tables.scope` that it needs.
"""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial


@dataclass(frozen=True)
class Output:
    folder: str
    function: str
    """As "module.name", below `mtmkl.tables` or `mtmkl.report.figures`."""
    needs: str = ""
    caption: str = ""
    """The first sentence is the title. A table with a caption is in ``snakemake --report``."""
    kinds: tuple[str, ...] = ("csv",)
    job: str = "findings"
    """Which job makes it. "scores" needs only the fits, and "figures" nothing of the model."""
    if_empty: str = "There is nothing to show."
    """What a figure says in place of a table without rows."""

    @property
    def name(self) -> str:
        return self.function.split(".")[1]

    @property
    def module(self) -> str:
        package = "mtmkl.tables" if self.folder == "tables" else "mtmkl.report.figures"
        return f"{package}.{self.function.split('.')[0]}"

    @property
    def files(self) -> list[str]:
        return [f"{self.folder}/{self.name}.{kind}" for kind in self.kinds]


_table = partial(Output, "tables")
_early = partial(_table, job="scores")
_comparison = partial(_table, job="figures")
_summary = partial(_early, kinds=("csv", "md", "tex"))
_figure = partial(Output, "figures", kinds=("csv", "pdf", "png"))
_paper_figure = partial(_figure, job="figures")
_ROWS = [
    _table("model.predictions"),
    _table("model.best_guesses", "accuracy"),
    _table("model.class_scores", kinds=("csv", "tex")),
    _table("model.suspects"),
    _table("model.mistakes"),
    _table("model.importance", "run"),
    _table("model.added_value", "covariates"),
    _table("model.column_importance", "run"),
    _table("model.near_duplicates", "run"),
    _table("fits.methods", "run"),
    _early("fits.weights", "splits"),
    _early("fits.kernel_shares", "splits"),
    _early("fits.choices", "splits ap"),
    _early("by_split.ap", "splits ap"),
    _summary(
        "by_split.mean_ap",
        "splits ap",
        "Mean average precision of each method on each split. Methods that start with B use the "
        "features alone; those with M also use the scores of the other classes.",
    ),
    _early(
        "by_split.t_tests",
        "splits ap",
        "Paired t-tests between methods, overall and for each class. Each is given plain, and with "
        "Nadeau and Bengio's correction for the overlap between splits, which counts the training "
        "and validation samples as learnt from, or the training samples only.",
    ),
    _comparison("by_split.method_comparison", "ap resamples", kinds=("csv", "md")),
    _comparison("second_stage.class_tests", "ap resamples"),
    _early("second_stage.relations", "relations"),
    _comparison("second_stage.relation_checks", "checks"),
    _comparison("second_stage.rank_shares", "ap pair"),
    _early("by_size.accuracy", "splits accuracy"),
    _summary(
        "by_size.mean_accuracy",
        "splits accuracy",
        "Balanced test accuracy of each method at each training size. It is averaged over the "
        "splits, and has its standard deviation and the CPU seconds of one fit.",
    ),
    _early("by_size.validation", "splits accuracy"),
    _table("by_size.model_choice", "splits accuracy"),
    _early("by_split.r2", "splits r2"),
    _summary(
        "by_split.mean_r2", "splits r2", "Mean R² over the targets, of each method on each split."
    ),
    _figure(
        "rows.performance",
        "",
        "The model's score on samples that it never saw. It stands beside those of chance, of a "
        "tuned linear model on the same views, and of any confounder.",
    ),
    _figure(
        "predictions.curves",
        "probabilities",
        "Precision–recall and ROC curves. A lower threshold finds more of a class, but fewer of "
        "its predicted labels are right (left), and more other samples get the label (right). A "
        "good curve stays near the top; the dotted line is chance.",
        if_empty="No class has both samples with it and samples without.",
    ),
    _figure(
        "predictions.calibration",
        "probabilities",
        "Whether the probabilities mean what they say. Predictions are grouped by their "
        "probability; on the dotted line, those of 80% come true 80% of the time. With one class a "
        "sample, only the predicted one counts. The lines are 95% confidence intervals.",
    ),
    _figure(
        "predictions.errors",
        "r2",
        "Predictions against true values. Each dot is a sample that the fit never saw; on the "
        "dotted line there is no error. Of many targets, six are shown, from best to worst.",
    ),
    _figure(
        "survival.risk_groups",
        "times",
        "Kaplan–Meier curves of the thirds with the lowest, middle and highest risk. Each sample's "
        "risk is from fits that never saw it. The bands are 95% confidence intervals, ticks mark "
        "censored samples, and the numbers below are those still at risk.",
    ),
    _figure(
        "survival.survival_calibration",
        "times",
        "Whether the survival curves mean what they say. Samples are grouped by their predicted "
        "probability of no event up to one time, and each group's Kaplan–Meier estimate should lie "
        "on the dotted line. The lines are 95% confidence intervals.",
    ),
    _figure(
        "rows.importance",
        "run",
        "What each view is worth. A view adds if the score clearly falls without it. It is "
        "redundant if it does well alone, and the others make up for it. The dotted line is "
        "chance.",
    ),
    _figure(
        "sample_map.sample_map",
        "run automatic",
        "The samples in the model's kernel. These are its first two principal components, for up "
        "to 1,000 samples. The kernel was learnt with these labels, so it may part the classes "
        "better than it would part new samples. Clusters by batch are a batch effect.",
    ),
    _figure(
        "galleries.suspect_gallery",
        "images",
        "The images whose labels are most likely wrong. Under each are its label, and the "
        "prediction of a model that never saw it.",
        if_empty="No label looks wrong.",
    ),
    _figure(
        "galleries.mistake_gallery",
        "images",
        "The worst errors. Here the model is more likely to be wrong than the label.",
        if_empty="The model made no other mistakes.",
    ),
    _figure(
        "heatmaps.confusion",
        "accuracy",
        "Which classes are taken for which. A row spreads one class's samples over the classes "
        "that they were given by a fit that never saw them.",
    ),
    _paper_figure(
        "rows.class_gain",
        "ap pair",
        "The gain of each class from the second stage. A bar is the relative change in average "
        "precision, averaged over splits. With several splits, a whisker is one standard error, "
        "and the columns give the p-value of a paired t-test, plain and corrected for the overlap "
        "between splits. The correction counts the training and validation samples as learnt from, "
        "or in the last column the training samples only. Bold is below 0.05; none allows for the "
        "number of classes tested.",
    ),
    _paper_figure(
        "relation_graph.relation_graph",
        "relations",
        "The strongest relations between classes. An arrow from A to B means that B gives a high "
        "weight to the score of A. The thicker the arrow, the higher the weight. If the relations "
        "were checked, blue means that A raises the score of B, red that it lowers it, and grey "
        "that the relation is not reliable.",
        if_empty="No class uses the output of another.",
    ),
    _paper_figure(
        "heatmaps.beta",
        "relations",
        "The weight that each class gives to each other class. A row is the class being learnt, a "
        "column the class whose score it may use. Weights are averaged over splits, and need not "
        "be symmetric.",
    ),
    _paper_figure(
        "heatmaps.cooccurrence",
        "splits ap several",
        "Which classes appear together. A cell is the probability of the row's class among the "
        "samples that have the column's class. Compare it with the last column, the row's overall "
        "frequency: higher means that the two go together, lower that they avoid each other.",
    ),
    _paper_figure(
        "heatmaps.kendall",
        "splits ap several",
        "Which classifiers agree. A cell is Kendall's rank correlation between the test scores of "
        "two classes, averaged over splits. Classes that look alike or share a background "
        "correlate even when they never appear together.",
    ),
    _paper_figure(
        "rank_shift.rank_shift",
        "ap pair relations",
        "How the second stage moves a ranking. For a pair A → B, the test samples are grouped by "
        "their baseline rank for A, and a box shows how many places the samples of one group rose "
        "in the ranking for B. Splits are pooled. Whiskers reach up to 1.5 box lengths; points "
        "beyond them are not drawn.",
    ),
    _paper_figure(
        "galleries.rank_gallery",
        "ap pair relations images",
        "The images whose rank improved most. Under each is its rank without and with the second "
        "stage, among the test images of the first split. These are the best cases: other images "
        "moved the wrong way.",
        if_empty="No image moved in the right direction.",
    ),
    _paper_figure(
        "rows.method_comparison",
        "ap resamples",
        "All methods side by side. The 95% confidence intervals come from resampling the test "
        "samples, the same ones for every method and split, so a gain is known better than either "
        "AP. They hold for these training sets alone, and so are narrower than the table's. Blue "
        "marks a gain and red a loss whose interval excludes zero. A method's time includes its "
        "search and the stages that it builds on.",
    ),
    _paper_figure(
        "lines.output_scale",
        "scales",
        "The gain against the scale of the output kernels. Each of the paper's output kernels is "
        "multiplied by the factor, and each class chooses its C again. A whisker is one standard "
        "error over splits.",
    ),
    _paper_figure(
        "lines.accuracy",
        "splits accuracy",
        "Accuracy against training size. Each class counts the same. Points are means over the "
        "splits, and bars one standard deviation. All settings were chosen on held-out training "
        "samples.",
    ),
    _paper_figure(
        "lines.training_time",
        "splits accuracy",
        "Training time against training size. It is the CPU time of one fit from a cold start on "
        "one thread, with the kernels ready and the settings chosen. LP-β's includes its "
        "out-of-fold outputs.",
    ),
    _paper_figure(
        "lines.block_norm",
        "splits accuracy",
        "The effect of OBSCURE's p. At 1 it keeps few kernels, and at 2 it adds all with equal "
        "weight. Each point is the dual solver's model at the C that validation chose for that p. "
        "A kernel counts as kept if its weight is at least 1% of the largest.",
        if_empty="OBSCURE was not among the methods.",
    ),
    _paper_figure(
        "lines.convergence",
        "splits accuracy",
        "Accuracy while OBSCURE trains, for more and fewer kernels. The smaller sets are drawn at "
        "random for each split. Lines are means over the splits at the largest training size, and "
        "a dot marks the end. A late dip is the start of the descent stage, whose first steps are "
        "long.",
        if_empty="OBSCURE was not among the methods.",
    ),
    _paper_figure(
        "rows.kernel_weights",
        "splits accuracy",
        "The kernel weights, scaled to a sum of 100%. Bars are means over the splits at the "
        "largest training size, and the dotted line marks equal weights. LP-β weighs each kernel's "
        "own SVMs.",
    ),
]
OUTPUTS = {row.files[0]: row for row in _ROWS}
TABLES = {row.name: row for row in _ROWS if row.folder == "tables"}
FIGURES = {row.name: row for row in _ROWS if row.folder == "figures"}


def outputs(facts: Collection[str]) -> list[Output]:
    """The tables and figures that these facts allow."""
    return [row for row in OUTPUTS.values() if all(need in facts for need in row.needs.split())]
