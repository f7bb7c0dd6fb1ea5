"""Closer looks at the second stage on one split: its relations, and its kernels' scale."""

from pathlib import Path

from mtmkl.methods import second_stage
from mtmkl.records import Split, load_fits
from mtmkl.steps.experiment import Setup, open_experiment


def check_relations(
    labels: Path,
    tables: Path,
    stores: list[Path],
    parts: Path,
    fits: list[Path],
    out: Path,
    setup: Setup,
    method: str,
    count: int,
) -> None:
    """Every split checks the same edges."""
    run, split = open_experiment(labels, tables, stores, setup), Split.load(parts)
    by_split = {fit.split: fit for fit in load_fits(fits) if fit.method == method}
    edges = second_stage.strongest_edges(list(by_split.values()), count)
    second_stage.check_relations(run, run.sampled(split), by_split[split.number], edges).save(out)


def sweep_scales(
    labels: Path,
    tables: Path,
    stores: list[Path],
    parts: Path,
    out: Path,
    setup: Setup,
    scales: list[float],
) -> None:
    run = open_experiment(labels, tables, stores, setup)
    second_stage.sweep_scales(run, run.sampled(Split.load(parts)), scales).save(out)
