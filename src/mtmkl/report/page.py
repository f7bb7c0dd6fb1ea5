"""Fill the template."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from mtmkl import __version__
from mtmkl.report.blocks import Finding, Section


def render(subject: str, finding: Finding, sections: list[Section]) -> str:
    """Return a page that needs no other file and no network. Empty sections are left out."""
    environment = Environment(
        loader=PackageLoader("mtmkl.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    return environment.get_template("report.html").render(
        subject=subject,
        finding=finding,
        sections=[section for section in sections if section.blocks],
        version=__version__,
    )
