"""Generated sets whose truth is known, for claims.py."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import ndtri

from mtmkl.io.records import Labels
from mtmkl.kernels.views import Table

Random = np.random.Generator
Files = dict[str, pd.DataFrame]
Sampler = Callable[[Random, int], tuple[Labels, np.ndarray]]
ROWS, COLUMNS = 120, 5


def _frame(values: np.ndarray, **others: object) -> pd.DataFrame:
    return pd.DataFrame(values.round(3)).add_prefix("x").assign(**others)


def _cases(rng: Random, signal: float, is_case: np.ndarray) -> pd.DataFrame:
    """With a signal, the best possible accuracy is 0.77."""
    values = rng.normal(size=(len(is_case), COLUMNS))
    values[:, 0] += 1.5 * signal * is_case
    return _frame(values, label=np.where(is_case, "case", "control"))


def walk(rng: Random, signal: float) -> Files:
    """Random walks, half of the sets with a trend. The signal is a column that does not drift."""
    trends = rng.normal(0, 0.2, COLUMNS + 1) * rng.integers(2)
    series, driver = (
        (rng.normal(size=(200, COLUMNS + 1)) + trends).cumsum(axis=0),
        rng.normal(size=200),
    )
    dates = pd.date_range("2024-01-01", periods=200).strftime("%Y-%m-%d")
    target = (series[:, -1] + 10 * signal * driver).round(3)
    return {"data.csv": _frame(np.c_[driver, series[:, :-1]], date=dates, target=target)}


def participants(rng: Random, signal: float) -> Files:
    person = np.arange(ROWS) // 4
    traits, noise = rng.normal(size=(30, COLUMNS)), rng.normal(size=30)
    values = traits[person] + rng.normal(0, 0.5, (ROWS, COLUMNS))
    target = (noise + 2 * signal * traits[:, 0])[person].round(3)
    return {"data.csv": _frame(values, participant=[f"P{own}" for own in person], target=target)}


def copies(rng: Random, signal: float) -> Files:
    table = _cases(rng, signal, np.arange(60) % 2 == 0).sample(frac=1, random_state=rng)
    table = pd.concat([table] * 3, ignore_index=True)
    table.iloc[:, :COLUMNS] += rng.normal(0, 0.01, (len(table), COLUMNS)).round(3)
    return {"data.csv": table}


def sorted_rows(rng: Random, signal: float) -> Files:
    table = _cases(rng, signal, np.arange(ROWS) < ROWS / 2)
    table.insert(int(rng.integers(3)), "accession", 1001 + np.arange(ROWS))
    return {"data.csv": table}


def one_class_column(rng: Random, signal: float, filled: tuple[float, float] = (0, 1)) -> Files:
    is_case = rng.random(ROWS) < 0.5
    days = np.where(
        rng.random(ROWS) < np.take(filled, 1 * is_case), rng.integers(9, 900, ROWS), np.nan
    )
    return {"data.csv": _cases(rng, signal, is_case).assign(days=days)}


def cohorts(rng: Random, signal: float) -> Files:
    is_second = np.arange(200) % 2 == 0
    table = _cases(rng, signal, rng.random(200) < np.where(is_second, 0.8, 0.2))
    table.iloc[:, 1:COLUMNS] += 2 * is_second[:, None]
    table = table.assign(id=[f"s{row}" for row in range(200)], ward=np.where(is_second, "A", "B"))
    return {
        "data.csv": table.drop(columns=["label", "ward"]),
        "labels.csv": table[["id", "label", "ward"]],
    }


def rare(rng: Random, signal: float) -> Files:
    return {"data.csv": _cases(rng, 2 * signal, rng.permutation(200) < 8)}


LEAKS = {
    "Series that drift, with a date": walk,
    "Four rows a person": participants,
    "Three near-duplicates of each row": copies,
    "A record number, and rows sorted by class": sorted_rows,
    "A column that only one class has": one_class_column,
    "A column that 85% of one class has, and 15% of the other": partial(
        one_class_column, filled=(0.15, 0.85)
    ),
    "Two cohorts, named in the label file": cohorts,
    "No leak, and 8 of 200 in one class": rare,
}


def labelled(y: np.ndarray, task: str, groups: np.ndarray | None = None) -> Labels:
    y = y if task == "regression" else np.where(y, 1, -1).astype(np.int8)
    samples, classes = (list(map(str, range(size))) for size in y.shape)
    return Labels(samples, classes, y, groups, task=task)


def classes(
    rng: Random,
    rows: int,
    shift: float,
    frequencies: tuple[float, ...] = (0.5, 0.5),
    columns: int = 8,
    size: int = 1,
) -> tuple[Labels, np.ndarray]:
    """All classes but one are shifted along two columns. A group has ``size`` rows of one class."""
    groups = np.arange(rows) // size
    count = groups[-1] + 1
    label = rng.permutation(
        np.searchsorted(np.cumsum(frequencies), (np.arange(count) + 0.5) / count)
    )
    values = rng.normal(size=(count, columns))
    values += shift / np.sqrt(2) * (1 + np.arange(columns) // 2 == label[:, None])
    values = values[groups] + (size > 1) * rng.normal(0, 0.5, (rows, columns))
    y = np.eye(len(frequencies), dtype=bool)[label[groups]]
    return labelled(y, "multiclass", groups if size > 1 else None), values


def labels(rng: Random, rows: int, noise: float, columns: int = 8) -> tuple[Labels, np.ndarray]:
    values = rng.normal(size=(rows, columns))
    hidden = values[:, :3] + rng.normal(0, noise, (rows, 3))
    return labelled(
        hidden > np.quantile(hidden, [0.5, 0.7, 0.9], axis=0).diagonal(), "multilabel"
    ), values


def numbers(rng: Random, rows: int, skew: float = 0, size: int = 1) -> tuple[Labels, np.ndarray]:
    """With ``skew``, the target is log-normal with that deviation."""
    groups = np.arange(rows) // size
    values, noise = (rng.normal(size=(rows, width))[groups] for width in (8, 1))
    target = (values[:, :1] + values[:, 1:2] + noise) / np.sqrt(3)
    values = values + (size > 1) * rng.normal(0, 0.5, values.shape)
    target = np.exp(skew * target) if skew else target
    return labelled(target, "regression", groups if size > 1 else None), values


INTERVALS: dict[str, tuple[Sampler, int]] = {
    "Two classes": (partial(classes, shift=1.5), 150),
    "Two classes, few rows": (partial(classes, shift=1.5), 40),
    "A class of 8": (partial(classes, shift=3, frequencies=(0.96, 0.04)), 200),
    "Three classes, in 30 groups": (
        partial(classes, shift=2, frequencies=(0.4, 0.4, 0.2), size=5),
        150,
    ),
    "Three labels, the rarest in 10%": (partial(labels, noise=0.7), 120),
    "A number, few rows": (numbers, 40),
    "A log-normal number": (partial(numbers, skew=1), 150),
    "A number, in 30 groups": (partial(numbers, size=5), 150),
}
HARD: dict[str, tuple[Sampler, int]] = {
    "Two classes, 30 columns": (partial(classes, shift=1, columns=30), 60),
    "Two classes, 8 columns": (partial(classes, shift=1), 100),
    "Two classes, nothing to learn": (partial(classes, shift=0, columns=30), 60),
    "Two classes, easy": (partial(classes, shift=3), 60),
    "Four classes": (
        partial(classes, shift=1.5, frequencies=(0.4, 0.3, 0.2, 0.1), columns=20),
        100,
    ),
    "Three labels": (partial(labels, noise=1.5, columns=20), 100),
}


def views_of_each_kind(rng: Random, rows: int) -> tuple[Labels, list[Table]]:
    own, shared, noise = rng.normal(size=(3, rows, 3))
    hidden = own[:, 0] + shared[:, 0] + rng.normal(0, 0.5, rows)
    views = {
        "With a signal of its own": own,
        "One of two alike": shared,
        "The other": shared + rng.normal(0, 0.1, shared.shape),
        "Noise": noise,
    }
    is_high = hidden > np.median(hidden)
    return labelled(np.c_[~is_high, is_high], "multiclass"), [Table(*own) for own in views.items()]


def _above(hidden: np.ndarray) -> Labels:
    return labelled(hidden > hidden.std(axis=0) * -ndtri(0.3), "multilabel")


def independent(rng: Random) -> tuple[Labels, list[Table]]:
    views = rng.normal(size=(3, 300, 4))
    data = _above(views[0] + rng.normal(size=(300, 4)) / 2)
    return data, [Table(str(at), view) for at, view in enumerate(views)]


def related(rng: Random) -> tuple[Labels, list[Table]]:
    views = rng.normal(size=(2, 300, 30))
    data = _above(views.sum(axis=(0, 2))[:, None] / np.sqrt(60) + rng.normal(size=(300, 4)) / 4)
    data.labels[:, 1:][rng.random((300, 3)) > 0.3] = 0
    return data, [Table(str(at), view) for at, view in enumerate(views)]


RELATED = {
    "Independent of each other": independent,
    "Sharing one direction, and three of four known for 30% of the rows": related,
}
