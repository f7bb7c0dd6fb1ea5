# From images to every table and figure. README.md says how to run it; config.yaml has the settings.

from snakemake.utils import min_version

min_version("9.27")


# Functions
include: "workflow/rules/common.smk"
include: "workflow/rules/files.smk"
include: "workflow/rules/params.smk"
include: "workflow/rules/step.smk"
# Rules
include: "workflow/rules/data.smk"
include: "workflow/rules/features.smk"
include: "workflow/rules/kernels.smk"
include: "workflow/rules/fits.smk"
include: "workflow/rules/model.smk"
include: "workflow/rules/gene_sets.smk"
include: "workflow/rules/results.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/folder.smk"


rule all:
    input:
        result_files,
        OUT / "findings.json",
        OUT / "model.h5",
        OUT / "report.html",
        READING,


# The stages, which can be asked for by name.
rule check:
    input:
        WORK / "plan.json",
        GENE_MATCH if config["gene_sets"] else [],
        READING,


rule features:
    input:
        feature_files,


rule kernels:
    input:
        kernel_stores,


rule stage1:
    input:
        kernel_stores,
        split_files,
        stage1_files,


rule fits:
    input:
        fit_files,


rule results:
    input:
        result_files,
        OUT / "findings.json",


rule model:
    input:
        OUT / "model.h5",
