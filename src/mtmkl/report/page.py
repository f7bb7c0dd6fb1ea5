"""Put the page together: the answers first, then the evidence for each."""

from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from mtmkl import __version__
from mtmkl.report import answers
from mtmkl.report.answers import Findings
from mtmkl.report.blocks import Section
from mtmkl.report.folder import Folder


def render(
    subject: str, found: Findings, files: Folder, sections: list[Section], notes: Sequence[str] = ()
) -> str:
    """Return a page that needs no other file and no network. Empty sections are left out."""
    environment = Environment(
        loader=PackageLoader("mtmkl.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    given = answers.answers(found)
    return environment.get_template("report.html").render(
        subject=subject,
        headline=answers.headline(found),
        overview=files.pictures("performance"),
        answers=given,
        notes=notes,
        sections=[section for section in sections if section.blocks or section.title in given],
        version=__version__,
    )
