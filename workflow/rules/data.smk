# Obtain the data, check it, plan the run and draw the splits.


localrules:
    check,
    obtain_data,
    plan_run,
    record_provenance,
    draw_split,


rule check:
    input:
        WORK / "plan.json",


rule obtain_data:
    output:
        directory(OUT / "data"),
    log:
        LOGS / "obtain_data.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs(minutes=60),
    params:
        settings=settings(**config["download" if config["download"]["url"] else "demo"]),
    shell:
        step(
            "download.download" if config["download"]["url"] else "demo.generate",
            "--out {output:q}",
        )


rule check_data:
    input:
        [] if config["data"] else rules.obtain_data.output,
    output:
        labels=WORK / "labels.h5",
        images=WORK / "images.json",
        tables=WORK / "tables.h5",
        summary=WORK / "summary.json",
        sizes=WORK / "sizes.json",
    log:
        LOGS / "check_data.log",
    conda:
        ENVIRONMENT
    threads: 8
    resources:
        **needs(megabytes=4000, minutes=30),
    params:
        settings=lambda wildcards: settings(
            source=data_source(config, OUT / "data"),
            images_version=images_version(WORK / "images.json"),
        ),
        files=lambda wildcards: files_fingerprint(source_paths(config)),
    shell:
        step(
            "check.check_data",
            "--out-labels {output.labels:q} --out-images {output.images:q} "
            "--out-tables {output.tables:q} --out-summary {output.summary:q} "
            "--out-sizes {output.sizes:q}",
        )


checkpoint plan_run:
    input:
        sizes=rules.check_data.output.sizes,
        request=OUT / PLAN_REQUEST,
    output:
        out=WORK / "plan.json",
    log:
        LOGS / "plan_run.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **needs(),
    params:
        **STEP_PARAMS,
        step=step("plan.plan_run"),
        settings=settings(config=costs.settings_of(config)),
    shell:
        STEP_COMMAND


rule record_provenance:
    input:
        labels=rules.check_data.output.labels,
        sizes=rules.check_data.output.sizes,
    output:
        OUT / "provenance.json",
    log:
        LOGS / "record_provenance.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs(),
    params:
        settings=settings(config={key: config[key] for key in config if key != "out"}),
    shell:
        step(
            "provenance.record",
            "--labels {input.labels:q} --sizes {input.sizes:q} --out {output:q}",
        )


rule draw_split:
    input:
        labels=rules.check_data.output.labels,
    output:
        WORK / "splits" / "{split}.h5",
    log:
        LOGS / "draw_split" / "{split}.log",
    # First, so that a class that cannot be split is named before the long work.
    priority: 2
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs(),
    params:
        settings=settings(seed=config["seed"], shares=config["shares"], folds=config["folds"]),
    shell:
        step(
            "split.draw_split",
            "--labels {input.labels:q} --number {wildcards.split} --out {output:q}",
        )
