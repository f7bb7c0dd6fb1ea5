"""The ``mtmkl`` command: run, check and predict."""

import argparse
import json
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any, TextIO

from mtmkl import __version__
from mtmkl.datasets.options import ReadOptions, add_arguments
from mtmkl.errors import InputError
from mtmkl.launch.config import Config, load_config
from mtmkl.launch.forward import run_workflow


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    end = words.index("--") if "--" in words and words[0] == "run" else len(words)
    options = _parser().parse_args(words[:end])
    options.snakemake = words[end + 1 :]
    try:
        return options.command(options)
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="mtmkl", description="Which features matter, and which classes help each other?"
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def add_command(function: Any, name: str, **more: str) -> argparse.ArgumentParser:
        summary = function.__doc__
        command = commands.add_parser(name, help=summary, description=summary, **more)  # type: ignore[arg-type]
        command.set_defaults(command=function)
        command.add_argument("--cores", type=_positive, metavar="N", help="default: all")
        return command

    epilog = "Arguments after -- go to Snakemake, for example: -- --config splits=10"
    _add_data_arguments(add_command(_run, "run", epilog=epilog))
    check = add_command(_check, "check")
    check.add_argument("--json", action="store_true", help="print all that was read as JSON")
    _add_data_arguments(check)
    predict = add_command(_predict, "predict")
    predict.add_argument("model", type=Path, metavar="MODEL", help="the model.h5 of a run")
    predict.add_argument("images", nargs="+", metavar="IMAGE_OR_FOLDER")
    predict.add_argument("--out", type=Path, metavar="FILE", help="default: standard output")
    predict.add_argument(
        "--probabilities", action="store_true", help="calibrated probabilities instead of scores"
    )
    predict.add_argument("--tags", action="store_true", help="add the predicted classes")
    return parser


def _add_data_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "data",
        nargs="?",
        metavar="DATA",
        help="a folder of images, an archive or a feature table; "
        "the demo, voc and caltech presets can do without",
    )
    parser.add_argument("--labels", metavar="FILE", help="if they are not inside DATA")
    parser.add_argument("--preset", metavar="NAME", help="quick (default), demo, voc or caltech")
    parser.add_argument("--out", metavar="DIR", help="default: results/PRESET")
    parser.add_argument(
        "--skip-unreadable", action="store_true", help="leave out images that cannot be read"
    )
    add_arguments(parser)


def _positive(text: str) -> int:
    if text == "all":
        return _cores()
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 up")
    return int(text)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _settings(options: argparse.Namespace) -> Config:
    """The config keys that the flags set."""
    reading = {option.name: getattr(options, option.name) for option in fields(ReadOptions)}
    keys = ("data", "labels", "preset", "out", "skip_unreadable")
    given = {key: getattr(options, key) for key in keys}
    given["input"] = {key: value for key, value in reading.items() if value is not None}
    return {key: value for key, value in given.items() if value}


def _run(options: argparse.Namespace) -> int:
    """From labelled images or tables to a report and a model."""
    return run_workflow(_settings(options), options.cores, options.snakemake)


def _check(options: argparse.Namespace) -> int:
    """Say what would be read, what is wrong with it, and what a run would take."""
    from mtmkl.steps.preview import preview

    if options.data is None:
        raise InputError("Give the data to check.")
    config = load_config({"preset": "quick"} | _settings(options))
    summary, text = preview(config, options.cores or _cores())
    print(json.dumps(summary, indent=1) if options.json else text)
    return 0 if summary["ok"] else 1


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
        model, paths, None, options.probabilities, options.tags, options.cores or _cores()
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
