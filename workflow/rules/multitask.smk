# The multi-task paper's two stages: one job for each split and method.


localrules:
    stage1,
    fits,


rule stage1:
    input:
        stage_one_files,


rule fits:
    input:
        fit_files,


rule fit_method:
    input:
        labels=WORK / "labels.h5",
        split=WORK / "splits" / "{split}.h5",
        stores=kernel_stores,
        stage_one=stage_one_if_needed,
    output:
        WORK / "fits" / "{split}" / "{method}.h5",
    log:
        LOGS / "fit_method" / "{split}-{method}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs_for(costs.fit, "method"),
    params:
        settings=settings(
            Cs=config["Cs"],
            tol=config["tol"],
            ap=config["average_precision"],
            kernel=config["kernel"],
        ),
    shell:
        step(
            "fit.fit_method",
            "--method {wildcards.method} --labels {input.labels:q} --split {input.split:q} "
            "--stores {input.stores:q} --stage-one {input.stage_one:q} --out {output:q}",
        )


rule score_stage_one:
    input:
        labels=WORK / "labels.h5",
        split=WORK / "splits" / "{split}.h5",
        stores=kernel_stores,
        baseline=[] if config["stage1_C"] else WORK / "fits" / "{split}" / "B_ave.h5",
    output:
        WORK / "stage1" / "{split}.h5",
    log:
        LOGS / "score_stage_one" / "{split}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs_for(costs.fit),
    params:
        settings=settings(
            C=config["stage1_C"],
            tol=config["tol"],
            kernel=config["kernel"],
            output=config["output_kernel"],
        ),
    shell:
        step(
            "fit.score_stage_one",
            "--labels {input.labels:q} --split {input.split:q} --stores {input.stores:q} "
            "--baseline {input.baseline:q} --out {output:q}",
        )
