# Which files each stage has, once the plan is known.


def shard_files(feature):
    return [WORK / "features" / feature / f"{shard}.h5" for shard in range(len(plan()["shards"]))]


def feature_files(wildcards):
    return [path for feature in plan()["features"] for path in shard_files(feature)]


def vocabulary_files(*features):
    with_words = [feature for feature in features if plan()["features"][feature]["words"]]
    return [WORK / "vocabularies" / f"{feature}.h5" for feature in with_words]


def vocabulary_settings(wildcards):
    feature = plan()["features"][wildcards.feature]
    sampling = {key: value for key, value in feature["settings"].items() if key != "tilings"}
    return settings(
        feature=sampling, words=feature["words"], sample=config["features"]["vocabulary"]
    )


def store_file(kernel):
    return WORK / "distances" / f"{kernel}.h5"


def kernel_stores(wildcards):
    return [store_file(kernel) for kernel in plan()["kernels"]]


def store_sources(wildcards):
    kernel = plan()["kernels"][wildcards.kernel]
    if "feature" in kernel:
        return shard_files(kernel["feature"])
    if "sum_of" in kernel:
        return [store_file(level) for level in kernel["sum_of"]]
    return ancient(str(WORK / "tables.h5"))


def fit_files(wildcards):
    return expand(
        WORK / "fits" / "{split}" / "{method}.h5", split=splits(), method=config["methods"]
    )


def for_each_split(folder):
    return lambda wildcards: expand(WORK / folder / "{split}.h5", split=splits())


def earlier_stage(method, split):
    """What a method builds on, as a list of one file or none."""
    if methods.is_tuned(method):
        return [WORK / "tuning" / f"{split}.h5"]
    return [WORK / "stage1" / f"{split}.h5"] if methods.uses_output_kernels(method) else []


def fits_to_choose_from(wildcards):
    names = dict.fromkeys([*config["methods"], "B_ave"])  # stage 1 takes B_ave's C
    savable = filter(methods.can_be_saved, names)
    return expand(rules.fit_method.output, split=splits(), method=list(savable))


def tunings_if_any(wildcards):
    is_needed = any(map(methods.is_tuned, config["methods"]))
    return for_each_split("tuning")(wildcards) if is_needed else []


def trial_files(wildcards):
    sizes = config["multiclass"]["train_per_class"]
    return expand(WORK / "trials" / "{split}-{size}.json", split=splits(), size=sizes)


def multiclass_results():
    tables = ["accuracy", "mean_accuracy", "validation", "weights", "model_choice"]
    return [
        *(TABLES / f"{name}.csv" for name in tables),
        *expand(TABLES / "mean_accuracy.{kind}", kind=["md", "tex"]),
        *expand(FIGURES / "{name}.{kind}", name=MULTICLASS_FIGURES, kind=["csv", "pdf", "png"]),
    ]


def intermediate_files(wildcards):
    """Asked for by name: a job that fails loses its file, and what it fed would pass as current."""
    files = [
        *vocabulary_files(*plan()["features"]),
        *feature_files(wildcards),
        *kernel_stores(wildcards),
    ]
    if plan()["task"] == "multiclass":
        return [*files, *trial_files(wildcards)]
    earlier = {
        path
        for name in config["methods"]
        for split in splits()
        for path in earlier_stage(name, split)
    }
    return [*files, *split_files(wildcards), *sorted(earlier), *fit_files(wildcards)]


def refit_file(wildcards):
    return WORK / f"refit_{plan()['task']}.h5"
