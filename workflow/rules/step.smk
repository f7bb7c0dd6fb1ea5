# What every job has.

# A checkpoint cannot inherit, so it names these two itself.
STEP_PARAMS = {
    "files": file_flags,
    # Through **job, because Snakemake ignores changes in a function with a parameter `output`.
    "redo": lambda wildcards, **job: FOLDER.redo_mark(job["output"]),
}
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
