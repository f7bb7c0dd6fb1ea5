# One store for each kernel, over all samples. Splits take slices of it.
# On landmarks there are only the distances to those, a file for each shard of images.


use rule run_step as compute_distances with:
    input:
        sources=store_sources,
    output:
        out=store_file("{kernel}"),
    log:
        LOGS / "compute_distances" / "{kernel}.log",
    resources:
        **needs_for(Costs.distances, "kernel"),
    params:
        step=step("distances.compute_distances"),
        settings=lambda wildcards: settings(
            kernel=plan()["kernels"][wildcards.kernel], samples=plan()["samples"]
        ),


use rule run_step as gather_landmarks with:
    input:
        shards=lambda wildcards: shard_files(wildcards.feature),
    output:
        out=WORK / "landmarks" / "{feature}.h5",
    log:
        LOGS / "gather_landmarks" / "{feature}.log",
    resources:
        **needs_for(Costs.landmark_vectors, "feature"),
    params:
        step=step("landmark_distances.gather"),
        settings=lambda wildcards: settings(samples=plan()["samples"], count=plan()["landmarks"]),


use rule run_step as measure_to_landmarks with:
    input:
        vectors=WORK / "features" / "{feature}" / "{shard}.h5",
        landmarks=WORK / "landmarks" / "{feature}.h5",
    output:
        out=WORK / "landmark_distances" / "{feature}" / "{shard}.h5",
    log:
        LOGS / "measure_to_landmarks" / "{feature}-{shard}.log",
    resources:
        **needs_for(Costs.landmark_distances, "feature"),
    params:
        step=step("landmark_distances.measure"),
