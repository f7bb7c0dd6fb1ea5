"""How often each paired t-test finds a difference between two methods that are equally good.

    python benchmarks/corrected_t_test.py

Both are kernel ridge classifiers that choose their penalty on validation, each on its own view. The
views are drawn alike, so every significant difference in AP is a false positive. As in the
multi-task paper, ten random splits have a quarter for training, a quarter for validation and half
for testing.
"""

import numpy as np

from mtmkl.evaluation.significance import SIGNIFICANCE_LEVEL, paired_test

DATA_SETS, SPLITS, SIZES = 2000, 10, (50, 50, 100)
PENALTIES = np.array([0.01, 0.1, 1, 10])
SIGNAL = 1.5  # the distance between the two classes' means


def average_precision(y: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Along the last axis."""
    hits = np.take_along_axis(np.broadcast_to(y > 0, scores.shape), np.argsort(-scores), axis=-1)
    precision = hits.cumsum(axis=-1) / np.arange(1, hits.shape[-1] + 1)
    return (precision * hits).sum(axis=-1) / hits.sum(axis=-1).clip(1)


def ap_by_split(X: np.ndarray, y: np.ndarray, parts: list[np.ndarray]) -> np.ndarray:
    """The test AP of the penalty that is best on validation. Each part is (splits, samples)."""
    squares = (X**2).sum(axis=1)
    distances = squares[:, None] + squares - 2 * X @ X.T
    kernel = np.exp(-distances / distances.mean())
    train, validation, test = parts
    blocks = [kernel[train[:, :, None], part[:, None]] for part in parts]
    ridges = blocks[0] + PENALTIES[:, None, None, None] * np.eye(train.shape[1])
    coefficients = np.linalg.solve(ridges, y[train][None, ..., None]).mT
    best = average_precision(y[validation], (coefficients @ blocks[1])[:, :, 0]).argmax(axis=0)
    return average_precision(y[test], (coefficients[best, range(SPLITS)] @ blocks[2])[:, 0])


def p_values(columns: int, rng: np.random.Generator) -> tuple[float | None, ...]:
    y = rng.choice([-1.0, 1.0], sum(SIZES))
    views = rng.normal(size=(2, len(y), columns)) + y[:, None] * SIGNAL / 2 / columns**0.5
    orders = np.array([rng.permutation(len(y)) for _ in range(SPLITS)])
    parts = np.split(orders, np.cumsum(SIZES)[:2], axis=1)
    first, second = (ap_by_split(view, y, parts) for view in views)
    test = paired_test(first - second, *SIZES)
    return test.p, test.p_corrected, test.p_corrected_train_only


if __name__ == "__main__":
    print("| Columns a view | Plain | Corrected | Training only |\n|--:|--:|--:|--:|")
    for columns in (2, 20, 200):
        rng = np.random.default_rng(0)
        found = np.less([p_values(columns, rng) for _ in range(DATA_SETS)], SIGNIFICANCE_LEVEL)
        print(f"| {columns} |", *(f"{rate:.1%} |" for rate in found.mean(axis=0)), flush=True)
