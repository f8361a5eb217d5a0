"""A report as Markdown, or as one HTML file that loads nothing and runs nothing."""

import re
from datetime import datetime
from functools import cache

import jinja2

from driftward.printable import printable
from driftward.reports.figures import number
from driftward.reports.incident import Incident

CONTENT_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"
)

# What could start emphasis, code, a link, a tag, a cell, a heading or a list. An underscore inside
# a word cannot, and feature names are full of them.
_MARKUP = re.compile(
    r"[\\`*\[\]<>|&#~$@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|^[-+=](?=[\s=-]|$)",
    re.IGNORECASE,
)
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?=\s|$)")


def as_html(incident: Incident) -> str:
    page = _template("report.html").render(report=incident, policy=CONTENT_POLICY)
    return "\n".join(map(printable, page.split("\n")))  # It may be printed to a terminal.


def as_markdown(incident: Incident) -> str:
    return _template("report.md").render(report=incident)


def markdown_text(value: object) -> str:
    """One line that every Markdown reader shows as it is.

    >>> print(markdown_text("[heart_rate](x) <b>"))
    \\[heart_rate\\](x) \\<b\\>
    """
    escaped = _MARKUP.sub(r"\\\g<0>", printable(" ".join(str(value).split())))
    return _LIST_NUMBER.sub(r"\1\\\2", escaped)


@cache
def _template(name: str) -> jinja2.Template:
    is_html = name.endswith(".html")
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("driftward.reports"),
        autoescape=is_html,
        finalize=None if is_html else markdown_text,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"number": number, "moment": _moment}
    return environment.get_template(name)


def _moment(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M} UTC"
