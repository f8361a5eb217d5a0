"""The README and the docs, and the examples in them."""

import re
import shlex
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


def commands(page, program):
    """The arguments of each call of this program in the page's shell examples."""
    script = "".join(blocks(page, "(?:sh|console)")).replace("\\\n", " ")
    calls = re.findall(rf"^{program} ((?:'[^']*'|.)*)", script, re.M)
    return [shlex.split(call, comments=True) for call in calls]
