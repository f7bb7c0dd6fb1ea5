"""The build hook that puts the workflow inside a wheel."""

from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class IncludeWorkflow(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version != "editable":
            for name in ("Snakefile", "config.yaml", "workflow", "envs"):
                build_data["force_include"][name] = f"mtmkl/_workflow/{name}"
