# The chosen method, refitted on all the labelled data and written with all that prediction needs.


localrules:
    model,


rule model:
    input:
        OUT / "model.h5",
        refit_file,
        intermediate_files,


rule refit_multilabel:
    input:
        labels=WORK / "labels.h5",
        fits=fits_to_choose_from,
        tunings=tunings_if_any,
        stores=kernel_stores,
    output:
        WORK / "refit_multilabel.h5",
    log:
        LOGS / "refit_multilabel.log",
    # It is the longest job, so it starts before the tables and figures.
    priority: 1
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs_for(costs.model),
    params:
        settings=settings(
            **config["model"],
            Cs=config["Cs"],
            tol=config["tol"],
            folds=config["folds"],
            seed=config["seed"],
            kernel=config["kernel"],
            stage_one_C=config["stage1_C"],
            output=config["output_kernel"],
        ),
    shell:
        step(
            "refit.refit",
            "--labels {input.labels:q} --fits {input.fits:q} --tunings {input.tunings:q} "
            "--stores {input.stores:q} --out {output:q}",
        )


rule export_model:
    input:
        refit=refit_file,
        plan=ancient(str(WORK / "plan.json")),
        labels=WORK / "labels.h5",
        tables=ancient(str(WORK / "tables.h5")),
        vocabularies=lambda wildcards: vocabulary_files(*plan()["features"]),
        shards=feature_files,
    output:
        OUT / "model.h5",
    log:
        LOGS / "export_model.log",
    priority: 1
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs_for(costs.model),
    params:
        settings=settings(),
    shell:
        step(
            "export.export_model",
            "--refit {input.refit:q} --plan {input.plan:q} --labels {input.labels:q} "
            "--tables {input.tables:q} --vocabularies {input.vocabularies:q} "
            "--shards {input.shards:q} --out {output:q}",
        )
