# The two stages of the multi-task methods: one job for each split and method.


localrules:
    stage1,
    fits,


SPLIT_INPUT = {
    "labels": WORK / "labels.h5",
    "split": WORK / "splits" / "{split}.h5",
    "stores": kernel_stores,
}
SPLIT_FLAGS = "--labels {input.labels:q} --split {input.split:q} --stores {input.stores:q}"
FIT_FLAGS = "--method {wildcards.method} --earlier {input.earlier:q} --out {output:q}"
FIT_SETTINGS = {
    "Cs": config["Cs"],
    "tol": config["tol"],
    "ap": config["average_precision"],
    "kernel": config["kernel"],
}


rule stage1:
    input:
        for_each_split("stage1"),


rule fits:
    input:
        fit_files,


rule fit_method:
    input:
        **SPLIT_INPUT,
        earlier=lambda wildcards: earlier_stage(wildcards.method, wildcards.split),
    output:
        WORK / "fits" / "{split}" / "{method}.h5",
    log:
        LOGS / "fit_method" / "{split}-{method}.log",
    wildcard_constraints:
        method=r"[BM]_[\w.]+",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs_for(costs.fit, "method"),
    params:
        settings=settings(**FIT_SETTINGS),
    shell:
        step("fit.fit_method", f"{SPLIT_FLAGS} {FIT_FLAGS}")


rule fit_rival:
    input:
        **SPLIT_INPUT,
        earlier=lambda wildcards: earlier_stage(wildcards.method, wildcards.split),
    output:
        WORK / "fits" / "{split}" / "{method}.h5",
    log:
        LOGS / "fit_rival" / "{split}-{method}.log",
    wildcard_constraints:
        method="|".join(methods.RIVALS),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs_for(costs.rival),
    params:
        settings=settings(**FIT_SETTINGS),
    shell:
        step("rivals.fit_rival", f"{SPLIT_FLAGS} {FIT_FLAGS}")


rule score_stage_one:
    input:
        **SPLIT_INPUT,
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
            f"{SPLIT_FLAGS} --baseline {{input.baseline:q}} --out {{output:q}}",
        )


rule tune_features:
    input:
        **SPLIT_INPUT,
    output:
        WORK / "tuning" / "{split}.h5",
    log:
        LOGS / "tune_features" / "{split}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs_for(costs.tuning),
    params:
        settings=settings(
            tol=config["tol"], ap=config["average_precision"], width=config["kernel"]["width"]
        ),
    shell:
        step("tune.tune_features", f"{SPLIT_FLAGS} --out {{output:q}}")
