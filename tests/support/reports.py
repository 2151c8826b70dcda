"""Reports drawn without a server, and what a reader would find in one."""

import base64
import io
import re
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd

from tests.support.core import run
from tests.support.gallery import as_csv
from worker.report.page import draw_report
from worker.settings import Settings

EXAMPLE = Path(__file__).parents[2] / "examples" / "customers.csv"


class Report(HTMLParser):
    """`pictures` are parsed SVG by their alt text, so one that is not valid XML fails here."""

    def __init__(self, page):
        super().__init__()
        self.size, self.tags, self.pictures = len(page), set(), {}
        self.lines, self.addresses = [], []
        self.feed(re.sub("</?b>", "", page.decode()))
        self.text = "\n".join(self.lines)

    def handle_starttag(self, tag, attributes):
        named = dict(attributes)
        self.tags.add(tag)
        self.addresses += [named[name] for name in ("src", "href") if name in named]
        if tag == "img":
            svg = base64.b64decode(named["src"].removeprefix("data:image/svg+xml;base64,"))
            self.pictures[named["alt"].removeprefix("Chart: ")] = ElementTree.fromstring(svg)

    def handle_data(self, data):
        if data.strip() and self.lasttag != "style":
            self.lines.append(data.strip())

    def words_in(self, picture):
        return [text.text for text in self.pictures[picture].iterfind(".//{*}text")]

    def dots_in(self, picture):
        return len(self.pictures[picture].findall(".//{*}use"))


def report_of(data, **request):
    """The job's result and its report, for bytes or a DataFrame."""
    content = as_csv(data) if isinstance(data, pd.DataFrame) else data
    output = run(content, **request)
    return output.summary, Report(draw_report(output, io.BytesIO(content), Settings()))
