"""Steps from the fits to the tables that compare methods."""

from pathlib import Path

import numpy as np
import pandas as pd

from mtmkl.evaluation import average_precision, comparison
from mtmkl.evaluation.paper import PAPER_MEAN_AP, VOC_CLASSES
from mtmkl.evaluation.relations import JOINT_KERNEL_NAME, output_kernel_name
from mtmkl.steps.records import Fit, Labels, Split
from mtmkl.storage import write_text
from mtmkl.tables.csv_files import read_csv, write_csv
from mtmkl.tables.markup import to_latex, to_markdown


def tabulate_ap(
    labels: Path, splits: list[Path], fits: list[Path], table: Path, ap_method: str
) -> None:
    """Score every fit on its split's test items."""
    truth = Labels.load(labels)
    test_items = {split.number: split.test for split in map(Split.load, splits)}
    rows = []
    for fit in map(Fit.load, fits):
        test = test_items[fit.split]
        for column, name in enumerate(truth.classes):
            ap = average_precision(truth.labels[test, column], fit.scores[test, column], ap_method)
            rows.append((fit.split, fit.method, name, fit.C[column], ap))
    write_csv(table, pd.DataFrame(rows, columns=["split", "method", "class", "C", "ap"]))


def tabulate_weights(labels: Path, fits: list[Path], table: Path) -> None:
    classes = Labels.load(labels).classes
    rows = []
    for fit in map(Fit.load, fits):
        for target, name in enumerate(classes):
            weights = list(zip(fit.feature_kernels, fit.feature_weights[target], strict=True))
            if fit.output_weights is not None:
                weights += [
                    (output_kernel_name(classes[source]), weight)
                    for source, weight in enumerate(fit.output_weights[target])
                    if source != target
                ]
            if fit.joint_weights is not None:
                weights.append((JOINT_KERNEL_NAME, fit.joint_weights[target]))
            rows += [(fit.split, fit.method, name, kernel, weight) for kernel, weight in weights]
    write_csv(table, pd.DataFrame(rows, columns=["split", "method", "class", "kernel", "weight"]))


def tabulate_choices(fits: list[Path], table: Path) -> None:
    """What validation chose for the methods that search more than C."""
    rows = [(fit.split, fit.method, fit.choice) for fit in map(Fit.load, fits) if fit.choice]
    write_csv(table, pd.DataFrame(rows, columns=["split", "method", "choice"]))


def tabulate_means(ap: Path, table: Path, markdown: Path, latex: Path, paper_means: bool) -> None:
    """The paper's Table 1, with each row's best in bold."""
    scores = read_csv(ap)
    means = comparison.mean_ap(scores)
    n_splits = len(means)
    means.loc["average"] = means.mean()
    if paper_means and set(scores["class"]) == set(VOC_CLASSES):
        means.loc["paper (VOC2009)"] = pd.Series(PAPER_MEAN_AP)
    write_csv(table, means.reset_index())

    cells = means.map("{:.4f}".format, na_action="ignore").fillna("").reset_index(names="Split")
    is_best = means.round(4).eq(means.round(4).max(axis=1), axis=0).to_numpy()
    bold = np.column_stack([np.zeros(len(means), dtype=bool), is_best])
    write_text(markdown, to_markdown(cells, bold))
    write_text(latex, to_latex(cells, bold, summary_rows=len(means) - n_splits))


def tabulate_t_tests(
    ap: Path, splits: list[Path], table: Path, method: str | None, baseline: str | None
) -> None:
    """Test the chosen method against every other, and the others against the baseline."""
    scores = read_csv(ap)
    others = [name for name in scores["method"].unique() if name not in (method, baseline)]
    pairs = [(method, name) for name in [baseline, *others]] + [(name, baseline) for name in others]
    present = [(first, second) for first, second in pairs if first and second]
    ratios = [len(split.test) / len(split.train) for split in map(Split.load, splits)]
    write_csv(table, comparison.t_tests(scores, present, float(np.mean(ratios))))


def tabulate_class_gains(ap: Path, tests: Path, table: Path, method: str, baseline: str) -> None:
    write_csv(table, comparison.class_gains(read_csv(ap), read_csv(tests), method, baseline))
