# One store for each kernel, over all samples. Splits take slices of it.
# On landmarks there are only the distances to those, a file for each shard of images.


rule compute_distances:
    """One kernel's distances between all samples: χ² for histograms."""
    input:
        sources=store_sources,
    output:
        out=WORK / "distances" / "{kernel}.h5",
    log:
        LOGS / "compute_distances" / "{kernel}.log",
    conda:
        ENVIRONMENT
    resources:
        **needs_for(Costs.distances, "kernel"),
    params:
        **settings(
            kernel=lambda wildcards: plan()["kernels"][wildcards.kernel],
            samples=planned("samples"),
        ),
        names=planned("names_digest"),
    shell:
        step("distances.compute_distances")


rule gather_landmarks:
    """The feature vectors of the landmarks, a random sample of the images."""
    input:
        shards=lambda wildcards: shard_files(wildcards.feature),
    output:
        out=WORK / "landmarks" / "{feature}.h5",
    log:
        LOGS / "gather_landmarks" / "{feature}.log",
    conda:
        ENVIRONMENT
    resources:
        **needs_for(Costs.landmark_vectors, "feature"),
    params:
        **settings(samples=planned("samples"), count=lambda wildcards: measured_against(plan())),
    shell:
        step("landmark_distances.gather")


rule measure_to_landmarks:
    """The distances from a shard of images to the landmarks."""
    input:
        vectors=WORK / "features" / "{feature}" / "{shard}.h5",
        landmarks=WORK / "landmarks" / "{feature}.h5",
    output:
        out=WORK / "landmark_distances" / "{feature}" / "{shard}.h5",
    log:
        LOGS / "measure_to_landmarks" / "{feature}-{shard}.log",
    conda:
        ENVIRONMENT
    resources:
        **needs_for(Costs.landmark_distances, "feature"),
    params:
        **settings(),
    shell:
        step("landmark_distances.measure")
