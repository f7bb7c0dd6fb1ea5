"""Run one step: ``python -m mtmkl.steps MODULE.FUNCTION --log FILE [--input NAME FILE ...] ...``.

A step is a plain function. It gets the job's inputs, outputs and wildcards that it has parameters
for, converted as its annotations say, and its other arguments from the JSON in ``--settings``. A
parameter of `OPENERS` gets what that function makes of those.
"""

import argparse
import gc
import inspect
import json
import logging
import os
import re
import resource
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from importlib import import_module
from operator import length_hint
from pathlib import Path
from typing import Any, TypeVar

from mtmkl.errors import InputError
from mtmkl.launch import QUIET_VARIABLE
from mtmkl.launch.ledger import Ledger, replace_json
from mtmkl.launch.lock import exit_when_taken_over, output_folder_of

logger = logging.getLogger("mtmkl")
Element = TypeVar("Element")

SECONDS_BETWEEN_PROGRESS_LINES = 20
# Set before numpy loads. Threaded BLAS would make the last digits depend on --cores.
ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA")}
OPENERS = {"run": "experiment.open_experiment", "results": "results.open_results"}
FROM_WORDS: dict[object, Callable[[list[str]], object]] = {
    Path: lambda words: Path(*words),
    Path | None: lambda words: Path(*words) if words else None,
    list[Path]: lambda words: list(map(Path, words)),
    int: lambda words: int(words[0]),
    str: lambda words: words[0],
}


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m mtmkl.steps", allow_abbrev=False)
    parser.add_argument("step")
    parser.add_argument("--log", type=Path, required=True)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--settings", type=json.loads, default={})
    parser.add_argument("--version", help="of the step, so that a new one reruns its rule")
    parser.add_argument("--memory", type=int, help="the MB asked for, to record beside the peak")
    for flag in ("--input", "--output", "--wildcard"):
        parser.add_argument(flag, nargs="+", action="append", default=[], metavar=("NAME", "VALUE"))
    job = parser.parse_args(arguments)
    job.reads, job.writes = (
        [file for _, *files in named for file in files] for named in (job.input, job.output)
    )

    os.environ.update(ONE_THREAD)
    started = time.time()
    try:
        _start_logging(job.log)
        exit_when_taken_over(job.log)
        folder = output_folder_of(job.log)
        recording: AbstractContextManager[dict[str, str]] = (
            Ledger(folder).recording(job.reads, job.writes) if folder else nullcontext({})
        )
        with recording as places:
            _call(load_step(job.step), job, places)
            _explain_outputs(job)
        _record_cost(job, started)
    except (InputError, OSError) as error:
        logger.error("Error: %s", re.sub(r"\.partial-[0-9a-f]{8}[/-]", "", str(error)))
    except MemoryError:
        logger.error("Error: %s ran out of memory.", job.step)
    except Exception:
        logger.exception("Error: %s failed.", job.step)
    else:
        return 0
    return 1


def progress(work: Iterable[Element], what: str, total: int | None = None) -> Iterator[Element]:
    """Yield the work, with a line now and then: jobs on one terminal cannot share a bar."""
    last_line = time.monotonic()
    for done, element in enumerate(work):
        if time.monotonic() - last_line > SECONDS_BETWEEN_PROGRESS_LINES:
            logger.info("%s: %d of %d", what, done, total or length_hint(work))
            last_line = time.monotonic()
        yield element


def _start_logging(log: Path) -> None:
    log.parent.mkdir(parents=True, exist_ok=True)
    handlers: list[logging.Handler] = [logging.FileHandler(log, "w", encoding="utf-8")]
    if QUIET_VARIABLE not in os.environ:
        handlers.append(logging.StreamHandler())
    logging.basicConfig(format="%(message)s", handlers=handlers, force=True)
    logging.captureWarnings(True)
    logger.setLevel(logging.INFO)


def load_step(name: str) -> Callable[..., None]:
    module, _, function = name.rpartition(".")
    gc.disable()  # imports make many objects, and no garbage
    try:
        return getattr(import_module(f"mtmkl.steps.{module}"), function)
    finally:
        gc.freeze()
        gc.enable()


def _call(step: Callable[..., Any], job: argparse.Namespace, places: dict[str, str]) -> Any:
    outputs = ([name, *(places.get(file, file) for file in files)] for name, *files in job.output)
    words = {name: values for name, *values in (*job.wildcard, *job.input, *outputs)}
    settings, given = job.settings | {"threads": job.threads}, {}
    for name, parameter in inspect.signature(step, eval_str=True).parameters.items():
        if name in settings:
            given[name] = settings[name]
        elif name in words:
            given[name] = FROM_WORDS[parameter.annotation](words[name])
        elif name in OPENERS:
            given[name] = _call(load_step(OPENERS[name]), job, places)
    return step(**given)


def _explain_outputs(job: argparse.Namespace) -> None:
    """Not model.h5, which people send on, and so must hold no names of samples or files.

    Nor the check's files: its settings are paths, and moving the data must not change them.
    """
    labels = next((Path(files[0]) for name, *files in job.input if name == "labels"), None)
    for path in map(Path, job.writes if job.step != "check.check_data" else []):
        if path.suffix == ".h5" and path.name != "model.h5":
            from mtmkl.io.storage import explain  # the small steps load no numpy

            explain(path, job.step, job.settings, labels)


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


def recorded_costs(logs: Path) -> list[dict[str, Any]]:
    """What each job noted beside its log. A user's own files may lie among them."""
    costs = []
    for file in logs.rglob("[!.]*.json"):
        with suppress(OSError, ValueError, TypeError):
            if "requested_mb" in (cost := json.loads(file.read_bytes())):
                costs.append(cost)
    return costs
