# The settings that rules take from the plan and the config. A job is redone when its own change.


def planned(key):
    return lambda wildcards: plan()[key]


def planned_kernels(wildcards):
    return list(plan()["kernels"].items())


def configured(*keys):
    """These keys of config.yaml, as the plan applies them."""
    return lambda wildcards: picked(run_config(), keys)


def picked(config, keys):
    """Without a task's list of methods, so that one more method redoes no other."""
    return {
        key: config[key] | {"methods": None} if key in SECTIONS else config[key] for key in keys
    }


def own_estimators(methods):
    """The user's estimators among these methods, with a hash of their code."""

    def entries(wildcards):
        own = {name: config["estimators"].get(name) for name in methods(wildcards)}
        return {name: entry | {"code": code_of(entry)} for name, entry in own.items() if entry}

    def code_of(entry):
        source = entry["class"].rpartition(":")[0]
        return files_fingerprint([source] if source.endswith(".py") else [])

    return entries


def feature_settings(wildcards):
    return plan()["features"][wildcards.feature]["settings"]


def sampling_settings(wildcards):
    return {key: value for key, value in feature_settings(wildcards).items() if key != "tilings"}


def batch_methods(wildcards):
    return costs().batches()[wildcards.batch].methods


def model_methods(wildcards):
    return candidates()


def device_for(methods):
    """Only the automatic method takes one, so a change of `device` redoes no other job."""

    def device(wildcards):
        is_used = any(row.solver == "ridge" for row in rows_of(methods(wildcards), config))
        return config["device"] if is_used else "cpu"

    return device


def result_config(wildcards):
    used = run_config()
    return {
        **{key: used[key] for key in ("results", "methods", "average_precision", "seed")},
        **{task: {"methods": used[task]["methods"]} for task in SECTIONS},
        "estimators": list(used["estimators"]),
    }


def files_made_by(job):
    return lambda wildcards: [
        row.files[0] for row in result_registry.outputs(facts()) if row.job == job
    ]
