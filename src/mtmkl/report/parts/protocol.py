"""A Methods paragraph, to paste into a paper."""

from collections.abc import Mapping
from typing import Any

from mtmkl.datasets.wording import counted
from mtmkl.evaluation.folds import FORWARD, GIVEN, RANDOM
from mtmkl.evaluation.formatting import listed, named
from mtmkl.evaluation.tasks import task_named
from mtmkl.methods.registry import row
from mtmkl.report.page import Block, Quotation
from mtmkl.report.trust import Findings

REFERENCES = {
    "Gönen and Alpaydın, 2011": "M. Gönen and E. Alpaydın. Multiple kernel learning algorithms. "
    "Journal of Machine Learning Research 12:2211–2268, 2011.",
    "Saunders et al., 1998": "C. Saunders, A. Gammerman and V. Vovk. Ridge regression learning "
    "algorithm in dual variables. ICML, 1998.",
    "Williams and Seeger, 2001": "C. Williams and M. Seeger. Using the Nyström method to speed up "
    "kernel machines. Advances in Neural Information Processing Systems 13, 2001.",
    "Cox, 1972": "D. Cox. Regression models and life-tables. Journal of the Royal Statistical "
    "Society B 34:187–220, 1972.",
    "Lowe, 2004": "D. Lowe. Distinctive image features from scale-invariant keypoints. "
    "International Journal of Computer Vision 60:91–110, 2004.",
    "Price and Bonett, 2004": "R. Price and D. Bonett. An improved confidence interval for a "
    "linear function of binomial proportions. Computational Statistics & Data Analysis "
    "45:449–456, 2004.",
    "Mölder et al., 2021": "F. Mölder et al. Sustainable data analysis with Snakemake. "
    "F1000Research 10:33, 2021.",
}
CITED_PACKAGES = {"mtmkl": "mtmkl", "python": "Python", "numpy": "NumPy", "scipy": "SciPy"}


def methods_paragraph(
    found: Findings, data: Mapping[str, Any], made_with: Mapping[str, Any]
) -> list[Block]:
    task, versions = task_named(found["task"]), made_with["versions"]
    packages = [
        f"{title} {versions[key]}" for key, title in CITED_PACKAGES.items() if key in versions
    ]
    units = "groups" if found["groups"] else "samples"
    adjusted = " and for small classes (Price and Bonett, 2004)" * task.has_classes
    text = " ".join(
        [
            *_model(found, data, made_with["settings"]["features"]),
            *_protocol(found, data),
            f"The score is the {task.metric.name_in_text} of the held-out predictions. Its 95% "
            f"confidence interval comes from a bootstrap of the {units}, widened for the overlap "
            f"between training sets{adjusted}.",
            f"We used {listed(packages)}, in a Snakemake workflow (Mölder et al., 2021).",
        ]
    )
    cited = [entry for citation, entry in REFERENCES.items() if citation in text]
    return ["For a paper, with its references:", Quotation(text), *map(Quotation, cited)]


def _model(found: Findings, data: Mapping[str, Any], features: Mapping[str, Any]) -> list[str]:
    spec, views = row(found["model"]["method"]), counted(len(found["views"]), "view")
    sentences = [
        f"We applied multiple kernel learning (Gönen and Alpaydın, 2011) to {views} of "
        f"{counted(found['items'], 'image' if data['image_root'] else 'sample')}."
    ]
    encodings = ["histograms of visual words"] * bool(features["colour_sets"])
    encodings += ["Fisher vectors"] * ("sift" in features["fisher"]["descriptors"])
    if data["image_root"] and encodings:
        sentences.append(f"Dense SIFT descriptors (Lowe, 2004) were pooled as {listed(encodings)}.")
    if data["image_root"] and features["pretrained"]:
        sentences.append(
            f"Image features came from the pretrained {named(features['pretrained'])}."
        )
    if spec.family == "auto":
        sentences.append(
            "Each view gave a set of linear and non-linear kernels, whose weights and penalty "
            "minimised the held-out loss of kernel ridge regression (Saunders et al., 1998) on the "
            "training samples."
        )
    else:
        sentences.append(f"The method was {spec.name} ({spec.label}).")
    if not task_named(found["task"]).is_least_squares:
        sentences.append(
            "That regression was of martingale residuals. A proportional hazards model (Cox, 1972) "
            "with Breslow's ties was then fitted on the weighted kernel."
        )
    if found["covariates"]:
        sentences.append("The covariates' linear effects were kept in every model, unshrunk.")
    if found["landmarks"]:
        sentences.append(
            f"Kernels were approximated through {found['landmarks']:,} landmarks "
            "(Williams and Seeger, 2001)."
        )
    if found["exact_samples"]:
        sentences.append(
            f"The automatic method also fitted up to {found['exact_samples']:,} samples exactly, "
            "and weighted the two fits by their held-out errors."
        )
    return sentences


def _protocol(found: Findings, data: Mapping[str, Any]) -> list[str]:
    model = found["model"]
    folds, tested = model["folds"], counted(model["test_items"], "sample")
    repeats = f", repeated {model['repeats']} times with each sample's predictions averaged"
    how = {
        RANDOM: f"by stratified {folds}-fold cross-validation{repeats * (model['repeats'] > 1)}",
        FORWARD: f"on the latest {tested} by {named([str(data['order'])])}, in {folds} folds that "
        "each learnt from earlier samples only, beside naive forecasts (the mean, the last value, "
        "the recent mean and the trend)",
        GIVEN: f"on a given test set of {tested}",
    }
    splits = f"on {counted(model['splits'], 'split')} with about {tested} for testing"
    sentences = [f"Performance was estimated {how.get(model['protocol'], splits)}."]
    if model["protocol"] in how:
        sentences.append(
            "Scaling, the selection of columns, the kernel weights and the calibration were "
            "learnt from the training samples of each fold alone."
        )
    else:
        sentences.append("The method and its settings were chosen on validation samples.")
    if found["groups"]:
        sentences.append(f"Each of the {found['groups']:,} groups was held out whole.")
    if found["near_duplicates"] and not found["near_duplicates"]["share_of_test_items"]:
        sentences.append("Near-duplicates were held out together.")
    return [*sentences, "The final model was then fitted with no sample held out."]
