"""One row for each method: all that the rules, the settings, the costs and the report know of it.

It loads no numpy, so that the Snakefile and the command line start quickly.
"""

import re
from bisect import bisect
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Literal

from mtmkl.errors import InputError
from mtmkl.memory import memory_bytes
from mtmkl.task_specs import MULTICLASS, MULTILABEL, TASKS

TUNING_SAMPLES = 3000  # ridge regression takes cubic time, so the tuned search uses a subsample
WEIGHTS_SAMPLES = 1600  # the automatic method learns its kernel weights on at most so many

METRIC_SAMPLES = 400  # and a metric on at least so many
EXACT_SAMPLES = 10_000  # an exact fit on so many takes about half a minute, and it is cubic
LANDMARKS = 3000
SEARCH_SAMPLES = 10_000  # on landmarks, the subsample that searches for C and checks relations use


Solver = Literal["svm", "mkl", "tuned", "obscure", "ridge", "other"]


def ridge_bytes(samples: float) -> float:
    """The memory of the automatic method on exact kernels."""
    return 160 * min(samples, WEIGHTS_SAMPLES) ** 2 + 32 * samples**2


def usual_landmarks(has_missing: bool) -> int:
    """Targets with missing values take dozens of passes over the rows, and not two."""
    return LANDMARKS // 2 if has_missing else LANDMARKS


def exact_samples(wanted: object, memory: float | None = None) -> int:
    """On how many samples ``landmarks=wanted`` fits exactly, if there are more beside landmarks."""
    if not (isinstance(wanted, str) and wanted == "auto"):
        return 0
    return bisect(range(1, EXACT_SAMPLES + 1), memory or memory_bytes(), key=ridge_bytes)


def landmark_count(
    wanted: object, samples: int, has_missing: bool, memory: float | None = None
) -> int | None:
    """What ``landmarks=wanted`` means, to an estimator and to a run; None for exact kernels.

    ``memory`` is the bytes that a fit may take, by default all of this machine's.
    """
    if wanted is None:
        return None
    if isinstance(wanted, str) and wanted == "auto":
        is_small = samples <= max(LANDMARKS, exact_samples(wanted, memory))
        return None if is_small else usual_landmarks(has_missing)
    if not isinstance(wanted, Integral) or int(wanted) < 2:
        raise InputError(
            f'landmarks must be "auto", None or a whole number from 2 up, not {wanted!r}.'
        )
    return min(int(wanted), samples)


def landmarks_remark(count: int | None, left_out: Collection[str]) -> str:
    """What the estimate and the report say of a run on landmarks."""
    remark = f"The kernels are approximated through {count or 0:,} landmarks."
    if left_out:
        remark += f" Left out, for they need exact kernels: {', '.join(left_out)}."
    return remark if count else ""


@dataclass(frozen=True)
class MethodSpec:
    name: str
    label: str
    code: str
    """The `Method` class, as "module:Class" below mtmkl.methods."""
    tasks: Collection[str]
    solver: Solver
    """Which formula of `mtmkl.launch.costs` gives its time and memory."""
    family: str
    """Methods of a family share work, such as their kernels or first stage, and so a job."""
    arguments: Mapping[str, object] = field(default_factory=dict)
    ablation: str | None = None
    """For a method with a second stage, the same method without it."""
    first_stage: str | None = None
    """Which stored first stage it reads, if any: "paper" or "tuned"."""
    learns_relations: bool = False
    """Whether its output kernels have weights of their own."""
    can_be_checked: bool = False
    """Whether it can be refitted on altered first-stage scores, as controls and checks do."""
    is_control: bool = False
    can_be_saved: bool = True
    is_baseline: bool = False
    """Only there to compare with: ``model.h5`` holds it when asked to."""
    takes_landmarks: bool = False
    """Whether it can do without exact kernels."""
    has_selection_bias: bool = False
    """Whether it chooses so much on validation samples that they overrate it beside `auto`."""
    saved_as: str | None = None
    """A faster method with the same optimum, which ``model.h5`` holds in its place."""


def _pair(kind: str, label: str, code: str, solver: Solver, **own: object) -> list[MethodSpec]:
    """The methods B_kind and M_kind: without the second stage, and with it."""
    family = kind if kind in ("tuned", "auto") else "paper"
    # At p = 1 the primal is not smooth.
    scales = family == "auto" or (family == "paper" and own["p"] != 1)
    first = MethodSpec(
        f"B_{kind}", label, code, [MULTILABEL], solver, family, own, takes_landmarks=scales
    )
    if family == "tuned":  # stage 1's ridge regression is among its candidates
        first = replace(first, first_stage=family)
    second = replace(
        first,
        first_stage=None if family == "auto" else family,
        name=f"M_{kind}",
        label=f"{label}, two stages",
        arguments=own | {"second_stage": True},
        ablation=first.name,
        learns_relations=kind not in ("ave", "auto"),
        can_be_checked=kind != "auto",
    )
    return [first, second]


