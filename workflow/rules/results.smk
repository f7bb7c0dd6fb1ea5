# The multi-task paper's tables and figures. Each figure is drawn from the CSV beside it.


include: "result_files.smk"


localrules:
    results,
    tabulate_ap,
    tabulate_weights,
    tabulate_means,
    tabulate_t_tests,
    tabulate_class_gains,
    tabulate_cooccurrence,
    tabulate_relations,
    select_strongest,
    tabulate_rank_shares,
    tabulate_rank_shifts,
    select_gallery,
    draw_rank_gallery,
    draw_beta,
    draw_cooccurrence,
    draw_kendall,
    draw_class_gain,
    draw_relation_graph,
    draw_rank_shift,


RANKINGS = {
    "labels": WORK / "labels.h5",
    "splits": split_files,
    "baselines": fits_of(BASELINE),
    "fits": fits_of(METHOD),
}
RANKING_FLAGS = (
    "--labels {input.labels:q} --splits {input.splits:q} --baselines {input.baselines:q} "
    "--fits {input.fits:q} --table {output:q}"
)


rule results:
    input:
        result_files,
        intermediate_files,


rule tabulate_ap:
    input:
        labels=WORK / "labels.h5",
        splits=split_files,
        fits=fit_files,
    output:
        TABLES / "ap.csv",
    log:
        LOGS / "tabulate_ap.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs(),
    params:
        settings=settings(ap_method=config["average_precision"]),
    shell:
        step(
            "performance.tabulate_ap",
            "--labels {input.labels:q} --splits {input.splits:q} --fits {input.fits:q} --table {output:q}",
        )


rule tabulate_weights:
    input:
        labels=WORK / "labels.h5",
        fits=fit_files,
        applies=lambda wildcards: only_if(plan()["task"] != "multiclass"),
    output:
        TABLES / "weights.csv",
    log:
        LOGS / "tabulate_weights.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs(),
    params:
        settings=settings(),
    shell:
        step(
            "performance.tabulate_weights",
            "--labels {input.labels:q} --fits {input.fits:q} --table {output:q}",
        )


rule tabulate_means:
    input:
        ap=TABLES / "ap.csv",
    output:
        table=captioned(TABLES / "mean_ap.csv", "Tables"),
        markdown=TABLES / "mean_ap.md",
        latex=TABLES / "mean_ap.tex",
    log:
        LOGS / "tabulate_means.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs(),
    params:
        settings=settings(paper_means=config["results"]["paper_means"]),
    shell:
        step(
            "performance.tabulate_means",
            "--ap {input.ap:q} --table {output.table:q} --markdown {output.markdown:q} "
            "--latex {output.latex:q}",
        )


rule tabulate_t_tests:
    input:
        ap=TABLES / "ap.csv",
        splits=split_files,
    output:
        captioned(TABLES / "t_tests.csv", "Tables"),
    log:
        LOGS / "tabulate_t_tests.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs(),
    params:
        settings=settings(method=METHOD, baseline=BASELINE),
    shell:
        step(
            "performance.tabulate_t_tests",
            "--ap {input.ap:q} --splits {input.splits:q} --table {output:q}",
        )


rule tabulate_class_gains:
    input:
        ap=TABLES / "ap.csv",
        tests=TABLES / "t_tests.csv",
    output:
        FIGURES / "class_gain.csv",
    log:
        LOGS / "tabulate_class_gains.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs(),
    params:
        settings=settings(method=METHOD, baseline=BASELINE),
    shell:
        step(
            "performance.tabulate_class_gains",
            "--ap {input.ap:q} --tests {input.tests:q} --table {output:q}",
        )


rule tabulate_cooccurrence:
    input:
        labels=WORK / "labels.h5",
    output:
        FIGURES / "cooccurrence.csv",
    log:
        LOGS / "tabulate_cooccurrence.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs(),
    params:
        settings=settings(),
    shell:
        step(
            "class_relations.tabulate_cooccurrence", "--labels {input.labels:q} --table {output:q}"
        )


rule tabulate_kendall:
    input:
        labels=WORK / "labels.h5",
        splits=split_files,
        fits=fits_of(BASELINE or METHOD),
    output:
        FIGURES / "kendall.csv",
    log:
        LOGS / "tabulate_kendall.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs(minutes=30),
    params:
        settings=settings(),
    shell:
        step(
            "class_relations.tabulate_kendall",
            "--labels {input.labels:q} --splits {input.splits:q} --fits {input.fits:q} --table {output:q}",
        )


