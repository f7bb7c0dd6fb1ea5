# One store for each kernel, over all items. Splits take slices of it.


localrules:
    kernels,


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


rule kernels:
    input:
        kernel_stores,


rule compute_distances:
    input:
        store_sources,
    output:
        store_file("{kernel}"),
    log:
        LOGS / "compute_distances" / "{kernel}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs_for(costs.distances, "kernel"),
    params:
        settings=lambda wildcards: settings(
            kernel=plan()["kernels"][wildcards.kernel], items=plan()["items"]
        ),
    shell:
        step("distances.compute_distances", "--sources {input:q} --out {output:q}")
