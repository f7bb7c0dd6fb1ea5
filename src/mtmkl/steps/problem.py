"""What every method starts from on one split. It holds no test label."""

import time
from pathlib import Path

import numpy as np

from mtmkl.evaluation.precision import average_precision
from mtmkl.steps.records import Labels, Split


class Problem:
    def __init__(self, labels: Path, split: Path, ap: str = "voc2009") -> None:
        self._started = time.process_time()
        data, self.split = Labels.load(labels), Split.load(split)
        self.train, self.validation = self.split.train, self.split.validation
        self.items = np.arange(len(data.items))
        self.y = data.labels[self.train]
        self.groups = None if data.groups is None else data.groups[self.train]
        self._validation_y, self._ap = data.labels[self.validation], ap

    def validation_ap(self, scores: np.ndarray) -> np.ndarray:
        """From scores (validation items, classes, candidates) to AP (classes, candidates)."""
        return ap_of_candidates(self._validation_y, scores, self._ap)

    def seconds(self) -> float:
        """The CPU time since the problem was opened."""
        return time.process_time() - self._started


def ap_of_candidates(labels: np.ndarray, scores: np.ndarray, ap: str) -> np.ndarray:
    """From labels (items, classes) and scores (items, classes, candidates), the AP of each."""
    return np.array(
        [
            [average_precision(truth, each, ap) for each in scores[:, task].T]
            for task, truth in enumerate(labels.T)
        ]
    )


def best_for_all_classes(validation_ap: np.ndarray) -> int:
    """The first candidate with the best mean AP. A rare class alone would choose by chance."""
    return int(validation_ap.mean(axis=0).argmax())
