"""``report.html``: one file that needs no network, no script and no other file."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from texseg.outcomes import RunSummary

if TYPE_CHECKING:
    from jinja2 import Environment


def render(summary: RunSummary, out: Path) -> str:
    """The report's text. ``out`` is the folder that the thumbnails' paths start from."""
    from texseg.report.content import gather

    return _templates().get_template("report.html").render(gather(summary, out), run=summary)


@cache
def _templates() -> "Environment":
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    from texseg.report.wording import FILTERS

    loader = FileSystemLoader(Path(__file__).with_name("templates"))
    environment = Environment(
        loader=loader,
        autoescape=True,
        optimized=False,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(FILTERS)
    return environment
