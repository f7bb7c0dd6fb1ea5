# The multi-task paper's two stages: one job for each split and method.


localrules:
    stage1,
    fits,


def fit_files(wildcards):
    return expand(
        WORK / "fits" / "{split}" / "{method}.h5", split=splits(), method=config["methods"]
    )


def stage_one_files(wildcards):
    return expand(WORK / "stage1" / "{split}.h5", split=splits())


def stage_one_if_needed(wildcards):
    is_multitask = wildcards.method.startswith("M")
    return [WORK / "stage1" / f"{wildcards.split}.h5"] if is_multitask else []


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
        settings=settings(Cs=config["Cs"], tol=config["tol"], ap=config["average_precision"]),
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
        baseline=WORK / "fits" / "{split}" / "B_ave.h5",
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
        settings=settings(tol=config["tol"]),
    shell:
        step(
            "fit.score_stage_one",
            "--labels {input.labels:q} --split {input.split:q} --stores {input.stores:q} "
            "--baseline {input.baseline:q} --out {output:q}",
        )
