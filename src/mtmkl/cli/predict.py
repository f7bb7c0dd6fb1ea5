"""The commands that use a model."""

import argparse
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from mtmkl.cli.arguments import all_cores
from mtmkl.errors import InputError


def add_commands(add_command: Callable[..., argparse.ArgumentParser]) -> None:
    predict = add_command(_predict, "predict")
    predict.add_argument("model", type=Path, metavar="MODEL", help="the model.h5 of a run")
    predict.add_argument("images", nargs="+", metavar="IMAGE_OR_FOLDER")
    predict.add_argument("--out", type=Path, metavar="FILE", help="default: standard output")
    predict.add_argument(
        "--probabilities", action="store_true", help="calibrated probabilities instead of scores"
    )
    predict.add_argument("--tags", action="store_true", help="add the predicted classes")


def _predict(options: argparse.Namespace) -> int:
    """Write a score for each image and class as CSV."""
    from tqdm import tqdm

    from mtmkl.model.prediction import image_files, predict_batches
    from mtmkl.model.scoring import Model
    from mtmkl.tables.csv_files import csv_line

    if options.out and options.out.suffix.lower() not in ("", ".csv", ".txt"):
        raise InputError(f"--out is {options.out}, and the scores are CSV. End its name in .csv.")
    model, paths = Model(options.model), image_files(options.images)
    batches = predict_batches(
        model, paths, None, options.probabilities, options.tags, options.cores or all_cores()
    )
    unreadable = 0
    with _output(options.out) as out, tqdm(total=len(paths), unit="image", disable=None) as bar:
        for position, (table, errors) in enumerate(batches):
            if position == 0:
                out.write(csv_line(["image", *table.columns]))
            out.writelines(map(csv_line, table.itertuples(name=None)))
            for error in errors:
                bar.write(f"Warning: {error} Its row is empty.", file=sys.stderr)
            unreadable += len(errors)
            bar.update(len(table))
        if unreadable == len(paths):
            raise InputError("No image could be read.")
    return 0


@contextmanager
def _output(path: Path | None) -> Iterator[TextIO]:
    from mtmkl.storage import atomic

    if path is None or path.is_char_device() or path.is_fifo():
        yield sys.stdout if path is None else path.open("w", encoding="utf-8")
        return
    with (
        atomic(path) as partial,
        partial.open("w", encoding="utf-8", errors="surrogateescape") as file,
    ):
        yield file
