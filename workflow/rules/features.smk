# Images to vocabularies, then to feature vectors, a shard of images a job.


localrules:
    features,


rule features:
    input:
        feature_files,


rule learn_vocabulary:
    input:
        images=once_planned(WORK / "images.json"),
    output:
        WORK / "vocabularies" / "{feature}.h5",
    log:
        LOGS / "learn_vocabulary" / "{feature}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs_for(costs.vocabulary, "feature"),
    params:
        settings=vocabulary_settings,
        pixels=lambda wildcards: plan()["images_digest"],
    shell:
        step("features.learn_vocabulary", "--images {input.images:q} --out {output:q}")


rule describe_images:
    input:
        images=once_planned(WORK / "images.json"),
        vocabulary=lambda wildcards: vocabulary_files(wildcards.feature),
    output:
        WORK / "features" / "{feature}" / "{shard}.h5",
    log:
        LOGS / "describe_images" / "{feature}-{shard}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs_for(costs.features, "feature"),
    params:
        settings=lambda wildcards: settings(
            feature=plan()["features"][wildcards.feature]["settings"],
            rows=plan()["shards"][int(wildcards.shard)],
        ),
        pixels=lambda wildcards: plan()["images_digest"],
    shell:
        step(
            "features.describe_images",
            "--images {input.images:q} --vocabulary {input.vocabulary:q} --out {output:q}",
        )
