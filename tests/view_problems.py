"""Made-up tables for the automatic method."""

import numpy as np

VIEWS = {"signal": slice(6), "noise": slice(6, 12)}


def blobs(seed, n=400, shares=(1, 1, 1), spread=0.9):
    """X, and classes with these shares that differ in the first six of its twelve columns."""
    rng = np.random.default_rng(seed)
    y = rng.choice(len(shares), n, p=np.divide(shares, sum(shares)))
    centres = 2 * spread * np.eye(len(shares), 12)
    return rng.normal(size=(n, 12)) + centres[y], y


def with_people(seed, people=60, each=6):
    """X, y and groups. Here the noise tells who a sample belongs to, and so betrays its class."""
    rng, groups = np.random.default_rng(seed), np.arange(people * each) // each
    y = (groups % 2).astype(int)
    signal = rng.normal(size=(len(y), 6)) + 0.6 * y[:, None]
    who = rng.normal(size=(people, 6))[groups] + 0.05 * rng.normal(size=(len(y), 6))
    return np.c_[signal, who], y, groups
