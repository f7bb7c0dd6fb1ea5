# report.html, and the introduction of `snakemake --report`.


report: "../report/workflow.rst"


rule write_report:
    """One page with the findings, the figures and the tables."""
    input:
        results=result_files,
        findings=OUT / "findings.json",
        summary=WORK / "summary.json",
        provenance=OUT / "provenance.json",
        vocabularies=all_vocabularies,
        # Not read: it comes first so that its time is in the report.
        model_file=OUT / "model.h5",
    output:
        page=OUT / "report.html",
    log:
        LOGS / "write_report.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **needs(),
    params:
        **settings(),
    shell:
        step("report.write_report")
