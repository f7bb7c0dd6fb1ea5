# OBSCURE's experiments, for data with one class an item: one job for each split and training size.

MULTICLASS_FIGURES = [
    "accuracy",
    "training_time",
    "block_norm",
    "convergence",
    "confusion",
    "kernel_weights",
]


localrules:
    tabulate_accuracy,
    tabulate_shared_weights,
    tabulate_multiclass_figures,
    choose_multiclass_model,
    draw_accuracy,
    draw_training_time,
    draw_block_norm,
    draw_convergence,
    draw_confusion,
    draw_kernel_weights,


wildcard_constraints:
    size=r"\d+|all",


rule run_trial:
    input:
        labels=WORK / "labels.h5",
        stores=kernel_stores,
    output:
        WORK / "trials" / "{split}-{size}.json",
    log:
        LOGS / "run_trial" / "{split}-{size}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs_for(costs.trial, "size"),
    params:
        settings=settings(seed=config["seed"], folds=config["folds"], options=config["multiclass"]),
    shell:
        step(
            "multiclass.trial.run_trial",
            "--split {wildcards.split} --size {wildcards.size} --labels {input.labels:q} "
            "--stores {input.stores:q} --out {output:q}",
        )


rule tabulate_accuracy:
    input:
        trial_files,
    output:
        table=TABLES / "accuracy.csv",
        validation=TABLES / "validation.csv",
        means=captioned(TABLES / "mean_accuracy.csv", "Tables"),
        markdown=TABLES / "mean_accuracy.md",
        latex=TABLES / "mean_accuracy.tex",
    log:
        LOGS / "tabulate_accuracy.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs(),
    params:
        settings=settings(),
    shell:
        step(
            "multiclass.tables.tabulate_accuracy",
            "--trials {input:q} --table {output.table:q} --validation {output.validation:q} "
            "--means {output.means:q} --markdown {output.markdown:q} --latex {output.latex:q}",
        )


rule tabulate_shared_weights:
    input:
        trials=trial_files,
        applies=lambda wildcards: only_if(plan()["task"] == "multiclass"),
    output:
        TABLES / "weights.csv",
    log:
        LOGS / "tabulate_shared_weights.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs(),
    params:
        settings=settings(),
    shell:
        step("multiclass.tables.tabulate_weights", "--trials {input.trials:q} --table {output:q}")


rule choose_multiclass_model:
    input:
        trial_files,
    output:
        choice=WORK / "model_choice.json",
        table=TABLES / "model_choice.csv",
    log:
        LOGS / "choose_multiclass_model.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs(),
    params:
        settings=settings(method=config["model"]["method"]),
    shell:
        step(
            "multiclass.tables.choose_model",
            "--trials {input:q} --choice {output.choice:q} --table {output.table:q}",
        )


rule refit_multiclass:
    input:
        labels=WORK / "labels.h5",
        choice=WORK / "model_choice.json",
        stores=kernel_stores,
    output:
        WORK / "refit_multiclass.h5",
    log:
        LOGS / "refit_multiclass.log",
    priority: 1
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs_for(costs.model),
    params:
        settings=settings(
            max_items=config["model"]["max_items"],
            tol=config["multiclass"]["tol"],
            folds=config["folds"],
            seed=config["seed"],
        ),
    shell:
        step(
            "multiclass.refit.refit",
            "--labels {input.labels:q} --choice {input.choice:q} --stores {input.stores:q} "
            "--out {output:q}",
        )


rule tabulate_multiclass_figures:
    input:
        trials=trial_files,
        labels=WORK / "labels.h5",
    output:
        expand(FIGURES / "{name}.csv", name=MULTICLASS_FIGURES),
    log:
        LOGS / "tabulate_multiclass_figures.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs(),
    params:
        settings=settings(),
    shell:
        step(
            "multiclass.tables.tabulate_figures",
            "--trials {input.trials:q} --labels {input.labels:q} --tables {output:q}",
        )


rule draw_accuracy:
    input:
        FIGURES / "accuracy.csv",
    output:
        **figure_files("accuracy"),
    log:
        LOGS / "draw_accuracy.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs(),
    params:
        settings=settings(),
    shell:
        step(
            "multiclass.drawing.draw_figure",
            "--table {input:q} --pdf {output.pdf:q} --png {output.png:q}",
        )


use rule draw_accuracy as draw_training_time with:
    input:
        FIGURES / "training_time.csv",
    output:
        **figure_files("training_time"),
    log:
        LOGS / "draw_training_time.log",


use rule draw_accuracy as draw_block_norm with:
    input:
        FIGURES / "block_norm.csv",
    output:
        **figure_files("block_norm"),
    log:
        LOGS / "draw_block_norm.log",


use rule draw_accuracy as draw_convergence with:
    input:
        FIGURES / "convergence.csv",
    output:
        **figure_files("convergence"),
    log:
        LOGS / "draw_convergence.log",


use rule draw_accuracy as draw_confusion with:
    input:
        FIGURES / "confusion.csv",
    output:
        **figure_files("confusion"),
    log:
        LOGS / "draw_confusion.log",


use rule draw_accuracy as draw_kernel_weights with:
    input:
        FIGURES / "kernel_weights.csv",
    output:
        **figure_files("kernel_weights"),
    log:
        LOGS / "draw_kernel_weights.log",
