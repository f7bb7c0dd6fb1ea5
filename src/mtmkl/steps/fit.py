"""The work on one split: the two stages, and closer looks at the second."""

from pathlib import Path

from mtmkl.io.records import Split, Stage1, load_fits, save_fits
from mtmkl.methods.experiment import Experiment
from mtmkl.methods.fitting import fit_and_score
from mtmkl.methods.paper import relations
from mtmkl.methods.paper import stage1 as first


def score_stage1(run: Experiment, parts: Path, out: Path, method: str) -> None:
    first.score_stage1(run, Split.load(parts), method).save(out)


def fit_stage2(
    run: Experiment,
    parts: Path,
    stage1: list[Path],
    out: Path,
    methods: list[str],
    sizes: list[int | str],
) -> None:
    stages = list(map(Stage1.load, stage1))
    save_fits(out, list(fit_and_score(run, Split.load(parts), methods, sizes, stages)))


def check_relations(
    run: Experiment,
    parts: Path,
    stage1: list[Path],
    fits: list[Path],
    out: Path,
    method: str,
    count: int,
) -> None:
    """Every split checks the same edges."""
    split, stages = _for_refits(run, parts, stage1)
    by_split = {fit.split: fit for fit in load_fits(fits) if fit.method == method}
    edges = relations.strongest_edges(list(by_split.values()), count)
    relations.check_relations(run, split, by_split[split.number], edges, stages).save(out)


def sweep_scales(
    run: Experiment, parts: Path, stage1: list[Path], out: Path, scales: list[float]
) -> None:
    split, stages = _for_refits(run, parts, stage1)
    relations.sweep_scales(run, split, scales, stages).save(out)


def _for_refits(run: Experiment, parts: Path, stage1: list[Path]) -> tuple[Split, list[Stage1]]:
    """On landmarks they take a subsample of the split, which has a first stage of its own."""
    stages = [] if run.landmarks else list(map(Stage1.load, stage1))
    return run.subsampled(Split.load(parts)), stages
