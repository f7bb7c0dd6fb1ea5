"""How the gain of the paper's second stage depends on the scale of its output kernels."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mtmkl.evaluation.comparison import gain_by_scale
from mtmkl.steps.learner import Learner
from mtmkl.steps.problem import Problem, ap_of_candidates
from mtmkl.steps.records import Labels, Record
from mtmkl.tables.csv_files import read_csv, write_csv

METHODS = ["M_ave", "M_2mkl"]


@dataclass(frozen=True)
class ScaleSweep(Record):
    """``work/scales/{split}.h5``"""

    split: int
    methods: list[str]
    scales: np.ndarray
    mean_ap: np.ndarray
    """(methods, scales), on the test items."""


def sweep_scales(
    labels: Path,
    split: Path,
    stores: list[Path],
    stage_one: Path,
    out: Path,
    scales: list[float],
    Cs: list[float],
    tol: float,
    ap: str,
    kernel: dict[str, Any],
) -> None:
    """At each scale the protocol is the paper's: each class chooses its C on validation."""
    problem = Problem(labels, split, ap)
    learner = Learner.open(problem, METHODS[0], stores, stage_one, tol, kernel)
    test = problem.split.test
    truth = Labels.load(labels).labels[test]
    mean_ap = []
    for method in METHODS:
        paths = replace(learner, method=method).solve(sorted(Cs), scales)
        validation_ap = problem.validation_ap(learner.score(paths, problem.validation))
        best_C = validation_ap.reshape(len(paths), len(scales), len(Cs)).argmax(axis=2)
        best = best_C + len(Cs) * np.arange(len(scales))
        chosen = [[path[at] for at in places] for path, places in zip(paths, best, strict=True)]
        mean_ap.append(ap_of_candidates(truth, learner.score(chosen, test), ap).mean(axis=0))
    ScaleSweep(problem.split.number, METHODS, np.array(scales), np.array(mean_ap)).save(out)


def tabulate_scales(sweeps: list[Path], ap: Path, table: Path, baseline: str) -> None:
    rows = [
        (sweep.split, method, scale, mean_ap)
        for sweep in map(ScaleSweep.load, sweeps)
        for method, curve in zip(sweep.methods, sweep.mean_ap, strict=True)
        for scale, mean_ap in zip(sweep.scales, curve, strict=True)
    ]
    swept = pd.DataFrame(rows, columns=["split", "method", "scale", "ap"])
    write_csv(table, gain_by_scale(swept, read_csv(ap), baseline))
