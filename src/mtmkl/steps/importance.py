"""Find which views matter, and which columns within them."""

from pathlib import Path

from mtmkl.methods.importance import importance
from mtmkl.records import Importance
from mtmkl.steps.experiment import Setup, open_experiment


def rank_views(labels: Path, tables: Path, stores: list[Path], out: Path, setup: Setup) -> None:
    run = open_experiment(labels, tables, stores, setup)
    views, columns = importance(run.everything, run.rules.seed)
    Importance(views.to_dict("records"), columns.to_dict("records")).save(out)
