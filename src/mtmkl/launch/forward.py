"""Hand ``mtmkl run`` over to Snakemake."""

import argparse
import json
import os
import sys
from pathlib import Path
from typing import NoReturn

import yaml

from mtmkl.errors import InputError
from mtmkl.launch import WORKFLOW_ROOT
from mtmkl.launch.config import Config, load_config, merged
from mtmkl.launch.source import source_paths

WANTS_DETAIL = {"-n", "--dry-run", "--dryrun", "--verbose", "-p", "--printshellcmds"}


def run_workflow(settings: Config, cores: int | None, arguments: list[str]) -> NoReturn:
    """Become Snakemake, so that signals and the exit status are its own."""
    # Snakemake keeps only the last --config, so ours and the user's are merged into one.
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--config", "-C", nargs="*", action="extend", default=[])
    parser.add_argument("--configfile", "--configfiles", nargs="+", action="extend", default=[])
    parser.add_argument("--profile")
    theirs, others = parser.parse_known_args(arguments)
    overrides: Config = {"preset": "quick", "out": None}
    for layer in (*map(_read, theirs.configfile), settings, *map(_parse, theirs.config)):
        overrides = merged(overrides, layer)
    config = load_config(overrides)
    if missing := [path for path in source_paths(config) if not Path(path).exists()]:
        raise InputError(f"{missing[0]} does not exist.")

    # Snakemake will be in the output folder, from where a preset's relative path would be wrong.
    given = dict.fromkeys([*overrides, "reuse"])
    command = [sys.executable, "-m", "snakemake", "--snakefile", str(WORKFLOW_ROOT / "Snakefile")]
    # The workflow's own lock ends with its process, so a killed run needs no --unlock.
    command += ["--nolock", "--rerun-incomplete", "--config"]
    command += [f"{key}={json.dumps(config[key], ensure_ascii=False)}" for key in given]
    if not WANTS_DETAIL & set(others):
        command += ["--quiet", "rules", "host"]
    if theirs.profile:
        ours = WORKFLOW_ROOT / "workflow" / "profiles" / theirs.profile
        is_ours = ours.is_dir() and not Path(theirs.profile).exists()
        command += ["--profile", str(ours) if is_ours else theirs.profile]
    # On a cluster, --cores would cap all the jobs together.
    if cores or not (theirs.profile or {"--executor", "-e"} & set(others)):
        command += ["--cores", str(cores or "all")]
    # --directory ends the lists above, so that a target among the user's arguments stays a target.
    os.execv(sys.executable, [*command, "--directory", config["out"], *others])


def _read(file: str) -> Config:
    try:
        settings = yaml.safe_load(Path(file).read_bytes()) or {}
    except yaml.YAMLError as error:
        raise InputError(f"{file} is not valid YAML: {error}") from error
    if not isinstance(settings, dict):
        raise InputError(f"{file} must hold settings as 'key: value' lines.")
    return settings


def _parse(entry: str) -> Config:
    key, equals, value = entry.partition("=")
    if not equals:
        raise InputError(f"--config takes KEY=VALUE, not {entry!r}.")
    try:
        return {key: yaml.load(value, yaml.BaseLoader)}
    except yaml.YAMLError:
        return {key: value}
