"""Draw one split of the data."""

from pathlib import Path
from typing import Any

from mtmkl.records import Labels
from mtmkl.tasks import splitting


def draw_split(labels: Path, out: Path, split: int, config: dict[str, Any]) -> None:
    splitting.draw_split(Labels.load(labels), split, splitting.SplitRules.of(config)).save(out)
