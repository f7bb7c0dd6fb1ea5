"""Kernel ridge regression on a bank of kernels for each view, weighted by exact held-out loss.

docs/auto.md has the formulas. A back end, `exact` or `nystroem`, fits the first stage.
"""

from dataclasses import replace

from mtmkl.kernels.views import eligible
from mtmkl.methods.auto.exact import Fitted, check_device_memory, fit_exact
from mtmkl.methods.auto.nystroem import fit_nystroem
from mtmkl.methods.auto.recalibration import recalibrated
from mtmkl.methods.auto.second_stage import with_second_stage
from mtmkl.methods.method import Choice, Method
from mtmkl.methods.model import KernelModel
from mtmkl.methods.training import TrainingSet


class Auto(Method):
    """With ``is_linear``, the baseline: only the bank's linear kernels, and no products of them."""

    def __init__(
        self, name: str = "auto", second_stage: bool = False, is_linear: bool = False
    ) -> None:
        super().__init__(name)
        self.second_stage, self.is_linear = second_stage, is_linear

    def fit(self, training: TrainingSet, choice: Choice) -> KernelModel:
        settings, can_be_exact = training.settings, eligible(training.views).all()
        is_small = can_be_exact and len(training.y) <= settings.exact_samples
        back_end = fit_nystroem if settings.landmarks and not is_small else fit_exact
        if back_end is fit_exact:
            check_device_memory(training)
        key = "first stage of auto", self.is_linear
        return self.finish(training.memo.get(key, lambda: back_end(training, self.is_linear)))

    def finish(self, fitted: Fitted) -> KernelModel:
        """All that is learnt from the first stage's held-out scores."""
        training, task = fitted.training, fitted.training.task
        if task.is_exclusive and (self.is_linear or fitted.is_low_rank):
            fitted = recalibrated(fitted)
        if self.second_stage and not task.is_exclusive:
            fitted = with_second_stage(fitted)
        calibration = task.calibrate_ridge(training.y, fitted.held_out, training.sample_weights)
        return replace(fitted.model, calibration=calibration)
