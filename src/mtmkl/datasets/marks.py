"""How a run's folder, which may lie inside the data, is told from the data."""

OUTPUT_MARK = ".mtmkl-output"
