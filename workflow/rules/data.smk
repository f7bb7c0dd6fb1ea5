# Obtain the data, check it, plan the run and draw the splits.


if not config["data"]:

    use rule run_step as obtain_data with:
        output:
            out=directory(OUT / "data"),
        log:
            LOGS / "obtain_data.log",
        localrule: True
        resources:
            **needs(minutes=60),
        params:
            step=step("download.download" if config["download"]["url"] else "demo.generate"),
            settings=settings(**config["download" if config["download"]["url"] else "demo"]),


use rule run_step as check_data with:
    input:
        obtained=[] if config["data"] else OUT / "data",
    output:
        out_labels=WORK / "labels.h5",
        out_images=WORK / "images.json",
        out_tables=WORK / "tables.h5",
        out_summary=WORK / "summary.json",
        out_sizes=WORK / "sizes.json",
    log:
        LOGS / "check_data.log",
    threads: 8
    resources:
        **needs(megabytes=4000, minutes=30),
    params:
        step=step("check.check_data"),
        settings=lambda wildcards: settings(
            source=data_source(config, OUT / "data"),
            images_version=images_version(WORK / "images.json"),
        ),
        sources=lambda wildcards: files_fingerprint(watched_paths(config)),


checkpoint plan_run:
    input:
        sizes=WORK / "sizes.json",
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
        settings=settings(config=plan_settings(config)),
    shell:
        STEP_COMMAND


use rule run_step as record_provenance with:
    input:
        labels=WORK / "labels.h5",
        sizes=WORK / "sizes.json",
    output:
        out=OUT / "provenance.json",
    log:
        LOGS / "record_provenance.log",
    localrule: True
    params:
        step=step("provenance.record"),
        settings=settings(config={key: config[key] for key in config if key != "out"}),


use rule run_step as group_near_duplicates with:
    input:
        labels=WORK / "labels.h5",
        tables=WORK / "tables.h5",
        stores=kernel_stores,
    output:
        out=GROUPED,
    log:
        LOGS / "group_near_duplicates.log",
    resources:
        **needs_for(Costs.near_duplicates),
    params:
        step=step("split.group_near_duplicates"),
        settings=lambda wildcards: settings(
            setup={"kernels": list(plan()["kernels"].items()), "config": {}}
        ),


use rule run_step as draw_split with:
    input:
        labels=SPLIT_LABELS,
    output:
        out=WORK / "splits" / "{split}.h5",
    log:
        LOGS / "draw_split" / "{split}.log",
    # First, so that a class that cannot be split is named before the long work.
    priority: 2
    localrule: True
    params:
        step=step("split.draw_split"),
        settings=settings(config=split_config(config)),
