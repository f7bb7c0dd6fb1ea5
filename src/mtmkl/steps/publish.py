"""Give results their public names. It imports little, since each result has a job of its own."""

import shutil
from pathlib import Path


def publish(made: Path, files: list[Path]) -> None:
    for file in files:
        shutil.copyfile(made / file.parent.name / file.name, file)
