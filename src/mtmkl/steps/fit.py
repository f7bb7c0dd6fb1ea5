"""The work on one split: the methods' fits, and closer looks at a second stage."""

from pathlib import Path

from mtmkl.io.records import Split, load_fits, save_fits
from mtmkl.methods.experiment import Experiment
from mtmkl.methods.fitting import fit_and_score
from mtmkl.methods.paper import relations


def fit_methods(
    run: Experiment, parts: Path, out: Path, methods: list[str], sizes: list[int | str]
) -> None:
    save_fits(out, list(fit_and_score(run, Split.load(parts), methods, sizes)))


def check_relations(
    run: Experiment, parts: Path, fits: list[Path], out: Path, method: str, count: int
) -> None:
    """Every split checks the same edges."""
    split = Split.load(parts)
    by_split = {fit.split: fit for fit in load_fits(fits) if fit.method == method}
    edges = relations.strongest_edges(list(by_split.values()), count)
    relations.check_relations(run, run.subsampled(split), by_split[split.number], edges).save(out)


def sweep_scales(run: Experiment, parts: Path, out: Path, scales: list[float]) -> None:
    relations.sweep_scales(run, run.subsampled(Split.load(parts)), scales).save(out)
