"""Every result that the manual quotes, held to the committed table that it comes from.

A headline figure needs no entry here: a method's mean score, or its gain, may be quoted anywhere.
Beside a method's name, or in its row or column of a table, it must be that method's own.
Other figures are in phrases, which are filled in from the tables and must stand in their page.
A paragraph or table of other measurements ends in `NOT_A_RESULT`.
"""

import re
from collections import defaultdict
from functools import cache
from pathlib import Path

import pandas as pd
import pytest

from mtmkl.evaluation.significance import paired_test
from mtmkl.tables.by_split import PAPER_MEAN_AP

ROOT = Path(__file__).resolve().parents[1]
PAGES = ["README.md", *sorted(f"docs/{page.name}" for page in ROOT.glob("docs/*.md"))]
VOC_PARTS = {"train": 1764, "validation": 1763, "test": 3527}
SCENE_PARTS = {"train": 602, "validation": 602, "test": 1203}
NOT_A_RESULT = "<!-- not from results/ -->"
NAMES_THE_DATA = re.compile(r"VOC|voc7054|Caltech|DINOv2|\b[BM]_\w")
LINKS_TO_RESULTS = re.compile(r"\]\((\.\./)?results/\w+(?![\w.]*\.md)")
# As 0.4652, 0.88 and 74.9%; not a p-value, a time or a version.
SCORE = re.compile(
    r"(?<![\w.])(?<!p [=<] )(0\.\d{3,4}|0\.[4-9]\d|[4-9]\d\.\d(?=%| ±))(?!\.?\d| ?(?:s\b|CPU|GB|×))"
)
THE_PAPERS_OWN = {method: {f"{value:.4f}"} for method, value in PAPER_MEAN_AP.items()}
THE_PAPERS_OWN["M_2mkl"].add("0.0093")
THE_PAPERS_OWN["lp_beta"] = {"77.7"}

# How the manual calls the methods, beside their names in the tables.
TITLES = {
    "LP-β": ["lp_beta"],
    "SILP": ["silp"],
    "OBSCURE (dual)": ["obscure_dual"],
    "OBSCURE (stochastic)": ["obscure"],
    "OBSCURE": ["obscure", "obscure_dual"],
    "average kernel": ["average", "B_ave", "M_ave"],
    "automatic method": ["auto", "B_auto", "M_auto"],
    "shuffled control": ["M_tuned_shuffled", "M_2mkl_shuffled"],
    "the paper's": ["the paper"],
}
METHOD = re.compile(
    "|".join(map(re.escape, TITLES))
    + r"|\b[BM]_\w+|(?<=`)(?:auto|average|linear|obscure\w*|silp|lp_beta)(?=`)"
    + r"|\b(?:boosting|chains|stacking|task_kernel)\b",
    re.IGNORECASE,
)
# In 'A gains x over B', x is not B's. In 'x with A and y with B', y is.
COMPARES = re.compile(r"\b(over|than|against|above|below|behind|beats|ahead of) (the )?`?$")
ATTRIBUTES = re.compile(r"%?( mean AP| ± [\d.]+%?)? (with|by|for) (the )?`?$")


@cache
def table(folder, name):
    (file,) = (ROOT / "results" / folder).glob(
        f"*/{name}.csv" if "/" not in name else f"{name}.csv"
    )
    return pd.read_csv(file).fillna({"class": "", "given": ""})


def ap(folder):
    return table(folder, "ap").groupby("method", sort=False)["ap"].mean()


def accuracy(folder, column="accuracy"):
    """(training size, method), in percent."""
    means = table(folder, "mean_accuracy").set_index(["train_per_class", "method"])
    return means[column].unstack(sort=False) * (1 if column == "seconds" else 100)


def gains_by_class(folder, method):
    """Over B_ave, with a row for each split."""
    scores = table(folder, "ap").pivot(index="split", columns=["method", "class"], values="ap")
    return scores[method] - scores["B_ave"]


def t_test(folder, method, baseline):
    tests = table(folder, "t_tests").query("scope == 'overall'")
    return tests.set_index(["method", "baseline"]).loc[method, baseline]


def weights(folder, method):
    return table(folder, "kernel_shares").query("method == @method").set_index("kernel")["share"]


