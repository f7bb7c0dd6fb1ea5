"""One row for each method: all that the rules, the settings, the costs and the report know of it.

It loads no numpy, so that the Snakefile and the command line start quickly.
"""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from mtmkl.errors import InputError

MULTILABEL, MULTICLASS, REGRESSION = TASKS = ("multilabel", "multiclass", "regression")
TUNING_ITEMS = 3000  # ridge regression takes cubic time, so the tuned search uses a sample

EXACT_ITEMS = 10_000  # beyond them landmarks are as good, and much faster
LANDMARKS = 3000
SEARCH_ITEMS = 10_000  # on landmarks, the sample that searches for C and checks relations use


def usual_landmarks(has_gaps: bool) -> int:
    """Targets with gaps take dozens of passes over the rows, and not two."""
    return LANDMARKS // 2 if has_gaps else LANDMARKS


def landmarks_remark(count: int | None, left_out: Collection[str]) -> str:
    """What the estimate and the report say of a run on landmarks."""
    remark = f"The kernels are approximated through {count or 0:,} landmarks."
    if left_out:
        remark += f" Left out, for they need exact kernels: {', '.join(left_out)}."
    return remark if count else ""


class Size(NamedTuple):
    """Of one search: the items that it trains on and that it scores, and its grid."""

    train: float
    scored: float
    kernels: int
    classes: int
    candidates: int


class Need(NamedTuple):
    seconds: float
    bytes: float


def _svms(size: Size, rounds: float, kernels_held: int) -> Need:
    solving = 6e-10 * size.classes * size.candidates * size.train**2 * rounds
    return Need(solving, 4 * size.train * (size.train * (kernels_held + 2) + 3 * size.scored))


def _average(size: Size) -> Need:
    return _svms(size, 1, size.kernels)


def _mkl(size: Size) -> Need:
    return _svms(size, size.kernels, size.kernels)


def _tuned(size: Size) -> Need:
    sample, svms = min(size.train, TUNING_ITEMS), _svms(size, 10, 5)
    searching = 6e-8 * sample * (size.scored * size.kernels + sample * size.classes)
    seconds = svms.seconds + searching + 3e-11 * size.train**3
    return Need(seconds, max(svms.bytes, 4 * sample**2 * (size.kernels + 3)))


def _rival(size: Size) -> Need:
    seconds = 4e-7 * size.classes * size.train**2 + 3e-11 * size.kernels * size.train**3
    return Need(seconds, (40 + 4 * size.kernels) * size.train**2 + 24 * size.scored * size.train)


def _multiclass(size: Size) -> Need:
    entries = size.kernels * size.train
    seconds = entries * size.train * (3e-8 + 1e-9 * size.classes)
    return Need(seconds, entries * (4 * max(1.9 * size.train, size.scored) + 40 * size.classes))


def _ridge(size: Size) -> Need:
    sample = min(size.train, 1600)  # the weights are learnt on at most so many
    learning = 1.5e-9 * sample**3 + 2e-7 * size.kernels * sample**2
    seconds = learning + 3e-11 * size.train**3 + 6e-8 * size.kernels * size.train**2
    return Need(seconds, 160 * sample**2 + 32 * size.train**2)


@dataclass(frozen=True)
class Row:
    name: str
    label: str
    code: str
    """The `Method` class, as "module:Class" below mtmkl.methods."""
    tasks: Collection[str]
    needs: Callable[[Size], Need]
    family: str
    """Methods of a family share work, such as their kernels or first stage, and so a job."""
    arguments: Mapping[str, object] = field(default_factory=dict)
    twin: str | None = None
    """For a method with a second stage, the same method without it."""
    learns_relations: bool = False
    """Whether its output kernels have weights of their own."""
    can_be_checked: bool = False
    """Whether it can be refitted on altered first-stage scores, as controls and checks do."""
    is_control: bool = False
    can_be_saved: bool = True
    is_rival: bool = False
    """Only there to compare with: ``model.h5`` holds it when asked to."""
    takes_landmarks: bool = False
    """Whether it can do without exact kernels."""
    is_flattered: bool = False
    """Whether it chooses so much on validation items that they overrate it beside `auto`."""
    saved_as: str | None = None
    """A faster method with the same optimum, which ``model.h5`` holds in its place."""


