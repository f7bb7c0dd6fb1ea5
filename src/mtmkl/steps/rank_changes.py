"""Steps that compare the test rankings of the second stage with the baseline's."""

from pathlib import Path

import numpy as np

from mtmkl.evaluation.rank_shifts import Rankings, largest_shifts, shift_boxes, shift_shares
from mtmkl.evaluation.relations import strongest_pairs
from mtmkl.steps.records import Fit, Labels, Split
from mtmkl.steps.runner import logger
from mtmkl.tables.csv_files import read_csv, write_csv

DEFAULT_PAIR_COUNT = 2
IMAGES_PER_ROW = 6


def tabulate_shares(
    labels: Path, splits: list[Path], baselines: list[Path], fits: list[Path], table: Path
) -> None:
    truth = Labels.load(labels)
    write_csv(table, shift_shares(_rank(truth, splits, baselines, fits), truth.classes))


def tabulate_boxes(
    labels: Path,
    splits: list[Path],
    baselines: list[Path],
    fits: list[Path],
    relations: Path,
    table: Path,
    pairs: list[list[str]],
    group_size: int | None,
) -> None:
    truth = Labels.load(labels)
    rankings = _rank(truth, splits, baselines, fits)
    chosen = _choose_pairs(pairs, truth.classes, relations)
    write_csv(table, shift_boxes(rankings, truth.classes, chosen, group_size))


def select_gallery(
    labels: Path,
    splits: list[Path],
    baselines: list[Path],
    fits: list[Path],
    relations: Path,
    table: Path,
    pairs: list[list[str]],
) -> None:
    """Pick examples from the first split alone, so that no image is shown twice in a row."""
    truth = Labels.load(labels)
    rankings = _rank(truth, splits[:1], baselines[:1], fits[:1])
    targets = dict.fromkeys(target for _, target in _choose_pairs(pairs, truth.classes, relations))
    write_csv(table, largest_shifts(rankings, truth.classes, list(targets), IMAGES_PER_ROW))


def _rank(truth: Labels, splits: list[Path], baselines: list[Path], fits: list[Path]) -> Rankings:
    items = np.array(truth.items, dtype=object)
    rankings = []
    for split, baseline, fit in zip(splits, baselines, fits, strict=True):
        test = Split.load(split).test
        before, after = Fit.load(baseline).scores[test], Fit.load(fit).scores[test]
        rankings.append(Rankings.from_scores(items[test], truth.labels[test], before, after))
    return Rankings.pooled(rankings)


def _choose_pairs(
    wanted: list[list[str]], classes: list[str], relations: Path
) -> list[tuple[str, str]]:
    """The wanted pairs that the data has; without any, the strongest relations."""
    pairs = []
    for source, target in dict.fromkeys(map(tuple, wanted)):
        if missing := [name for name in (source, target) if name not in classes]:
            logger.warning(
                "Skipping %s → %s in results.pairs: no class is named %r.",
                *(source, target, missing[0]),
            )
        else:
            pairs.append((source, target))
    return pairs or strongest_pairs(read_csv(relations), DEFAULT_PAIR_COUNT)
