"""What a method's name says about it."""

RIVALS = ("task_kernel", "boosting", "stacking", "chains")
CONTROL_SUFFIX = "_shuffled"
TUNING_ITEMS = 3000  # ridge regression takes cubic time, so the tuned search uses a sample


def is_tuned(method: str) -> bool:
    return method[1:].startswith("_tuned")


def is_control(method: str) -> bool:
    return method.endswith(CONTROL_SUFFIX)


def uses_output_kernels(method: str) -> bool:
    return method.startswith("M_") or method == "boosting"


def uses_papers_first_stage(method: str) -> bool:
    return uses_output_kernels(method) and not is_tuned(method)


def can_be_saved(method: str) -> bool:
    """Whether ``model.h5`` can hold it. The others are only there to compare with."""
    return method not in RIVALS and not is_control(method)
