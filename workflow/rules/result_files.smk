# Which tables and figures a run has, and which fits they compare.

TABLES, FIGURES = OUT / "tables", OUT / "figures"
CAPTIONS = ROOT / "workflow" / "report"


def method_or_stand_in(wanted):
    family = [
        name for name in config["methods"] if name[0] == wanted[0] and methods.can_be_saved(name)
    ]
    return wanted if wanted in family else next(iter(family), None)


METHOD = method_or_stand_in(config["results"]["method"])
BASELINE = method_or_stand_in(config["results"]["baseline"])
# The average kernel gives every class the same weight, which says nothing about relations.
LEARNS_RELATIONS = METHOD not in (None, "M_ave")
CHECKS_RELATIONS = LEARNS_RELATIONS and config["results"]["check_relations"]


def multitask_results():
    """The tables and figures that this run's methods and data allow."""
    tables = ["ap.csv", "weights.csv", "mean_ap.csv", "mean_ap.md", "mean_ap.tex", "t_tests.csv"]
    figures = []
    if plan()["classes"] > 1:
        figures += ["cooccurrence", "kendall"]
        if LEARNS_RELATIONS:
            tables += ["relations.csv", *["relation_checks.csv"] * CHECKS_RELATIONS]
            figures += ["beta", "relation_graph"]
        if LEARNS_RELATIONS and BASELINE:
            figures += ["rank_shift", "rank_gallery"] if plan()["images_digest"] else ["rank_shift"]
    if METHOD and BASELINE:
        tables += ["rank_shares.csv"]
        figures += ["class_gain"]
    if any(methods.is_tuned(name) or name in methods.RIVALS for name in config["methods"]):
        tables += ["choices.csv"]
    if config["results"]["resamples"]:
        tables += ["method_comparison.csv", "method_comparison.md", "class_tests.csv"]
        figures += ["method_comparison"]
    if config["results"]["output_scales"] and BASELINE:
        figures += ["output_scale"]
    return [
        *(TABLES / name for name in tables),
        *expand(FIGURES / "{name}.{kind}", name=figures, kind=["csv", "pdf", "png"]),
    ]


def result_files(wildcards):
    return multiclass_results() if plan()["task"] == "multiclass" else multitask_results()


def only_if(applies):
    """Both kinds of run write tables/weights.csv. An input that nothing makes rules one rule out."""
    return [] if applies else [WORK / "not-for-this-kind-of-data"]


split_files = for_each_split("splits")


def fits_of(method):
    return lambda wildcards: expand(WORK / "fits" / "{split}" / f"{method}.h5", split=splits())


def captioned(path, category):
    """Mark a file for `snakemake --report`."""
    caption = str(CAPTIONS / f"{path.stem}.rst")
    return report(str(path), caption=caption, category=category, labels={"name": path.stem})


def figure_files(name):
    return {"pdf": FIGURES / f"{name}.pdf", "png": captioned(FIGURES / f"{name}.png", "Figures")}


def caption_files(wildcards):
    figures = [Path(path) for path in result_files(wildcards) if str(path).endswith(".png")]
    return [CAPTIONS / f"{figure.stem}.rst" for figure in figures]
