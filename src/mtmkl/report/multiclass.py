"""What the report says about a run with one class an item."""

from dataclasses import dataclass

import pandas as pd

from mtmkl.evaluation.significance import paired_test
from mtmkl.figures.multiclass.methods import METHOD_LABELS
from mtmkl.report.blocks import Finding, Folded, Formatter, Section, Table
from mtmkl.report.kernel_shares import KernelShares
from mtmkl.report.results import Results
from mtmkl.report.wording import signed, verdict

BASELINE = "average"
COLUMNS: dict[str, tuple[str, Formatter]] = {
    "split": ("Split", str),
    "train_per_class": ("Training items a class", str),
    "accuracy": ("Test accuracy", "{:.1%}".format),
    "accuracy_sd": ("Standard deviation", "{:.1%}".format),
    "validation_accuracy": ("Validation accuracy", "{:.1%}".format),
    "seconds": ("Seconds", "{:.2f}".format),
}


@dataclass(frozen=True)
class MulticlassResults(Results):
    def finding(self) -> Finding:
        runs, method = self._largest_runs(), self._chosen_method()
        accuracy = runs.pivot(index="split", columns="method", values="accuracy")
        means = accuracy.mean()
        features = " ".join(self._kernel_shares().sentences())
        if method is None or BASELINE not in accuracy:
            headline = "This run does not compare learnt kernel weights with equal ones."
            shown = method or BASELINE
            result = f"{METHOD_LABELS[shown]} reached a test accuracy of {means[shown]:.1%}."
            return Finding(headline, [result, features])

        test_to_train = (runs["test_items"] / runs["train_items"]).mean()
        test = paired_test(accuracy[method] - accuracy[BASELINE], test_to_train)
        size = (
            f"With {runs['train_items'].mean():,.0f} training items, {METHOD_LABELS[method]} "
            f"reached a mean per-class test accuracy of {means[method]:.1%}, against "
            f"{means[BASELINE]:.1%} with equal weights: a change of "
            f"{signed(100 * test.difference, 1)} points."
        )
        if len(means) > 2:
            size += " Of the methods that learn weights, it was the best on the validation data."
        headline = verdict(test, "learning the kernel weights")
        return Finding(headline, [size, self.how_sure(test), features])

    def sections(self) -> list[Section]:
        means = _table("Averages over the splits.", self.tables["mean_accuracy"])
        each_split = Folded("Each split", [_table("Every fit.", self.tables["accuracy"])])
        return [
            Section("Methods", [*self.shown("accuracy"), means, each_split]),
            Section("Classes", self.shown("confusion")),
            Section("Features", [*self._kernel_shares().tables(), *self.shown("kernel_weights")]),
            Section("Solvers", self.shown("training_time", "block_norm", "convergence")),
        ]

    def _largest_runs(self) -> pd.DataFrame:
        runs = self.tables["accuracy"]
        return runs[runs["train_per_class"] == runs["train_per_class"].max()]

    def _chosen_method(self) -> str | None:
        """The best of those that learn weights, by validation: the test data chooses nothing."""
        validation = self._largest_runs().groupby("method")["validation_accuracy"].mean()
        learning = validation.drop(BASELINE, errors="ignore")
        return learning.fillna(0).idxmax() if len(learning) else None

    def _kernel_shares(self) -> KernelShares:
        weights, method = self.tables["weights"], self._chosen_method()
        return KernelShares(weights[weights["method"] == method], method and METHOD_LABELS[method])


def _table(caption: str, runs: pd.DataFrame) -> Table:
    numbers = {heading: runs[column] for column, (heading, _) in COLUMNS.items() if column in runs}
    frame = pd.DataFrame({"Method": runs["method"].map(METHOD_LABELS), **numbers})
    return Table.of(caption, frame, dict(COLUMNS.values()))