def row(*cells):
    return f"| {' | '.join(cells)} |"


def accuracy_row(folder, size=30):
    means, deviations = (accuracy(folder, name).loc[size] for name in ("accuracy", "accuracy_sd"))
    return row(*(f"{means[method]:.1f} ± {deviations[method]:.1f}" for method in means.index))


def interval_of(compared, digits):
    return f"95% CI {compared.gain_low:+.{digits}f} to {compared.gain_high:+.{digits}f}"


@cache
def headline_figures():
    """By method, in lower case."""
    found = defaultdict(set)
    for method, figures in THE_PAPERS_OWN.items():
        found[method.lower()] |= figures
        found["the paper"] |= figures
    for file in ROOT.glob("results/*/tables/ap.csv"):
        if is_committed(folder := file.parents[1]):
            means = ap(folder.name)
            ablations = means.index.str.replace("M_", "B_")
            gains = [means - means["B_ave"], means - means.reindex(ablations).to_numpy()]
            for method, value in pd.concat([means, *gains]).abs().items():
                found[method.lower()] |= {f"{value:.{digits}f}" for digits in (2, 3, 4)}
    for file in ROOT.glob("results/*/tables/mean_accuracy.csv"):
        if is_committed(folder := file.parents[1]):
            for method, value in accuracy(folder.name).iloc[-1].items():
                found[method].add(f"{value:.1f}")
    return found


def is_supported(figure, name):
    """By the results of the method so named; without a name, by those of any."""
    known, titles = headline_figures(), {key.lower(): value for key, value in TITLES.items()}
    methods = titles.get(name.lower(), [name]) if name else list(known)
    return any(figure in known.get(method.lower(), ()) for method in methods)


def is_committed(folder):
    """And not the output of somebody's own run."""
    return not (folder / "work").exists()


def paper_phrases():
    folder = "voc7054"
    yield row("Here, `voc7054`", *(f"{value:.4f}" for value in ap(folder)))
    differences = gains_by_class(folder, "M_2mkl")
    best = paired_test(differences.mean(axis=1), **VOC_PARTS)
    assert best.splits_won == 10 and best.p < 0.001
    yield f"In all ten, by {best.difference:.4f}"
    yield f"t = {best.t:.2f} and p < 0.001"
    assert 0.05 < best.p_corrected < 0.06, "The page says that it lies just above 0.05."
    yield f"p = {best.p_corrected:.3f}, or p = {best.p_corrected_train_only:.3f} by a stricter"
    yield row(
        f"t = {best.t:.2f}, p < 0.001",
        f"t = {best.t_corrected:.2f}, p = {best.p_corrected:.3f}",
        f"t = {best.t_corrected_train_only:.2f}, p = {best.p_corrected_train_only:.3f}",
    )
    again = paired_test(gains_by_class("voc7054-extended", "M_2mkl").mean(axis=1), **VOC_PARTS)
    yield f"give p = {again.p_corrected:.3f} in"
    other = t_test(folder, "M_2mkl", "M_ave")
    yield f"M_ave gains {ap(folder)['M_ave'] - ap(folder)['B_ave']:.4f}"
    yield f"ahead of M_2mkl in {10 - other.splits_won} splits (p = {other.p:.2f})"
    splits = table(folder, "mean_ap").iloc[:10]
    lost = splits[["B_1mkl", "M_1mkl"]].lt(splits["B_ave"], axis=0).sum()
    yield "B_1mkl loses to B_ave in {B_1mkl} of the ten splits, and M_1mkl in {M_1mkl}".format(
        **lost
    )
    gains = table(folder, "class_gain").set_index("class")
    most = gains["gain_percent"].nlargest(6).index
    yield f"{', '.join(most[:-1]).capitalize()} and {most[-1]} do"
    left = [
        name
        for name, gain in differences.items()
        if paired_test(gain, **VOC_PARTS).p_corrected < 0.05
    ]
    yield f"but only {' and '.join(left)} after the correction"
    yield f"| {((gains['p'] < 0.05) & (gains['gain_percent'] > 0)).sum()} do,"
    together = table(folder, "cooccurrence").set_index(["class", "given"])["probability"]
    tau = table(folder, "kendall").set_index(["source", "target"])["tau"]
    yield f"{together['aeroplane', 'boat']:.1%} of boat images have an aeroplane"
    yield f"τ is {tau['aeroplane', 'boat']:.2f}"
    shifts = table(folder, "rank_shift").set_index(["source", "last_rank"])["median"]
    rising = shifts["cat"].loc[200:1300]
    yield f"of {rising.min():+.0f} to {rising.max():+.0f}, and of {shifts['cat', 100]:.0f}"
    yield f"In the top {(shifts['chair'] > 0).idxmin() - 100}"
    ranks = table(folder, "rank_shares").set_index(["class", "truth", "given"])
    dog, diningtable = (ranks.loc[name, "present", ""] for name in ("dog", "diningtable"))
    cat = ranks.loc["diningtable", "absent", "cat"]
    yield row(f"{dog.share_rose:.0%} and {diningtable.share_rose:.0%}")
    yield row(f"{cat.share_fell:.0%}")
    of_all = [f"{images.median_shift:+.0f}" for images in (dog, diningtable, cat)]
    moved = [f"{by:+.0f}" for by in (dog.median_rise, diningtable.median_rise, cat.median_fall)]
    yield "{}, {} and {}, or {}, {} and {}".format(*of_all, *moved)
    yield from map(row, ("+36", "+14", "-139"), of_all, moved)