rule tabulate_relations:
    input:
        labels=WORK / "labels.h5",
        fits=fits_of(METHOD),
    output:
        TABLES / "relations.csv",
        FIGURES / "beta.csv",
    log:
        LOGS / "tabulate_relations.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs(),
    params:
        settings=settings(),
    shell:
        step(
            "class_relations.tabulate_relations",
            "--labels {input.labels:q} --fits {input.fits:q} --tables {output:q}",
        )


rule select_strongest:
    input:
        relations=TABLES / "relations.csv",
        checks=[TABLES / "relation_checks.csv"] if CHECKS_RELATIONS else [],
    output:
        FIGURES / "relation_graph.csv",
    log:
        LOGS / "select_strongest.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs(),
    params:
        settings=settings(count=config["results"]["relations"]),
    shell:
        step(
            "class_relations.select_strongest",
            "--relations {input.relations:q} --checks {input.checks:q} --table {output:q}",
        )


rule tabulate_rank_shares:
    input:
        **RANKINGS,
    output:
        TABLES / "rank_shares.csv",
    log:
        LOGS / "tabulate_rank_shares.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs(),
    params:
        settings=settings(),
    shell:
        step("rank_changes.tabulate_shares", RANKING_FLAGS)


rule tabulate_rank_shifts:
    input:
        **RANKINGS,
        relations=TABLES / "relations.csv",
    output:
        FIGURES / "rank_shift.csv",
    log:
        LOGS / "tabulate_rank_shifts.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs(),
    params:
        settings=settings(
            pairs=config["results"]["pairs"], group_size=config["results"]["group_size"]
        ),
    shell:
        step("rank_changes.tabulate_boxes", f"{RANKING_FLAGS} --relations {{input.relations:q}}")


rule select_gallery:
    input:
        **RANKINGS,
        relations=TABLES / "relations.csv",
    output:
        FIGURES / "rank_gallery.csv",
    log:
        LOGS / "select_gallery.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs(),
    params:
        settings=settings(pairs=config["results"]["pairs"]),
    shell:
        step("rank_changes.select_gallery", f"{RANKING_FLAGS} --relations {{input.relations:q}}")


rule draw_rank_gallery:
    input:
        table=FIGURES / "rank_gallery.csv",
        images=WORK / "images.json",
    output:
        **figure_files("rank_gallery"),
    log:
        LOGS / "draw_rank_gallery.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs(),
    params:
        settings=settings(),
    shell:
        step(
            "drawing.draw_gallery",
            "--table {input.table:q} --images {input.images:q} --pdf {output.pdf:q} --png {output.png:q}",
        )


rule draw_beta:
    input:
        table=FIGURES / "beta.csv",
    output:
        **figure_files("beta"),
    log:
        LOGS / "draw_beta.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs(),
    params:
        settings=settings(),
    shell:
        step(
            "drawing.draw_figure",
            "--table {input.table:q} --pdf {output.pdf:q} --png {output.png:q}",
        )


use rule draw_beta as draw_cooccurrence with:
    input:
        table=FIGURES / "cooccurrence.csv",
    output:
        **figure_files("cooccurrence"),
    log:
        LOGS / "draw_cooccurrence.log",


use rule draw_beta as draw_kendall with:
    input:
        table=FIGURES / "kendall.csv",
    output:
        **figure_files("kendall"),
    log:
        LOGS / "draw_kendall.log",


use rule draw_beta as draw_class_gain with:
    input:
        table=FIGURES / "class_gain.csv",
    output:
        **figure_files("class_gain"),
    log:
        LOGS / "draw_class_gain.log",


use rule draw_beta as draw_relation_graph with:
    input:
        table=FIGURES / "relation_graph.csv",
    output:
        **figure_files("relation_graph"),
    log:
        LOGS / "draw_relation_graph.log",


use rule draw_beta as draw_rank_shift with:
    input:
        table=FIGURES / "rank_shift.csv",
    output:
        **figure_files("rank_shift"),
    log:
        LOGS / "draw_rank_shift.log",
