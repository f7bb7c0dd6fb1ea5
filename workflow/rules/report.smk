# report.html, and the introduction of `snakemake --report`.


report: "../report/workflow.rst"


use rule run_step as write_report with:
    input:
        results=result_files,
        findings=OUT / "findings.json",
        summary=WORK / "summary.json",
        provenance=OUT / "provenance.json",
        # Not read: it comes first so that its time is in the report.
        model_file=OUT / "model.h5",
    output:
        page=OUT / "report.html",
    log:
        LOGS / "write_report.log",
    localrule: True
    params:
        step=step("report.write_report"),
