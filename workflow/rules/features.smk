# Images to vocabularies, then to feature vectors, a shard of images a job.


rule learn_vocabulary:
    """k-means on SIFT descriptors of some of the images; or a Fisher vector's Gaussians."""
    input:
        images=once_planned(WORK / "images.json"),
    output:
        out=WORK / "vocabularies" / "{feature}.h5",
    log:
        LOGS / "learn_vocabulary" / "{feature}.log",
    conda:
        ENVIRONMENT
    resources:
        **needs_for(Costs.vocabulary, "feature"),
    params:
        **settings(
            feature=sampling_settings,
            words=lambda wildcards: plan()["features"][wildcards.feature]["words"],
            sample=config["features"]["vocabulary"],
        ),
        pixels=planned("images_digest"),
    shell:
        step("features.learn_vocabulary")


rule describe_images:
    """Each image's histograms of SIFT words, or its other feature. None is computed twice."""
    input:
        images=once_planned(WORK / "images.json"),
        vocabulary=lambda wildcards: vocabulary_files(wildcards.feature),
    output:
        out=WORK / "features" / "{feature}" / "{shard}.h5",
    log:
        LOGS / "describe_images" / "{feature}-{shard}.log",
    conda:
        ENVIRONMENT
    resources:
        **needs_for(Costs.features, "feature"),
    params:
        **settings(
            feature=feature_settings,
            rows=lambda wildcards: plan()["shards"][int(wildcards.shard)],
        ),
        pixels=planned("images_digest"),
        names=planned("names_digest"),
    shell:
        step("features.describe_images")
