# The method that is best on validation: scored on held-out items, then fitted on all of them.


def candidates():
    return model_candidates(plan()["task"], config)


def model_setup():
    return setup(candidates(), model={"max_items": config["model"]["max_items"]})


rule model:
    input:
        OUT / "model.h5",
    localrule: True


use rule run_step as assess_model with:
    input:
        **DATA,
        fits=lambda wildcards: files_with(candidates()),
    output:
        out=WORK / "assessment.h5",
    log:
        LOGS / "assess_model.log",
    # It is the longest job, and the model and the report wait for it.
    priority: 1
    resources:
        **needs_for(costs.assessment),
    params:
        step=step("assess.assess_model"),
        settings=lambda wildcards: settings(setup=model_setup(), methods=candidates()),


use rule run_step as fit_model with:
    input:
        **DATA,
        assessment=WORK / "assessment.h5",
        plan=once_planned(WORK / "plan.json"),
        images=WORK / "images.json",
        vocabularies=lambda wildcards: vocabulary_files(*plan()["features"]),
        shards=feature_files,
    output:
        out=OUT / "model.h5",
    log:
        LOGS / "fit_model.log",
    priority: 1
    resources:
        **needs_for(costs.model),
    params:
        step=step("model.fit_model"),
        settings=lambda wildcards: settings(setup=model_setup(), reading=config["input"]),
