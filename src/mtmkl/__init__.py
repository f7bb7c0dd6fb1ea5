"""Multiple kernel learning: solvers on arrays, and scikit-learn estimators over them."""

from importlib import import_module
from typing import Any

__version__ = "0.3.0"

# Loaded on first use, so that the Snakefile and the command line start without numpy.
_HOME_OF = {
    "mkl_path": "solvers",
    "AutoMKLClassifier": "estimators",
    "AutoMKLRegressor": "estimators",
    "AutoMKLSurvival": "estimators",
    "view_importance": "estimators",
    "cross_evaluate": "estimators.cross_evaluation",
    "gene_set_importance": "estimators.gene_sets",
    "read_gmt": "datasets.gene_sets",
    "MKLClassifier": "estimators",
    "MKLRegressor": "estimators",
    "MultiTaskMKL": "estimators",
    "ObscureClassifier": "estimators",
    "LPBetaClassifier": "estimators",
    "WorkflowMethod": "estimators.workflow",
    "predict": "io.model.prediction",
    "load": "estimators.saving",
    "InputError": "errors",
}
_SUBPACKAGES = ("evaluation", "features", "kernels")

__all__ = list(_HOME_OF)


def __getattr__(name: str) -> Any:
    if name in _HOME_OF:
        return getattr(import_module(f"mtmkl.{_HOME_OF[name]}"), name)
    if name in _SUBPACKAGES:
        return import_module(f"mtmkl.{name}")
    raise AttributeError(f"module 'mtmkl' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*_HOME_OF, *_SUBPACKAGES])
