# The two stages, on each split. mtmkl.methods.registry says which methods share a job.

DATA = {"labels": GROUPED, "tables": WORK / "tables.h5", "stores": kernel_stores}
SPLIT_DATA = DATA | {"labels": SPLIT_LABELS}
# The keys of config.yaml that each stage depends on.
STAGE1 = ("Cs", "tol", "kernel", "stage1_C", "average_precision", "landmarks")
STAGE2 = (*STAGE1, "exact_samples", "output_kernel", *SPLITTING)


rule score_stage1:
    """An SVM a class on the average kernel scores every sample, a training sample out of fold."""
    input:
        **SPLIT_DATA,
        parts=SPLIT,
    output:
        out=WORK / "stage1" / "{split}.h5",
    log:
        LOGS / "score_stage1" / "{split}.log",
    priority: 2
    conda:
        ENVIRONMENT
    resources:
        **needs_for(Costs.stage1),
    params:
        **settings(method="M_ave", kernels=planned_kernels, config=configured(*STAGE1)),
    shell:
        step("fit.score_stage1")


rule score_tuned_stage1:
    """The tuned methods' stage 1: ridge regression on a learnt kernel, leaving one out."""
    input:
        **SPLIT_DATA,
        parts=SPLIT,
    output:
        out=WORK / "stage1" / "tuned" / "{split}.h5",
    log:
        LOGS / "score_tuned_stage1" / "{split}.log",
    priority: 2
    conda:
        ENVIRONMENT
    resources:
        **needs_for(Costs.tuned_stage1),
    params:
        **settings(method="M_tuned", kernels=planned_kernels, config=configured(*STAGE1)),
    shell:
        step("fit.score_stage1")


rule fit_stage2:
    """Fit methods and score the test samples. M methods add kernels on stage 1's scores."""
    input:
        **SPLIT_DATA,
        parts=SPLIT,
        stage1=stage1_of(batch_methods),
    output:
        out=WORK / "fits" / "{split}" / "{batch}.h5",
    log:
        LOGS / "fit_stage2" / "{split}-{batch}.log",
    priority: 2
    conda:
        ENVIRONMENT
    resources:
        **needs_for(Costs.fits, "batch", methods=batch_methods),
    params:
        **settings(
            methods=batch_methods,
            device=device_for(batch_methods),
            sizes=lambda wildcards: costs().batches()[wildcards.batch].sizes,
            estimators=own_estimators(batch_methods),
            kernels=planned_kernels,
            config=configured(*STAGE2),
        ),
    shell:
        step("fit.fit_stage2")


rule check_relations:
    """Test the strongest relations between classes against shuffled scores."""
    input:
        **SPLIT_DATA,
        parts=SPLIT,
        stage1=stage1_of(lambda wildcards: [related_method()]),
        fits=lambda wildcards: files_with([related_method()]),
    output:
        out=WORK / "relation_checks" / "{split}.h5",
    log:
        LOGS / "check_relations" / "{split}.log",
    priority: 1
    conda:
        ENVIRONMENT
    resources:
        **needs_for(Costs.relation_checks),
    params:
        **settings(
            method=lambda wildcards: related_method(),
            count=max(config["results"]["relations"], CHECKED_RELATIONS),
            kernels=planned_kernels,
            config=configured(*STAGE2),
        ),
    shell:
        step("fit.check_relations")


rule sweep_scales:
    """Refit M_ave and M_2mkl with their output kernels at other scales."""
    input:
        **SPLIT_DATA,
        parts=SPLIT,
        stage1=[WORK / "stage1" / "{split}.h5"],
    output:
        out=WORK / "scales" / "{split}.h5",
    log:
        LOGS / "sweep_scales" / "{split}.log",
    conda:
        ENVIRONMENT
    resources:
        **needs_for(Costs.scale_sweep),
    params:
        **settings(
            scales=config["results"]["output_scales"],
            kernels=planned_kernels,
            config=configured(*STAGE2),
        ),
    shell:
        step("fit.sweep_scales")
