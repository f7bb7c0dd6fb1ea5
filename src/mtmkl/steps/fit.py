"""Search, fit and test some methods on one split."""

from pathlib import Path

from mtmkl.methods.trial import run_trial
from mtmkl.records import Split, save_fits
from mtmkl.steps.experiment import Setup, open_experiment


def fit_methods(
    labels: Path,
    tables: Path,
    stores: list[Path],
    parts: Path,
    out: Path,
    setup: Setup,
    methods: list[str],
    sizes: list[int | str],
) -> None:
    run = open_experiment(labels, tables, stores, setup)
    save_fits(out, list(run_trial(run, Split.load(parts), methods, sizes)))
