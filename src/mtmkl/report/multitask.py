"""What the report says about a run with several labels an item."""

from dataclasses import dataclass, fields

import pandas as pd

from mtmkl.evaluation.comparison import mean_ap
from mtmkl.evaluation.relations import output_kernel_name
from mtmkl.evaluation.significance import SIGNIFICANCE_LEVEL, PairedTest, format_p
from mtmkl.report import checks
from mtmkl.report.blocks import Finding, Folded, Formatter, Section, Table
from mtmkl.report.kernel_shares import KernelShares
from mtmkl.report.results import Results
from mtmkl.report.wording import describe_method, listed, signed, signed_percent, verdict

FOUR_DIGITS = "{:.4f}".format
TEST_COLUMNS: dict[str, tuple[str, Formatter]] = {
    "difference": ("Difference", signed),
    "splits_won": ("Splits won", str),
    "t": ("t", "{:z.2f}".format),
    "p": ("p", format_p),
    "t_corrected": ("Corrected t", "{:z.2f}".format),
    "p_corrected": ("Corrected p", format_p),
}


@dataclass(frozen=True)
class MultiTaskResults(Results):
    method: str | None
    baseline: str | None

    def finding(self) -> Finding:
        means = mean_ap(self.tables["ap"]).mean()
        best = f"The best of the methods was {means.idxmax()}, with a mean AP of {means.max():.4f}."
        if not (self.method and self.baseline):
            headline = "This run does not compare a second stage with a baseline."
            return Finding(headline, [best, *self._what_is_used()])

        test = self._overall_test()
        before, after = means[self.baseline], means[self.method]
        size = (
            "The second stage lets each class use the scores of the other classes. With it "
            f"({self.method}), mean average precision (AP) on the test data was {after:.4f}; "
            f"without it ({self.baseline}), {before:.4f}. That is a change of "
            f"{signed(after - before)}, or {signed_percent(after / before - 1)}."
        )
        headline = verdict(test, "the second stage")
        # Weighting the features can gain by itself, which is no credit to the second stage.
        twin = self.method.replace("M", "B", 1)
        alone = "tuning" if twin == "B_tuned" else "weighting"
        if twin != self.baseline and twin in means:
            size += f" {alone.capitalize()} the features alone ({twin}) gave {means[twin]:.4f}."
            if before < after <= means[twin]:
                headline = f"No: the second stage added nothing to {alone} the features."
        if means.max() > max(before, after, means.get(twin, 0)):
            size += f" {best}"
        used = " ".join(self._what_is_used())
        how_sure = " ".join([self.how_sure(test), *checks.gain_sentences(self.tables, self.method)])
        paragraphs = [size, how_sure, self._class_changes(test), used]
        return Finding(headline, paragraphs)

    def sections(self) -> list[Section]:
        return [
            Section("Methods", self._methods()),
            Section(
                "Classes",
                [*self.shown("class_gain"), self._class_table(), *checks.class_tests(self.tables)],
            ),
            Section(
                "Relations",
                [
                    *checks.relation_graph(self.tables),
                    *self.shown("beta", "cooccurrence", "kendall"),
                ],
            ),
            Section("Features", self._kernel_shares().tables()),
            Section("Rankings", self.shown("rank_shift", "rank_gallery")),
        ]

    def _overall_test(self) -> PairedTest:
        tests = self.tables["t_tests"].set_index(["scope", "method", "baseline"]).sort_index()
        (row,) = tests.loc[[("overall", self.method, self.baseline)]].to_dict("records")
        known = [field.name for field in fields(PairedTest) if pd.notna(row[field.name])]
        return PairedTest(**{name: row[name] for name in known})

    def _class_changes(self, overall: PairedTest) -> str:
        gains = self.tables["class_gain"].sort_values("gain_percent", key=abs, ascending=False)
        change = gains["ap"] - gains["baseline_ap"]
        phrases = gains["class"] + " (" + (gains["gain_percent"] / 100).map(signed_percent) + ")"
        text = f"AP rose for {(change > 0).sum()} of the {len(gains)} classes"
        if overall.p is None:
            most = f", most for {listed(list(phrases[change > 0][:3]))}" if any(change > 0) else ""
            return f"{text}{most}."

        is_clear = gains["p"] < SIGNIFICANCE_LEVEL
        rose, fell = (list(phrases[is_clear & side]) for side in (change > 0, change < 0))
        text += (
            f". By the plain test at {SIGNIFICANCE_LEVEL:.0%}, it rose clearly for "
            f"{listed(rose or ['no class'])}, and fell clearly for {listed(fell or ['none'])}."
        )
        if is_clear.any():
            survivors = list(gains["class"][gains["p_corrected"] < SIGNIFICANCE_LEVEL])
            text += f" The corrected test confirms {listed(survivors or ['none of these'])}."
        return text

    def _what_is_used(self) -> list[str]:
        return checks.relation_sentences(self.tables) + self._kernel_shares().sentences()

    def _methods(self) -> list[object]:
        by_split = self.tables["mean_ap"].rename(columns={"split": "Split"})
        means = mean_ap(self.tables["ap"]).mean()
        overview = pd.DataFrame(
            {
                "Method": means.index,
                "Mean AP": means,
                "What it is": means.index.map(describe_method),
            }
        )
        every_method = dict.fromkeys(means.index, FOUR_DIGITS)
        details = [Table.of("Mean AP over the classes.", by_split, every_method)]

        tests = self.tables["t_tests"].query("scope == 'overall'")
        if len(tests):
            caption = "Two-sided paired t-tests, plain and with Nadeau and Bengio's correction."
            names = tests[["method", "baseline"]]
            details.append(Table.of_columns(caption, names, tests, TEST_COLUMNS))
        caption = "Test AP, averaged over classes and splits. A perfect ranking scores 1."
        return [
            Table.of(caption, overview, {"Mean AP": FOUR_DIGITS}),
            *self.shown("method_comparison", "output_scale"),
            Folded("Each split, and the t-tests", details),
        ]

    def _class_table(self) -> Table:
        ap = self.tables["ap"]
        by_class = ap.pivot_table("ap", "class", "method", sort=False)
        formats = dict.fromkeys(by_class.columns, "{:.3f}".format)
        caption = "Test AP of each class, averaged over splits. Click a heading to sort."
        return Table.of(caption, by_class.reset_index(names="Class"), formats)

    def _kernel_shares(self) -> KernelShares:
        """Those of a non-sparse baseline if there is one, since its weights vary least."""
        weights = self.tables["weights"]
        names = weights["method"].unique()
        learning = [name for name in names if name.endswith("mkl")] or list({*names} & {"B_tuned"})
        method = min(learning, key=lambda name: (name[0] != "B", "_1mkl" in name), default=None)
        output_kernels = [output_kernel_name(name) for name in weights["class"].unique()]
        rows = (weights["method"] == method) & ~weights["kernel"].isin(output_kernels)
        return KernelShares(weights[rows], method)
