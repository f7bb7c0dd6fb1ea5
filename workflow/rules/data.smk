# Obtain the data, check it, plan the run and draw the splits.

SPLITTING = ("seed", "shares", "folds", "stable_splits", "multiclass")


if not config["data"]:

    rule obtain_data:
        """Download and unpack the preset's images, or generate the demo's."""
        output:
            out=directory(OUT / "data"),
        log:
            LOGS / "obtain_data.log",
        localrule: True
        conda:
            ENVIRONMENT
        resources:
            **needs(minutes=60),
        params:
            **settings(**config["download" if config["download"]["url"] else "demo"]),
        shell:
            step("download.download" if config["download"]["url"] else "demo.generate")


rule check_data:
    """Read the labels and tables, and check every image."""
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
    conda:
        ENVIRONMENT
    threads: 8
    resources:
        **needs(megabytes=4000, minutes=30),
    params:
        **settings(
            source=data_source(config, OUT / "data"),
            images_version=lambda wildcards: images_version(WORK / "images.json"),
        ),
        sources=lambda wildcards: files_fingerprint(watched_paths(config)),
    shell:
        step("check.check_data")


if READING:

    rule write_reading:
        """Write down how each file was read, for the user to correct or repeat."""
        input:
            summary=WORK / "summary.json",
        output:
            out=READING[0],
        log:
            LOGS / "write_reading.log",
        priority: 3
        localrule: True
        conda:
            ENVIRONMENT
        resources:
            **needs(),
        params:
            **settings(),
        shell:
            step("provenance.write_reading")


checkpoint plan_run:
    """From the data's size, settle the kernels and the jobs, and estimate their cost."""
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
        **settings(config=plan_settings(config)),
    shell:
        step("plan.plan_run")


rule record_provenance:
    """Write down the settings, the input's checksums, the versions and the processor."""
    input:
        labels=WORK / "labels.h5",
        sizes=WORK / "sizes.json",
    output:
        out=OUT / "provenance.json",
    log:
        LOGS / "record_provenance.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **needs(),
    params:
        **settings(config={key: config[key] for key in config if key != "out"}),
    shell:
        step("provenance.record")


rule group_near_duplicates:
    """Find the samples that are all but the same, so that they are held out together."""
    input:
        labels=WORK / "labels.h5",
        tables=WORK / "tables.h5",
        stores=kernel_stores,
    output:
        out=GROUPED,
    log:
        LOGS / "group_near_duplicates.log",
    conda:
        ENVIRONMENT
    resources:
        **needs_for(Costs.near_duplicates),
    params:
        **settings(kernels=planned_kernels, config={}),
    shell:
        step("split.group_near_duplicates")


rule draw_split:
    """Give each sample a part: training, validation or test."""
    input:
        labels=SPLIT_LABELS,
    output:
        out=SPLIT,
    log:
        LOGS / "draw_split" / "{split}.log",
    # First, so that a class that cannot be split is named before the long work.
    priority: 2
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **needs(),
    params:
        **settings(config=picked(config, SPLITTING)),
    shell:
        step("split.draw_split")
