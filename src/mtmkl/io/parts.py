"""What a stored model is made of: the one table of its parts' tags and keys.

Tags and keys are the format, and never change. A class that moves, or a field that is renamed,
changes only its own side of the table. A file can name nothing else, so loading runs no other code.
"""

from dataclasses import is_dataclass
from functools import cache
from pkgutil import resolve_name
from typing import Any

_VIEW = "name group"
_MODEL = "kernels weights coefficients intercepts first outputs gaps rounds calibration"
# An estimator's parameters and fitted attributes are public, and are stored under their own names.
_INPUTS = (
    "view_columns=_view_columns column_names=_column_names kernel_names_in=_part_names "
    "training_ids=_training_ids missing_rows=_missing_rows encoded=_encoded ranges=_ranges "
    "holds_distances=_holds_distances target_names=_target_names flat_target=_one_dimensional "
    "label_codes=_label_codes dates=_dates"
)
_AUTO = f"{_INPUTS} model=_model calibration=_calibration"
_MKL = f"{_INPUTS} kernels=_kernels metrics=_metrics"

PARTS = {
    # The tag: the class, and its keys, as "key" or as "key=field".
    "model": (
        "mtmkl.io.model.file:Trained",
        "scorer views rows calibration thresholds distance_units far missing_rows estimator",
    ),
    "table": ("mtmkl.kernels.views:Table", f"{_VIEW} values columns"),
    "vectors": ("mtmkl.kernels.views:Vectors", f"{_VIEW} values metric centre"),
    "matrix": ("mtmkl.kernels.views:Matrix", f"{_VIEW} rows holds_distances columns"),
    "ranges": ("mtmkl.kernels.ranges:Ranges", "low high reach widths"),
    "missing rows": ("mtmkl.kernels.missing_rows:MissingRows", "present centre"),
    "kernel": ("mtmkl.kernels.kernels:Kernel", "train width scale"),
    "view kernels": ("mtmkl.kernels.kernels:ViewKernels", "kernels mixture"),
    "output kernels": ("mtmkl.kernels.output:OutputKernels", "train_scores scales joint_width"),
    "kernel model": ("mtmkl.methods.model:KernelModel", _MODEL),
    "scaled": ("mtmkl.methods.auto.embeddings:Scaled", "kind means centre factors is_sparse"),
    "selected": ("mtmkl.methods.auto.embeddings:Selected", "columns scaled weights"),
    "projected": ("mtmkl.methods.auto.embeddings:Projected", "scaled matrix"),
    "piecewise linear": (
        "mtmkl.methods.auto.embeddings:PiecewiseLinear",
        "columns starts widths means factors",
    ),
    "kernel family": (
        "mtmkl.methods.auto.bank:Family",
        "view kind shapes embedding present anchors mean_distance offsets scales optimism",
    ),
    "bank": ("mtmkl.methods.auto.bank:Bank", "views families"),
    "exact kernel": ("mtmkl.methods.auto.bank:WeightedBank", "bank shares=weights products"),
    "landmark kernel": ("mtmkl.methods.auto.fused:FusedBank", "bank shares=weights products"),
    "landmark and primal kernel": (
        "mtmkl.methods.auto.primal:WithPrimal",
        "bank shares=weights products features slopes",
    ),
    "stacked kernels": ("mtmkl.methods.auto.stacking:StackedKernels", "on_landmarks on_subsample"),
    "sparse features": (
        "mtmkl.methods.auto.primal:SparseFeatures",
        "view embedding columns factor",
    ),
    "basis": (
        "mtmkl.methods.auto.nystroem:Basis",
        "kernels rows among=own_kernel whitening penalties primal exact_penalty",
    ),
    "whitening": ("mtmkl.solvers.landmark_ridge:Whitening", "kept inverse count"),
    "score kernels": ("mtmkl.methods.auto.second_stage:ScoreKernels", "train_scores units"),
    "correction": (
        "mtmkl.methods.auto.second_stage:Correction",
        "kernels weights coefficients intercepts",
    ),
    "corrected model": ("mtmkl.methods.auto.second_stage:CorrectedModel", f"{_MODEL} correction"),
    "first stage": ("mtmkl.solvers.held_out:RidgeFit", "coefficients intercepts scores"),
    "shuffled": ("mtmkl.methods.paper.control:Shuffled", "machines=models orders"),
    "chains": ("mtmkl.methods.baselines.chains:ChainEnsemble", "features orders links"),
    "stack": ("mtmkl.methods.baselines.stacking:StackedModel", "machine=model finals"),
    "stacked classifier": (
        "mtmkl.methods.baselines.stacking:MetaClassifier",
        "mean spread coefficients intercept support width",
    ),
    "external features": ("mtmkl.methods.baselines.external:InputFeatures", "train components"),
    "external model": (
        "mtmkl.methods.baselines.external:ExternalModel",
        "inputs estimators class_count",
    ),
    "obscure": (
        "mtmkl.solvers.multiclass.obscure:Obscure",
        "loss q steps online_updates radius mirror=_mirror lengths=_sample_lengths",
    ),
    "mirror": ("mtmkl.solvers.multiclass.obscure_steps:Mirror", "coefficients squared_norms scale"),
    "loss": ("mtmkl.solvers.multiclass.losses:MulticlassLoss", "costs logistic"),
    "AutoMKLClassifier": ("mtmkl.estimators.auto:AutoMKLClassifier", _AUTO),
    "AutoMKLRegressor": ("mtmkl.estimators.auto:AutoMKLRegressor", _AUTO),
    "AutoMKLSurvival": ("mtmkl.estimators.survival:AutoMKLSurvival", _AUTO),
    "MKLClassifier": ("mtmkl.estimators.classifier:MKLClassifier", _MKL),
    "MKLRegressor": ("mtmkl.estimators.regressor:MKLRegressor", _MKL),
    "MultiTaskMKL": (
        "mtmkl.estimators.multitask:MultiTaskMKL",
        f"{_MKL} first=_first outputs=_outputs",
    ),
    "ObscureClassifier": (
        "mtmkl.estimators.obscure:ObscureClassifier",
        f"{_MKL} labels=_labels online=_online",
    ),
    "LPBetaClassifier": ("mtmkl.estimators.lp_beta:LPBetaClassifier", _MKL),
    "WorkflowMethod": (
        "mtmkl.estimators.workflow:WorkflowMethod",
        f"{_INPUTS} model=_fit is_regression=_is_regression",
    ),
}
TAG_OF = {place: tag for tag, (place, _) in PARTS.items()}

