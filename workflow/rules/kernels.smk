# One store for each kernel, over all items. Splits take slices of it.


rule kernels:
    input:
        kernel_stores,
    localrule: True


use rule run_step as compute_distances with:
    input:
        sources=store_sources,
    output:
        out=store_file("{kernel}"),
    log:
        LOGS / "compute_distances" / "{kernel}.log",
    resources:
        **needs_for(costs.distances, "kernel"),
    params:
        step=step("distances.compute_distances"),
        settings=lambda wildcards: settings(
            kernel=plan()["kernels"][wildcards.kernel], items=plan()["items"]
        ),
