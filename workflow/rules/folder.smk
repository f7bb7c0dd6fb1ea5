# Guard the output folder, and show the run. This comes last, for it looks at all the other rules.

import atexit

from snakemake.logging import logger as snakemake_logger
from snakemake.utils import listfiles

from mtmkl.extras import resolve_device
from mtmkl.launch import QUIET_VARIABLE
from mtmkl.launch.reuse import start_from
from mtmkl.launch.terminal import Terminal, product_lines
from mtmkl.steps.warm import start_server


def existing_files(patterns):
    with_wildcards = [
        path for pattern in patterns if "{" in pattern for path, _ in listfiles(pattern)
    ]
    return with_wildcards + list(filter(os.path.lexists, patterns))


def check_folder():
    ours = [job_rule for job_rule in workflow.rules if job_rule not in PARENT_RULES]
    outputs = {str(output) for job_rule in ours for output in job_rule.output}
    logs = {str(log) for job_rule in ours for log in job_rule.log}
    logs |= {log.removesuffix(".log") + ".json" for log in logs}  # each job's cost
    FOLDER.check(outputs | logs, existing_files(outputs), existing_files(logs))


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
        is_dry_run = workflow.output_settings.dryrun
        check_folder()
        if config["reuse"]:
            start_from(Path(config["reuse"]), FOLDER.path, is_dry_run)
        if not is_dry_run:
            FOLDER.adopt_release()
        FOLDER.ask_for_lost_plan()
        if IS_MODULE and not is_dry_run:  # a module's onstart is ignored
            FOLDER.start()
    if QUIET_VARIABLE in os.environ:
        terminal = Terminal(work_ahead, workflow.resource_settings.cores or 1)
        snakemake_logger.addFilter(terminal)
        atexit.register(lambda: terminal.end(FOLDER.path, current_files()))
    atexit.register(lambda: FOLDER.remove_leftovers(current_files()))


onstart:
    jobs_run_here = workflow.local_exec and not workflow.deployment_settings.deployment_method
    with refusing():
        if jobs_run_here:
            resolve_device(config["device"])
        FOLDER.start()
    if jobs_run_here:
        start_server()


onsuccess:
    if QUIET_VARIABLE not in os.environ:
        for line in product_lines(FOLDER.path, current_files()):
            print(line, file=sys.stderr)
