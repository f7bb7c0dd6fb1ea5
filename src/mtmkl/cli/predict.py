"""The commands that use a model."""

import argparse
import json
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TextIO

from mtmkl.cli.arguments import all_cores, reading_from
from mtmkl.datasets.options import add_arguments
from mtmkl.errors import InputError

COLUMN_FLAGS = {
    "probabilities": "calibrated probabilities instead of scores",
    "tags": "add the predicted labels",
    "thresholds": "as --tags, but by a threshold for each class that was chosen on held-out scores",
    "notes": "add a column that marks samples unlike the training samples, or among them",
}


def add_commands(add_command: Callable[..., argparse.ArgumentParser]) -> None:
    predict, evaluate = add_command(_predict, "predict"), add_command(_evaluate, "evaluate")
    for command in (predict, evaluate):
        command.add_argument("model", type=Path, metavar="MODEL", help="the model.h5 of a run")
    predict.add_argument("samples", nargs="+", type=Path, metavar="IMAGE_TABLE_OR_FOLDER")
    predict.add_argument("--out", type=Path, metavar="FILE", help="default: standard output")
    for flag, meaning in COLUMN_FLAGS.items():
        predict.add_argument(f"--{flag}", action="store_true", help=meaning)
    evaluate.add_argument("data", type=Path, metavar="DATA", help="labelled, as for mtmkl run")
    evaluate.add_argument("--labels", type=Path, metavar="FILE", help="if they are not inside DATA")
    evaluate.add_argument(
        "--out", type=Path, metavar="DIR", help="write a page and its tables here"
    )
    evaluate.add_argument("--json", action="store_true", help="print the findings as JSON")
    add_arguments(predict)
    add_arguments(evaluate)


def _predict(options: argparse.Namespace) -> int:
    """Write a score for each image or row, and each class, as CSV."""
    from tqdm import tqdm

    from mtmkl.io.model import prediction
    from mtmkl.io.model.model import Model
    from mtmkl.tables.csv_files import csv_line

    model = Model(options.model)
    batches: list[prediction.Batch] = []
    reading = model.reading(**reading_from(options))
    if options.out:
        _check_output(
            options.out, [options.model, *prediction.input_files(model, options.samples, reading)]
        )
    with _warnings_as_lines():
        images, tables = prediction.images_and_tables(model, options.samples, reading)
    columns = {flag: getattr(options, flag) for flag in COLUMN_FLAGS}
    with (
        _warnings_as_lines(),
        _output(options.out) as out,
        tqdm(total=len(images) or None, unit="sample", disable=None) as bar,
    ):
        for batch in prediction.score_batches(model, images, tables, options.cores or all_cores()):
            table = prediction.as_table(model, batch, **columns)
            if not batches:
                out.write(csv_line(["image" if images else "item", *table.columns]))
            out.writelines(map(csv_line, table.itertuples(name=None)))
            for error in batch.errors:
                bar.write(f"Warning: {error} Its row is empty.", file=sys.stderr)
            batches.append(batch._replace(scores=batch.scores[:0]))
            bar.update(len(table))
        if images and sum(len(batch.errors) for batch in batches) == len(images):
            raise InputError("No image could be read.")
        for message in prediction.warnings_of(batches):
            bar.write(f"Warning: {message}", file=sys.stderr)
    return 0


def _evaluate(options: argparse.Namespace) -> int:
    """Say how good a model is on newly labelled data, and what it gets wrong."""
    from mtmkl.steps.evaluate import evaluate_model

    with _warnings_as_lines():
        data = options.data, options.labels, reading_from(options)
        findings = evaluate_model(options.model, *data, options.out, options.cores or all_cores())
    print(json.dumps(findings, indent=1) if options.json else "\n".join(findings["summary"]))
    return 0


def _check_output(out: Path, inputs: list[Path]) -> None:
    from mtmkl.io.storage import refuse_to_replace

    refuse_to_replace(out, inputs)
    if out.is_dir() or out.suffix.lower() not in ("", ".csv", ".txt"):
        kind = "a folder" if out.is_dir() else out
        raise InputError(f"--out is {kind}, and the scores are CSV. Give a name that ends in .csv.")


@contextmanager
def _warnings_as_lines() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_: print(f"Warning: {message}", file=sys.stderr)  # type: ignore[assignment]
        yield


@contextmanager
def _output(path: Path | None) -> Iterator[TextIO]:
    from mtmkl.io.storage import atomic

    if path is None:
        yield sys.stdout
        sys.stdout.flush()  # so that a full disk is reported here, and not as Python ends
        return
    is_stream = path.is_char_device() or path.is_fifo()
    with (
        nullcontext(path) if is_stream else atomic(path) as partial,
        partial.open("w", encoding="utf-8", errors="surrogateescape") as file,
    ):
        yield file
