# The tables and figures of mtmkl/report/registry.py. Starting Python costs more than most of them,
# so three jobs make them all under work/, and each is then copied to its public name.

COMPARISON = {
    "labels": SPLIT_LABELS,
    "splits": if_so("splits", split_files),
    "fits": if_so("splits", lambda wildcards: [*fit_files(wildcards), *extra_fit_files(wildcards)]),
    "checks": if_so("checks", for_each_split("relation_checks")),
    "sweeps": if_so("scales", for_each_split("scales")),
    "images": once_planned(WORK / "images.json"),
}


rule tabulate_scores:
    """The tables of test scores, t-tests and kernel weights."""
    input:
        labels=SPLIT_LABELS,
        splits=split_files,
        fits=fit_files,
    output:
        made=directory(WORK / "results" / "scores"),
    log:
        LOGS / "tabulate_scores.log",
    priority: 3
    conda:
        ENVIRONMENT
    resources:
        **needs_for(Costs.results),
    params:
        **settings(
            files=files_made_by("scores"),
            methods=lambda wildcards: compared_methods(),
            config=result_config,
        ),
    shell:
        step("results.tabulate")


rule draw_figures:
    """The papers' figures, which compare the methods. They do not wait for the model."""
    input:
        **COMPARISON,
    output:
        made=directory(WORK / "results" / "figures"),
    log:
        LOGS / "draw_figures.log",
    priority: 3
    conda:
        ENVIRONMENT
    resources:
        **needs_for(Costs.results),
    params:
        **settings(
            files=files_made_by("figures"),
            methods=lambda wildcards: compared_methods(),
            config=result_config,
        ),
    shell:
        step("results.draw")


rule explain_model:
    """The model's tables and figures, from its held-out scores, and the findings."""
    input:
        **COMPARISON,
        grouped=GROUPED,
        assessment=WORK / "assessment.h5",
        sample_map=if_so("automatic", lambda wildcards: WORK / "map.h5"),
        importance=WORK / "importance.h5",
    output:
        made=directory(WORK / "results" / "findings"),
        answers=MODEL_FINDINGS,
    log:
        LOGS / "explain_model.log",
    priority: 1
    conda:
        ENVIRONMENT
    resources:
        **needs_for(Costs.results),
    params:
        **settings(
            files=files_made_by("findings"),
            methods=lambda wildcards: compared_methods(),
            config=result_config,
        ),
    shell:
        step("results.explain")


rule publish_figure:
    """Copy a result to its public name."""
    input:
        made=made_in(result_registry.FIGURES),
    output:
        files=[
            *multiext(str(OUT / "figures" / "{name}"), ".csv", ".pdf"),
            captioned(OUT / "figures" / "{name}.png", "Figures"),
        ],
    log:
        LOGS / "publish_figure" / "{name}.log",
    wildcard_constraints:
        name="|".join(result_registry.FIGURES),
    priority: 3
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **needs(seconds=0),
    params:
        **settings(),
        caption=lambda wildcards: result_registry.FIGURES[wildcards.name].caption,
    shell:
        step("publish.publish")


TABLE_NAMES = {
    has_caption: "|".join(
        name for name, row in result_registry.TABLES.items() if bool(row.caption) == has_caption
    )
    for has_caption in (False, True)
}


use rule publish_figure as publish_table with:
    input:
        made=made_in(result_registry.TABLES),
    output:
        files=[OUT / "tables" / "{name}.{kind}"],
    log:
        LOGS / "publish_table" / "{name}.{kind}.log",
    wildcard_constraints:
        name=TABLE_NAMES[False],
        kind="csv|md|tex",
    localrule: True  # it is not inherited
    params:
        caption=lambda wildcards: result_registry.TABLES[wildcards.name].caption,


use rule publish_table as publish_summary with:
    output:
        files=[captioned(OUT / "tables" / "{name}.{kind}", "Tables")],
    wildcard_constraints:
        name=TABLE_NAMES[True],
        kind="csv|md|tex",
    localrule: True