# What an estimator's settings may hold of scikit-learn's, under its public name.
SPLITTERS = (
    "KFold StratifiedKFold GroupKFold StratifiedGroupKFold RepeatedKFold RepeatedStratifiedKFold "
    "ShuffleSplit StratifiedShuffleSplit GroupShuffleSplit LeaveOneOut LeaveOneGroupOut "
    "PredefinedSplit TimeSeriesSplit"
)
PAIRWISE = (
    "linear_kernel rbf_kernel laplacian_kernel polynomial_kernel chi2_kernel cosine_similarity"
)
OF_SCIKIT_LEARN = {
    name: f"sklearn.{module}:{name}"
    for module, names in (("model_selection", SPLITTERS), ("metrics.pairwise", PAIRWISE))
    for name in names.split()
}


def place_of(thing: Any) -> str:
    """Of a class or a function."""
    return f"{thing.__module__}:{thing.__qualname__}"


def is_estimator(tag: str) -> bool:
    """Those alone have their public class names as tags."""
    return tag[0].isupper()


@cache
def fields_of(tag: str) -> dict[str, str]:
    """By their keys."""
    pairs = (entry.partition("=") for entry in PARTS[tag][1].split())
    return {key: field or key for key, _, field in pairs}


def take_apart(part: Any) -> tuple[str, dict[str, Any]]:
    """Its tag, and its values by their keys."""
    tag = TAG_OF[place_of(type(part))]
    state = part._asdict() if hasattr(part, "_asdict") else vars(part)
    return tag, keyed(tag, state)


def keyed(tag: str, state: dict[str, Any]) -> dict[str, Any]:
    """From values by their fields' names. What a part only caches is left out."""
    public = {name: state[name] for name in state if is_estimator(tag) and name[0] != "_"}
    private = {key: state[name] for key, name in fields_of(tag).items() if name in state}
    return private | ({"public": public} if public else {})


def assemble(tag: str, values: dict[str, Any]) -> Any:
    if tag not in PARTS:
        raise ValueError(f"it names the unknown part {tag!r}")
    kind = resolve_name(PARTS[tag][0])
    state = {name: values[key] for key, name in fields_of(tag).items() if key in values}
    if tag == "matrix":  # new samples bring their own
        state["source"] = None
    # An estimator's fitted attributes are no fields.
    if not is_estimator(tag) and (is_dataclass(kind) or issubclass(kind, tuple)):
        return kind(**state)  # type: ignore[operator]
    part = kind.__new__(kind)
    vars(part).update(values.get("public", {}), **state)
    return part
