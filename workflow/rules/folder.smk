# Guard the output folder, and show the run. This comes last, for it looks at all the other rules.

import atexit

from snakemake.logging import logger as snakemake_logger
from snakemake.utils import listfiles

from mtmkl.launch import QUIET_VARIABLE
from mtmkl.launch.reuse import start_from
from mtmkl.launch.terminal import Terminal, product_lines


def existing_files(pattern):
    if "{" in pattern:
        return [path for path, _ in listfiles(pattern)]
    return [pattern] if os.path.exists(pattern) else []


def current_files():
    """The outputs of all the jobs that were asked for, or none if the run did not end well."""
    if workflow.dag is None or any(workflow.dag.needrun_jobs()):
        return set()
    outputs = (output for job in workflow.dag.jobs for output in job.output)
    return {Path(os.path.normpath(WORKING_FOLDER / output)) for output in outputs}


def work_ahead():
    jobs = list(workflow.dag.needrun_jobs())
    if not any(job.is_checkpoint for job in jobs):
        return {job.jobid: job.resources.get("seconds", 0) for job in jobs}


WORKING_FOLDER = Path.cwd()
if workflow.is_main_process:  # and not a job on a cluster
    with refusing():
        patterns = {
            str(output)
            for each in workflow.rules
            if each not in PARENT_RULES
            for output in each.output
        }
        FOLDER.check(patterns, [path for each in patterns for path in existing_files(each)])
        if config["reuse"]:
            start_from(Path(config["reuse"]), FOLDER.path, workflow.output_settings.dryrun)
        FOLDER.ask_for_lost_plan()
        if IS_MODULE and not workflow.output_settings.dryrun:  # a module's onstart is ignored
            FOLDER.start(STEP_COMMAND)
    if QUIET_VARIABLE in os.environ:
        terminal = Terminal(work_ahead, workflow.resource_settings.cores or 1)
        snakemake_logger.addFilter(terminal)
        atexit.register(lambda: terminal.end(FOLDER.path, current_files()))
    atexit.register(lambda: FOLDER.remove_leftovers(current_files()))


onstart:
    with refusing():
        FOLDER.start(STEP_COMMAND)


onsuccess:
    if QUIET_VARIABLE not in os.environ:
        for line in product_lines(FOLDER.path, current_files()):
            print(line, file=sys.stderr)
