# Beyond the paper: intervals, the output kernels' scale, and which relations hold up.


localrules:
    tabulate_intervals,
    tabulate_choices,
    tabulate_scales,
    tabulate_relation_checks,
    draw_method_comparison,
    draw_output_scale,


rule tabulate_intervals:
    input:
        labels=WORK / "labels.h5",
        splits=split_files,
        fits=fit_files,
        ap=TABLES / "ap.csv",
        tests=TABLES / "t_tests.csv",
    output:
        methods=[TABLES / "method_comparison.csv", FIGURES / "method_comparison.csv"],
        markdown=TABLES / "method_comparison.md",
        classes=TABLES / "class_tests.csv",
    log:
        LOGS / "tabulate_intervals.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs(minutes=30),
    params:
        settings=settings(
            resamples=config["results"]["resamples"],
            seed=config["seed"],
            ap_method=config["average_precision"],
            method=METHOD,
            baseline=BASELINE,
        ),
    shell:
        step(
            "intervals.tabulate_intervals",
            "--labels {input.labels:q} --splits {input.splits:q} --fits {input.fits:q} "
            "--ap {input.ap:q} --tests {input.tests:q} --methods-tables {output.methods:q} "
            "--markdown {output.markdown:q} --classes-table {output.classes:q}",
        )


rule tabulate_choices:
    input:
        fit_files,
    output:
        TABLES / "choices.csv",
    log:
        LOGS / "tabulate_choices.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs(),
    params:
        settings=settings(),
    shell:
        step("performance.tabulate_choices", "--fits {input:q} --table {output:q}")


rule sweep_scales:
    input:
        **SPLIT_INPUT,
        stage_one=WORK / "stage1" / "{split}.h5",
    output:
        WORK / "scales" / "{split}.h5",
    log:
        LOGS / "sweep_scales" / "{split}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs_for(costs.scale_sweep),
    params:
        settings=settings(**FIT_SETTINGS, scales=config["results"]["output_scales"]),
    shell:
        step(
            "output_scales.sweep_scales",
            f"{SPLIT_FLAGS} --stage-one {{input.stage_one:q}} --out {{output:q}}",
        )


rule tabulate_scales:
    input:
        sweeps=for_each_split("scales"),
        ap=TABLES / "ap.csv",
    output:
        FIGURES / "output_scale.csv",
    log:
        LOGS / "tabulate_scales.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs(),
    params:
        settings=settings(baseline=BASELINE),
    shell:
        step(
            "output_scales.tabulate_scales",
            "--sweeps {input.sweeps:q} --ap {input.ap:q} --table {output:q}",
        )


rule check_relations:
    input:
        **SPLIT_INPUT,
        earlier=lambda wildcards: earlier_stage(METHOD, wildcards.split),
        fit=WORK / "fits" / "{split}" / f"{METHOD}.h5",
        relations=TABLES / "relations.csv",
    output:
        WORK / "relation_checks" / "{split}.h5",
    log:
        LOGS / "check_relations" / "{split}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs_for(costs.relation_checks),
    params:
        settings=settings(
            count=max(config["results"]["relations"], costs.CHECKED_RELATIONS),
            **{key: FIT_SETTINGS[key] for key in ("tol", "ap", "kernel")},
        ),
    shell:
        step(
            "relation_checks.check_relations",
            f"{SPLIT_FLAGS} --earlier {{input.earlier:q}} --fit {{input.fit:q}} "
            "--relations {input.relations:q} --out {output:q}",
        )


rule tabulate_relation_checks:
    input:
        labels=WORK / "labels.h5",
        checks=for_each_split("relation_checks"),
    output:
        TABLES / "relation_checks.csv",
    log:
        LOGS / "tabulate_relation_checks.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs(),
    params:
        settings=settings(),
    shell:
        step(
            "relation_checks.tabulate_checks",
            "--labels {input.labels:q} --checks {input.checks:q} --table {output:q}",
        )


use rule draw_beta as draw_method_comparison with:
    input:
        table=FIGURES / "method_comparison.csv",
    output:
        **figure_files("method_comparison"),
    log:
        LOGS / "draw_method_comparison.log",


use rule draw_beta as draw_output_scale with:
    input:
        table=FIGURES / "output_scale.csv",
    output:
        **figure_files("output_scale"),
    log:
        LOGS / "draw_output_scale.log",
