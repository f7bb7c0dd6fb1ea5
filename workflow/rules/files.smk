# Which files each stage has, once the plan is known.

from mtmkl.methods.registry import chooses_nothing
from mtmkl.report import registry as result_registry
from mtmkl.tables.scope import Comparison, run_facts

GROUPED = WORK / "grouped.h5"
# The labels by which splits are drawn. The model and its figures always take the grouped ones.
SPLIT_LABELS = GROUPED if config["group_near_duplicates"] else WORK / "labels.h5"
SPLIT = WORK / "splits" / "{split}.h5"
# A user may edit the run's own reading.yaml and give it back. It is then theirs, and is left alone.
READING = (
    []
    if config["input"].get("reading") == f"{config['out']}/reading.yaml"
    else [OUT / "reading.yaml"]
)
CAPTION = str(ROOT / "workflow" / "report" / "caption.rst")


def shard_files(feature):
    return [WORK / "features" / feature / f"{shard}.h5" for shard in range(len(plan()["shards"]))]


def feature_files(wildcards):
    return [path for feature in plan()["features"] for path in shard_files(feature)]


def vocabulary_files(*features):
    with_words = [feature for feature in features if plan()["features"][feature]["words"]]
    return [WORK / "vocabularies" / f"{feature}.h5" for feature in with_words]


def all_vocabularies(wildcards):
    return vocabulary_files(*plan()["features"])


def store_file(kernel):
    return WORK / "distances" / f"{kernel}.h5"


def kernel_stores(wildcards):
    shards = feature_files(wildcards) if plan()["landmarks"] else []
    to_landmarks = [WORK / "landmark_distances" / path.parent.name / path.name for path in shards]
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


def stage1_files(wildcards):
    """The paper's first stage, whichever methods run, and any other that they read."""
    if not TASKS[plan()["task"]].has_relations:
        return []
    return expand(stage1_patterns(["M_ave", *compared_methods()]), split=splits())


def stage1_patterns(methods):
    folders = {"paper": WORK / "stage1", "tuned": WORK / "stage1" / "tuned"}
    return [str(folders[stage] / "{split}.h5") for stage in first_stages(methods, config)]


def stage1_of(methods):
    return lambda wildcards: expand(stage1_patterns(methods(wildcards)), split=wildcards.split)


def compared_methods():
    return compared(plan()["task"], run_config())


def files_with(methods):
    """The fits of these methods. A file holds all those of one job."""
    jobs = costs().batches().items()
    names = [name for name, batch in jobs if set(batch.methods) & set(methods)]
    return expand(WORK / "fits" / "{split}" / "{batch}.h5", split=splits(), batch=names)


def fit_files(wildcards):
    return files_with(compared_methods())


def extra_fit_files(wildcards):
    return files_with(uncompared(plan()["task"], run_config()))


def related_method():
    return Comparison.of(run_config(), plan()["task"]).related


def candidates():
    return model_candidates(plan()["task"], run_config())


def searched_fits(wildcards):
    """Those whose validation scores choose the model."""
    return [] if chooses_nothing(candidates()) else files_with(candidates())


def model_parts(folder, blocks):
    pattern = WORK / "model" / folder / "{shard}.h5"
    return lambda wildcards: expand(pattern, shard=range(len(blocks(plan()))))


def facts():
    has_images = bool(plan()["images_digest"])
    return run_facts(
        run_config(),
        plan()["task"],
        plan()["classes"],
        has_images,
        candidates(),
        bool(plan().get("covariates")),
    )


def result_files(wildcards):
    rows = result_registry.outputs(facts())
    return [OUT / file for row in rows for file in row.files] + GENE_SET_TABLE


def if_so(fact, files):
    return lambda wildcards: files(wildcards) if fact in facts() else []


def made_in(rows):
    def folder(wildcards):
        row = rows[wildcards.name]
        if row not in result_registry.outputs(facts()):
            with refusing():
                cure = "" if config["compare_methods"] else " Some need --preset compare."
                raise InputError(
                    f"This run has no {row.files[0]}. docs/outputs.md says which do.{cure}"
                )
        return WORK / "results" / row.job

    return folder


def captioned(path, category):
    """Mark a file for `snakemake --report`."""
    return report(str(path), caption=CAPTION, category=category, labels={"name": "{name}"})
