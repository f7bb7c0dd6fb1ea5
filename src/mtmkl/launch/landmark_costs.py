"""What a fit on landmarks takes. The constants are of one core that multiplies at 90 GFLOP/s."""

from mtmkl.launch.plan import Plan
from mtmkl.registry import MULTICLASS, SEARCH_ITEMS, Need, Row

_PASSES_WITH_GAPS = 24


def fit(plan: Plan, row: Row, train: float, scored: float, candidates: int = 1) -> Need:
    """One method's search and fit, without the work that it shares with its twin."""
    if row.family == "paper":
        return _primal(plan, row, train, scored, candidates)
    if row.family == "own":  # a guess: only the user knows their estimator
        return Need(1e-6 * train * _columns(plan) * plan["classes"], 24 * train * _columns(plan))
    parts = basis(plan, row), rows(plan, row, train), classes(plan, row, train), finish(plan, train)
    scoring = scored * _kernel_seconds(plan, row)
    return Need(sum(part.seconds for part in parts) + scoring, max(part.bytes for part in parts))


def basis(plan: Plan, row: Row) -> Need:
    m, kernels = _count(plan), len(plan["kernels"]) * (2 if row.family == "linear" else 9)
    sample = min(plan["items"], 1600 if plan["task"] == MULTICLASS else 1000)
    weighing = (2e-9 * sample + 6e-8 * kernels) * sample**2
    seconds = (
        weighing
        + 1e-8 * kernels * m**2
        + 3e-11 * m**3
        + 4e-7 * min(plan["items"], 1e4) * _columns(plan)
    )
    return Need(
        seconds,
        min(2 * kernels * sample**2, 4e8) + 40 * sample**2 + 40 * m**2 + 6e5 * _columns(plan),
    )


def rows(plan: Plan, row: Row, count: float) -> Need:
    m = _count(plan)
    return Need(
        count * (_kernel_seconds(plan, row) + 2.4e-11 * _rank(plan, row) ** 2),
        32 * m**2 + 5e4 * m + 1e5 * _columns(plan),
    )


def classes(plan: Plan, row: Row, count: float, share: float = 1) -> Need:
    m, rank, k = _count(plan), _rank(plan, row), plan["classes"] * share
    seconds = 4e-10 * rank**3
    if plan["has_gaps"]:  # the kernel's rows have been kept
        seconds += _PASSES_WITH_GAPS * count * m * (1.9e-10 * k + 3e-10)
    else:
        seconds += count * _kernel_seconds(plan, row)
    return Need(seconds, 60 * m**2 + 5e4 * m + 400 * m * k + 1e5 * _columns(plan))


def finish(plan: Plan, count: float) -> Need:
    """The second stage, or the balance of exclusive classes."""
    cells = count * plan["classes"]
    return Need(count * 2e-5 + cells * (2e-6 if plan["has_gaps"] else 6e-7), 60 * cells)


def _primal(plan: Plan, row: Row, train: float, scored: float, candidates: int) -> Need:
    k, views = plan["classes"], len(plan["kernels"])
    width = max(_count(plan), min(120, _count(plan)) * views) + (6 * k if row.twin else 0)
    columns = 12 * candidates * min(train, SEARCH_ITEMS) + (40 if row.twin else 15) * train
    seconds = columns * width * (7e-11 * k + 3e-10) + 2e-8 * (train + 3 * scored) * width
    return Need(seconds, 4e8 + 40 * train * k + 16 * width / views * k * candidates * (views + k))


def _count(plan: Plan) -> int:
    return plan["landmarks"] or 0


def _columns(plan: Plan) -> int:
    return sum(each["columns"] for each in plan["tables"].values() if each["kind"] == "table")


def _stores(plan: Plan) -> int:
    return sum(each.get("kind") != "table" for each in plan["kernels"].values())


def _rank(plan: Plan, row: Row) -> float:
    is_narrow = row.family == "linear" and not _stores(plan)
    return min(_count(plan), 2 * _columns(plan)) if is_narrow else _count(plan)


def _kernel_seconds(plan: Plan, row: Row) -> float:
    """For one row against all landmarks."""
    geometries, tables = 1.5 if row.family == "linear" else 4, len(plan["kernels"]) - _stores(plan)
    an_entry = geometries * (9e-10 * tables + 5e-11 * _columns(plan)) + 6e-9 * _stores(plan)
    return _count(plan) * an_entry + 2e-8 * geometries * _columns(plan)
