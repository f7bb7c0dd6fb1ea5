"""Sentences that both kinds of report need."""

from collections.abc import Sequence

from mtmkl.evaluation.significance import SIGNIFICANCE_LEVEL, PairedTest, format_p
from mtmkl.launch.methods import is_control

FEW_SPLITS = 5

RIVAL_DESCRIPTIONS = {
    "task_kernel": "One SVM for all classes, with Evgeniou's task kernel",
    "boosting": "Gradient boosting over the feature and output kernels",
    "stacking": "scikit-learn: a second classifier on all SVMs' scores",
    "chains": "scikit-learn: logistic classifier chains",
}


def listed(phrases: Sequence[str], most: int = 6) -> str:
    """'a, b and c', or 'a, b and 7 more'."""
    if len(phrases) > most:
        phrases = [*phrases[: most - 1], f"{len(phrases) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(phrases[:-1]), phrases[-1]]))


def signed(value: float, digits: int = 4) -> str:
    return f"{value:+z.{digits}f}".replace("-", "−")


def signed_percent(share: float) -> str:
    return signed(100 * share, 1) + "%"


def verdict(test: PairedTest, subject: str) -> str:
    """Answer 'did it help?' in one sentence, as surely as the tests allow and no more."""
    if test.difference <= 0 or test.splits_won == 0:
        return f"No: {subject} did not help."
    if test.p is None or test.p_corrected is None:
        return f"Perhaps: {subject} scored higher, but this run cannot say how surely."
    if test.p_corrected < SIGNIFICANCE_LEVEL:
        return f"Yes: {subject} helped."
    if test.p < SIGNIFICANCE_LEVEL:
        return f"Probably: {subject} helped on these splits, but the evidence is not conclusive."
    return f"No clear gain: {subject} scored higher, but by no more than chance could explain."


def certainty(test: PairedTest) -> str:
    if test.p is None:
        cure = " Run more splits to find out." if test.splits == 1 else ""
        return f"How sure that is cannot be said: {test.note}.{cure}"
    advice = " With so few splits, only a large gain can show." if test.splits < FEW_SPLITS else ""
    return (
        f"The score rose in {test.splits_won} of {test.splits} splits. A paired t-test gives "
        f"{_p_is(test.p)}. The splits share their data, which makes that test too sure of itself; "
        f"corrected for this, {_p_is(test.p_corrected)}.{advice}"
    )


def _p_is(p: float | None) -> str:
    text = format_p(p)
    return f"p < {text[1:]}" if text.startswith("<") else f"p = {text}"


def describe_method(method: str) -> str:
    if method in RIVAL_DESCRIPTIONS:
        return RIVAL_DESCRIPTIONS[method]
    family, _, combination = method.partition("_")
    if is_control(method):
        return "Negative control: the other classes' scores are shuffled"
    weights = {"ave": "equal weights", "tuned": "tuned on validation data"}.get(
        combination, f"weights learnt by {combination.removesuffix('mkl')}-norm MKL"
    )
    return f"{'Features alone' if family == 'B' else 'Features and scores'}; {weights}"
