"""Train the method and settings that validation chose on all the labelled data."""

from pathlib import Path

import numpy as np

from mtmkl.solvers.multiclass.passes import stacked
from mtmkl.steps.multiclass.data import TrainingKernels, class_numbers
from mtmkl.steps.multiclass.methods import Training
from mtmkl.steps.records import Labels
from mtmkl.steps.refit_record import Refit, refit_rows
from mtmkl.steps.split import draw_folds
from mtmkl.storage import read_json

# Beyond this the kernels are read again for each pass, which is slower and needs room for one.
MOST_BYTES_OF_KERNELS = 4e9


def refit(
    labels: Path,
    stores: list[Path],
    choice: Path,
    out: Path,
    max_items: int,
    tol: float,
    folds: int,
    seed: int,
) -> None:
    data, settings = Labels.load(labels), read_json(choice)
    method, class_count = settings["method"], len(data.classes)
    rows = refit_rows(data.labels, max_items, seed)
    fold_of = draw_folds(data, rows, folds, np.random.default_rng(seed))
    numbers = class_numbers(data)[rows]

    def training(kernels: TrainingKernels, part: np.ndarray | slice) -> Training:
        has_room = 4 * len(stores) * len(rows[part]) ** 2 <= MOST_BYTES_OF_KERNELS
        held = stacked(kernels) if has_room and method != "lp_beta" else kernels
        return Training(held, numbers[part], class_count, fold_of[part], tol)

    kernels = TrainingKernels(stores, rows)
    if method == "lp_beta":
        experts = training(kernels, slice(None)).experts(settings["expert_Cs"])
        machine, _ = experts.mix(numbers, settings["nu"])
        held_out_scores = np.tensordot(machine.weights, experts.held_out_outputs, axes=1)
    else:
        machine = training(kernels, slice(None)).train(method, settings).machine
        # Calibration fits a single temperature, for which one fold is enough.
        kept = fold_of != fold_of[0]
        fewer = TrainingKernels(stores, rows[kept])
        without_fold = training(fewer, kept).train(method, settings).machine
        held_out_scores = np.full((len(rows), class_count), np.nan)
        held_out_scores[~kept] = without_fold.scores(fewer.against(rows[~kept]))

    constants = [kernels.constants(index) for index in range(len(stores))]
    Refit(
        method=method,
        rows=rows,
        widths=np.array([each.width for each in constants], dtype=float),
        scales=np.array([each.scale for each in constants]),
        weights=np.tile(machine.weights, (class_count, 1)),
        coefficients=machine.coefficients.swapaxes(-1, -2),
        intercepts=machine.intercepts,
        held_out_scores=held_out_scores,
    ).save(out)
