"""Hand ``mtmkl run`` over to Snakemake."""

import argparse
import hashlib
import json
import os
import runpy
import signal
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType

import yaml

from mtmkl.errors import InputError
from mtmkl.extras import resolve_device
from mtmkl.launch import QUIET_VARIABLE, WORKFLOW_ROOT, Config
from mtmkl.launch.config import load_config, merged, read_settings
from mtmkl.launch.folder import check_place
from mtmkl.launch.ledger import replace_json
from mtmkl.launch.source import source_paths

WANTS_DETAIL = {"-n", "--dry-run", "--dryrun", "--verbose", "-p", "--printshellcmds"}
IS_NO_RUN = {"--report", "--touch", "--unlock", "--lint", "--delete-all-output"}


def run_workflow(settings: Config, cores: int | None, arguments: list[str], verbose: bool) -> int:
    """Become Snakemake, so that signals and the exit status are its own."""
    # Flags rank between the user's --configfile and --config, so all three are merged here.
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--config", "-C", nargs="*", action="extend", default=[])
    parser.add_argument("--configfile", "--configfiles", nargs="+", action="extend", default=[])
    parser.add_argument("--profile")
    theirs, others = parser.parse_known_args(arguments)
    overrides: Config = {"preset": "quick", "out": None}
    files = (read_settings(Path(file)) for file in theirs.configfile)
    for layer in (*files, settings, *map(_parse, theirs.config)):
        overrides = merged(overrides, layer)
    config = load_config(overrides)
    if missing := [path for path in source_paths(config) if not Path(path).exists()]:
        raise InputError(f"{missing[0]} does not exist.")
    check_place(config)
    is_local = not (theirs.profile or {"--executor", "-e"} & set(others))
    if is_local and config["device"] == "auto":  # on a cluster, each job looks for itself
        config["device"] = resolve_device("auto")

    command = ["--snakefile", str(WORKFLOW_ROOT / "Snakefile")]
    # The workflow's own lock ends with its process, so a killed run needs no --unlock.
    command += ["--nolock", "--rerun-incomplete", "--configfile", _saved(config, overrides)]
    os.environ.pop(QUIET_VARIABLE, None)
    if not WANTS_DETAIL & set(others):
        command += ["--quiet", "rules", "host"]
        if not verbose and not IS_NO_RUN & set(others):
            os.environ[QUIET_VARIABLE] = "1"
    if theirs.profile:
        ours = WORKFLOW_ROOT / "workflow" / "profiles" / theirs.profile
        is_ours = ours.is_dir() and not Path(theirs.profile).exists()
        command += ["--profile", str(ours) if is_ours else theirs.profile]
    if cores or is_local:  # on a cluster, --cores would cap all the jobs together
        command += ["--cores", str(cores or "all")]
    if is_local:
        # The default scheduler starts a solver for each choice, and each finished job adds a
        # timer that wakes it once in every timespan. On a long run that costs half a core.
        command += ["--scheduler", "greedy", "--max-jobs-per-timespan", "1000000/1h"]
        if config["device"] == "cuda":  # one job at a time, for each counts on the free memory
            command += ["--resources", "gpu=1"]
    # --directory ends the lists above, so that a target among the user's arguments stays a target.
    sys.argv = ["snakemake", *command, "--directory", config["out"], *others]
    _ensure_cache(Path(config["out"], ".snakemake", "cache"))
    with _interrupt_status():
        _run_snakemake()
    return 0


def _ensure_cache(spare: Path) -> None:
    """Snakemake, numba and Matplotlib write under the home folder, which may be read-only."""
    try:
        cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser()
        cache.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=cache).close()
    except (OSError, RuntimeError):  # the second: there is no home
        os.environ["XDG_CACHE_HOME"] = str(spare)
        os.environ.setdefault("MPLCONFIGDIR", str(spare / "matplotlib"))


@contextmanager
def _interrupt_status() -> Iterator[None]:
    """Snakemake catches Ctrl-C, and then exits as it does after a failure."""
    signals: list[int] = []

    def note(number: int, frame: FrameType | None) -> None:
        signals.append(number)
        raise KeyboardInterrupt

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:  # and not ignored
        signal.signal(signal.SIGINT, note)
    try:
        yield
    except SystemExit:
        if signals:
            raise KeyboardInterrupt from None
        raise


def _run_snakemake() -> None:
    try:
        runpy.run_module("snakemake", run_name="__main__")
    finally:
        for thread in threading.enumerate():
            if isinstance(thread, threading.Timer):
                thread.cancel()


def _saved(config: Config, overrides: Config) -> str:
    """A file with the given settings: in a cluster's job scripts, --config breaks on a quote."""
    # Snakemake will be in the output folder, from where a preset's relative path would be wrong.
    given = {key: config[key] for key in (*overrides, "reuse")}
    name = hashlib.sha256(json.dumps(given).encode()).hexdigest()[:16]
    file = Path(config["out"], ".snakemake", f"settings-{name}.json")
    replace_json(file, given)
    return str(file)


def _parse(entry: str) -> Config:
    key, equals, value = entry.partition("=")
    if not equals:
        raise InputError(f"--config takes KEY=VALUE, not {entry!r}.")
    try:
        return {key: yaml.load(value, yaml.BaseLoader)}
    except yaml.YAMLError:
        return {key: value}
