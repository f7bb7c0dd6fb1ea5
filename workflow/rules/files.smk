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
    shards = feature_files(wildcards) if plan()["landmarks"] else []
    to_landmarks = [WORK / "landmark_distances" / each.parent.name / each.name for each in shards]
    return [*map(store_file, stored_kernels(plan())), *to_landmarks]


def store_sources(wildcards):
    kernel = plan()["kernels"][wildcards.kernel]
    if "feature" in kernel:
        return shard_files(kernel["feature"])
    if "sum_of" in kernel:
        return [store_file(level) for level in kernel["sum_of"]]
    return once_planned(WORK / "tables.h5")(wildcards)


def for_each_split(folder):
    return lambda wildcards: expand(WORK / folder / "{split}.h5", split=splits())


split_files = for_each_split("splits")


def compared_methods():
    return compared(plan()["task"], run_config())


def files_with(methods):
    """The fits of these methods. A file holds all those of one job."""
    jobs = costs.batches(plan(), run_config()).items()
    names = [name for name, batch in jobs if set(batch.methods) & set(methods)]
    return expand(WORK / "fits" / "{split}" / "{batch}.h5", split=splits(), batch=names)


def fit_files(wildcards):
    return files_with(compared_methods())


def extra_fit_files(wildcards):
    return files_with(uncompared(plan()["task"], run_config()))
