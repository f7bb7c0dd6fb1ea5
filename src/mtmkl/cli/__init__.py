"""The ``mtmkl`` command: run, check and predict."""

import argparse
import gc
import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mtmkl import __version__
from mtmkl.cli import predict
from mtmkl.cli.arguments import add_data_arguments, all_cores, core_count, settings_from
from mtmkl.errors import InputError
from mtmkl.launch.config import load_config
from mtmkl.launch.forward import run_workflow


def main(arguments: Sequence[str] | None = None) -> int:
    gc.set_threshold(100_000)  # imports and tables make many objects, and no garbage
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
        command.add_argument("--cores", type=core_count, metavar="N", help="default: all")
        return command

    epilog = "Arguments after -- go to Snakemake, for example: -- --config splits=10"
    run = add_command(_run, "run", epilog=epilog)
    run.add_argument("--verbose", action="store_true", help="show Snakemake's log, not a bar")
    run.add_argument(
        "--device", choices=("auto", "cpu", "cuda"), help="for the automatic method; default: cpu"
    )
    add_data_arguments(run)
    check = add_command(_check, "check")
    check.add_argument("--json", action="store_true", help="print all that was read as JSON")
    check.add_argument("--save-reading", type=Path, metavar="FILE", help="write a reading.yaml")
    add_data_arguments(check)
    predict.add_commands(add_command)
    return parser


def _run(options: argparse.Namespace) -> int:
    """From labelled images or tables to a report and a model."""
    settings = settings_from(options) | ({"device": options.device} if options.device else {})
    return run_workflow(settings, options.cores, options.snakemake, options.verbose)


def _check(options: argparse.Namespace) -> int:
    """Say what would be read, what is wrong with it, and what a run would take."""
    from mtmkl.steps.preview import preview

    if options.data is None:
        raise InputError("Give the data to check.")
    config = load_config({"preset": "quick"} | settings_from(options))
    summary, text = preview(config, options.cores or all_cores(), options.save_reading)
    print(json.dumps(summary, indent=1) if options.json else text)
    return 0 if summary["ok"] else 1
