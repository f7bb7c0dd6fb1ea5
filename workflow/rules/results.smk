# The tables and figures of mtmkl/report/registry.py. Starting Python costs more than most of them,
# so two jobs make them all under work/, and each is then copied to its public name.


use rule run_step as tabulate_scores with:
    input:
        labels=SPLIT_LABELS,
        splits=split_files,
        fits=fit_files,
    output:
        made=directory(EARLY),
    log:
        LOGS / "tabulate_scores.log",
    resources:
        **needs_for(Costs.results),
    params:
        step=step("results.tabulate"),
        settings=result_settings(is_early=True),


use rule run_step as draw_figures with:
    input:
        labels=SPLIT_LABELS,
        splits=split_files,
        fits=lambda wildcards: [*fit_files(wildcards), *extra_fit_files(wildcards)],
        assessment=WORK / "assessment.h5",
        importance=WORK / "importance.h5",
        checks=if_so("checks", for_each_split("relation_checks")),
        sweeps=if_so("scales", for_each_split("scales")),
        images=once_planned(WORK / "images.json"),
    output:
        made=directory(LATE),
        answers=OUT / "findings.json",
    log:
        LOGS / "draw_figures.log",
    priority: 1
    resources:
        **needs_for(Costs.results),
    params:
        step=step("results.draw"),
        settings=result_settings(is_early=False),


use rule run_step as publish_figure with:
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
    localrule: True
    resources:
        **needs(seconds=0),
    params:
        step=step("publish.publish"),
        caption=lambda wildcards: result_registry.FIGURES[wildcards.name].caption,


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
