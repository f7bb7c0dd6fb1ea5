"""Choose the model's method, and score every item with fits of it that never saw that item."""

from pathlib import Path

from mtmkl.methods.assessment import assess
from mtmkl.methods.method import Search
from mtmkl.records import load_fits
from mtmkl.steps.experiment import Setup, open_experiment


def assess_model(
    labels: Path,
    tables: Path,
    stores: list[Path],
    fits: list[Path],
    out: Path,
    setup: Setup,
    methods: list[str],
) -> None:
    searches: dict[str, list[Search]] = {name: [] for name in methods}
    for fit in load_fits(fits):
        if fit.method in searches and fit.is_largest:
            searches[fit.method].append(Search.of(fit))
    assess(open_experiment(labels, tables, stores, setup), searches).save(out)
