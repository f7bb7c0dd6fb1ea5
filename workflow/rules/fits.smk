# The methods on each split, for any task. mtmkl.registry says which of them share a job.

DATA = {"labels": WORK / "labels.h5", "tables": WORK / "tables.h5", "stores": kernel_stores}
SPLIT = WORK / "splits" / "{split}.h5"
FIT_KEYS = ["Cs", "tol", "average_precision", "kernel", "stage1_C", "output_kernel"]


def setup(methods, **more):
    """What `mtmkl.steps.experiment` needs. A change of it, or of the methods' code, refits."""
    own = {name: entry for name, entry in config["estimators"].items() if name in methods}
    used = {key: config[key] for key in FIT_KEYS} | split_config() | {"estimators": own} | more
    if plan()["landmarks"]:
        sizes = {"train_per_class": run_config()["multiclass"]["train_per_class"]}
        used |= {"landmarks": plan()["landmarks"], "multiclass": used["multiclass"] | sizes}
    code = methods_fingerprint(methods, own)
    return {"kernels": list(plan()["kernels"].items()), "config": used, "code": code}


def batch_settings(wildcards):
    methods, sizes = costs.batches(plan(), run_config())[wildcards.batch]
    return settings(setup=setup(methods), methods=methods, sizes=sizes)


def related_method():
    return Comparison.of(run_config(), plan()["task"]).related


rule fits:
    input:
        fit_files,
    localrule: True


# A second stage is fitted in one job with its first.
use rule fits as stage1


use rule run_step as fit_methods with:
    input:
        **DATA,
        parts=SPLIT,
    output:
        out=WORK / "fits" / "{split}" / "{batch}.h5",
    log:
        LOGS / "fit_methods" / "{split}-{batch}.log",
    resources:
        **needs_for(costs.fits, "batch"),
    params:
        step=step("fit.fit_methods"),
        settings=batch_settings,


use rule run_step as check_relations with:
    input:
        **DATA,
        parts=SPLIT,
        fits=lambda wildcards: files_with([related_method()]),
    output:
        out=WORK / "relation_checks" / "{split}.h5",
    log:
        LOGS / "check_relations" / "{split}.log",
    resources:
        **needs_for(costs.relation_checks),
    params:
        step=step("second_stage.check_relations"),
        settings=lambda wildcards: settings(
            setup=setup([related_method()]),
            method=related_method(),
            count=max(config["results"]["relations"], costs.CHECKED_RELATIONS),
        ),


use rule run_step as sweep_scales with:
    input:
        **DATA,
        parts=SPLIT,
    output:
        out=WORK / "scales" / "{split}.h5",
    log:
        LOGS / "sweep_scales" / "{split}.log",
    resources:
        **needs_for(costs.scale_sweep),
    params:
        step=step("second_stage.sweep_scales"),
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
    resources:
        **needs_for(costs.importance),
    params:
        step=step("importance.rank_views"),
        settings=lambda wildcards: settings(setup=setup([])),
