# The settings, the folders, and what the rules are written with.

import json
import math
import os
import re
import shlex
import sys
from functools import lru_cache
from pathlib import Path

from snakemake.exceptions import IncompleteCheckpointException
from snakemake.settings.types import DeploymentMethod

from mtmkl.errors import InputError
from mtmkl.launch import PACKAGE, costs, methods
from mtmkl.launch.config import load_config
from mtmkl.launch.fingerprints import code_fingerprint, files_fingerprint
from mtmkl.launch.lock import take_over
from mtmkl.launch.reuse import start_from
from mtmkl.launch.source import data_source, images_version, source_paths

ROOT = Path(str(workflow.current_basedir)).resolve().parents[1]
ENVIRONMENT = str(ROOT / "envs" / "mtmkl.yaml")
USES_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
# Not in params, where moving the install would count as a change of every rule.
os.environ.update(
    MTMKL_PYTHON="python" if USES_CONDA else sys.executable,
    MTMKL_STEPS=str(PACKAGE / "steps" / "__main__.py"),
)

try:
    config = load_config(config, ROOT)
    if config["reuse"] and start_from(Path(config["reuse"]), Path(config["out"])):
        print(f"Starting from the work in {config['reuse']}.", file=sys.stderr)
except InputError as error:
    sys.exit(f"Error: {error}")

# Snakemake's record of how each file was made then lives, and moves, with the results.
if workflow.modifier.parent_modifier is None:  # not as a module of another workflow

    workdir: config["out"]


OUT = Path(os.path.relpath(config["out"]))
WORK = OUT / "work"
LOGS = OUT / "logs"


wildcard_constraints:
    split=r"\d+",
    shard=r"\d+",
    feature=r"\w+",
    kernel=r"\w+",
    method=r"[\w.]+",


onstart:
    try:
        take_over(OUT)
    except InputError as error:
        sys.exit(f"Error: {error}")
    # Snakemake 9.27 gives its rate limiter one more everlasting timer for each finished job, which
    # soon costs half a core. No local run comes near the default of 100 jobs a second.
    limiter = getattr(workflow.scheduler, "job_rate_limiter", None)
    if workflow.local_exec and limiter and limiter.max_jobs >= 100 * limiter.timespan:
        workflow.scheduler.job_rate_limiter = None


onsuccess:
    for product in ("report.html", "model.h5"):
        if (OUT / product).exists():
            print(
                f"{product.partition('.')[0].title()}: {(OUT / product).resolve()}",
                file=sys.stderr,
            )


def step(name, flags=None):
    """The function mtmkl.steps.NAME, with a hash of its code so that an edit reruns the rule."""
    code = code_fingerprint(f"mtmkl.steps.{name.rpartition('.')[0]}")
    if flags is None:
        return f"{name} --code {code}"
    return (
        f'"$MTMKL_PYTHON" -P "$MTMKL_STEPS" {name} {flags} --settings {{params.settings:q}} '
        f"--threads {{threads}} --memory {{resources.mem_mb}} --log {{log:q}} --code {code}"
    )


def file_flags(wildcards, input, output):
    """The job's inputs, outputs and wildcards, each under its name."""
    named = {"--input": input, "--output": output, "--wildcard": wildcards}
    return shlex.join(
        word
        for flag, values in named.items()
        for name, value in values.items()
        for word in (flag, name, *([value] if isinstance(value, str) else value))
    )


def settings(**values):
    """The step's other arguments. Give only those that it uses: a change reruns it."""
    # A brace in a user's path or class name must not look like a wildcard.
    return re.sub(r'\{(?!["}])', r"\\u007b", json.dumps(values, sort_keys=True))


def needs(megabytes=1000, minutes=5):
    """The resources of a job of known size, with more on each retry."""
    return {
        "mem_mb": lambda wildcards, attempt: megabytes * attempt,
        "runtime": lambda wildcards, attempt: minutes * attempt,
    }


def needs_for(cost, *names):
    """The resources from cost(plan, config, *these wildcards), with a margin."""

    def of(wildcards):
        try:
            return cost(plan(), config, *(wildcards[name] for name in names))
        except IncompleteCheckpointException:  # in a dry run, before the data is checked
            return costs.job(0, 0)

    return {
        "mem_mb": lambda wildcards, attempt: math.ceil(1.25 * of(wildcards).megabytes * attempt),
        "runtime": lambda wildcards, attempt: math.ceil((5 + of(wildcards).seconds / 20) * attempt),
    }


def plan():
    """The data's sizes, features and kernels. Rules that ask wait until the data is checked."""
    path = Path(checkpoints.plan_run.get().output[0])
    return read_plan(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=1)
def read_plan(path, modified):
    return json.loads(path.read_text(encoding="utf-8"))


def once_planned(path):
    """An input whose age does not count: a digest in the job's params says when it changed."""
    return lambda wildcards: plan() and ancient(str(path))


def splits():
    return range(1, costs.split_count(plan(), config) + 1)


# What every job has. A checkpoint cannot inherit, so it names these itself.
STEP_PARAMS = {"files": file_flags}
STEP_COMMAND = (
    '"$MTMKL_PYTHON" -P "$MTMKL_STEPS" {params.step} {params.files} --settings {params.settings:q} '
    "--threads {threads} --memory {resources.mem_mb} --log {log:q}"
)


# The rules inherit from this one. A step gets the inputs, outputs and wildcards that it has
# parameters for.
rule run_step:
    log:
        LOGS / "run_step.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(),
    params:
        **STEP_PARAMS,
        settings=settings(),
    shell:
        STEP_COMMAND
