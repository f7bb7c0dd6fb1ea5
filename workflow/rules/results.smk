# The tables and figures of mtmkl/report/registry.py. Starting Python costs more than most of them,
# so two jobs make them all under work/, and each is then copied to its public name.

from mtmkl.launch.fingerprints import code_fingerprint
from mtmkl.report import registry as result_registry
from mtmkl.results.scope import Comparison, run_facts

EARLY, LATE = WORK / "results" / "scores", WORK / "results" / "findings"
CAPTION = str(ROOT / "workflow" / "report" / "caption.rst")


def result_config():
    used = run_config()
    return {
        **{key: used[key] for key in ("results", "methods", "average_precision", "seed")},
        **{task: {"methods": used[task]["methods"]} for task in ("multiclass", "regression")},
        "estimators": list(used["estimators"]),
    }


def facts():
    return run_facts(run_config(), plan()["task"], plan()["classes"], bool(plan()["images_digest"]))


def result_files(wildcards):
    return [OUT / file for each in result_registry.outputs(facts()) for file in each.files]


def result_settings(is_early):
    def of(wildcards):
        outputs = [each for each in result_registry.outputs(facts()) if each.is_early == is_early]
        files = [each.files[0] for each in outputs]
        return settings(files=files, methods=compared_methods(), config=result_config())

    return of


def result_code(is_early):
    """The step imports these modules by name, so its own hash does not cover them."""
    rows = result_registry.OUTPUTS.values()
    return sorted({code_fingerprint(row.module) for row in rows if row.is_early == is_early})


def if_so(fact, files):
    return lambda wildcards: files(wildcards) if fact in facts() else []


def made_in(rows):
    def folder(wildcards):
        row = rows[wildcards.name]
        if row not in result_registry.outputs(facts()):
            with refusing():
                raise InputError(f"This run has no {row.files[0]}. docs/outputs.md says which do.")
        return EARLY if row.is_early else LATE

    return folder


def captioned(path, category):
    """Mark a file for `snakemake --report`."""
    return report(str(path), caption=CAPTION, category=category, labels={"name": "{name}"})


def result_cost(plan, config):
    cells, pairs = plan["items"] * plan["classes"], plan["classes"] ** 2
    fits = len(compared_methods()) * split_count(plan, config)
    resamples = max(config["results"]["resamples"], 300)
    memory = (150 + 8 * fits) * cells + (300 + 60 * fits) * pairs + 12 * resamples * plan["items"]
    return costs.job(6 + 1e-9 * cells * fits * resamples + 2e-5 * pairs, memory)


rule results:
    input:
        result_files,
        OUT / "findings.json",
    localrule: True


use rule run_step as tabulate_scores with:
    input:
        labels=WORK / "labels.h5",
        splits=split_files,
        fits=fit_files,
    output:
        made=directory(EARLY),
    log:
        LOGS / "tabulate_scores.log",
    resources:
        **needs_for(result_cost),
    params:
        step=step("results.tabulate"),
        settings=result_settings(is_early=True),
        code=result_code(is_early=True),


use rule run_step as draw_figures with:
    input:
        labels=WORK / "labels.h5",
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
    resources:
        **needs_for(result_cost),
    params:
        step=step("results.draw"),
        settings=result_settings(is_early=False),
        code=result_code(is_early=False),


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
