"""Steps that tabulate how the classes relate."""

from pathlib import Path

from mtmkl.evaluation.relations import cooccurrence, relations, score_correlations, strongest
from mtmkl.steps.records import Fit, Labels, Split
from mtmkl.tables.csv_files import read_csv, write_csv


def tabulate_cooccurrence(labels: Path, table: Path) -> None:
    truth = Labels.load(labels)
    write_csv(table, cooccurrence(truth.labels, truth.classes))


def tabulate_kendall(labels: Path, splits: list[Path], fits: list[Path], table: Path) -> None:
    test_scores = [
        Fit.load(fit).scores[Split.load(split).test]
        for split, fit in zip(splits, fits, strict=True)
    ]
    write_csv(table, score_correlations(test_scores, Labels.load(labels).classes))


def tabulate_relations(labels: Path, fits: list[Path], tables: list[Path]) -> None:
    weights = [fit.output_weights for fit in map(Fit.load, fits) if fit.output_weights is not None]
    table = relations(weights, Labels.load(labels).classes)
    for path in tables:
        write_csv(path, table)


def select_strongest(relations: Path, checks: Path | None, table: Path, count: int) -> None:
    edges = strongest(read_csv(relations), count)
    if checks:
        edges = edges.merge(read_csv(checks)[["source", "target", "effect", "reliable"]])
    write_csv(table, edges)
