# Images to vocabularies, then to feature vectors, a shard of images a job.


use rule run_step as learn_vocabulary with:
    input:
        images=once_planned(WORK / "images.json"),
    output:
        out=WORK / "vocabularies" / "{feature}.h5",
    log:
        LOGS / "learn_vocabulary" / "{feature}.log",
    resources:
        **needs_for(Costs.vocabulary, "feature"),
    params:
        step=step("features.learn_vocabulary"),
        settings=vocabulary_settings,
        pixels=lambda wildcards: plan()["images_digest"],


use rule run_step as describe_images with:
    input:
        images=once_planned(WORK / "images.json"),
        vocabulary=lambda wildcards: vocabulary_files(wildcards.feature),
    output:
        out=WORK / "features" / "{feature}" / "{shard}.h5",
    log:
        LOGS / "describe_images" / "{feature}-{shard}.log",
    resources:
        **needs_for(Costs.features, "feature"),
    params:
        step=step("features.describe_images"),
        settings=lambda wildcards: settings(
            feature=plan()["features"][wildcards.feature]["settings"],
            rows=plan()["shards"][int(wildcards.shard)],
        ),
        pixels=lambda wildcards: plan()["images_digest"],