def _with_norm(p: str) -> list[MethodSpec]:
    return _pair(f"{p}mkl", f"{p}-norm MKL", "paper.published:Paper", "mkl", p=float(p))


def _baseline(name: str, label: str, code: str) -> MethodSpec:
    return MethodSpec(name, label, code, [MULTILABEL], "other", name, is_baseline=True)


def _multiclass(name: str, label: str, code: str) -> MethodSpec:
    return MethodSpec(name, label, code, [MULTICLASS], "obscure", "obscure")


def _control(of: MethodSpec) -> MethodSpec:
    name, label = f"{of.name}_shuffled", f"{of.label}, shuffled"
    code, arguments = "paper.control:Control", {"of": of.name}
    spec = MethodSpec(name, label, code, of.tasks, of.solver, name, arguments, of.ablation)
    return replace(spec, first_stage=of.first_stage, is_control=True, can_be_saved=False)


def _ridge(name: str, label: str, tasks: Collection[str], **own: object) -> MethodSpec:
    code = "auto.method:Auto"
    return MethodSpec(name, label, code, tasks, "ridge", name, own, takes_landmarks=True)


_WITH_AUTO = [task for task, spec in TASKS.items() if "auto" in spec.automatic]
METHODS = [
    *_pair("ave", "Average kernel", "paper.published:Paper", "svm", p=float("inf")),
    *_with_norm("2"),
    *_with_norm("1"),
    *_pair("tuned", "Tuned MKL", "paper.tuned:Tuned", "tuned"),
    *_pair("auto", "Automatic MKL", "auto.method:Auto", "ridge"),
    _ridge("auto", "Automatic MKL", _WITH_AUTO, second_stage=True),
    _ridge("linear", "Linear model", TASKS, is_linear=True),
    _baseline("task_kernel", "Task kernel", "baselines.task_kernel:TaskKernel"),
    replace(_baseline("boosting", "Boosting", "baselines.boosting:Boosting"), ablation="B_ave"),
    _baseline("stacking", "Stacking", "baselines.stacking:Stacking"),
    _baseline("chains", "Classifier chains", "baselines.chains:Chains"),
    _multiclass("average", "Average kernel", "obscure.average:Average"),
    replace(
        _multiclass("obscure", "OBSCURE (stochastic)", "obscure.obscure:Stochastic"),
        saved_as="obscure_dual",
    ),
    _multiclass("obscure_dual", "OBSCURE (dual)", "obscure.obscure:Dual"),
    _multiclass("silp", "SILP", "obscure.average:Silp"),
    replace(_multiclass("lp_beta", "LP-β", "obscure.lp_beta:LPBeta"), has_selection_bias=True),
]


def chooses_nothing(names: list[str]) -> bool:
    """Whether the model is settled without the splits: it is one method, which has no search."""
    return len(names) == 1 and row(names[0]).solver == "ridge"


def is_known(name: str) -> bool:
    return any(spec.name == name for spec in METHODS) or name.startswith(("B_", "M_"))


def row(name: str, task: str | None = None, estimators: Collection[str] = ()) -> MethodSpec:
    """The row of a method, or of one of the user's own ``estimators``."""
    if name in estimators:
        return MethodSpec(
            name, name, "baselines.external:External", TASKS, "other", "own", can_be_saved=False
        )
    real = name.removesuffix("_shuffled")
    norm = re.fullmatch(r"[BM]_([1-9]\d*(?:\.\d+)?)mkl", real)
    for spec in _with_norm(norm[1]) if norm else METHODS:
        if spec.name == real and task in (None, *spec.tasks):
            if name == real:
                return spec
            if spec.can_be_checked:
                return _control(spec)
    valid = [spec.name for spec in METHODS if task in (None, *spec.tasks)]
    more = "; B_ or M_ with any other norm, as in B_1.5mkl; or an M method's control, as in "
    raise InputError(
        f"There is no method {name!r}{f' for a {task} task' if task else ''}. Choose from "
        f"{', '.join([*valid, *estimators])}{f'{more}M_2mkl_shuffled' if 'B_ave' in valid else ''}."
    )
