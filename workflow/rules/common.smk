# The settings, the folders and the plan.

import json
import os
import sys
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from snakemake.settings.types import DeploymentMethod
from tqdm import tqdm

from mtmkl.errors import InputError
from mtmkl.launch import PACKAGE
from mtmkl.launch.config import load_config
from mtmkl.launch.costs import Costs
from mtmkl.launch.fingerprints import files_fingerprint
from mtmkl.launch.folder import PLAN_REQUEST, OutputFolder, check_place
from mtmkl.launch.plan import CHECKED_RELATIONS, as_run, class_blocks, compared, model_candidates
from mtmkl.launch.plan import first_stages, plan_settings, row_blocks, split_count
from mtmkl.launch.plan import measured_against, rows_of, stored_kernels, uncompared
from mtmkl.launch.source import data_source, images_version, watched_paths
from mtmkl.task_specs import SECTIONS, TASKS

ROOT = Path(str(workflow.current_basedir)).resolve().parents[1]
ENVIRONMENT = str(ROOT / "envs" / "mtmkl.yaml")
USES_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
# Not in params, where moving the install would count as a change of every rule.
os.environ.update(
    MTMKL_PYTHON="python" if USES_CONDA else sys.executable,
    MTMKL_HOST_PYTHON=sys.executable,
    MTMKL_STEPS=str(PACKAGE / "steps" / "__main__.py"),
)

IS_MODULE = not workflow.modifier.is_main_snakefile()
PARENT_RULES = list(workflow.rules)


@contextmanager
def refusing():
    try:
        yield
    except (InputError, OSError) as error:
        # Not through sys.exit: once jobs run, Snakemake takes that for a wish to stop, and is mute.
        tqdm.write(f"Error: {error}", file=sys.stderr)
        sys.exit(1)


with refusing():
    config = load_config(config, ROOT)
    check_place(config)

# Snakemake's record of how each file was made then lives, and moves, with the results.
if not IS_MODULE:

    workdir: config["out"]


FOLDER = OutputFolder(config)
OUT = Path(os.path.relpath(config["out"]))
WORK = OUT / "work"
LOGS = OUT / "logs"


wildcard_constraints:
    split=r"\d+",
    shard=r"\d+",
    feature=r"\w+",
    kernel=r"\w+",
    batch=r"[\w.-]+",


def plan():
    """The data's sizes, features and kernels. Rules that ask wait until the data is checked."""
    only_shows_jobs = workflow.output_settings.dryrun or workflow.execution_settings is None
    if only_shows_jobs and config["expected_data"] and not (WORK / "plan.json").exists():
        return plan_before_data()
    path = Path(checkpoints.plan_run.get().output[0])
    return read_plan(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=1)
def plan_before_data():
    """Snakemake shows nothing behind a checkpoint, so -n and --rulegraph get this in its place."""
    from mtmkl.steps.plan import expected_plan  # it loads numpy

    with refusing():
        return expected_plan(config)


@lru_cache(maxsize=1)
def read_plan(path, modified):
    with refusing():
        try:
            return json.loads(path.read_bytes())
        except ValueError:
            raise InputError(f"{path} is damaged. Delete it and run the same command again.")


def run_config():
    """The config without the methods that the plan leaves out."""
    return as_run(plan(), config)


def costs():
    return Costs(plan(), run_config())


def once_planned(path):
    """An input whose age does not count: a digest in the job's params says when it changed."""
    return lambda wildcards: plan() and ancient(str(path))


def splits():
    return range(1, split_count(plan(), config) + 1)
