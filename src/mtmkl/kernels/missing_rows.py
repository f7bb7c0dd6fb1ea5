"""Given kernels in which a sample that lacks the view has NaN all along its row and its column."""

from typing import NamedTuple

import numpy as np

from mtmkl.kernels.checks import check_finite


class MissingRows(NamedTuple):
    """Puts such samples at the centre of the others, where the view says nothing about them."""

    present: np.ndarray
    """The mask of the training samples that have the view."""
    centre: np.ndarray
    """The centre's row of the kernel."""

    @classmethod
    def learn(cls, kernel: np.ndarray, name: str) -> tuple["MissingRows", np.ndarray]:
        """With the filled training kernel."""
        present = ~np.isnan(kernel).all(axis=1)
        known = kernel if present.all() else np.where(np.outer(present, present), kernel, 0)
        check_finite(known, name)
        count = max(present.sum(), 1)
        centre = known.sum(axis=0, dtype=np.float64) / count
        centre[~present] = centre.sum() / count
        missing, absent = cls(present, centre), np.flatnonzero(~present)
        if absent.size:
            kernel = missing.filled(kernel)
            # As in the bank, what the view would have told counts as noise.
            kernel[absent, absent] = known.trace() / count
        return missing, kernel

    def filled(self, block: np.ndarray) -> np.ndarray:
        """Of some samples against the training ones. Any other NaN stays, to be refused."""
        lacks = np.isnan(block).all(axis=1)
        if block.shape[1] != len(self.present) or (self.present.all() and not lacks.any()):
            return block
        to_centre = block.sum(axis=1, where=self.present) / max(int(self.present.sum()), 1)
        block = np.where(self.present, block, to_centre[:, None])
        block[lacks] = self.centre
        return block
