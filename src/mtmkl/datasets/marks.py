"""How a run's folder and gene sets, which may lie inside the data, are told from the data."""

OUTPUT_MARK = ".mtmkl-output"


def is_gene_sets(file_name: str) -> bool:
    """A GMT file may lie among the data, but is no part of it."""
    return "gmt" in file_name.lower().split(".")[1:][-2:]
