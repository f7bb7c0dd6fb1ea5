"""Run one step: ``python -m mtmkl.steps MODULE.FUNCTION --log FILE [--input NAME FILE ...] ...``.

A step is a plain function. It gets the job's inputs, outputs and wildcards that it has parameters
for, converted as its annotations say, and its other arguments from the JSON in ``--settings``.
"""

import argparse
import gc
import inspect
import json
import logging
import os
import resource
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from importlib import import_module
from operator import length_hint
from pathlib import Path
from typing import Any, TypeVar

from mtmkl.errors import InputError
from mtmkl.launch import QUIET_VARIABLE
from mtmkl.launch.ledger import Ledger, replace_json
from mtmkl.launch.lock import exit_when_taken_over, output_folder_of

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
    job.reads, job.writes = (
        [file for _, *files in named for file in files] for named in (job.input, job.output)
    )

    # Set before numpy loads. Threaded BLAS would make the last digits depend on --cores.
    os.environ.update({f"{library}_NUM_THREADS": "1" for library in THREAD_VARIABLES})
    started = time.time()
    try:
        _start_logging(job.log)
        exit_when_taken_over(job.log)
        folder = output_folder_of(job.log)
        with Ledger(folder).recording(job.reads, job.writes) if folder else nullcontext():
            _call(job, flags)
        _record_cost(job, started)
    except (InputError, OSError) as error:
        logger.error("Error: %s", error)
    except MemoryError:
        logger.error("Error: %s ran out of memory.", job.step)
    except KeyboardInterrupt:
        logger.error("Error: the run was interrupted. The same command goes on from here.")
    except Exception:
        logger.exception("Error: %s failed.", job.step)
    else:
        return 0
    return 1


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
    handlers: list[logging.Handler] = [logging.FileHandler(log, "w", encoding="utf-8")]
    if QUIET_VARIABLE not in os.environ:
        handlers.append(logging.StreamHandler())
    logging.basicConfig(format="%(message)s", handlers=handlers)
    logging.captureWarnings(True)
    logger.setLevel(logging.INFO)


def _call(job: argparse.Namespace, flags: list[str]) -> None:
    module, _, function = job.step.rpartition(".")
    gc.disable()  # imports make many objects, and no garbage
    step: Callable[..., None] = getattr(import_module(f"mtmkl.steps.{module}"), function)
    gc.freeze()
    gc.enable()
    parameters = inspect.signature(step, eval_str=True).parameters
    if "threads" in parameters:
        job.settings["threads"] = job.threads
    parser = argparse.ArgumentParser(prog=job.step, argument_default=argparse.SUPPRESS)
    for name, parameter in parameters.items():
        if parameter.annotation in FLAG_OF_TYPE:
            parser.add_argument(_flag(name), **FLAG_OF_TYPE[parameter.annotation])
    for name, *values in (*job.wildcard, *job.input, *job.output):
        if name in parameters and name not in job.settings:
            flags = [*flags, _flag(name), *values]
    given = vars(parser.parse_args(flags))
    started = time.time()  # OLD
    step(**given, **job.settings)
    if not job.output and (folder := output_folder_of(job.log)):  # OLD
        lists = (value if isinstance(value, list) else [value] for value in given.values())
        files = [
            f for v in lists for f in v if isinstance(f, Path) and f.exists() and f.name != "logs"
        ]
        job.reads = [str(file) for file in files if file.stat().st_mtime < started - 0.01]
        job.writes = [str(file) for file in files if str(file) not in job.reads]
        with Ledger(folder).recording(job.reads, job.writes):
            pass


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _record_cost(job: argparse.Namespace, started: float) -> None:
    usage = resource.getrusage(resource.RUSAGE_SELF)
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    cost = {
        "step": job.step,
        "started": round(started, 2),
        "seconds": round(time.time() - started, 2),
        "cpu_seconds": round(usage.ru_utime + usage.ru_stime, 2),
        "peak_mb": round(usage.ru_maxrss * bytes_per_unit / 1e6),
        "requested_mb": job.memory,
        "reads": job.reads,
        "writes": job.writes,
    }
    replace_json(job.log.with_suffix(".json"), cost)
