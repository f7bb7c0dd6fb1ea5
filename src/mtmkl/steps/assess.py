"""Choose the model's method, and score every item with fits of it that never saw that item."""

from collections.abc import Sequence
from dataclasses import replace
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
    left_out: Sequence[str] = (),
) -> None:
    found = assess(open_experiment(labels, tables, stores, setup), searches_in(fits, methods))
    replace(found, left_out=list(left_out)).save(out)


def searches_in(fits: list[Path], methods: list[str]) -> dict[str, list[Search]]:
    searches: dict[str, list[Search]] = {name: [] for name in methods}
    for fit in load_fits(fits):
        if fit.method in searches and fit.is_largest:
            searches[fit.method].append(Search.of(fit))
    return searches
