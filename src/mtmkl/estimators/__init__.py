"""scikit-learn estimators over the solvers."""

from mtmkl.estimators.auto import AutoMKLClassifier, AutoMKLRegressor, view_importance
from mtmkl.estimators.classifier import MKLClassifier
from mtmkl.estimators.lp_beta import LPBetaClassifier
from mtmkl.estimators.multitask import MultiTaskMKL
from mtmkl.estimators.obscure import ObscureClassifier
from mtmkl.estimators.regressor import MKLRegressor
from mtmkl.estimators.survival import AutoMKLSurvival

__all__ = [
    "AutoMKLClassifier",
    "AutoMKLRegressor",
    "AutoMKLSurvival",
    "LPBetaClassifier",
    "MKLClassifier",
    "MKLRegressor",
    "MultiTaskMKL",
    "ObscureClassifier",
    "view_importance",
]
