# report.html, for either kind of run, and the introduction of `snakemake --report`.

from importlib.resources import files


report: "../report/workflow.rst"


localrules:
    write_report,


rule write_report:
    input:
        results=result_files,
        captions=caption_files,
        summary=WORK / "summary.json",
        provenance=OUT / "provenance.json",
        # Not read: it comes first so that its time is in the report.
        model=OUT / "model.h5",
        templates=sorted((files("mtmkl.report") / "templates").iterdir()),
    output:
        OUT / "report.html",
    log:
        LOGS / "write_report.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs(),
    params:
        settings=settings(method=METHOD, baseline=BASELINE),
        logs=lambda wildcards: str(LOGS),
    shell:
        step(
            "report.write_report",
            "--results {input.results:q} --captions {input.captions:q} --summary {input.summary:q} "
            "--provenance {input.provenance:q} --model {input.model:q} --logs {params.logs:q} "
            "--page {output:q}",
        )
