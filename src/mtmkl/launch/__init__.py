"""What the Snakefile and the command line need before any step runs. None of it loads numpy."""

from pathlib import Path
from typing import Any

Config = dict[str, Any]

PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the workflow inside the package; a checkout has it at its root.
WORKFLOW_ROOT = PACKAGE / "_workflow" if (PACKAGE / "_workflow").is_dir() else PACKAGE.parents[1]
# Set by `mtmkl run`, which shows its own display in place of what Snakemake and the jobs say.
QUIET_VARIABLE = "MTMKL_QUIET"
