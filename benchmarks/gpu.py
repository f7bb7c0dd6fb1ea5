"""Whole fits on a device, on the generated rows of landmarks.py: 5 views and 20 labels.

    python benchmarks/gpu.py --device cuda [--rows 1000000] [--exact-rows 50000]

Times are wall seconds, under the profiler. A count of 0 skips that fit. `--device cpu` gives the
accuracy to compare with.
"""

import argparse
import cProfile
import pstats

from landmarks import TEST_ROWS, VIEWS, generated, mean_over_labels, timed
from sklearn.metrics import average_precision_score

from mtmkl import AutoMKLClassifier

# The steps that run on the host, wholly or for the most part, by their functions.
HOST_STEPS = {
    "Near-duplicates": "groups_with_near_duplicates",
    "The bank": "bank_of",
    "Its weights": "learn_bank_weights",
    "Second stage and calibration": "finish",
}


def measure(rows: int, landmarks: str | None, device: str) -> list[str]:
    (X, signal), (X_test, test) = generated(rows, 1), generated(TEST_ROWS, 0)
    model, profile = AutoMKLClassifier(VIEWS, landmarks, device=device), cProfile.Profile()
    seconds = timed(profile.runcall, model.fit, X, signal > 1)[1]
    ap = mean_over_labels(average_precision_score, test > 1, model.decision_function(X_test))
    calls = pstats.Stats(profile).get_stats_profile().func_profiles
    steps = [calls[name].cumtime for name in HOST_STEPS.values()]
    times = (f"{own:.1f}" for own in (seconds, *steps, seconds - sum(steps)))
    return [f"{rows:,}", str(model.landmarks_ or "Exact"), f"{ap:.4f}", *times]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--exact-rows", type=int, default=50_000)
    options = parser.parse_args()
    X, signal = generated(200, 2)
    AutoMKLClassifier(VIEWS, 50, device=options.device).fit(X, signal > 1)  # it loads its libraries
    titles = ["Rows", "Landmarks", "Mean AP", "Seconds", *HOST_STEPS, "Kernel and ridge"]
    print("|", " | ".join(titles), "|\n" + "|--:" * len(titles) + "|")
    for rows, landmarks in ((options.rows, "auto"), (options.exact_rows, None)):
        if rows:
            print("|", " | ".join(measure(rows, landmarks, options.device)), "|", flush=True)


if __name__ == "__main__":
    main()
