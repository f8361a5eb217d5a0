"""Elements, colours, and the frame that every chart shares.

Only presentation attributes are used, so charts draw under a policy that forbids inline styles.
Horizontal positions are percentages, which lets a chart stretch while its text does not.
"""

import re
from collections.abc import Iterable, Sequence
from html import escape
from textwrap import wrap
from typing import Literal, NamedTuple

from markupsafe import Markup

Tone = Literal["main", "muted", "good", "warning", "critical", "accent"]
COLOURS: dict[Tone, str] = {
    "main": "#2b7bc0",
    "muted": "#7d8791",
    "good": "#1f8f6b",
    "warning": "#c27400",
    "critical": "#d6453d",
    "accent": "#9463c9",
}
INK = "currentColor"
NARROWEST = 340  # pixels; text is fitted to a phone of this width
CHARACTER = 7.0  # pixels, on average, at the size of the text
ROW = 18

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class Threshold(NamedTuple):
    value: float
    label: str


class Key(NamedTuple):
    """A legend's entry. `swatch` is drawn about the origin, at most 20 pixels wide."""

    swatch: str
    label: str


def clean(content: object) -> str:
    return escape(_NOT_XML.sub("\ufffd", str(content)))


def element(name: str, *children: str, **attributes: object) -> str:
    """Attributes are escaped, and left out if None. Children must be elements or `clean` text."""
    written = "".join(
        f' {key.replace("_", "-")}="{f"{value:.6g}" if isinstance(value, float) else clean(value)}"'
        for key, value in attributes.items()
        if value is not None
    )
    return f"<{name}{written}>{''.join(children)}</{name}>" if children else f"<{name}{written}/>"


def text(content: str, x: object, y: float, anchor: str | None = None, **style: object) -> str:
    return element("text", clean(content), x=x, y=y, text_anchor=anchor, **style)


def tooltip(content: str) -> str:
    return element("title", clean(content))


def percent(share: float) -> str:
    return f"{100 * share:.2f}%"


def shortened(content: str, length: int) -> str:
    return content if len(content) <= length else content[: length - 1] + "…"


def inset(left: float, right: float, *children: str) -> str:
    """A viewport for the children that leaves these margins, in pixels, on a phone.

    SVG 1.1 cannot subtract pixels from a percentage, so a wider screen has more room on the right.
    """
    width = percent(1 - (left + right) / NARROWEST)
    return element("svg", *children, x=left, width=width, overflow="visible")


def stretched(columns: int, rows: int, top: float, height: float, *children: str) -> str:
    """A box in which paths are drawn on a grid of their own, stretched to the chart's width."""
    grid = {"viewBox": f"0 0 {columns} {rows}", "preserveAspectRatio": "none"}
    return element("svg", *children, y=top, height=height, overflow="visible", **grid)


def heading(title: str, keys: Sequence[Key] = ()) -> tuple[str, float]:
    """The title and the legend, wrapped to fit a phone, and the height that they take."""
    parts, x, y = [], 0.0, 14.0
    for line in wrap(title, 42):
        parts.append(text(line, 0, y, font_size=13, font_weight=600))
        y += ROW
    for key in keys:
        label = shortened(key.label, 44)
        width = 26 + CHARACTER * len(label)
        if x and x + width > NARROWEST:
            x, y = 0.0, y + ROW
        parts.append(element("g", key.swatch, transform=f"translate({x + 10:.0f} {y - 4:.0f})"))
        parts.append(text(label, x + 25, y))
        x += width + 8
    return "".join(parts), y + (ROW if keys else 0) - 4


def chart(title: str, description: str, height: float, parts: Iterable[str]) -> Markup:
    root = element(
        "svg",
        element("desc", clean(description)),
        *parts,
        xmlns="http://www.w3.org/2000/svg",
        width="100%",
        height=round(height),
        role="img",
        aria_label=f"{title}. {description}".strip(),
        font_family="system-ui, sans-serif",
        font_size=12,
        fill=INK,
        **{"class": "chart"},
    )
    return Markup(root)


def no_data(title: str) -> Markup:
    head, top = heading(title)
    return chart(title, "No data yet.", top + 30, [head, text("No data yet", 0, top + 14)])