def _pair(
    kind: str, label: str, code: str, needs: Callable[[Size], Need], **own: object
) -> list[Row]:
    """The methods B_kind and M_kind: without the second stage, and with it."""
    family = code.partition(":")[0]
    # At p = 1 the primal is not smooth.
    scales = family == "auto" or (family == "paper" and own["p"] != 1)
    first = Row(f"B_{kind}", label, code, [MULTILABEL], needs, family, own, takes_landmarks=scales)
    second = replace(
        first,
        name=f"M_{kind}",
        label=f"{label}, two stages",
        arguments=own | {"second_stage": True},
        twin=first.name,
        learns_relations=kind not in ("ave", "auto"),
        can_be_checked=kind != "auto",
    )
    return [first, second]


def _with_norm(p: str) -> list[Row]:
    return _pair(f"{p}mkl", f"{p}-norm MKL", "paper:Paper", _mkl, p=float(p))


def _other(name: str, label: str, code: str) -> Row:
    return Row(name, label, code, [MULTILABEL], _rival, name, is_rival=True)


def _one_class_each(name: str, label: str, code: str) -> Row:
    return Row(name, label, code, [MULTICLASS], _multiclass, "obscure")


def _control(of: Row) -> Row:
    def needs(size: Size) -> Need:
        seconds, memory = of.needs(size)
        # Each class has output kernels of its own, beside the same features.
        return Need(seconds + 4e-9 * size.classes**2 * size.scored * size.train, 2 * memory)

    name, label = f"{of.name}_shuffled", f"{of.label}, shuffled"
    code, arguments = "control:Control", {"of": of.name}
    return Row(
        name,
        label,
        code,
        of.tasks,
        needs,
        name,
        arguments,
        of.twin,
        is_control=True,
        can_be_saved=False,
    )


ROWS = [
    *_pair("ave", "Average kernel", "paper:Paper", _average, p=float("inf")),
    *_with_norm("2"),
    *_with_norm("1"),
    *_pair("tuned", "Tuned MKL", "tuned:Tuned", _tuned),
    *_pair("auto", "Automatic MKL", "auto:Auto", _ridge),
    Row(
        "auto",
        "Automatic MKL",
        "auto:Auto",
        [MULTICLASS, REGRESSION],
        _ridge,
        "auto",
        takes_landmarks=True,
    ),
    Row("linear", "Linear model", "linear:Linear", TASKS, _ridge, "linear", takes_landmarks=True),
    _other("task_kernel", "Task kernel", "task_kernel:TaskKernel"),
    replace(_other("boosting", "Boosting", "boosting:Boosting"), twin="B_ave"),
    _other("stacking", "Stacking", "stacking:Stacking"),
    _other("chains", "Classifier chains", "chains:Chains"),
    _one_class_each("average", "Average kernel", "average:Average"),
    replace(
        _one_class_each("obscure", "OBSCURE (stochastic)", "obscure:Stochastic"),
        saved_as="obscure_dual",
    ),
    _one_class_each("obscure_dual", "OBSCURE (dual)", "obscure:Dual"),
    _one_class_each("silp", "SILP", "silp:Silp"),
    replace(_one_class_each("lp_beta", "LP-β", "lp_beta:LPBeta"), is_flattered=True),
]
DEFAULT_MODEL = {MULTILABEL: "B_ave", MULTICLASS: "average", REGRESSION: "auto"}


def is_known(name: str) -> bool:
    return any(each.name == name for each in ROWS) or name.startswith(("B_", "M_"))


def row(name: str, task: str | None = None, estimators: Collection[str] = ()) -> Row:
    """The row of a method, or of one of the user's own ``estimators``."""
    if name in estimators:
        return Row(name, name, "foreign:Foreign", TASKS, _rival, "own", can_be_saved=False)
    real = name.removesuffix("_shuffled")
    norm = re.fullmatch(r"[BM]_([1-9]\d*(?:\.\d+)?)mkl", real)
    for each in _with_norm(norm[1]) if norm else ROWS:
        if each.name == real and task in (None, *each.tasks):
            if name == real:
                return each
            if each.can_be_checked:
                return _control(each)
    valid = [each.name for each in ROWS if task in (None, *each.tasks)]
    more = "; B_ or M_ with any other norm, as in B_1.5mkl; or an M method's control, as in "
    raise InputError(
        f"There is no method {name!r}{f' for a {task} task' if task else ''}. Choose from "
        f"{', '.join([*valid, *estimators])}{f'{more}M_2mkl_shuffled' if 'B_ave' in valid else ''}."
    )