def fisher_phrases():
    folder = "voc7054-fisher"
    yield row("Words and Fisher vectors", *(f"{value:.4f}" for value in ap(folder)))
    words = ap("voc7054-auto").combine_first(ap("voc7054-extended"))[ap(folder).index]
    yield row("Words alone", *(f"{value:.4f}" for value in words))
    yield f"mean AP reaches {ap(folder).max():.4f}"
    tuned, auto = (weights(folder, name).filter(like="fisher") for name in ("B_tuned", "B_auto"))
    yield f"{tuned.sum():.0%} of `B_tuned`'s weight and {auto.sum():.0%} of"
    splits = table(folder, "mean_ap").iloc[:10]
    for kind, joint in (("tuned", ", and"), ("auto", ": it")):
        gains = splits[f"M_{kind}"] - splits[f"B_{kind}"]
        yield f"gains {gains.mean():.4f} over `B_{kind}`{joint} wins {(gains > 0).sum()}"


def extended_phrases():
    folder = "voc7054-extended"
    for found in table(folder, "tables/method_comparison").itertuples():
        gain = f"{found.gain:+.4f}", f"{found.gain_low:+.4f} to {found.gain_high:+.4f}"
        interval = f"{found.ap_low:.3f} to {found.ap_high:.3f}"
        cells = (f"{found.ap:.4f}", interval, *(gain if found.gain else ("", "")))
        yield row(found.method, *cells, f"{found.seconds:.1f}")
    test = paired_test(gains_by_class(folder, "M_tuned").mean(axis=1), **VOC_PARTS)
    assert test.p_corrected < 0.001
    yield f"(p < 0.001, or {test.p_corrected_train_only:.3f} by the stricter count)"
    assert (table(folder, "mean_ap").iloc[:10, 1:].idxmax(axis=1) == "M_tuned").all()
    classes = table(folder, "class_tests").set_index("class")
    (baseline,) = set(classes["baseline"])
    yield f"`{baseline}`, it raises {(classes['gain'] > 0).sum()} of the 20 classes"
    yield f"most of all {classes['gain'].idxmax()} ({classes['gain'].max():+.3f})"
    by_bootstrap, by_t = (classes[["p_bootstrap_holm", "p_holm"]] < 0.05).sum()
    yield f"{by_bootstrap} gains are significant by the bootstrap and {by_t} by the plain"
    scales = table(folder, "output_scale").set_index(["method", "scale"])["gain"]
    for method, words in (("M_ave", "times equation 1"), ("M_2mkl", "times")):
        yield f"at {scales[method].idxmax():g} {words} ({scales[method].max():+.4f})"
    checks = table(folder, "relation_checks").set_index(["source", "target"])
    yield f"strongest relations, {checks['reliable'].sum()} are"
    near_misses = checks.query("not reliable and splits_above_control == 7")
    assert ("chair", "diningtable") in near_misses.index
    yield f"Of the rest, {len(near_misses)} miss by one split"
    yield f"{(checks['ap_lost_low'] > 0).sum()} of the 20 clearly cost AP"
    yield f"{' → '.join(checks['ap_lost'].idxmax())} ({checks['ap_lost'].max():.3f})"
    yield f"cat → dog is worth {checks['ap_lost']['cat', 'dog']:.3f}"
    scene = table("scene", "method_comparison").set_index("method").loc["M_tuned"]
    yield f"{scene.gain:+.4f} over `B_ave` ({interval_of(scene, 3)}"
    test = paired_test(gains_by_class("scene", "M_tuned").mean(axis=1), **SCENE_PARTS)
    yield f"corrected p = {test.p_corrected:.2f}, or {test.p_corrected_train_only:.2f} by the"


