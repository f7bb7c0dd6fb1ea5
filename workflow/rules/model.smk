# The model: scored in cross-validation, then fitted on all samples.

BASIS = WORK / "model" / "basis.h5"
MODEL = (*STAGE2, "model", "group_near_duplicates")


rule assess_model:
    """Choose the model's method, and score every sample by cross-validation."""
    input:
        **DATA,
        fits=searched_fits,
    output:
        out=WORK / "assessment.h5",
    log:
        LOGS / "assess_model.log",
    # The longest job goes first. Then come the others that the report waits for, so that
    # the model's many jobs fill the cores while its figures are drawn.
    priority: 2
    conda:
        ENVIRONMENT
    resources:
        **needs_for(Costs.assessment, methods=model_methods),
    params:
        **settings(
            device=device_for(model_methods),
            methods=model_methods,
            left_out=planned("left_out"),
            kernels=planned_kernels,
            config=configured(*MODEL),
        ),
    shell:
        step("assess.assess_model")


rule rank_views:
    """What each view adds to the score, and what it reaches alone."""
    input:
        **DATA,
    output:
        out=WORK / "importance.h5",
    log:
        LOGS / "rank_views.log",
    priority: 1
    conda:
        ENVIRONMENT
    resources:
        **needs_for(Costs.importance),
    params:
        **settings(kernels=planned_kernels, config=configured(*STAGE2)),
    shell:
        step("assess.rank_views")


rule learn_basis:
    """On landmarks the fit on all samples is shared out. First come its kernel weights."""
    input:
        **DATA,
        fits=searched_fits,
    output:
        out=BASIS,
    log:
        LOGS / "learn_basis.log",
    conda:
        ENVIRONMENT
    resources:
        **needs_for(Costs.model_basis),
    params:
        **settings(
            methods=model_methods,
            kernels=planned_kernels,
            config=configured(*MODEL),
        ),
    shell:
        step("landmarks.learn_basis")


rule sum_rows:
    """One block of rows' part of the normal equations."""
    input:
        **DATA,
        basis=BASIS,
    output:
        out=WORK / "model" / "rows" / "{shard}.h5",
        out_kernel=WORK / "model" / "kernel" / "{shard}.h5",
    log:
        LOGS / "sum_rows" / "{shard}.log",
    conda:
        ENVIRONMENT
    resources:
        **needs_for(Costs.model_rows, methods=model_methods),
    params:
        **settings(
            device=device_for(model_methods),
            rows=lambda wildcards: row_blocks(plan())[int(wildcards.shard)],
            kernels=planned_kernels,
            config=configured(*MODEL),
        ),
    shell:
        step("landmarks.sum_rows")


rule solve_classes:
    """Solve those equations for one block of classes."""
    input:
        **DATA,
        basis=BASIS,
        sums=model_parts("rows", row_blocks),
        kernel_rows=model_parts("kernel", row_blocks),
    output:
        out=WORK / "model" / "classes" / "{shard}.h5",
    log:
        LOGS / "solve_classes" / "{shard}.log",
    conda:
        ENVIRONMENT
    resources:
        **needs_for(Costs.model_classes, methods=model_methods),
    params:
        **settings(
            device=device_for(model_methods),
            classes=lambda wildcards: class_blocks(plan())[int(wildcards.shard)],
            kernels=planned_kernels,
            config=configured(*MODEL),
        ),
    shell:
        step("landmarks.solve_classes")


rule fit_model:
    """Fit the chosen method on all samples, and write it with all that prediction needs."""
    input:
        **DATA,
        assessment=WORK / "assessment.h5",
        plan=once_planned(WORK / "plan.json"),
        images=WORK / "images.json",
        vocabularies=all_vocabularies,
        shards=feature_files,
        basis=lambda wildcards: BASIS if plan()["landmarks"] else [],
        classes=model_parts("classes", class_blocks),
    output:
        out=OUT / "model.h5",
    log:
        LOGS / "fit_model.log",
    priority: 1
    conda:
        ENVIRONMENT
    resources:
        **needs_for(Costs.model, methods=model_methods),
    params:
        **settings(
            device=device_for(model_methods),
            reading=config["input"],
            kernels=planned_kernels,
            config=configured(*MODEL),
        ),
    shell:
        step("model.fit_model")


rule map_samples:
    """Place the samples along the principal axes of the model's kernel."""
    input:
        **DATA,
        model=OUT / "model.h5",
    output:
        out=WORK / "map.h5",
    log:
        LOGS / "map_samples.log",
    conda:
        ENVIRONMENT
    resources:
        **needs_for(Costs.sample_map),
    params:
        **settings(kernels=planned_kernels, config=configured(*STAGE2)),
    shell:
        step("assess.map_samples")
