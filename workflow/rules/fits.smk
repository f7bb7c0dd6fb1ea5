# The methods on each split, for any task. mtmkl.methods.registry says which of them share a job.

DATA = {"labels": GROUPED, "tables": WORK / "tables.h5", "stores": kernel_stores}
SPLIT_DATA = DATA | {"labels": SPLIT_LABELS}
SPLIT = WORK / "splits" / "{split}.h5"


use rule run_step as fit_methods with:
    input:
        **SPLIT_DATA,
        parts=SPLIT,
    output:
        out=WORK / "fits" / "{split}" / "{batch}.h5",
    log:
        LOGS / "fit_methods" / "{split}-{batch}.log",
    priority: 2
    resources:
        **needs_for(Costs.fits, "batch"),
    params:
        step=step("fit.fit_methods"),
        settings=batch_settings,


use rule run_step as check_relations with:
    input:
        **SPLIT_DATA,
        parts=SPLIT,
        fits=lambda wildcards: files_with([related_method()]),
    output:
        out=WORK / "relation_checks" / "{split}.h5",
    log:
        LOGS / "check_relations" / "{split}.log",
    priority: 1
    resources:
        **needs_for(Costs.relation_checks),
    params:
        step=step("fit.check_relations"),
        settings=lambda wildcards: settings(
            setup=setup([related_method()]),
            method=related_method(),
            count=max(config["results"]["relations"], CHECKED_RELATIONS),
        ),


use rule run_step as sweep_scales with:
    input:
        **SPLIT_DATA,
        parts=SPLIT,
    output:
        out=WORK / "scales" / "{split}.h5",
    log:
        LOGS / "sweep_scales" / "{split}.log",
    resources:
        **needs_for(Costs.scale_sweep),
    params:
        step=step("fit.sweep_scales"),
        settings=lambda wildcards: settings(
            setup=setup(["M_2mkl"]), scales=config["results"]["output_scales"]
        ),


use rule run_step as rank_views with:
    input:
        **DATA,
    output:
        out=WORK / "importance.h5",
    log:
        LOGS / "rank_views.log",
    priority: 1
    resources:
        **needs_for(Costs.importance),
    params:
        step=step("assess.rank_views"),
        settings=lambda wildcards: settings(setup=setup([])),