def pretrained_phrases():
    both, methods = "voc7054-dinov2", ["B_ave", "B_2mkl", "B_1mkl", "M_2mkl", "B_tuned", "M_tuned"]
    for label, folder in (("the 15 SIFT kernels", both), ("alone", f"{both}-alone")):
        cells = (f"{value:.4f}".replace("nan", "") for value in ap(folder).reindex(methods))
        yield row(label, *cells)[1:]
    tuned = weights(both, "B_tuned").filter(like="sift").sum()
    sparse = weights(both, "B_1mkl").filter(like="sift").sum()
    yield f"{tuned:.1%} of `B_tuned`'s weight and {sparse:.0%} of"
    yield f"average kernel loses {ap(both)['B_1mkl'] - ap(both)['B_ave']:.3f}"
    second = table(both, "method_comparison").set_index("method").loc["M_tuned"]
    yield f"{-second.gain:.4f} below `B_tuned` ({interval_of(second, 4)})"


def slides_phrases():
    folder = "caltech101"
    means, seconds = accuracy(folder), accuracy(folder, "seconds")
    yield from map(accuracy_row, (folder, "caltech101-fisher", "caltech101-fisher-alone"))
    yield from (accuracy_row("caltech101-dinov2", size) for size in (5, 15, 30))
    yield row(*(f"{value:.1f}" for value in seconds.loc[30]))
    auto = accuracy("caltech101-auto").loc[30]
    its_seconds = accuracy("caltech101-auto", "seconds").loc[30]
    yield f"reaches {auto.auto:.1f}% in {its_seconds.auto:.0f} s a fit"
    for method in ("obscure", "obscure_dual"):
        gains = means[method] - means["average"]
        yield f"by {gains.min():.1f} to {gains.max():.1f}"
    behind = means.loc[30, "lp_beta"] - means.loc[30]
    yield f"by {behind.obscure:.1f} points, and by {behind.obscure_dual:.1f} over the dual"
    yield "{obscure:.1f} s, against {lp_beta:.1f} s and {silp:.1f} s".format(**seconds.loc[15])
    at_30 = seconds.loc[30]
    yield f"{at_30.lp_beta / at_30.obscure:.1f} times faster than LP-β"
    yield f"{at_30.obscure / at_30.silp:.1f} times slower than SILP"
    yield "is {lp_beta:.0f} and {silp:.1f} times faster".format(**at_30 / at_30.obscure_dual)
    norms = table(folder, "block_norm").query("train_per_class == 30").set_index("block_norm")
    yield "1 gives {:.1%}, 1.1 gives {:.1%} and 2 gives {:.1%}".format(
        *norms["accuracy"][[1, 1.1, 2]]
    )
    shown = norms.loc[[1, 1.01, 1.05, 1.1, 2]]
    yield row(*(f"{100 * value:.1f}" for value in shown["accuracy"]))
    yield row(*(f"{value:.0f}" for value in shown["kernels"]))
    reached = (
        table(folder, "convergence")
        .query("method == 'obscure' and accuracy >= 0.7")
        .groupby("kernels")["seconds"]
    )
    yield "70% takes {:.1f}, {:.1f}, {:.1f} and {:.1f} s".format(*reached.min())


PHRASES = {
    "docs/paper.md": [paper_phrases],
    "docs/findings.md": [fisher_phrases, extended_phrases, pretrained_phrases],
    "docs/multiclass.md": [slides_phrases],
}


