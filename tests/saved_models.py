"""What a run's model should give its own images, worked out from the run's stored distances."""

import numpy as np

from mtmkl.io.model.file import ModelFile
from mtmkl.kernels.store import KernelStore
from mtmkl.kernels.views import Matrix


def from_the_workflows_own_kernels(out):
    """`mtmkl.predict` describes and measures each image anew; this does neither."""
    trained = ModelFile(out / "model.h5").trained
    stores = {
        store.name: store for store in map(KernelStore, (out / "work/distances").glob("*.h5"))
    }
    return np.array(trained.scorer.score([Matrix.stored(stores[v.name]) for v in trained.views]))
