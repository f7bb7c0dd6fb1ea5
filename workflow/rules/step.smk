# What the rules are written with. A rule's `step("MODULE.FUNCTION")` calls that function of
# mtmkl.steps, with the rule's inputs, outputs, wildcards and settings as its arguments.

import math
import re
import shlex

from snakemake.exceptions import IncompleteCheckpointException

from mtmkl.launch.costs import Cost
from mtmkl.launch.fingerprints import step_command as step

CUDA_MEGABYTES = 4000  # an allowance for torch and CUDA's libraries, in the host's memory


def settings(**values):
    """A rule's params, from values or functions of the wildcards. A change of one reruns the job."""

    def as_json(wildcards):
        given = {key: own(wildcards) if callable(own) else own for key, own in values.items()}
        # A brace in a user's path or class name must not look like a wildcard.
        return re.sub(r'\{(?!["}])', r"\\u007b", json.dumps(given, sort_keys=True))

    return {
        "settings": as_json,
        "files": file_flags,
        # Through **job, because Snakemake ignores changes in a function with a parameter `output`.
        "redo": lambda wildcards, **job: FOLDER.redo_mark(job["output"]),
    }


def file_flags(wildcards, input, output):
    """The job's inputs, outputs and wildcards, each under its name."""
    named = {"--input": input, "--output": output, "--wildcard": wildcards}
    return shlex.join(
        word
        for flag, values in named.items()
        for name, value in values.items()
        for word in (flag, name, *([value] if isinstance(value, str) else value))
    )


def needs(megabytes=1000, minutes=5, seconds=1):
    """The resources of a job of known size, with more on each retry."""
    return {
        "mem_mb": lambda wildcards, attempt: megabytes * attempt,
        "runtime": lambda wildcards, attempt: minutes * attempt,
        "seconds": seconds,  # as the progress bar counts it
    }


def needs_for(cost, *names, methods=None):
    """The resources from a method of `Costs` and these wildcards, with a margin.

    A job that fits `methods`, a function of the wildcards, may also need a GPU.
    """
    may_need_gpu = methods and config["device"] == "cuda"

    def gpus(wildcards):
        try:
            return 1 if may_need_gpu and device_for(methods)(wildcards) == "cuda" else None
        except IncompleteCheckpointException:
            return None

    def of(wildcards):
        try:
            return cost(costs(), *(wildcards[name] for name in names))
        except IncompleteCheckpointException:  # in a dry run, before the data is checked
            return Cost()

    return {
        "mem_mb": lambda wildcards, attempt: math.ceil(
            (1.25 * of(wildcards).job_megabytes + CUDA_MEGABYTES * bool(gpus(wildcards))) * attempt
        ),
        "runtime": lambda wildcards, attempt: math.ceil((5 + of(wildcards).seconds / 20) * attempt),
        "seconds": lambda wildcards: math.ceil(of(wildcards).job_seconds),
        **({"gpu": gpus} if may_need_gpu else {}),
    }