def phrases_of(page):
    return [plain(phrase) for source in PHRASES.get(page, ()) for phrase in source()]


def plain(text):
    return " ".join(text.replace("**", "").replace("−", "-").split())


def figures_in(sentence, default=None):
    """Each figure, with the name of the method that it is said of."""
    names = list(METHOD.finditer(sentence))
    for figure in SCORE.finditer(sentence):
        before = [
            name[0]
            for name in names
            if name.end() <= figure.start()
            and (name[0].lower() == "the paper's" or not COMPARES.search(sentence[: name.start()]))
        ]
        after = [
            name[0] for name in names if ATTRIBUTES.match(sentence[figure.end() : name.start()])
        ]
        yield figure[0], next(iter([*after, *before[::-1]]), default)


def figures_of_table(rows):
    header, _, *body = (row.split("|") for row in rows)
    for cells in body:
        for heading, cell in zip(header, cells, strict=True):
            name = METHOD.search(heading) or METHOD.search(cells[1])
            yield from figures_in(cell, name and name[0])


def figures_of(block):
    lines = block.strip().splitlines()
    if rows := [plain(line) for line in lines if line.startswith("|")]:
        yield from figures_of_table(rows)
    prose = plain(" ".join(line for line in lines if not line.startswith("|")))
    for sentence in re.split(r"(?<=[.;]) ", prose):
        yield from figures_in(sentence)


def without(phrases, block):
    """The block with their digits blanked, for the phrases are checked whole."""
    block = block.replace("**", "").replace("−", "-")
    for phrase in phrases:
        pattern = r"\s+".join(map(re.escape, phrase.split()))
        block = re.sub(pattern, lambda found: re.sub(r"\d(?!mkl)", "#", found[0]), block)
    return block


def unsupported_figures(text, phrases=()):
    """The scores that no table bears out, in the blocks that speak of the published runs."""
    found = []
    prose = re.sub(r"```.*?```", "", text, flags=re.DOTALL)
    for section in re.split(r"^#+ ", prose, flags=re.MULTILINE):
        for block in section.split("\n\n"):
            if NOT_A_RESULT in block:
                continue
            if phrases or NAMES_THE_DATA.search(block) or LINKS_TO_RESULTS.search(section):
                quoted = figures_of(without(phrases, block))
                found += [pair for pair in quoted if not is_supported(*pair)]
    return found


@pytest.mark.parametrize("page", PAGES)
def test_a_page_quotes_the_committed_tables(page):
    text, phrases = (ROOT / page).read_text(encoding="utf-8"), phrases_of(page)
    assert [phrase for phrase in phrases if phrase not in plain(text)] == []
    assert unsupported_figures(text, phrases) == []


def test_a_figure_that_is_a_digit_off_is_found():
    true = ap("voc7054")["M_2mkl"]
    text = f"On VOC {true:.4f}, then {true + 1e-4:.4f}.\n\nOn Caltech 99.1%.\n\nElsewhere 0.1234."
    assert unsupported_figures(text) == [(f"{true + 1e-4:.4f}", None), ("99.1", None)]


@pytest.mark.parametrize(
    ("true", "false"),
    [
        ("B_tuned reaches 0.8837.", "B_ave reaches 0.8837."),
        ("B_ave has 0.8266 and B_tuned 0.8837.", "B_tuned has 0.8266 and B_ave 0.8837."),
        ("It is 0.8837 with `B_tuned`.", "It is 0.8837 with `B_ave`."),
        ("M_tuned beats B_ave by 0.0218.", "B_ave beats M_tuned by 0.0218."),
        ("LP-β reaches 77.7%.", "SILP reaches 77.7%."),
        ("| AP | B_ave |\n|-|-|\n| Ours | 0.4652 |", "| AP | M_ave |\n|-|-|\n| Ours | 0.4652 |"),
        ("| Of | AP |\n|-|-|\n| B_ave | 0.4652 |", "| Of | AP |\n|-|-|\n| M_ave | 0.4652 |"),
    ],
)
def test_a_true_figure_under_another_methods_name_is_found(true, false):
    assert not unsupported_figures(f"On VOC:\n{true}")
    assert unsupported_figures(f"On VOC:\n{false}")
