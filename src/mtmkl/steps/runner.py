"""Run one step: ``python -m mtmkl.steps MODULE.FUNCTION --log FILE [--PARAMETER VALUE ...]``.

A step is a plain function. Its files arrive as flags, converted as its annotations say,
and its other arguments as one JSON object in ``--settings``.
"""

import argparse
import inspect
import json
import logging
import os
import resource
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from operator import length_hint
from pathlib import Path
from typing import Any, TypeVar

from mtmkl.errors import InputError
from mtmkl.launch.lock import exit_when_taken_over

logger = logging.getLogger("mtmkl")
Item = TypeVar("Item")

SECONDS_BETWEEN_PROGRESS_LINES = 20
THREAD_VARIABLES = ("OMP", "OPENBLAS", "MKL", "NUMBA")
FLAG_OF_TYPE: dict[Any, dict[str, Any]] = {
    Path: {"type": Path},
    Path | None: {"type": Path, "nargs": "?"},
    list[Path]: {"type": Path, "nargs": "*"},
    int: {"type": int},
    str: {"type": str},
}


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m mtmkl.steps", allow_abbrev=False)
    parser.add_argument("step")
    parser.add_argument("--log", type=Path, required=True)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--settings", type=json.loads, default={})
    parser.add_argument("--code", help="a hash of the step's code, so that an edit reruns it")
    parser.add_argument("--memory", type=int, help="the MB asked for, to record beside the peak")
    for flag in ("--input", "--output", "--wildcard"):
        parser.add_argument(flag, nargs="+", action="append", default=[], metavar=("NAME", "VALUE"))
    job, flags = parser.parse_known_args(arguments)

    # Set before numpy loads. Threaded BLAS would make the last digits depend on --cores.
    os.environ.update({f"{library}_NUM_THREADS": "1" for library in THREAD_VARIABLES})
    started = time.time()
    _start_logging(job.log)
    exit_when_taken_over(job.log)
    module, _, function = job.step.rpartition(".")
    try:
        step = getattr(import_module(f"mtmkl.steps.{module}"), function)
        if "threads" in inspect.signature(step).parameters:
            job.settings["threads"] = job.threads
        parameters = inspect.signature(step).parameters
        for name, *values in (*job.wildcard, *job.input, *job.output):
            if name in parameters and name not in job.settings:
                flags += [f"--{name.replace('_', '-')}", *values]
        files = _parse_flags(step, flags)
        step(**files, **job.settings)
    except InputError as error:
        logger.error("Error: %s", error)
        return 1
    except Exception:
        logger.exception("%s failed", job.step)
        return 1
    _record_cost(job, started, files)
    return 0


def progress(items: Iterable[Item], what: str, total: int | None = None) -> Iterator[Item]:
    """Yield the items, with a line now and then: jobs that share a terminal cannot share a bar."""
    last_line = time.monotonic()
    for done, item in enumerate(items):
        if time.monotonic() - last_line > SECONDS_BETWEEN_PROGRESS_LINES:
            logger.info("%s: %d of %d", what, done, total or length_hint(items))
            last_line = time.monotonic()
        yield item


def _start_logging(log: Path) -> None:
    log.parent.mkdir(parents=True, exist_ok=True)
    to_file = logging.FileHandler(log, "w", encoding="utf-8")
    logging.basicConfig(format="%(message)s", handlers=[to_file, logging.StreamHandler()])
    logging.captureWarnings(True)
    logger.setLevel(logging.INFO)


def _parse_flags(step: Callable[..., None], flags: list[str]) -> dict[str, Any]:
    parser = argparse.ArgumentParser(prog=step.__name__, argument_default=argparse.SUPPRESS)
    for name, parameter in inspect.signature(step, eval_str=True).parameters.items():
        if parameter.annotation in FLAG_OF_TYPE:
            parser.add_argument(f"--{name.replace('_', '-')}", **FLAG_OF_TYPE[parameter.annotation])
    return vars(parser.parse_args(flags))


def _record_cost(job: argparse.Namespace, started: float, flags: dict[str, Any]) -> None:
    from mtmkl.storage import write_json  # loads numpy

    lists = (value if isinstance(value, list) else [value] for value in flags.values())
    files = [
        each for values in lists for each in values if isinstance(each, Path) and each.exists()
    ]
    usage = resource.getrusage(resource.RUSAGE_SELF)
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    cost = {
        "step": job.step,
        "started": round(started, 2),
        "seconds": round(time.time() - started, 2),
        "cpu_seconds": round(usage.ru_utime + usage.ru_stime, 2),
        "peak_mb": round(usage.ru_maxrss * bytes_per_unit / 1e6),
        "requested_mb": job.memory,
        "reads": [str(file) for file in files if file.stat().st_mtime < started],
        "writes": [str(file) for file in files if file.stat().st_mtime >= started],
    }
    write_json(job.log.with_suffix(".json"), cost)
