# What each job is told, once the plan is known. A change of it reruns the job.

from mtmkl.launch.fingerprints import code_fingerprint, methods_fingerprint

FIT_KEYS = ["Cs", "tol", "average_precision", "kernel", "stage1_C", "output_kernel"]


def vocabulary_settings(wildcards):
    feature = plan()["features"][wildcards.feature]
    sampling = {key: value for key, value in feature["settings"].items() if key != "tilings"}
    return settings(
        feature=sampling, words=feature["words"], sample=config["features"]["vocabulary"]
    )


def split_config():
    """The settings that splits are drawn by."""
    multiclass = {key: value for key, value in config["multiclass"].items() if key != "methods"}
    keys = ("seed", "shares", "folds", "stable_splits")
    return {key: config[key] for key in keys} | {"multiclass": multiclass}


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


def model_setup():
    return setup(candidates(), model={"max_items": config["model"]["max_items"]})


def result_config():
    used = run_config()
    return {
        **{key: used[key] for key in ("results", "methods", "average_precision", "seed")},
        **{task: {"methods": used[task]["methods"]} for task in ("multiclass", "regression")},
        "estimators": list(used["estimators"]),
    }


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
