"""Tables on how classes use each other, and on what the second stage changes."""

import logging
from functools import cache

import numpy as np
import pandas as pd

from mtmkl.evaluation import bootstrap
from mtmkl.evaluation import relations as measures
from mtmkl.evaluation.rank_shifts import Rankings, ranks_of, shift_summary
from mtmkl.evaluation.significance import holm
from mtmkl.tables.by_split import paired_tests
from mtmkl.tables.run import Run

DEFAULT_PAIR_COUNT = 2


@cache
def relations(run: Run) -> pd.DataFrame:
    fits = [fit for fit in run.fits if fit.method == run.comparison.related]
    weights = [fit.output_weights for fit in fits if fit.output_weights is not None]
    return measures.relations(weights, run.data.classes)


@cache
def relation_checks(run: Run) -> pd.DataFrame:
    return measures.judge_relations(run.relation_checks, run.data.classes)


def rank_shares(run: Run) -> pd.DataFrame:
    return shift_summary(rankings(run), run.data.classes)


def class_tests(run: Run) -> pd.DataFrame:
    """Four tests of each class's gain, each also with Holm's correction for the classes."""
    pairs = [run.pair] if run.comparison.method else []
    tests = paired_tests(run, pairs).query("scope == 'class'")
    table = tests[["class", "method", "baseline"]].assign(gain=tests["difference"])
    gains = (run.board.resampled[method] - run.board.resampled[other] for method, other in pairs)
    resampled = [row[: run.board.resamples] for matrix in gains for row in matrix]
    by_class = list(zip(table["gain"], resampled, strict=True))
    intervals = np.reshape([bootstrap.interval(*gain) for gain in by_class], (-1, 2))
    table["gain_low"], table["gain_high"] = intervals.T
    p_values = {
        "p_bootstrap": [bootstrap.p_value(*gain) for gain in by_class],
        "p": tests["p"],
        "p_corrected": tests["p_corrected"],
        "p_corrected_train_only": tests["p_corrected_train_only"],
    }
    for name, p in p_values.items():
        table[name], table[f"{name}_holm"] = p, holm(p)
    return table


@cache
def rankings(run: Run, split_count: int | None = None) -> Rankings:
    """Of the first splits, or of all."""
    tested = np.concatenate(run.board.tests[:split_count])
    after, before = (ranks_of(run.board.scores[method][:split_count]) for method in run.pair)
    samples = np.array(run.data.samples, object)[tested]
    return Rankings(samples, run.data.labels[tested], before, after)


@cache
def shown_pairs(run: Run) -> list[tuple[str, str]]:
    """Those of ``results.pairs`` that the data has; without any, the strongest relations."""
    pairs = []
    for source, target in dict.fromkeys(map(tuple, run.settings["pairs"])):
        if missing := [name for name in (source, target) if name not in run.data.classes]:
            logging.getLogger("mtmkl").warning(
                "Skipping %s → %s in results.pairs: no class is named %r.",
                *(source, target, missing[0]),
            )
        else:
            pairs.append((source, target))
    return pairs or measures.strongest_pairs(relations(run), DEFAULT_PAIR_COUNT)
