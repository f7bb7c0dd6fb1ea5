"""Find the near-duplicates, which every later step holds out together, and draw the splits."""

from pathlib import Path
from typing import Any

from mtmkl.evaluation import splitting
from mtmkl.evaluation.near_duplicates import grouped_labels
from mtmkl.io.records import Labels
from mtmkl.methods.experiment import Experiment


def group_near_duplicates(run: Experiment, out: Path) -> None:
    grouped_labels(run.data, run.views).save(out)


def draw_split(labels: Path, out: Path, split: int, config: dict[str, Any]) -> None:
    splitting.draw_split(Labels.load(labels), split, splitting.SplitRules.of(config)).save(out)
