"""Tables on how classes use each other, and on what the second stage changes."""

import logging
from functools import cache

import numpy as np
import pandas as pd

from mtmkl.evaluation import bootstrap, comparison
from mtmkl.evaluation import relations as measures
from mtmkl.evaluation.rank_shifts import Rankings, shift_shares
from mtmkl.evaluation.reliability import judge_relations
from mtmkl.evaluation.significance import holm
from mtmkl.results.run import Run

DEFAULT_PAIR_COUNT = 2


@cache
def relations(run: Run) -> pd.DataFrame:
    fits = [fit for fit in run.fits if fit.method == run.comparison.related]
    weights = [fit.output_weights for fit in fits if fit.output_weights is not None]
    return measures.relations(weights, run.data.classes)


@cache
def relation_checks(run: Run) -> pd.DataFrame:
    return judge_relations(run.relation_checks, run.data.classes)


def rank_shares(run: Run) -> pd.DataFrame:
    return shift_shares(Rankings.pooled(rankings(run)), run.data.classes)


def class_tests(run: Run) -> pd.DataFrame:
    """Three tests of each class's gain, each also with Holm's correction for the classes."""
    tests, gains = comparison.t_tests(pd.DataFrame(), [], 0), np.empty((0, 0))
    if run.comparison.method:
        tests = paired_tests(run).query("scope == 'class'")
        gains = np.subtract(*map(run.board.resampled, run.pair))[:, : run.board.resamples]
    table = tests[["class", "method", "baseline"]].assign(gain=tests["difference"])
    by_class = list(zip(table["gain"], gains, strict=True))
    intervals = np.reshape([bootstrap.interval(*each) for each in by_class], (-1, 2))
    table["gain_low"], table["gain_high"] = intervals.T
    p_values = {
        "p_bootstrap": [bootstrap.p_value(*each) for each in by_class],
        "p": tests["p"],
        "p_corrected": tests["p_corrected"],
    }
    for name, p in p_values.items():
        table[name], table[f"{name}_holm"] = p, holm(p)
    return table


def paired_ap(run: Run) -> pd.DataFrame:
    return run.by_class(run.pair, "ap")


@cache
def paired_tests(run: Run) -> pd.DataFrame:
    return comparison.t_tests(paired_ap(run), [run.pair], run.test_to_train)


@cache
def rankings(run: Run) -> list[Rankings]:
    items, (after, before) = (
        np.array(run.data.items, object),
        map(run.board.scores.__getitem__, run.pair),
    )
    return [
        Rankings.from_scores(items[test], run.data.labels[test], *scores)
        for test, *scores in zip(run.board.tests, before, after, strict=True)
    ]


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
