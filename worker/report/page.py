"""From a job's output to its report."""

import re
from functools import cache, partial
from typing import BinaryIO

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from clustering.explanation.wording import percent
from clustering.parallel import use_threads
from worker.output import Output
from worker.report import POLICY
from worker.report.blocks import colour, ink_on
from worker.report.sections import diagnostics, maps, opening, profiles
from worker.report.subject import Subject
from worker.settings import Settings

# In the order of the page. Each gives no panels for a job that it does not suit.
SECTIONS = (
    maps.overview,
    profiles.profiles,
    profiles.typical_rows,
    maps.overruled,
    maps.votes,
    diagnostics.number_of_clusters,
    diagnostics.reliability,
    profiles.alike_levels,
)

# The last of a run of right-to-left letters, which would pull the words after it out of order.
RIGHT_TO_LEFT = "[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]"
RUN_END = re.compile(f"(?<={RIGHT_TO_LEFT})(?! ?{RIGHT_TO_LEFT})")


def draw_report(output: Output, source: BinaryIO, limits: Settings) -> bytes:
    """The HTML page for what `execute` made of the input `source`."""
    subject = Subject(output, source, limits)
    with use_threads():
        sections = [section(subject) for section in SECTIONS]
    page = template().render(
        opening=opening.opening(subject),
        sections=sections,
        warnings=subject.result["warnings"],
        appendix=diagnostics.how_it_ran(subject),
    )
    return page.encode()


@cache
def template() -> Template:
    pages = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.globals.update(policy=POLICY, colour=colour, ink_on=ink_on, percent=percent)
    pages.filters["in_order"] = partial(RUN_END.sub, "\N{LEFT-TO-RIGHT MARK}")
    return pages.get_template("report.html")
