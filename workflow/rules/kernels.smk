# One store for each kernel, over all items. Splits take slices of it.


localrules:
    kernels,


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
