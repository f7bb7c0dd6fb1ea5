# What each job is told, once the plan is known. A change of it reruns the job.

FIT_KEYS = ["Cs", "tol", "average_precision", "kernel", "stage1_C", "output_kernel"]


def vocabulary_settings(wildcards):
    feature = plan()["features"][wildcards.feature]
    sampling = {key: value for key, value in feature["settings"].items() if key != "tilings"}
    return settings(
        feature=sampling, words=feature["words"], sample=config["features"]["vocabulary"]
    )


def split_config(config):
    """The settings that splits are drawn by."""
    multiclass = {key: value for key, value in config["multiclass"].items() if key != "methods"}
    keys = ("seed", "shares", "folds", "stable_splits")
    return {key: config[key] for key in keys} | {"multiclass": multiclass}


def setup(methods, **more):
    """What `mtmkl.steps.experiment` needs. A change of it, or of a user's own code, refits."""
    own = {name: entry for name, entry in config["estimators"].items() if name in methods}
    used = {key: config[key] for key in FIT_KEYS} | split_config(run_config())
    used |= {"estimators": own, "landmarks": plan()["landmarks"]} | more
    modules = (entry["class"].rpartition(":")[0] for entry in own.values())
    files = files_fingerprint(module for module in modules if module.endswith(".py"))
    return {"kernels": list(plan()["kernels"].items()), "config": used, "estimator_files": files}


def batch_settings(wildcards):
    methods, sizes = costs().batches()[wildcards.batch]
    return settings(setup=setup(methods), methods=methods, sizes=sizes)


def model_setup():
    model = {"max_items": config["model"]["max_items"]}
    return setup(candidates(), model=model, group_near_duplicates=config["group_near_duplicates"])


def result_config():
    used = run_config()
    return {
        **{key: used[key] for key in ("results", "methods", "average_precision", "seed")},
        **{task: {"methods": used[task]["methods"]} for task in SECTIONS},
        "estimators": list(used["estimators"]),
    }


def result_settings(is_early):
    def of(wildcards):
        outputs = [row for row in result_registry.outputs(facts()) if row.is_early == is_early]
        files = [row.files[0] for row in outputs]
        return settings(files=files, methods=compared_methods(), config=result_config())

    return of
