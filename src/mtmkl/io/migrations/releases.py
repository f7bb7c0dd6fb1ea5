"""How releases d3f6eb6 and 16288ed, and formats 1 to 3, named what they stored."""

from typing import Any

import h5py
import numpy as np

from mtmkl.io.parts import assemble, is_estimator, keyed

# Format 3 and the pickles name classes by their modules of that time. Their fields are our keys.
TAG_OF_CLASS = {
    "mtmkl.model.file:Trained": "model",
    "mtmkl.kernels.views:Table": "table",
    "mtmkl.kernels.views:Vectors": "vectors",
    "mtmkl.kernels.views:Matrix": "matrix",
    "mtmkl.kernels.views:ViewKernel": "view kernel of d3f6eb6",
    "mtmkl.kernels.kernels:Kernel": "kernel",
    "mtmkl.kernels.kernels:ViewKernels": "view kernels",
    "mtmkl.kernels.output:OutputKernels": "output kernels",
    "mtmkl.kernels.embeddings:Scaled": "scaled",
    "mtmkl.kernels.embeddings:Chosen": "selected",
    "mtmkl.kernels.embeddings:Steps": "piecewise linear",
    "mtmkl.kernels.bank:Family": "kernel family",
    "mtmkl.kernels.bank:Bank": "bank",
    "mtmkl.kernels.landmarks:Landmarks": "landmark kernel",
    "mtmkl.kernels.landmarks:_Term": "cache",
    "mtmkl.kernels.step_products:StepProducts": "cache",
    "mtmkl.methods.machine:Machine": "kernel model",
    "mtmkl.methods.ridge:Mixture": "exact kernel",
    "mtmkl.methods.landmarks:Basis": "basis",
    "mtmkl.methods.correction:ScoreKernels": "score kernels",
    "mtmkl.methods.correction:Correction": "correction",
    "mtmkl.methods.correction:CorrectedMachine": "corrected model",
    "mtmkl.methods.control:Shuffled": "shuffled",
    "mtmkl.methods.chains:Vote": "chains",
    "mtmkl.methods.stacking:Stack": "stack",
    "mtmkl.methods.stacking:Final": "stacked classifier",
    "mtmkl.methods.foreign:Features": "external features",
    "mtmkl.methods.foreign:Fitted": "external model",
    "mtmkl.solvers.landmark_ridge:Whitening": "whitening",
    "mtmkl.solvers.ridge:FirstStage": "first stage",
    "mtmkl.solvers.multiclass.obscure:Obscure": "obscure",
    "mtmkl.solvers.multiclass.obscure_steps:Mirror": "mirror",
    "mtmkl.solvers.multiclass.losses:Loss": "loss",
    "mtmkl.estimators.kernel_gaps:KernelGaps": "missing rows",
    "mtmkl.estimators.auto:AutoMKLClassifier": "AutoMKLClassifier",
    "mtmkl.estimators.auto:AutoMKLRegressor": "AutoMKLRegressor",
    "mtmkl.estimators.classifier:MKLClassifier": "MKLClassifier",
    "mtmkl.estimators.regressor:MKLRegressor": "MKLRegressor",
    "mtmkl.estimators.multitask:MultiTaskMKL": "MultiTaskMKL",
    "mtmkl.estimators.obscure:ObscureClassifier": "ObscureClassifier",
    "mtmkl.estimators.lp_beta:LPBetaClassifier": "LPBetaClassifier",
    "mtmkl.estimators.workflow:WorkflowMethod": "WorkflowMethod",
}
# The private attributes whose key is not just their name without the underscore.
KEY_OF_ATTRIBUTE = {
    "_part_names": "kernel_names_in",
    "_gaps": "missing_rows",
    "_one_dimensional": "flat_target",
    "_machine": "model",
    "_fit": "model",
    "_codes": "label_codes",
    "_item_lengths": "lengths",
}


def upgraded_node(node: dict[str, Any]) -> dict[str, Any]:
    """A node of a tree in format 3, as format 4 has it."""
    if "class" not in node:
        return node
    return {"part": TAG_OF_CLASS.get(node["class"], node["class"]), "keys": node["fields"]}


def from_pickle(tag: str, state: dict[str, Any]) -> Any:
    """A part from its pickled attributes, under a release's names or under today's."""
    if tag == "cache":
        return None
    if tag == "view kernel of d3f6eb6":
        vectors = {"name": state["name"], "values": state["train"], "metric": state["kind"]}
        train = assemble("vectors", vectors | {"centre": state["centre"]})
        return assemble("kernel", {"train": train, "width": state.get("mean_distance")})
    values = {
        KEY_OF_ATTRIBUTE.get(name, name.removeprefix("_")): value
        for name, value in state.items()
        if name[0] == "_" or not is_estimator(tag)
    } | keyed(tag, state)
    if "view_kernels" in values:  # d3f6eb6 had a kernel and its columns for each view, or None
        pairs = values["view_kernels"] or ()
        values["kernels"] = assemble("view kernels", {"kernels": tuple(dict(pairs))})
        values["view_columns"] = {kernel.train.name: columns for kernel, columns in pairs} or None
        values["kernel_names_in"] = list(state.get("kernel_names_", ()))
    return assemble(tag, values)


def model_of_format_2(group: h5py.Group, kernels: list[dict[str, Any]]) -> Any:
    """Formats 1 and 2 held one model's arrays. A table was under ``views``, with its scaling."""
    arrays = {name: array[()] for name, array in group.items()}
    rows = {"name": "", "rows": arrays["rows"]}
    views = [assemble("matrix", rows | {"holds_distances": bool(k["width"])}) for k in kernels]
    fitted = (assemble("kernel", k | {"train": v}) for k, v in zip(kernels, views, strict=True))
    model = {"kernels": assemble("view kernels", {"kernels": tuple(fitted)})}
    if "stage_one_scores" in arrays:
        mixture = arrays.get("stage_one_weights", np.ones(len(views)))
        first = {key: arrays[f"stage_one_{key}"] for key in ("coefficients", "intercepts")}
        outputs = {
            "train_scores": arrays["stage_one_scores"],
            "scales": np.ones(arrays["weights"].shape[1] - len(mixture)),
            "joint_width": next(iter(arrays.get("joint_width", ())), None),
        }
        model |= {
            "first": assemble("kernel model", model | first | {"weights": mixture / mixture.sum()}),
            "outputs": assemble("output kernels", outputs),
        }
    scorer = assemble("kernel model", arrays | model)
    return assemble("model", arrays | {"scorer": scorer, "views": views})


RENAMED_KEYS = {
    "items": "samples",
    "train_items": "train_samples",
    "ratings": "cv_scores",
    "rating": "cv_score",
}


def upgraded_record(kind: str, values: dict[str, Any]) -> dict[str, Any]:
    """The values of a file under ``work/``, by the keys that format 4 has."""
    if kind == "fit" and "validation_ap" in values:  # its weights included the output scale
        values.pop("output_scale", None)
        values["ratings"] = values.pop("validation_ap")
    if "clustered_scores" in values:
        values["scores_apart"] = values["scores"]
        values |= {key: values.pop(f"clustered_{key}") for key in ("scores", "predictions")}
    return {RENAMED_KEYS.get(key, key): value for key, value in values.items()}
