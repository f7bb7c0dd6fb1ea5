# The method that is best on validation: scored on held-out samples, then fitted on all of them.

BASIS = WORK / "model" / "basis.h5"


use rule run_step as assess_model with:
    input:
        **DATA,
        fits=lambda wildcards: files_with(candidates()),
    output:
        out=WORK / "assessment.h5",
    log:
        LOGS / "assess_model.log",
    # The longest job goes first. Then come the others that the figures wait for, so that
    # the model's many jobs fill the cores while those are drawn.
    priority: 2
    resources:
        **needs_for(Costs.assessment),
    params:
        step=step("assess.assess_model"),
        settings=lambda wildcards: settings(
            setup=model_setup(), methods=candidates(), left_out=plan()["left_out"]
        ),


# On landmarks the fit on all samples is shared out: first its rows, and then its classes.
use rule run_step as learn_basis with:
    input:
        **DATA,
        fits=lambda wildcards: files_with(candidates()),
    output:
        out=BASIS,
    log:
        LOGS / "learn_basis.log",
    resources:
        **needs_for(Costs.model_basis),
    params:
        step=step("landmarks.learn_basis"),
        settings=lambda wildcards: settings(setup=model_setup(), methods=candidates()),


use rule run_step as sum_rows with:
    input:
        **DATA,
        basis=BASIS,
    output:
        out=WORK / "model" / "rows" / "{shard}.h5",
        out_kernel=WORK / "model" / "kernel" / "{shard}.h5",
    log:
        LOGS / "sum_rows" / "{shard}.log",
    resources:
        **needs_for(Costs.model_rows),
    params:
        step=step("landmarks.sum_rows"),
        settings=lambda wildcards: settings(
            setup=model_setup(), rows=row_blocks(plan())[int(wildcards.shard)]
        ),


use rule run_step as solve_classes with:
    input:
        **DATA,
        basis=BASIS,
        sums=model_parts("rows", row_blocks),
        kernels=model_parts("kernel", row_blocks),
    output:
        out=WORK / "model" / "classes" / "{shard}.h5",
    log:
        LOGS / "solve_classes" / "{shard}.log",
    resources:
        **needs_for(Costs.model_classes),
    params:
        step=step("landmarks.solve_classes"),
        settings=lambda wildcards: settings(
            setup=model_setup(), classes=class_blocks(plan())[int(wildcards.shard)]
        ),


use rule run_step as fit_model with:
    input:
        **DATA,
        assessment=WORK / "assessment.h5",
        plan=once_planned(WORK / "plan.json"),
        images=WORK / "images.json",
        vocabularies=lambda wildcards: vocabulary_files(*plan()["features"]),
        shards=feature_files,
        basis=lambda wildcards: BASIS if plan()["landmarks"] else [],
        classes=model_parts("classes", class_blocks),
    output:
        out=OUT / "model.h5",
    log:
        LOGS / "fit_model.log",
    priority: 1
    resources:
        **needs_for(Costs.model),
    params:
        step=step("model.fit_model"),
        settings=lambda wildcards: settings(setup=model_setup(), reading=config["input"]),
