# From images to every table and figure. README.md says how to run it; config.yaml has the settings.
#
# The stages can be asked for by name: check, features, kernels, stage1, fits, results, model.

from snakemake.utils import min_version

min_version("9.27")


include: "workflow/rules/common.smk"
include: "workflow/rules/files.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/features.smk"
include: "workflow/rules/kernels.smk"
include: "workflow/rules/fits.smk"
include: "workflow/rules/model.smk"
include: "workflow/rules/results.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/folder.smk"


rule all:
    input:
        rules.results.input,
        rules.model.input,
        OUT / "report.html",
    localrule: True
