"""scikit-learn estimators over the solvers."""

from mtmkl.estimators.classifier import MKLClassifier
from mtmkl.estimators.lp_beta import LPBetaClassifier
from mtmkl.estimators.multitask import MultiTaskMKL
from mtmkl.estimators.obscure import ObscureClassifier
from mtmkl.estimators.regressor import MKLRegressor

__all__ = ["LPBetaClassifier", "MKLClassifier", "MKLRegressor", "MultiTaskMKL", "ObscureClassifier"]
