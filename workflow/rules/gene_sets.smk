# The gene sets. Nothing else reads their file, so an edit of it refits nothing.

GENE_MATCH = WORK / "gene_match.json"
GENE_SET_TABLE = [OUT / "tables" / "gene_sets.csv"] if config["gene_sets"] else []
MODEL_FINDINGS = (WORK if config["gene_sets"] else OUT) / "findings.json"


if config["gene_sets"]:

    rule check_gene_sets:
        """Find the sets' genes among the columns. It needs no plan, and so can fail early."""
        input:
            tables=WORK / "tables.h5",
            sizes=WORK / "sizes.json",
        output:
            out=GENE_MATCH,
        log:
            LOGS / "check_gene_sets.log",
        priority: 4
        localrule: True
        conda:
            ENVIRONMENT
        resources:
            **needs(),
        params:
            **settings(gmt=config["gene_sets"]),
            sources=lambda wildcards: files_fingerprint([config["gene_sets"]]),
        shell:
            step("gene_sets.check_gene_sets")

    rule rank_gene_sets:
        """Test each set against random sets, and against permuted targets."""
        input:
            **DATA,
            match=GENE_MATCH,
        output:
            out=GENE_SET_TABLE[0],
        log:
            LOGS / "rank_gene_sets.log",
        conda:
            ENVIRONMENT
        resources:
            **needs_for(Costs.gene_sets),
        params:
            **settings(gmt=config["gene_sets"], kernels=planned_kernels, config=configured(*STAGE2)),
            sources=lambda wildcards: files_fingerprint([config["gene_sets"]]),
        shell:
            step("gene_sets.rank_gene_sets")

    rule report_gene_sets:
        """Add them to the findings about the model."""
        input:
            earlier=MODEL_FINDINGS,
            table=GENE_SET_TABLE,
            match=GENE_MATCH,
        output:
            answers=OUT / "findings.json",
        log:
            LOGS / "report_gene_sets.log",
        localrule: True
        conda:
            ENVIRONMENT
        resources:
            **needs(),
        params:
            **settings(),
        shell:
            step("results.report_gene_sets")
